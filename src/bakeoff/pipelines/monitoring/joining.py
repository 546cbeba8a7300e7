"""Joining a file of outcomes to the logged batches: for certain, or not at all."""

from datetime import date

import numpy as np
import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.core.errors import InputError, listed
from bakeoff.features.layout import Layout, hash_keys
from bakeoff.parameters import Monitoring
from bakeoff.shipped.log import Batch, Log, Outcomes, row_keys
from bakeoff.tables.ids import check_ids
from bakeoff.tables.words import match_column

BY_CHANCE = 0.001
BY_POSITION = (
    "if the outcomes stand in the order of the batch's file, set monitoring.by_position to true"
)


def join_outcomes(
    table: pd.DataFrame, layout: Layout, log: Log, settings: Monitoring
) -> tuple[Outcomes, list[str]]:
    """Each outcome with its batch, and notes on what was joined and what was not."""
    batches = {batch.key: batch for batch in _named(log, settings.outcomes_for)}
    read = {key: log.rows(batch, ["id", "key", "probability"]) for key, batch in batches.items()}
    logged = {key: rows for key, rows in read.items() if rows is not None}
    given = _read(table, layout, settings)
    # Of the service's decisions on one id, an outcome belongs to the latest that came before it.
    later = np.zeros(0, dtype=np.uint64)
    for key in reversed([key for key in logged if batches[key].was_served]):
        is_earlier = batches[key].date <= (settings.date or batches[key].date)
        logged[key] = logged[key][~logged[key]["id"].isin(later) & is_earlier]
        later = np.append(later, logged[key]["id"])
    if layout.id is None and match_column(layout.id_name, table) is None:
        logged = {key: rows for key, rows in logged.items() if len(rows) == len(given)}
    chosen = _whose(given, logged, batches)
    if not chosen:
        raise InputError(
            f"No '{layout.id_name}' in the outcomes is in a scored batch. "
            f"{' '.join(log.notes) or 'Check that the file belongs to a batch scored here.'}"
        )

    if settings.absent == "no_event":
        chosen += _served_between(chosen, logged, batches)

    parts, notes, matched = [], [], np.zeros(len(given), dtype=bool)
    for key in chosen:
        rows, own = logged[key], given["id"].isin(logged[key]["id"]).to_numpy()
        matched |= own
        joined = _join(given[own], rows, batches[key], layout, settings)
        notes.append(f"{len(joined):,} outcomes joined to {batches[key].name}.")
        absent = rows.loc[~rows["id"].isin(given["id"]), ["key"]]
        _check_not_events_only(joined, len(absent), settings)
        parts.append(joined[["key", "outcome"]].assign(batch=key, assumed=False))
        if settings.absent == "no_event" and len(absent):
            parts.append(absent.assign(outcome=0.0, batch=key, assumed=True))
            notes.append(f"Its other {len(absent):,} rows count as having had no event.")
    if unmatched := int((~matched).sum()):
        notes.append(f"{unmatched:,} outcomes match no scored row.")
    if blank := int(given["outcome"].isna().sum()):
        notes.append(f"{blank:,} rows have no outcome yet.")
    key = digest(given["id"].to_numpy(), given["outcome"].to_numpy())[:16]
    return Outcomes(key, pd.concat(parts), settings.date or date.today().isoformat()), notes


def _served_between(
    chosen: list[str], logged: dict[str, pd.DataFrame], batches: dict[str, Batch]
) -> list[str]:
    """A list of events names nobody from a quiet day. Leaving those out would raise the rate."""
    days = [batches[key].date for key in chosen if batches[key].was_served]
    if not days:
        return []
    served = (key for key, rows in logged.items() if batches[key].was_served and len(rows))
    return [k for k in served if k not in chosen and min(days) <= batches[k].date <= max(days)]


def _named(log: Log, only: str | None) -> list[Batch]:
    batches = [b for b in log.batches() if only is None or only in (b.file, b.date, b.key)]
    if not batches:
        known = listed((batch.name for batch in reversed(log.batches())), 12)
        raise InputError(
            f"monitoring.outcomes_for is '{only}', but the logged batches are {known}."
        )
    return batches


def _read(table: pd.DataFrame, layout: Layout, settings: Monitoring) -> pd.DataFrame:
    target = match_column(layout.target.name, table) or match_column("outcome", table)
    id_ = match_column(layout.id_name, table)
    if id_ is None and layout.id is None and not settings.by_position:
        raise InputError(
            "The model has no id, so nothing says which row each outcome belongs to. Give the "
            f"outcomes the 'row' column of actions.csv or, {BY_POSITION}. For the future, name "
            "data.id and retrain."
        )
    # A bare list of ids is a list of events, if the user says that all others had none.
    is_list = target is None and table.shape[1] == 1 and settings.absent == "no_event"
    if (target is None and not is_list) or (id_ is None and layout.id):
        raise InputError(
            f"The outcomes need the columns '{layout.id_name}' and '{layout.target.name}'; the "
            f"file has {listed(table)}. For ids alone, each with the event, set monitoring.absent "
            "to no_event."
        )
    if id_:
        check_ids(id_, table[id_])
    ids = table[id_] if id_ else pd.Series(np.arange(1, len(table) + 1))
    outcome = layout.target.read(table[target]) if target else 1.0
    return pd.DataFrame({"id": hash_keys(ids), "outcome": outcome})


def _whose(
    given: pd.DataFrame, logged: dict[str, pd.DataFrame], batches: dict[str, Batch]
) -> list[str]:
    """The batches that the outcomes can only belong to."""
    holds = {key: given["id"].isin(rows["id"]).to_numpy() for key, rows in logged.items()}
    holds = {key: held for key, held in holds.items() if held.any()}
    holders = np.sum(list(holds.values()), axis=0)
    if np.max(holders, initial=0) <= 1:
        return list(holds)
    whole = [key for key, held in holds.items() if held[holders > 0].all()]
    exact = [key for key in whole if logged[key]["id"].isin(given["id"]).all()]
    for settled in (whole, exact):
        if len(settled) == 1:
            return settled
    tied = [batches[key] for key in reversed(exact or whole or holds)]
    dates_differ = len({batch.date for batch in tied}) == len(tied)
    names = [batch.name if dates_differ else f"{batch.name}, key {batch.key}" for batch in tied]
    raise InputError(
        f"These outcomes could be those of {listed(names)}, which hold the same ids. Set "
        "monitoring.outcomes_for to their batch's "
        f"{'date or file name' if dates_differ else 'key'}, and give one batch's outcomes at a "
        "time."
    )


def _join(
    given: pd.DataFrame, rows: pd.DataFrame, batch: Batch, layout: Layout, settings: Monitoring
) -> pd.DataFrame:
    repeated = given["id"].isin(rows.loc[rows["id"].duplicated(), "id"])
    if not settings.by_position and (repeated.any() or batch.was_reordered):
        cause = (
            f"has several rows for one '{layout.id_name}'"
            if repeated.any()
            else "was scored in two orders"
        )
        raise InputError(
            f"{batch.name} {cause}, so nothing says which row an outcome belongs to. Use a data.id "
            f"that names one row or, {BY_POSITION}."
        )
    given = given.assign(key=np.where(repeated, row_keys(given["id"].to_numpy()), given["id"]))
    given = given.dropna().drop_duplicates(["key", "outcome"])
    if clashes := int(given["key"].duplicated().sum()):
        raise InputError(
            f"{clashes:,} values of '{layout.id_name}' stand more than once in the outcomes, with "
            "different results. Keep one row for each."
        )
    return given.merge(rows[["key", "probability"]], on="key")


def _check_not_events_only(joined: pd.DataFrame, absent: int, settings: Monitoring) -> None:
    is_unlikely = np.log(joined["probability"].clip(1e-9)).sum() < np.log(BY_CHANCE)
    if settings.absent is None and absent and joined["outcome"].all() and is_unlikely:
        raise InputError(
            f"All {len(joined):,} outcomes are events, and {absent:,} rows of their batch are not "
            "in the file. If those had no event, set monitoring.absent to no_event; if their "
            "outcomes are only not known yet, wait for them, or set it to unknown."
        )

"""Scoring a batch for the log. The first decision on a row stands, unless the user replaces it."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.digests import digest, hash_rows
from bakeoff.core.errors import InputError
from bakeoff.parameters import Scoring
from bakeoff.shipped.entries import entry_of
from bakeoff.shipped.log import Batch, Decisions, Log, row_keys
from bakeoff.shipped.model import NOBODY, Model, Scored
from bakeoff.shipped.store import Store

SAME_ROWS = 0.9  # of a batch's rows, with the ids and risks of a logged one
SAME_ROWS_LATER = 0.995  # the same, where the user gives it another date
READING = {"allow_empty", "decimal", "day_first", "percent", "zone"}


@dataclass(frozen=True)
class Recorded:
    entry: Decisions
    scored: Scored
    notes: list[str]


@dataclass(frozen=True)
class _Earlier:
    batch: Batch
    rows: pd.DataFrame
    positions: np.ndarray  # of each new row among its rows, or -1


def score_for_log(
    model: Model, table: pd.DataFrame, scoring: Scoring, log: Log, store: Store
) -> Recorded:
    day, reading = scoring.date or date.today().isoformat(), scoring.model_dump(include=READING)
    controls = _earlier_controls(log) if scoring.control_share else NOBODY
    scored = model.assess(
        table, control_share=scoring.control_share, controls=controls, date=day, **reading
    )
    entry = entry_of(model, table, scored, day, scoring)
    store.mark_in_use()
    if scoring.again == "new":
        key = digest(entry.batch.key, len(log.batches()))[:16]
        return Recorded(Decisions(replace(entry.batch, key=key), entry.rows), scored, [])
    earlier = _find_earlier(model, table, entry, scoring, reading, log, store)
    if earlier is None:
        return Recorded(entry, scored, [])
    first = earlier.batch
    if scoring.again == "replace":
        batch = replace(
            entry.batch, key=first.key, date=scoring.date or first.date, role="replaces"
        )
        return Recorded(
            Decisions(batch, entry.rows),
            scored,
            [f"These decisions replace those of {first.name}."],
        )

    is_new = earlier.positions < 0
    role = "adds"
    if (
        model.contents.layout.id is None
        and (earlier.positions != np.arange(len(is_new)))[~is_new].any()
    ):
        role, is_new = "reorders", np.zeros_like(is_new)
    added = entry.rows[is_new & ~entry.rows["key"].isin(earlier.rows["key"])]
    if first.version != model.version:
        added = added.drop(columns=added.filter(like="band_").columns)
    note = (
        f"This is {first.name} again, so its first decisions stand"
        + (f", and {len(added):,} new rows are added to it" if len(added) else "")
        + ". To decide afresh, set scoring.again to replace; if it is a later batch, to new."
    )
    batch = replace(entry.batch, key=first.key, date=first.date, rows=len(added), role=role)
    return Recorded(Decisions(batch, added), _as_first_decided(scored, earlier), [note])


def _earlier_controls(log: Log) -> np.ndarray:
    found = [NOBODY]
    for batch in log.batches():
        rows = log.rows(batch, ["id", "person", "control"])
        if rows is not None and "control" in rows:
            found.append(rows.get("person", rows["id"])[rows["control"] == 1].to_numpy())
    return np.concatenate(found)


def _find_earlier(
    model: Model,
    table: pd.DataFrame,
    entry: Decisions,
    scoring: Scoring,
    reading: dict[str, Any],
    log: Log,
    store: Store,
) -> _Earlier | None:
    """The logged batch in which nearly all of these rows have the same ids and the same risks."""
    ids, has_ids = entry.rows["id"], model.contents.layout.id is not None
    models = {model.version: model}
    risks: dict[tuple[int, str], np.ndarray] = {}

    def risks_by(batch: Batch) -> np.ndarray:
        """As that batch's own version would score these rows on its day."""
        own = models[batch.version] = models.get(batch.version) or store.load(batch.version, ())
        has_ages = any(feature.part == "age" for feature in own.contents.layout.features)
        if own is model and not has_ages:
            return entry.rows["probability"].to_numpy()
        when = (batch.version, batch.date if has_ages else "")
        if when not in risks:
            risks[when] = own.predict_proba(table, date=batch.date, **reading)[:, 1]
        return risks[when]

    for batch in log.batches():
        is_later = scoring.date not in (None, batch.date)
        needed = (SAME_ROWS_LATER if is_later else SAME_ROWS) * len(ids)
        needed = max(min(needed, len(ids) - 2), SAME_ROWS * len(ids))
        rows = (
            log.rows(batch, ["key", "id", "probability", "act", "control"])
            if batch.rows >= needed
            else None
        )
        if rows is None or (has_ids and ids.isin(rows["id"]).sum() < needed):
            continue
        try:
            risk = risks_by(batch)
        except InputError:  # that version cannot score these columns, so they are another batch
            continue
        positions = _positions(
            _marks(ids, risk, has_ids), _marks(rows["id"], rows["probability"], has_ids)
        )
        if np.count_nonzero(positions >= 0) >= needed:
            if has_ids:
                # A corrected row has another risk, and is known by its id.
                left, free = positions < 0, np.setdiff1d(np.arange(len(rows)), positions)
                found = _positions(ids.to_numpy()[left], rows["id"].to_numpy()[free])
                positions[left] = np.append(free, -1)[found]
            return _Earlier(batch, rows, positions)
    return None


def _marks(ids: pd.Series, risk: np.ndarray | pd.Series, has_ids: bool) -> np.ndarray:
    marks = hash_rows([np.asarray(risk).round(7)])
    return marks ^ ids.to_numpy() if has_ids else marks


def _positions(marks: np.ndarray, among: np.ndarray) -> np.ndarray:
    return pd.Index(row_keys(among)).get_indexer(row_keys(marks))


def _as_first_decided(scored: Scored, earlier: _Earlier) -> Scored:
    actions, positions = scored.actions.copy(), earlier.positions[scored.order]
    known = positions >= 0
    if "control" in earlier.rows and "control" not in actions:
        actions.insert(actions.columns.get_loc("act") + 1, "control", 0)
    for name in actions.columns.intersection(["act", "control"]):
        first = earlier.rows.get(name, pd.Series(0, index=earlier.rows.index))
        if not first.hasnans:
            actions.loc[known, name] = first.to_numpy()[positions[known]]
    return replace(scored, actions=actions)

"""Joining a file of outcomes to the logged batches, by id."""

import numpy as np
import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.core.errors import InputError, listed
from bakeoff.features.layout import Layout, hash_keys
from bakeoff.shipped.log import Batch, Log, Outcomes, row_keys
from bakeoff.tables.words import match_column


def join_outcomes(
    table: pd.DataFrame, layout: Layout, log: Log, only: str | None
) -> tuple[Outcomes, list[str]]:
    """Each outcome with its batch, and notes on what was joined and what was not.

    An id that several batches hold goes to the batch that overlaps the file most, then the latest.
    """
    batches = [b for b in log.batches() if only is None or only in (b.file, b.date, b.key)]
    if not batches:
        known = listed(f"{batch.file} ({batch.date})" for batch in log.batches())
        raise InputError(
            f"monitoring.outcomes_for is '{only}', but the logged batches are {known}."
        )
    ids, outcome = _read(table, layout, batches)
    known = ~np.isnan(outcome)
    given = pd.DataFrame({"id": ids, "key": row_keys(ids), "outcome": outcome})[known]

    logged = {
        batch.key: rows[["id", "key"]]
        for batch in reversed(batches)
        if (rows := log.rows(batch)) is not None
    }
    holds = {key: given["key"].isin(rows["key"]).to_numpy() for key, rows in logged.items()}
    overlap = {k: holds[k].sum() / (len(given) + len(logged[k]) - holds[k].sum()) for k in logged}
    given["batch"] = ""
    for key in sorted(logged, key=lambda key: -overlap[key]):
        given.loc[holds[key] & (given["batch"] == ""), "batch"] = key
    joined = given[given["batch"] != ""]
    if joined.empty:
        raise InputError(
            f"No '{layout.id_name}' in the outcomes, with an outcome beside it, is in a scored "
            f"batch. {' '.join(log.notes) or 'Check that the file belongs to a batch scored here.'}"
        )
    surplus = given[given["batch"] == ""].merge(joined, on="id")
    if clashes := int((surplus["outcome_x"] != surplus["outcome_y"]).sum()):
        raise InputError(
            f"{clashes:,} values of '{layout.id_name}' stand more than once in the outcomes, with "
            "different results. Keep one row for each."
        )

    names = {batch.key: f"{batch.file} ({batch.date})" for batch in batches}
    notes = [
        f"{n:,} outcomes joined to {names[key]}."
        for key, n in joined["batch"].value_counts().items()
    ]
    if unmatched := len(given) - len(joined):
        notes.append(f"{unmatched:,} outcomes match no scored row.")
    if blank := int((~known).sum()):
        notes.append(f"{blank:,} rows have no outcome yet.")
    if (np.sum(list(holds.values()), axis=0) > 1).any():
        notes.append(
            "Several batches hold these ids. If the outcomes are another batch's, run again with "
            "monitoring.outcomes_for set to its file name or date."
        )
    key = digest(given["key"].to_numpy(), given["outcome"].to_numpy())[:16]
    return Outcomes(key, joined.drop(columns="id")), notes


def _read(
    table: pd.DataFrame, layout: Layout, batches: list[Batch]
) -> tuple[np.ndarray, np.ndarray]:
    target = match_column(layout.target.name, table) or match_column("outcome", table)
    id_ = match_column(layout.id_name, table)
    # Without an id column, a batch's own file with the outcomes filled in is joined by position.
    by_position = layout.id is None and any(batch.rows == len(table) for batch in batches)
    if target is None or (id_ is None and not by_position):
        raise InputError(
            f"The outcomes need the columns '{layout.id_name}' and '{layout.target.name}'; the "
            f"file has {listed(table)}."
        )
    ids = table[id_] if id_ else pd.Series(np.arange(1, len(table) + 1))
    return hash_keys(ids), layout.target.read(table[target])

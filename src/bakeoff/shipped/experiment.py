"""The decision log's batches with controls, and their outcomes, as the table of an experiment.

Only flagged rows were drawn at random, each between its own action and nothing. So each action is a
block. The other rows stand in a block of their own, and show the model where its reach ends.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.core.pages import percent
from bakeoff.features.history.recipe import AS_OF
from bakeoff.features.layout import Layout, as_keys
from bakeoff.shipped.log import INPUT, TOOK_PART, Batch, Log, matured
from bakeoff.tables.words import match_column

CONTROL, NOT_FLAGGED = "nothing", "not flagged"
FEWEST = 15  # of each outcome, among an action's rows and among its controls
TEST_SHARE = 0.2
SURE = 3.3  # standard errors: one time in a thousand


@dataclass(frozen=True)
class LoggedExperiment:
    table: pd.DataFrame
    treatment: str  # the names of three of its columns
    block: str
    part: str
    actions: dict[str, tuple[int, int]]  # how many had each, and how many were its controls
    unflagged: int
    notes: list[str]


def from_log(log: Log, layout: Layout, outcome_days: int) -> LoggedExperiment:
    """`layout` is that of the latest version that logged a batch."""
    parts, notes = _batches(log, outcome_days)
    rows = pd.concat(parts, join="inner", ignore_index=True)
    if lacking := {name for part in parts for name in part if name.startswith(INPUT)} - set(rows):
        names = sorted(name.removeprefix(INPUT) for name in lacking)
        notes.append(f"Not every batch has {listed(names)}, so the table does not.")
    rows, actions = _with_enough(rows, notes)

    table = rows.filter(regex=f"^{INPUT}").rename(columns=lambda name: name.removeprefix(INPUT))
    for name, hashes in ((layout.group, rows.get("person")), (layout.id, rows["id"])):
        if name and hashes is not None:
            table = table.drop(columns=name, errors="ignore")
            table.insert(0, name, as_keys(hashes.to_numpy()))
    if layout.history:
        dated = layout.history.time.names[0] if layout.history.time else AS_OF
        table[AS_OF] = table[dated] if dated in table else pd.to_datetime(rows["date"])
    target = layout.target
    table[target.name] = np.where(rows["outcome"] == 1, target.events[0], target.others[0])

    treatment, block, part = (_free(name, table) for name in ("action", "flagged_for", "part"))
    table[treatment] = rows["action"].where(rows["act"] == 1, CONTROL)
    shares = rows["share"].map(lambda share: f", {percent(share)} controls")
    table[block] = (rows["action"] + shares).where(rows["action"] != "", NOT_FLAGGED)
    # By person and for good, so that a longer log later tests on none that this one trained on.
    people = rows.get("person", rows["id"] if layout.id else rows["key"] + rows["number"])
    is_test = pd.util.hash_array(people.to_numpy(dtype="uint64")) / 2.0**64 < TEST_SHARE
    table[part] = np.where(is_test, "test", "development")
    unflagged = int((rows["action"] == "").sum())
    return LoggedExperiment(table, treatment, block, part, actions, unflagged, [*notes, *log.notes])


def _batches(log: Log, outcome_days: int) -> tuple[list[pd.DataFrame], list[str]]:
    parts, notes, outcomes = list[pd.DataFrame](), [], log.outcomes()
    for batch in (each for each in log.batches() if each.control_share):
        rows, known = log.rows(batch, inputs=True), outcomes.get(batch.key)
        if known is not None:
            known = matured(known, batch, outcome_days)
        if rows is None or TOOK_PART not in rows:
            notes.append(f"{batch.name} is left out: the log does not have its columns.")
        elif known is None or not len(known):
            notes.append(f"{batch.name} is left out: it has no outcomes that count yet.")
        else:
            own = rows[rows[TOOK_PART] == 1].merge(known[["key", "outcome"]], on="key", how="left")
            _check_complete(own, batch)
            number = np.uint64(len(parts))
            parts.append(
                own.dropna(subset="outcome").assign(
                    date=batch.date, share=batch.control_share, number=number
                )
            )
    if not parts:
        raise InputError(
            " ".join(
                [
                    *notes,
                    "No batch has both controls and outcomes, so nothing was measured. Score "
                    "with scoring.control_share, then give monitoring the outcomes.",
                ]
            )
        )
    return parts, notes


def _check_complete(rows: pd.DataFrame, batch: Batch) -> None:
    """Outcomes that are known mainly for one side would make any difference look like an effect."""
    acted, spared = (rows.loc[rows[mark] == 1, "outcome"].isna() for mark in ("act", "control"))
    if not (len(acted) and len(spared)):
        return
    share = (acted.sum() + spared.sum()) / (len(acted) + len(spared))
    error = np.sqrt(share * (1 - share) * (1 / len(acted) + 1 / len(spared)))
    if abs(acted.mean() - spared.mean()) > SURE * error:
        raise InputError(
            f"In {batch.name}, {percent(acted.mean())} of the rows that were acted on have no "
            f"outcome, against {percent(spared.mean())} of the controls, so the two are no longer "
            "alike. Give monitoring the missing outcomes."
        )


def _with_enough(
    rows: pd.DataFrame, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, tuple[int, int]]]:
    """Without the rows that had an action of which too little is known."""
    actions, thin = {}, {}
    for name, own in rows[rows["action"] != ""].groupby("action"):
        given, spared = (own.loc[own["act"] == act, "outcome"] for act in (1, 0))
        if min(min(each.sum(), len(each) - each.sum()) for each in (given, spared)) >= FEWEST:
            actions[name] = len(given), len(spared)
        else:
            thin[name] = (
                f"'{name}' has {given.sum():,.0f} events in {len(given):,} rows, and its controls "
                f"{spared.sum():,.0f} in {len(spared):,}; an effect takes {FEWEST} of each outcome "
                "on both sides."
            )
    if not actions:
        raise InputError(
            f"Too little is known yet. {' '.join(thin.values())} Wait for more batches, or raise "
            "scoring.control_share."
        )
    notes += [
        f"{cause} It is left out, so the new model will not give it." for cause in thin.values()
    ]
    return rows[~(rows["action"].isin(thin) & (rows["act"] == 1))].reset_index(drop=True), actions


def _free(name: str, table: pd.DataFrame) -> str:
    while match_column(name, table):
        name = f"logged_{name}"
    return name

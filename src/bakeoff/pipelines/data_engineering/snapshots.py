"""A table of snapshots: each active key at each of several dates, with what it did next."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.core.rows import Rows
from bakeoff.core.splits import FIRST_TRAINING
from bakeoff.features.history import snapshots
from bakeoff.features.history.checks import check_is_whole
from bakeoff.features.history.extent import day_of
from bakeoff.features.history.lines import Lines, about_log, keys_of_rows
from bakeoff.features.history.recipe import LogOutcome
from bakeoff.parameters import Data, History
from bakeoff.policy.controls import drawn
from bakeoff.tables.dates import DAY
from bakeoff.tables.source import Source

MOST_ROWS = 400_000  # beyond them, a random share of the keys is followed
DATES_FOR_FOLDS = 4  # development dates that it takes to tune and compare in time order
STRANGERS = 0.02  # the share of active keys that a table may lack
_OWN_DRAW = np.uint64(0x5851F42D4C957F2D)  # so that the share has nothing to do with the controls


def check_settings(data: Data) -> None:
    if clash := [name for name in ("target", "positive", "time", "group") if getattr(data, name)]:
        raise InputError(
            f"history.outcome gives each row its outcome and its date, so data.{clash[0]} has no "
            "use. Remove one of the two."
        )


def take_snapshots(
    table: pd.DataFrame | None,
    id_: str,
    lines: Lines,
    outcome: LogOutcome,
    history: History,
    today: float,
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The rows with their outcome, their keys, and their dates. A `table` adds its own columns."""
    with about_log(outcome.log):
        dates = snapshots.snapshot_dates(lines, outcome, history.snapshots, today)
        check_is_whole(lines, snapshots.complete_until(lines, today))
    active = [snapshots.active_keys(lines, outcome, date) for date in dates]
    ever, notes = np.unique(np.concatenate(active)), []
    if lines.extent.later_strays:
        notes.append(
            f"{lines.extent.later_strays:,} lines of '{outcome.log}' trickle in after "
            f"{day_of(lines.extent.end - DAY)}, which is taken as its end."
        )
    if table is None:
        keys, ids = snapshots.ids_of(lines, ever)
        table = pd.DataFrame({id_: ids})
    else:
        keys = _unique_keys(table, id_)
        strangers = np.count_nonzero(~np.isin(ever, keys))
        if strangers > STRANGERS * len(ever) and not history.logs[outcome.log].partial:
            raise InputError(
                f"{strangers:,} of the {len(ever):,} active keys of the log '{outcome.log}' match "
                f"nobody in '{id_}'. A table without those who have left would make lapsing look "
                "rare. Add them, or check that the keys are written alike. If the table is a part "
                f"that was not picked by outcome, set history.logs.{outcome.log}.partial to true."
            )
        if strangers:
            notes.append(
                f"{strangers:,} active keys of '{outcome.log}' are not in the table, "
                "and are left out."
            )
        if idle := np.count_nonzero(~np.isin(keys, ever)):
            notes.append(
                f"{idle:,} rows of the table were active at no snapshot, and are left out."
            )

    is_active = [np.isin(keys, each) for each in active]
    share = min(MOST_ROWS / max(sum(map(np.count_nonzero, is_active)), 1), 1)
    if share < 1:
        notes.append(
            f"The snapshots follow a random {share:.0%} of the keys, which is plenty to learn from."
        )
    followed = drawn(keys ^ _OWN_DRAW, share)
    positions = [np.flatnonzero(each & followed) for each in is_active]
    if not len(positions[-1]):
        raise InputError(
            f"The keys of the log '{outcome.log}' match nobody in '{id_}' who was active on "
            f"{day_of(dates[-1])}. Check that both are written alike."
        )
    events = [
        snapshots.outcomes_of(lines, outcome, keys[own], date)
        for own, date in zip(positions, dates, strict=True)
    ]
    if np.all(np.concatenate(events) == (outcome.when == "none")):
        raise InputError(
            f"No value of '{lines.recipe.key}' in the log '{outcome.log}' ever comes again. Name "
            "the customer's column as its key, and not the line's own number."
        )
    taken, source = np.concatenate(positions), Source.of(table)
    rows = table.iloc[taken].reset_index(drop=True)
    rows[outcome.name] = pd.Series(["no", "yes"]).take(np.concatenate(events).astype(int)).array
    source.attach(rows, notes=(*source.notes, *notes))
    return rows, keys[taken], np.repeat(dates, list(map(len, positions)))


def _unique_keys(table: pd.DataFrame, id_: str) -> np.ndarray:
    keys = keys_of_rows(table[id_], id_)
    if (repeated := pd.Series(keys).duplicated()).any():
        raise InputError(
            f"With history.outcome the table has one row for each '{id_}', but "
            f"{listed(table[id_][repeated.to_numpy()].unique(), 3)} stand in it more than once. "
            "Remove the repeats or, if it is a log, name it under history.logs."
        )
    return keys


def for_folds(rows: Rows, development: np.ndarray, people: np.ndarray) -> Rows:
    """Folds follow time where there are dates enough. Otherwise each holds out whole keys."""
    assert rows.times is not None
    dates, counts = np.unique(rows.times[development], return_counts=True)
    if len(dates) >= DATES_FOR_FOLDS and counts[0] + counts[1] / 2 < FIRST_TRAINING * counts.sum():
        return rows
    return replace(rows, times=None, groups=people)

"""Setting the test rows aside, with groups, duplicates and time order respected."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold, has_both_classes, hold_out
from bakeoff.parameters import Split
from bakeoff.pipelines.data_engineering.roles import Roles
from bakeoff.tables.cells import distinct, map_cells
from bakeoff.tables.words import as_text, meaning

MIN_CLASS_ROWS = 10


@dataclass(frozen=True)
class Holdout:
    fold: Fold
    rows: Rows
    kind: str
    notes: list[str]
    warnings: list[str]


def outcomes_to_look_at(
    cells: pd.DataFrame, values: dict[str, np.ndarray], y: np.ndarray, roles: Roles, split: Split
) -> np.ndarray:
    """Those that may decide how rows are grouped: NaN for an ungrouped split's test rows."""
    events, others = int(y.sum()), int((1 - y).sum())
    if min(events, others) < MIN_CLASS_ROWS:
        raise InputError(
            f"The table has {events:,} events and {others:,} other rows: too few for a test set "
            f"and the folds, which need at least {MIN_CLASS_ROWS} of each. Bring more rows."
        )
    train = seal(cells, values, Rows(y), roles, split).fold.train
    seen = np.full(len(y), np.nan)
    seen[train] = y[train]
    return seen


def seal(
    cells: pd.DataFrame, values: dict[str, np.ndarray], rows: Rows, roles: Roles, split: Split
) -> Holdout:
    """Split the rows. Outcomes are used only to give both sides their share of events."""
    rows, notes, warnings = replace(rows, times=_times(values, roles.time)), [], []
    if roles.test_column:
        kind, fold = "client", _client_holdout(cells[roles.test_column], split)
        warnings = list(
            _holdout_warnings(rows if roles.is_in_order else replace(rows, times=None), fold)
        )
    elif roles.are_snapshots:
        is_latest = values[str(roles.time)] == values[str(roles.time)].max()
        kind, fold = "time", Fold(np.flatnonzero(~is_latest), np.flatnonzero(is_latest))
    else:
        kind = "time" if roles.time else "group" if roles.group else "random"
        fold = hold_out(rows, split.test_size, seed=split.seed, stratify=split.stratify)
        if purged := len(rows) - len(fold.train) - len(fold.test):
            notes.append(
                f"{purged:,} rows are left out, so that no group or duplicate is on both sides of "
                "the cut in time."
            )
    if not has_both_classes(rows, fold):
        _refuse(rows.y, fold, roles)
    return Holdout(fold, rows, kind, notes, warnings)


def _holdout_warnings(rows: Rows, fold: Fold) -> Iterator[str]:
    if rows.groups is not None and (
        shared := np.isin(rows.groups[fold.test], rows.groups[fold.train]).sum()
    ):
        yield (
            f"The client's own holdout has {shared:,} test rows whose group or copy is among the "
            "development rows, which can flatter the test figures."
        )
    if rows.times is not None and rows.times[fold.test].min() < rows.times[fold.train].max():
        yield "The client's own holdout is not wholly later than the development rows."


def _times(values: dict[str, np.ndarray], time: str | None) -> np.ndarray | None:
    if time and (gaps := np.isnan(values[time]).sum()):
        raise InputError(
            f"data.time is '{time}', which is empty or unreadable in {gaps:,} rows, so they have "
            "no place in the order. Fill it in or remove those rows."
        )
    return values[time] if time else None


def _client_holdout(cells: pd.Series, split: Split) -> Fold:
    wanted = set(map(meaning, split.test_value))
    test = map_cells(cells, lambda cell: meaning(cell) in wanted, bool)
    if test.all() or not test.any():
        raise InputError(
            f"split.test_value is {listed(split.test_value)}, which marks "
            f"{'every' if test.all() else 'no'} row of '{cells.name}'. That column has "
            f"{listed(map(as_text, distinct(cells)[0]))}."
        )
    return Fold(np.flatnonzero(~test), np.flatnonzero(test))


def _refuse(y: np.ndarray, fold: Fold, roles: Roles) -> None:
    counts = [f"{int(y[side].sum()):,} events in {len(side):,} rows" for side in fold]
    remedy = "Bring more rows, or change the split settings."
    if roles.are_snapshots:
        remedy = "Bring a longer log, or change history.outcome."
    if roles.group:
        remedy += (
            f" Rows that share '{roles.group}' stay on one side; data.group: false lifts that."
        )
    raise InputError(
        f"The split leaves {counts[0]} for development and {counts[1]} for the test; each needs "
        f"both outcomes. {remedy}"
    )

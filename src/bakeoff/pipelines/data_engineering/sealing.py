"""Setting the test rows aside, with groups, duplicates and time order respected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from bakeoff.core.digests import hash_rows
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
    duplicates: int
    coarse: bool  # so few, coarse columns that identical rows are chance
    notes: list[str]
    warnings: list[str]


def seal(
    cells: pd.DataFrame, values: dict[str, np.ndarray], y: np.ndarray, roles: Roles, split: Split
) -> Holdout:
    """Split the rows. Outcomes are used only to give both sides their share of events."""
    events, others = int(y.sum()), int((1 - y).sum())
    if min(events, others) < MIN_CLASS_ROWS:
        raise InputError(
            f"The table has {events:,} events and {others:,} other rows: too few for a test set "
            f"and the folds, which need at least {MIN_CLASS_ROWS} of each. Bring more rows."
        )
    features = [column for name, column in values.items() if name not in roles.out]
    if not features:
        raise InputError(
            f"No column is left to learn from: {listed(roles.out)} cannot be features. Add "
            "columns, or name some in data.keep."
        )
    notes, warnings = [], []
    twins, duplicates, coarse = _find_duplicates(features)
    if duplicates:
        handling = (
            "With so few, coarse columns that is chance, and they are split like any others."
            if coarse
            else "They stay together in every split."
        )
        notes.append(f"{duplicates:,} rows repeat another row's features. {handling}")
    keys = [twins] if duplicates and not coarse else []
    if roles.group:
        keys.append(pd.factorize(values[roles.group])[0])
    rows = Rows(y, _join(keys) if keys else None, _times(values, roles.time))

    if roles.test_column:
        kind, fold = "client", _client_holdout(cells[roles.test_column], split)
        if rows.groups is not None and (
            shared := np.isin(rows.groups[fold.test], rows.groups[fold.train]).sum()
        ):
            warnings.append(
                f"The client's own holdout has {shared:,} test rows whose group or exact duplicate "
                "is among the development rows, which can flatter the test figures."
            )
        if rows.times is not None and rows.times[fold.test].min() < rows.times[fold.train].max():
            warnings.append(
                "The client's own holdout is not wholly later than the development rows."
            )
    else:
        kind = "time" if roles.time else "group" if roles.group else "random"
        fold = hold_out(rows, split.test_size, seed=split.seed, stratify=split.stratify)
        if purged := len(y) - len(fold.train) - len(fold.test):
            notes.append(
                f"{purged:,} rows are left out, so that no group or duplicate is on both sides of "
                "the cut in time."
            )
    if not has_both_classes(rows, fold):
        _refuse(y, fold, roles)
    return Holdout(fold, rows, kind, duplicates, coarse, notes, warnings)


def _find_duplicates(features: list[np.ndarray]) -> tuple[np.ndarray, int, bool]:
    """A code shared by identical rows, how many rows are repeats, and whether that is chance."""
    twins, kinds = pd.factorize(hash_rows(features))
    duplicates = len(twins) - len(kinds)
    if not duplicates:
        return twins, 0, False
    rng = np.random.default_rng(0)
    by_chance = len(twins) - len(pd.unique(hash_rows([rng.permutation(c) for c in features])))
    return twins, duplicates, by_chance >= max(duplicates / 4, len(twins) / 100)


def _join(keys: list[np.ndarray]) -> np.ndarray:
    """Groups in which rows that share any key are together. A key of -1 joins nothing."""
    rows = len(keys[0])
    members = np.concatenate([np.flatnonzero(key >= 0) for key in keys])
    hubs = np.concatenate([key[key >= 0] + rows * k for k, key in enumerate(keys, start=1)])
    size = rows * (len(keys) + 1)
    links = sparse.coo_array((np.ones(len(hubs), dtype=bool), (members, hubs)), shape=(size, size))
    return connected_components(links, directed=False)[1][:rows]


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
    if roles.group:
        remedy += (
            f" Rows that share '{roles.group}' stay on one side; data.group: false lifts that."
        )
    raise InputError(
        f"The split leaves {counts[0]} for development and {counts[1]} for the test; each needs "
        f"both outcomes. {remedy}"
    )

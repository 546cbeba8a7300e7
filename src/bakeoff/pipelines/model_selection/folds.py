"""The folds that every candidate shares."""

import numpy as np

from bakeoff.errors import InputError
from bakeoff.handoffs import FoldPlan
from bakeoff.parameters import Selection
from bakeoff.splits import Fold, Strata, make_folds

ONE_REPEAT_ROWS = 20_000  # from here on, a second repeat changes no verdict
SAMPLE_EVENTS = 1000


def plan(strata: Strata, selection: Selection, seed: int) -> FoldPlan:
    rows = _compared_rows(strata, selection.max_rows, seed)
    nested = selection.effort == "standard"
    repeats = selection.repeats or (2 if nested and len(rows) <= ONE_REPEAT_ROWS else 1)
    repeats = repeats if strata.times is None else 1

    def cut(rows: np.ndarray, count: int, repeats: int, seed: int) -> list[Fold]:
        folds = make_folds(
            strata.take(rows), count, repeats=repeats, seed=seed, stratify=selection.stratify
        )
        return [Fold(rows[train], rows[test]) for train, test in folds]

    outer = cut(rows, selection.outer_folds, repeats, seed)
    if len(outer) < 2:
        raise InputError(
            "data.time has too few distinct values to compare models on two later periods. "
            "Name a finer column, or leave data.time unset."
        )
    inner = [cut(fold.train, selection.inner_folds, 1, seed + 1) for fold in outer if nested]
    return FoldPlan(outer, inner, repeats, len(rows))


def _compared_rows(strata: Strata, most: int, seed: int) -> np.ndarray:
    """All rows, or a random sample of whole groups, large enough for both outcomes."""
    rarer = min(strata.y.sum(), (1 - strata.y).sum())
    size = max(most, int(len(strata.y) * SAMPLE_EVENTS / rarer))
    if size >= len(strata.y):
        return np.arange(len(strata.y))
    rng = np.random.default_rng(seed)
    lot = rng.random(len(strata.y))
    # A few huge groups are thinned instead: the folds still keep them apart.
    if strata.groups is not None and len(np.unique(strata.groups)) * size > 200 * len(strata.y):
        lot = rng.random(strata.groups.max() + 1)[strata.groups]
    return np.sort(np.argsort(lot, kind="stable")[:size])

"""The folds that every candidate shares."""

import numpy as np

from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold, make_folds
from bakeoff.parameters import Selection
from bakeoff.pipelines.handoffs import FoldPlan

ONE_REPEAT_ROWS = 10_000  # from here on, a second repeat seldom changes a verdict
SAMPLE_EVENTS = 1000  # of the rarer outcome: a sample is enlarged until it holds so many
SAMPLE_GROUPS = 200  # a sample is of whole groups only where it then holds more than these
TUNING_EVENTS = 250  # of the rarer outcome, held out; more would seldom change the choice


def plan(rows: Rows, selection: Selection, seed: int) -> FoldPlan:
    compared = _compared_rows(rows, selection.max_rows, seed)
    nested = selection.effort == "standard"
    repeats = selection.repeats or (2 if nested and len(compared) <= ONE_REPEAT_ROWS else 1)
    repeats = repeats if rows.times is None else 1

    def cut(among: np.ndarray, count: int, repeats: int, seed: int) -> list[Fold]:
        folds = make_folds(
            rows.take(among), count, repeats=repeats, seed=seed, stratify=selection.stratify
        )
        return [Fold(among[train], among[test]) for train, test in folds]

    outer = cut(compared, selection.outer_folds, repeats, seed)
    if len(outer) < 2:
        raise InputError(
            "data.time has too few distinct values to compare models on two later periods. "
            "Name a finer column, or leave data.time unset."
        )
    inner = [cut(fold.train, selection.inner_folds, 1, seed + 1) for fold in outer if nested]
    return FoldPlan(outer, [_enough(folds, rows) for folds in inner], repeats, len(compared))


def _enough(folds: list[Fold], rows: Rows) -> list[Fold]:
    """As few of the inner folds as it takes to choose a setting; in time order, the latest."""
    held = np.cumsum([rows.take(fold.test).rarer_outcome_count for fold in reversed(folds)])
    return folds[-(np.count_nonzero(held < TUNING_EVENTS) + 1) :]


def _compared_rows(rows: Rows, most: int, seed: int) -> np.ndarray:
    """All rows, or a random sample of whole groups, large enough for both outcomes."""
    rarer = rows.rarer_outcome_count
    size = max(most, int(len(rows.y) * SAMPLE_EVENTS / rarer))
    if size >= len(rows.y):
        return np.arange(len(rows.y))
    rng = np.random.default_rng(seed)
    lot = rng.random(len(rows.y))
    # A few huge groups are thinned instead: the folds still keep them apart.
    if rows.groups is not None and len(np.unique(rows.groups)) * size > SAMPLE_GROUPS * len(rows.y):
        lot = rng.random(rows.groups.max() + 1)[rows.groups]
    return np.sort(np.argsort(lot, kind="stable")[:size])

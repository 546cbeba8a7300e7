"""Rows that are copies of one another, but for a few columns or a little noise."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.pipelines.data_engineering.profiles import ColumnProfile
from bakeoff.stats.likeness import likeness

PASSES, FIRST_PASSES = 24, 4  # the rest are made only if the first find something
BANDS = 12
REFERENCE_ROWS = 20_000
MAX_COLUMNS = 60
BY_CHANCE = 0.01  # the share of rows that may be linked to a stranger


class _Closeness:
    """How rare it is for two rows to lie so close, summed over the columns (Fisher's method)."""

    def __init__(self, columns: Sequence[ColumnProfile], rng: np.random.Generator) -> None:
        self._columns = columns
        drawn = rng.permutation(len(columns[0].values))[:REFERENCE_ROWS]
        self.ordered = [np.sort(np.nan_to_num(each.values[drawn], nan=np.inf)) for each in columns]

    def of(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        total = np.zeros(len(one))
        for column, ordered in zip(self._columns, self.ordered, strict=True):
            a, b = (np.nan_to_num(column.values[rows], nan=np.inf) for rows in (one, other))
            between = np.searchsorted(ordered, np.maximum(a, b), "right") - np.searchsorted(
                ordered, np.minimum(a, b)
            )
            share = np.maximum(between, 2) / len(ordered)
            apart = 1 if column.is_category else np.minimum(2 * share, 1)
            total -= np.log(np.where(a == b, share, apart))
        return total


def near_copies(columns: Sequence[ColumnProfile]) -> np.ndarray:
    """Pairs of rows, as two rows of positions, that lie closer than chance explains."""
    columns = sorted(columns, key=lambda column: -column.distinct)[:MAX_COLUMNS]
    rng, rows = np.random.default_rng(0), len(columns[0].values)
    closeness = _Closeness(columns, rng)
    strangers = closeness.of(*rng.integers(rows, size=(2, 5000)))
    # A gamma distribution with their mean and variance gives the tail that no sample could.
    scale = max(strangers.var() / strangers.mean(), 1e-9)
    limit = scale * special.gammainccinv(strangers.mean() / scale, BY_CHANCE / rows)

    found = np.zeros((2, 0), dtype=int)
    for done in range(PASSES):
        if done == FIRST_PASSES and not _agree(found, columns[0].y):
            return found[:, :0]
        pairs = _neighbours(columns, closeness.ordered, rng)
        found = np.hstack([found, pairs[:, closeness.of(*pairs) > limit]])
    return found


def _neighbours(
    columns: Sequence[ColumnProfile], ordered: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Pairs that share their bands in a few random columns: so many that strangers seldom do."""
    rows = len(columns[0].values)
    bucket, sharing = np.zeros(rows, dtype=np.uint64), float(rows)
    for k in rng.permutation(len(columns)):
        band = columns[k].codes + 1
        if not columns[k].is_category:
            places = (np.arange(BANDS) + rng.random()) / BANDS * len(ordered[k])
            band = np.searchsorted(ordered[k][places.astype(int)], columns[k].values)
        bucket = bucket * np.uint64(1_000_003) + band.astype(np.uint64)
        sharing *= np.sum((np.bincount(band) / rows) ** 2)
        if sharing < 0.1:
            break
    shared = rng.permutation(np.flatnonzero(pd.Series(bucket).duplicated(keep=False)))
    order = shared[np.argsort(bucket[shared], kind="stable")]
    same = np.flatnonzero(np.diff(bucket[order]) == 0)
    return np.array([order[same], order[same + 1]])


def _agree(pairs: np.ndarray, y: np.ndarray) -> bool:
    pairs = pairs[:, ~np.isnan(y[pairs]).any(axis=0)]
    pair = np.tile(np.arange(pairs.shape[1]), 2)
    return likeness(y[pairs.ravel()] - np.nanmean(y), pair).z >= 2

"""Rows that are copies of one another, but for a few columns or a little noise.

Likely pairs come from hashing. The closest of them show in which columns, and how closely, copies
agree; by that every pair is then weighed against two strangers (Fellegi and Sunter's method).
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from bakeoff.pipelines.data_engineering.entities import ALIKE, SURE
from bakeoff.pipelines.data_engineering.profiles import ColumnProfile
from bakeoff.stats.likeness import likeness

PASSES, FIRST_PASSES = 40, 6  # the rest are made only if the first find something
BANDS = 8
MAX_COLUMNS = 40
PLACES = 4096  # a value's place in its column is known to one part in so many
# Two values are equal, or have less than one of these shares of the rows between them, or more.
NEARNESS = np.array([0.004, 0.015, 0.05, 0.15, 0.4])
GRADES = len(NEARNESS) + 2
LEARNING_PAIRS, STRANGERS, STEPS = 50_000, 10_000, 8
WITH_A_COPY = 0.01  # a table in which fewer rows than this share have a copy is left alone


class _Table:
    """Each value as its place among its column's, so that nearness is a share of the rows."""

    def __init__(self, columns: Sequence[ColumnProfile], rng: np.random.Generator) -> None:
        self.columns, self.rows = columns, len(columns[0].values)
        drawn = rng.integers(self.rows, size=PLACES)
        self.places = [
            each.codes + 1
            if each.is_category
            else np.searchsorted(np.sort(each.values[drawn]), each.values).astype(np.int16)
            for each in columns
        ]

    def grades(self, pairs: np.ndarray) -> np.ndarray:
        """Columns by pairs: 0 where the values are equal, up to the last grade for far apart."""
        one, other = pairs
        grades = np.full((len(self.columns), len(one)), GRADES - 1, dtype=np.int8)
        for k, (column, places) in enumerate(zip(self.columns, self.places, strict=True)):
            if not column.is_category:
                grades[k] = 1 + np.searchsorted(
                    NEARNESS * PLACES, np.abs(places[one] - places[other])
                )
            grades[k, column.codes[one] == column.codes[other]] = 0
        return grades

    def neighbours(self, order: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Pairs that share their bands in the first columns of `order`, as few strangers do."""
        bucket, sharing = np.zeros(self.rows, dtype=np.uint64), float(self.rows)
        for k in order:
            band = self.places[k]
            if not self.columns[k].is_category:
                band = (band + rng.integers(PLACES // BANDS)) // (PLACES // BANDS)
            bucket = bucket * np.uint64(1_000_003) + band.astype(np.uint64)
            sharing *= np.sum((np.bincount(band) / self.rows) ** 2)
            if sharing < 1:
                break
        shared = rng.permutation(np.flatnonzero(pd.Series(bucket).duplicated(keep=False)))
        shared = shared[np.argsort(bucket[shared], kind="stable")]
        same = np.flatnonzero(np.diff(bucket[shared]) == 0)
        return np.sort([shared[same], shared[same + 1]], axis=0)


def near_copies(
    columns: Sequence[ColumnProfile], known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows that are likelier copies than strangers, and the log-odds of that.

    Rows that are in one `known` group already are passed over.
    """
    columns = sorted(columns, key=lambda column: -column.distinct)[:MAX_COLUMNS]
    rng = np.random.default_rng(0)
    table = _Table(columns, rng)
    by_chance = _shares(
        table.grades(rng.integers(table.rows, size=(2, STRANGERS))), np.ones(STRANGERS)
    )

    def candidates(passes: int, telling: np.ndarray) -> np.ndarray:
        orders = (np.argsort(rng.exponential(1 / telling)) for _ in range(passes))
        pairs = np.hstack([table.neighbours(order, rng) for order in orders])
        pairs = pairs[:, known[pairs[0]] != known[pairs[1]]]
        return np.array(np.divmod(pd.unique(pairs[0] * table.rows + pairs[1]), table.rows))

    pairs = candidates(FIRST_PASSES, np.ones(len(columns)))
    for is_last in (False, True):
        weights, prior, shares = _learn(table, pairs, by_chance, rng)
        odds = prior + _weigh(table.grades(pairs), weights)
        found = pairs[:, odds > 0]
        if found.shape[1] < WITH_A_COPY * table.rows / 2 or not _agree(found, columns[0].y):
            return pairs[:, :0], odds[:0]
        if not is_last:
            # The next passes hash the columns in which copies agree.
            agreement = shares[:, :4].sum(axis=1) ** 4 + 0.01
            pairs = np.hstack([found, candidates(PASSES, agreement)])
    return found, odds[odds > 0]


def _learn(
    table: _Table, pairs: np.ndarray, by_chance: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float, np.ndarray]:
    """Each grade's weight of evidence; any pair's log-odds of being copies; and copies' grades."""
    sample = pairs[:, rng.permutation(pairs.shape[1])[:LEARNING_PAIRS]]
    grades, stands_for = table.grades(sample), pairs.shape[1] / max(sample.shape[1], 1)
    surprise = _weigh(grades, -np.log(by_chance.cumsum(axis=1)))
    are_copies = 1.0 * (np.argsort(np.argsort(-surprise)) < table.rows / 20 / max(stands_for, 1))
    for _ in range(STEPS):
        shares = _shares(grades, are_copies)
        weights = np.log(shares / by_chance)
        prior = np.log(max(are_copies.sum() * stands_for, 1) / (table.rows**2 / 2))
        are_copies = expit(prior + _weigh(grades, weights))
    return weights, prior, shares


def _shares(grades: np.ndarray, counts: np.ndarray) -> np.ndarray:
    totals = np.array([np.bincount(each, counts, minlength=GRADES) for each in grades]) + 0.5
    return totals / totals.sum(axis=1, keepdims=True)


def _weigh(grades: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sum([own[each] for own, each in zip(weights, grades, strict=True)], axis=0)


def _agree(pairs: np.ndarray, y: np.ndarray) -> bool:
    pairs = pairs[:, ~np.isnan(y[pairs]).any(axis=0)]
    pair = np.tile(np.arange(pairs.shape[1]), 2)
    found = likeness(y[pairs.ravel()] - np.nanmean(y), pair)
    return found.z >= SURE and found.correlation >= ALIKE

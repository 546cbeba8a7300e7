"""Finding the made features worth having: those that explain what a small model leaves over."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import xgboost

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.encoding import Encoded
from bakeoff.features.made import OPERATIONS, Arithmetic, Made, WithMade, learn_made

SMALL_MODEL = {"objective": "binary:logistic", "max_depth": 3, "eta": 0.35, "max_bin": 32}
SMALL_MODEL |= {"lambda": 10, "min_child_weight": 3, "nthread": 1}
ROUNDS = 25
MAX_ROWS = 50_000
MOST = 30  # of each kind

FEW_VALUES = 12  # a whole number with no more values is combined like a category
COMBINED = 24  # features among which combinations are sought
LONGEST, BEAM = 6, 3  # the best few combinations are extended, one feature at a time
CURVATURE_PRIOR = 2.0  # the inverse variance of a value's effect on the log-odds
COMBINATION_Z, FAINT_Z = 4.0, 1.5

NUMBERS, NUMBER_VALUES = 64, 9  # at most so many numbers, each with at least so many values
PAIR_CELLS = 1_000_000  # pairs times rows, for each operation
FEWEST_ROWS, MOST_ROWS = 600, 4000
BANDS = 16
ARITHMETIC_Z = 3.0


def make_features(train: Encoded) -> tuple[tuple[Made, ...], WithMade]:
    """Sees the training rows alone."""
    sample = evenly_spaced(len(train), at_most=MAX_ROWS)
    X, y, ordinal = train.X[sample], train.y[sample], train.ordinal[sample]
    binned = xgboost.QuantileDMatrix(ordinal, y, max_bin=SMALL_MODEL["max_bin"], nthread=1)
    booster = xgboost.train(SMALL_MODEL, binned, ROUNDS)
    risk, splits = booster.predict(binned).astype(float), booster.get_score()
    uses = np.array([splits.get(f"f{k}", 0) for k in range(X.shape[1])])
    leaning = np.argsort(-uses, kind="stable")

    is_category = np.isin(np.arange(X.shape[1]), train.encoder.categories)
    # Rows of one group are alike, and would recommend whatever marks the group.
    groups = train.rows.take(sample).groups
    apart = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
    combined = _Combiner(X[apart], y[apart], risk[apart]).search(is_category)
    wide = [(int(k),) for k in train.encoder.categories[~train.encoder.narrow]]
    numbers = [k for k in leaning[~is_category[leaning]].tolist() if _is_measure(X[:, k])]
    # A feature with a direction would not keep to it through what is made of it.
    rules = train.encoder.rules
    combined = [each for each in combined if not rules.directions_of(each).any()]
    numbers = [k for k in numbers if not rules.direction(k)]
    arithmetic = _find_arithmetic(X, y - risk, sorted(numbers[:NUMBERS]))
    return learn_made(train, [*wide[:MOST], *combined], arithmetic)


class _Levels(NamedTuple):
    codes: np.ndarray  # by row
    size: int
    gain: float  # twice the log-likelihood that knowing each level's effect would add
    z: float


Found = dict[tuple[int, ...], _Levels]


class _Combiner:
    """Scores sets of features by whether rows with the same values have alike residuals."""

    def __init__(self, X: np.ndarray, y: np.ndarray, risk: np.ndarray) -> None:
        self._X, self._residual, self._curvature = X, y - risk, risk * (1 - risk)
        self._squares = self._residual**2

    def search(self, is_category: np.ndarray) -> list[tuple[int, ...]]:
        single = self._singles(is_category)

        def priority(k: int) -> tuple[bool, int]:
            """Many whole numbers may be codes, but are more often amounts."""
            is_code = is_category[k] or single[k].size <= FEW_VALUES or single[k].z > COMBINATION_Z
            return not is_code, -single[k].size

        usable = {k: single[k] for k in sorted(sorted(single, key=priority)[:COMBINED])}
        pairs = self._pairs(usable)
        chosen = _best(pairs, MOST)
        paired = {k for features in chosen for k in features}
        codes: Found = {
            (k,): each
            for k, each in single.items()
            if not is_category[k] and each.size > FEW_VALUES
            if each.z > COMBINATION_Z or k in paired
        }
        return [*_best(codes, MOST), *chosen, *self._extended(pairs, usable)]

    def _pairs(self, single: dict[int, _Levels]) -> Found:
        pairs = {(a, b): self._joined(single[a], single[b]) for a, b in combinations(single, 2)}
        # Once some pairs clearly matter, fainter ones are likely to be real as well.
        clear = sum(each.z > COMBINATION_Z for each in pairs.values())
        bar = FAINT_Z if clear >= 2 else COMBINATION_Z
        return {features: each for features, each in pairs.items() if each.z > bar}

    def _extended(self, front: Found, single: dict[int, _Levels]) -> list[tuple[int, ...]]:
        chosen: list[tuple[int, ...]] = []
        for _ in range(2, LONGEST):
            longer: Found = {}
            for features in _best(front, BEAM):
                for k in (k for k in single if k not in features):
                    joined = self._joined(front[features], single[k])
                    if joined.gain > front[features].gain and joined.z > COMBINATION_Z:
                        longer[tuple(sorted([*features, k]))] = joined
            chosen, front = chosen + _best(longer, BEAM + 1), longer
        return chosen

    def _singles(self, is_category: np.ndarray) -> dict[int, _Levels]:
        """The categories and whole numbers whose values repeat."""
        found = {}
        for k, values in enumerate(self._X.T):
            if is_category[k] or not np.any(values % 1 > 0):
                codes, seen = pd.factorize(values, use_na_sentinel=False)
                if 1 < len(seen) < len(codes) / 2:
                    found[k] = self._scored(codes, len(seen))
        return found

    def _joined(self, one: _Levels, other: _Levels) -> _Levels:
        codes, count = one.codes * other.size + other.codes, one.size * other.size
        if count > len(codes):
            codes, seen = pd.factorize(codes)
            count = len(seen)
        return self._scored(codes, count)

    def _scored(self, codes: np.ndarray, count: int) -> _Levels:
        """The score test of a random effect for each level, over pairs of different rows."""
        sums, squares = np.bincount(codes, self._residual), np.bincount(codes, self._squares)
        weight = 1 / (np.bincount(codes, self._curvature) + CURVATURE_PRIOR)
        gain = weight @ (sums**2 - squares)
        variance = 2 * weight**2 @ (squares**2 - np.bincount(codes, self._squares**2))
        return _Levels(codes, count, gain, gain / np.sqrt(variance + 1))


def _best(found: Found, most: int) -> list[tuple[int, ...]]:
    return sorted(found, key=lambda features: -found[features].gain)[:most]


def _is_measure(values: np.ndarray) -> bool:
    return len(np.unique(values[evenly_spaced(len(values), at_most=1000)])) >= NUMBER_VALUES


def _find_arithmetic(X: np.ndarray, residual: np.ndarray, numbers: list[int]) -> list[Arithmetic]:
    """The pairs whose result, cut into bands, explains more than either of its two numbers."""
    first, second = np.triu_indices(len(numbers), 1)
    if not len(first):
        return []
    rows, weights = _draw(residual, int(np.clip(PAIR_CELLS // len(first), FEWEST_ROWS, MOST_ROWS)))
    if not weights.any():
        return []
    values = np.ascontiguousarray(X[rows][:, numbers].T)

    def chi_squared(columns: np.ndarray) -> np.ndarray:
        by_band = weights[_order(columns)].reshape(len(columns), BANDS, -1).sum(axis=2)
        return np.sum(by_band**2, axis=1) / (weights.var() * len(rows) / BANDS)

    alone, found = np.maximum(chi_squared(values), BANDS - 1), []
    for operation, apply in OPERATIONS.items():
        with np.errstate(all="ignore"):
            together = chi_squared(apply(values[first], values[second]))
        excess = (together - np.maximum(alone[first], alone[second])) / np.sqrt(2 * BANDS)
        found += [
            (excess[k], Arithmetic(operation, (numbers[first[k]], numbers[second[k]])))
            for k in np.flatnonzero(excess > ARITHMETIC_Z)
        ]
    return [made for _, made in sorted(found, key=lambda each: -each[0])[:MOST]]


def _order(columns: np.ndarray) -> np.ndarray:
    """A stable argsort of each row of float32, several times faster as one sort of integers."""
    # A float's bits sort as it does, once those of the negative ones are turned round.
    bits = np.where(np.isfinite(columns), columns + 0, np.inf).view(np.int32)
    bits ^= (bits >> 31) & 0x7FFFFFFF
    return np.sort((bits.astype(np.int64) << 32) | np.arange(columns.shape[1])) & 0xFFFFFFFF


def _draw(residual: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """About so many rows, shuffled, with centred residuals that stand for those left out.

    A row is drawn by the size of its residual, since small ones tell little.
    """
    rng, chance = np.random.default_rng(0), np.abs(residual) + 1e-9
    for _ in range(4):
        chance = np.minimum(chance * count / chance.sum(), 1)
    rows = rng.permutation(np.flatnonzero(rng.random(len(chance)) < chance))
    rows = rows[: len(rows) // BANDS * BANDS]
    weights = (residual / chance)[rows].astype(np.float32)
    return rows, weights - weights.sum() / max(len(rows), 1)

"""Cutting one feature into a few bands that keep as much as they can of its effect."""

from dataclasses import dataclass

import numpy as np

from bakeoff.features.encoding import level_of

STEPS = 32  # the places at which a number may be cut
SMALLEST_BAND, RARE_CATEGORY = 0.02, 0.005  # of the rows
FEWEST_ROWS = 10  # of a category or a code, for it to be named on a card
MISSING, OTHER = 0, 1  # the first band and, of a category, the second
HIGH_CODES = [10.0**digits - less for digits in range(2, 8) for less in (1, 2, 3)]
APART = 1.5  # a high code is more than this many times the largest other value
LOW_CODES = 4  # the most values below 0 that a column of counts or sums can have as codes


@dataclass(frozen=True)
class Bands:
    """Of a number: the gaps, each code, and then its stretches. Of a category: see `of_level`."""

    feature: int
    edges: np.ndarray  # each is the lowest value of the next stretch
    codes: np.ndarray
    of_level: np.ndarray  # the band of a gap, of an unseen category, and of each category

    @property
    def first_stretch(self) -> int:
        return 1 + len(self.codes)

    @property
    def count(self) -> int:
        if len(self.of_level):
            return int(self.of_level.max()) + 1
        return self.first_stretch + len(self.edges) + 1

    def of(self, X: np.ndarray) -> np.ndarray:
        values = X[:, self.feature]
        if len(self.of_level):
            return self.of_level[level_of(values)]
        band = self.first_stretch + np.searchsorted(self.edges, values, side="right")
        for number, code in enumerate(self.codes, start=1):
            band[values == code] = number
        band[np.isnan(values)] = MISSING
        return band


def find_codes(values: np.ndarray) -> np.ndarray:
    """Numbers such as -9 or 999 that are common, and stand apart from all the others."""
    seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_low = (seen < 0) & (seen % 1 == 0)
    negatives = np.count_nonzero(seen < 0)
    if negatives > LOW_CODES or negatives > np.count_nonzero(is_low):
        is_low[:] = False  # many values below 0, or fractions among them, are measurements
    is_high = np.isin(seen, HIGH_CODES)
    rest = seen[~is_low & ~is_high]
    if len(rest) <= 2 * LOW_CODES:
        return seen[:0]
    return seen[(is_low | (is_high & (seen > APART * rest[-1]))) & (counts >= FEWEST_ROWS)]


def cut_number(
    feature: int,
    values: np.ndarray,
    codes: np.ndarray,
    effect: np.ndarray,
    weights: np.ndarray,
    most: int,
    price: float,
) -> Bands:
    """`values` has gaps for the `codes`. Each further band has to gain its `price`."""
    filled = ~np.isnan(values)
    edges = _round_edges(np.sort(values[filled]))
    step = np.searchsorted(edges, values[filled], side="right")
    cuts = _best_cuts(
        step, effect[filled], weights[filled], most, price, SMALLEST_BAND * len(values)
    )
    return Bands(feature, edges[cuts - 1], codes, np.zeros(0, dtype=np.intp))


def cut_category(
    feature: int,
    values: np.ndarray,
    levels: int,
    effect: np.ndarray,
    weights: np.ndarray,
    most: int,
    price: float,
) -> Bands:
    level = level_of(values)
    counts = np.bincount(level, minlength=levels + 2)
    named = 2 + np.flatnonzero(counts[2:] >= max(FEWEST_ROWS, RARE_CATEGORY * len(values)))
    named = named[
        np.argsort(np.bincount(level, effect, len(counts))[named] / counts[named], kind="stable")
    ]
    rank = np.full(len(counts), -1)
    rank[named] = np.arange(len(named))
    own = rank[level] >= 0
    cuts = _best_cuts(
        rank[level][own], effect[own], weights[own], most, price, SMALLEST_BAND * len(values)
    )
    of_level = np.where(rank < 0, OTHER, 2 + np.searchsorted(cuts, rank, side="right"))
    of_level[0] = MISSING
    return Bands(feature, np.zeros(0, dtype=np.float32), np.zeros(0, dtype=np.float32), of_level)


def _round_edges(ordered: np.ndarray) -> np.ndarray:
    """Near each of some quantiles, the number with the fewest digits."""
    if not len(ordered):
        return ordered
    marks = ordered[((np.arange(STEPS) + 0.5) / STEPS * len(ordered)).astype(int)]
    marks = np.union1d(marks, ordered[[0, -1]]).astype(float)
    # Just above a value that many rows have, the cut comes before the very next one.
    low, high = marks[:-1], marks[1:]
    after = np.searchsorted(ordered, low.astype(np.float32), side="right")
    is_common = after - np.searchsorted(ordered, low.astype(np.float32)) > len(ordered) / STEPS
    high = np.where(is_common, ordered[after], high)
    edges = high.astype(np.float32)
    for digits in range(7, -13, -1):
        rounded = (
            np.floor(high * 10.0**digits * (1 + 1e-7 * np.sign(high))) / 10.0**digits
        ).astype(np.float32)
        edges = np.where((rounded > low) & (rounded <= high), rounded, edges)
    return edges + np.float32(0)


def _best_cuts(
    step: np.ndarray,
    effect: np.ndarray,
    weights: np.ndarray,
    most: int,
    price: float,
    fewest: float,
) -> np.ndarray:
    """The steps at which new bands begin: those that explain most, by dynamic programming."""
    rows, mass, total = (
        np.append(0, np.cumsum(np.bincount(step, each)))
        for each in (None, weights, weights * effect)
    )
    spans = [each[None, :] - each[:, None] for each in (rows, mass, total)]  # from, by to
    worth = np.where(spans[0] >= fewest, spans[2] ** 2 / np.maximum(spans[1], 1e-12), -np.inf)
    best, starts, winner = worth[0], list[np.ndarray](), (worth[0, -1], 0)
    for count in range(1, most):
        options = best[:, None] + worth - price
        starts.append(options.argmax(axis=0))
        best = options.max(axis=0)
        winner = (best[-1], count) if best[-1] > winner[0] else winner
    cuts = [len(rows) - 1]
    for start in reversed(starts[: winner[1]]):
        cuts.append(int(start[cuts[-1]]))
    return np.array(cuts[:0:-1], dtype=np.intp)

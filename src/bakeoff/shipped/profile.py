"""How a feature was distributed in training, in a few bands: the reference for monitoring."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bakeoff.core.weights import Weights, as_evidence, or_ones, stand_ins
from bakeoff.features.encoding import level_of

BANDS = 10
CATEGORIES = 15  # the commonest get a band each; the rest share one
USUAL = 0.5  # the share of rows from which one value, or band, is a column's usual one
COMMON = 0.05  # the share of rows from which the smallest value is common
MISSING, NEW = 0, 1  # the first two bands


@dataclass(frozen=True)
class Profile:
    cuts: np.ndarray  # a number's band edges, or a category's band for each level
    is_category: bool
    counts: np.ndarray
    low: float = -np.inf
    high: float = np.inf
    is_leading: bool = True  # the model leans on it, so a batch must not lack it

    def count(self, values: np.ndarray) -> np.ndarray:
        return _count(self.cuts, self.is_category, values)

    def bands(self, values: np.ndarray) -> np.ndarray:
        return _bands(self.cuts, self.is_category, values)

    def labels(self, show: Callable[[float], str]) -> list[str]:
        """Each band in words. Those of a number complete "where it is ..."."""
        if not self.is_category:
            ends = [show(cut) for cut in self.cuts]
            inner = [f"over {low} and up to {high}" for low, high in pairwise(ends)]
            named = [f"up to {ends[0]}", *inner, f"over {ends[-1]}"] if ends else ["filled in"]
            return ["missing", "new", *named]
        of_band = {int(band): show(code) for code, band in enumerate(self.cuts[2:])}
        return [
            "missing",
            "new",
            *(of_band.get(2 + k, "") for k in range(CATEGORIES)),
            "a rare one",
        ]


def profile(values: np.ndarray, levels: int = 0, weights: Weights = None) -> Profile:
    """`levels` is the number of categories, 0 for a number.

    With `weights`, the counts have the population's shares, and add up to what the rows are worth.
    """
    evidence = None if weights is None else as_evidence(weights)
    if not levels:
        filled = np.sort(values[~np.isnan(values)])  # which makes all that follows quick
        low, high = float(filled[0]), float(filled[-1])
        if weights is not None:
            kept = ~np.isnan(values)
            filled = np.sort(values[kept][stand_ins(weights[kept], len(filled))])
        cuts = np.unique(np.quantile(filled, np.linspace(0, 1, BANDS + 1), method="nearest"))
        seen, counts = np.unique(filled, return_counts=True)
        if len(seen) > 2 and counts.max() > USUAL * len(filled):
            # A column that is mostly 0 would otherwise have one band for all its other values.
            rest = filled[filled != seen[counts.argmax()]]
            cuts = np.union1d(cuts, np.quantile(rest, [0.25, 0.5, 0.75], method="nearest"))
        # The smallest value gets a band of its own only where it is common, as 0 often is.
        is_rare = np.mean(filled == cuts[0]) < COMMON
        inner = cuts[1:-1] if is_rare and len(cuts) > 2 else cuts[:-1]
        return Profile(inner, False, _count(inner, False, values, evidence), low, high)
    sizes = np.bincount(level_of(values), minlength=levels + 2)[2:]
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    cuts = np.append(
        [MISSING, NEW], 2 + np.where(sizes > 1, np.minimum(rank, CATEGORIES), CATEGORIES)
    )
    counts = _count(cuts, True, values, evidence)
    # New categories keep turning up as often as categories were seen just once (Good-Turing).
    is_alone = np.append([False, False], sizes == 1)[level_of(values)]
    once = min(round(or_ones(evidence, len(values)) @ is_alone), counts[-1])
    counts[[NEW, -1]] += [once, -once]
    return Profile(cuts, True, counts)


def _bands(cuts: np.ndarray, is_category: bool, values: np.ndarray) -> np.ndarray:
    if is_category:
        return cuts[level_of(values)]
    bands = np.full(len(values), 2, dtype=np.uint8)
    for cut in cuts:  # for so few, much quicker than a search
        bands += values > cut
    return np.where(np.isnan(values), np.uint8(MISSING), bands)


def _count(
    cuts: np.ndarray, is_category: bool, values: np.ndarray, weights: Weights = None
) -> np.ndarray:
    size = (CATEGORIES if is_category else len(cuts)) + 3
    return np.bincount(_bands(cuts, is_category, values), weights, size).round().astype(int)

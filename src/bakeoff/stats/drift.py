"""Whether a batch's counts per band differ from the reference's, by enough to matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bakeoff.core.weights import Weights, or_ones, quantiles

MIN_SIZE = 0.1
ALPHA = 0.02  # across all columns of a batch together


class Shift(NamedTuple):
    size: float  # the population stability index, less what sampling alone would give
    p_value: float
    drifted: bool


def find_shifts(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[Shift]:
    """Judge each (reference counts, batch counts): a G-test, Bonferroni-adjusted, and a size."""
    shifts = []
    for reference, batch in pairs:
        counts = np.array([reference, batch], dtype=float)
        counts = counts[:, counts.sum(axis=0) > 0]
        totals, freedom = counts.sum(axis=1, keepdims=True), counts.shape[1] - 1
        if freedom < 1:
            shifts.append(Shift(0.0, 1.0, False))
            continue
        pooled = counts.sum(axis=0) / counts.sum()
        statistic = max(2 * special.rel_entr(counts, totals * pooled).sum(), 0)
        p_value = min(1.0, float(special.chdtrc(freedom, statistic)) * len(pairs))
        # A few rows in the pooled proportions keep an empty band from making the index infinite.
        before, after = (counts + 5 * pooled) / (totals + 5)
        index = np.sum((after - before) * np.log(after / before))
        size = max(float(index - freedom * np.sum(1 / totals)), 0.0)
        shifts.append(Shift(size, p_value, size >= MIN_SIZE and p_value < ALPHA))
    return shifts


def stability_index(
    reference: np.ndarray, values: np.ndarray, weights: Weights = None, own_weights: Weights = None
) -> float:
    """The population stability index over the reference's tenths, with nothing taken off."""
    edges = np.unique(quantiles(reference, np.arange(1, 10) / 10, weights))
    shares = []
    for each, counted in ((reference, weights), (values, own_weights)):
        counted = or_ones(counted, len(each))
        counts = np.bincount(np.searchsorted(edges, each), counted / counted.mean(), len(edges) + 1)
        shares.append(np.maximum(counts, 0.5) / len(each))  # half a row keeps it finite
    return float((shares[1] - shares[0]) @ np.log(shares[1] / shares[0]))

"""What a randomised experiment shows. An effect is the change that an arm makes to the risk."""

import numpy as np
from scipy import special

from bakeoff.core.rows import Rows
from bakeoff.stats.influence import on_mean
from bakeoff.stats.intervals import Estimate, Z, mean_estimate

HARM = 0.01  # of risk: a smaller effect the wrong way is not called harm


def doubly_robust(rows: Rows, predicted: np.ndarray) -> np.ndarray:
    """Arms by rows: each row's outcome under each arm, right on average however it was `predicted`.

    The error on the arm that a row had is added, over its chance of that arm (Robins and others,
    1994). Good predictions only make the values less noisy.
    """
    assert rows.chances is not None
    chances = np.where(rows.chances > 0, rows.chances, np.inf).T
    had = rows.arms == np.arange(len(predicted))[:, None]
    return predicted + had * (rows.y - predicted) / chances


def mean_among(values: np.ndarray, rows: Rows, among: np.ndarray | None = None) -> Estimate:
    """Where the groups are few, its interval is widened as Student's t is."""
    if among is not None:
        values, rows = values[among], rows.take(among)
    if not len(rows):
        return Estimate(np.nan, np.nan, np.nan)
    mean, _, high = mean_estimate(values, rows.groups, rows.weights)
    units = len(rows) if rows.groups is None else np.count_nonzero(np.bincount(rows.groups))
    reach = (high - mean) * float(special.stdtrit(max(units - 2, 1), 0.975)) / Z
    return Estimate(mean, mean - reach, mean + reach)


def event_rates(rows: Rows) -> np.ndarray:
    """Arms by rows: each arm's event rate in the row's block."""
    assert rows.chances is not None and rows.blocks is not None
    rates = []
    for arm in range(rows.chances.shape[1]):
        weights = rows.all_weights * (rows.arms == arm)
        sizes = np.maximum(np.bincount(rows.blocks, weights), 1e-300)
        rates.append((np.bincount(rows.blocks, weights * rows.y) / sizes)[rows.blocks])
    return np.array(rates)


def centred_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of rows below each, with half of those tied with it, less a half."""
    step = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(step, weights)
    return ((np.cumsum(sizes) - sizes / 2) / sizes.sum())[step] - 0.5


def qini(effects: np.ndarray, observed: np.ndarray, rows: Rows) -> tuple[float, np.ndarray]:
    """The area between the Qini curve and a random pick's, per 1,000 rows, as a mean over arms.

    `effects` and the doubly robust `observed` ones are arms by rows. Each row's influence on the
    area comes second. One effect for all has an area of 0.
    """
    area, influence = 0.0, np.zeros(len(rows))
    for predicted, found, among in zip(effects, observed, rows.comparable, strict=True):
        among = among & ~np.isnan(predicted)
        if among.any():
            weights, found = rows.all_weights[among], found[among]
            ranks = centred_ranks(predicted[among], weights)
            parts = 1000 * ranks * (found - np.average(found, weights=weights)) / len(effects)
            area += float(np.average(parts, weights=weights))
            influence[among] += on_mean(parts, weights)
    return area, influence

"""Which features of a wide table show any sign of mattering, on training rows alone."""

import numpy as np
from scipy import special

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.encoding import level_of
from bakeoff.stats.logistic import newton

WIDE = 100  # a table with no more features is not screened
FEWEST, MOST = 10, 250
CELLS = 20_000_000  # of the rows that are looked at
BANDS = 8
FALSE_SHARE = 0.2  # of the kept features, the share that may be noise
FALSE_PAIRS = 0.2  # how many pairs chance alone lets through
RIDGE = 10.0


def screen(X: np.ndarray, y: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The positions of the features to keep, in order.

    A feature is kept for what it tells alone, beside those kept, or in a product with any other.
    """
    sample = _sample(y, max(CELLS // X.shape[1], 1000))
    columns, y = np.ascontiguousarray(X[sample].T), y[sample]
    bands = _bands(columns, levels)
    trends = bands.astype(np.float32) - bands.mean(axis=1, keepdims=True, dtype=np.float32)
    trends /= trends.std(axis=1, keepdims=True) + 1e-6

    alone = _p_values(bands, trends, y - y.mean())
    first = _discoveries(alone)
    design = np.column_stack([np.ones(len(y), dtype=np.float32), trends[first].T])
    coef, _ = newton(design, y, np.append(0, np.full(len(first), RIDGE)), only_steps=4)
    residual = y - special.expit(design @ coef)
    p_values = np.minimum(alone, _p_values(bands, trends, residual - residual.mean()))
    p_values[_in_products(trends, residual)] = 0
    return np.sort(_discoveries(p_values))


def _sample(y: np.ndarray, most: int) -> np.ndarray:
    """Up to half of them from each outcome, so that rare events are all looked at."""
    sides = [np.flatnonzero(y == outcome) for outcome in (0, 1)]
    rooms = [max(most // 2, most - len(other)) for other in reversed(sides)]
    kept = [s[evenly_spaced(len(s), at_most=room)] for s, room in zip(sides, rooms, strict=True)]
    return np.concatenate(kept)


def _bands(columns: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Features by rows: a category's level, or a number's band. Band 0 is for gaps."""
    ordered = np.sort(columns, axis=1)
    filled = np.count_nonzero(~np.isnan(ordered), axis=1)
    bands = (~np.isnan(columns)).astype(np.int32)
    # The smallest value is an edge, so that a flag which is seldom set still has two bands.
    for share in np.arange(BANDS) / BANDS:
        bands += columns > ordered[np.arange(len(columns)), (share * filled).astype(int), None]
    bands[levels > 0] = level_of(columns[levels > 0])
    return bands


def _p_values(bands: np.ndarray, trends: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """For each feature, the stronger of two tests: a trend, and any difference between bands."""
    spread = residual.var()
    z = trends @ residual.astype(np.float32) / np.sqrt(spread * len(residual))
    statistics, freedom = np.empty(len(bands)), np.empty(len(bands))
    for feature, band in enumerate(bands):
        rows = np.bincount(band)
        statistics[feature] = np.sum(np.bincount(band, residual) ** 2 / np.maximum(rows, 1))
        freedom[feature] = np.count_nonzero(rows) - 1
    by_bands = special.chdtrc(np.maximum(freedom, 1), statistics / spread)
    return np.minimum(2 * np.minimum(by_bands, 2 * special.ndtr(-np.abs(z))), 1)


def _discoveries(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's, strongest first."""
    order = np.argsort(p_values, kind="stable")
    passed = p_values[order] <= FALSE_SHARE * np.arange(1, len(order) + 1) / len(order)
    return order[: np.clip(np.flatnonzero(passed).max(initial=0) + 1, FEWEST, MOST)]


def _in_products(trends: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """The features of those pairs whose product explains the residuals beyond chance."""
    scaled = trends * np.sqrt(np.abs(residual)).astype(np.float32)
    above, below = scaled[:, residual > 0], scaled[:, residual <= 0]
    z = np.abs(np.triu(above @ above.T - below @ below.T, 1)) / np.linalg.norm(residual)
    bar = -special.ndtri(FALSE_PAIRS / len(z) / (len(z) - 1))
    first, second = np.nonzero(z > bar)
    strongest = np.argsort(-z[first, second], kind="stable")[: MOST // 4]
    first, second = first[strongest], second[strongest]
    # Related or rare features have products that vary more, so each pair is checked by its own.
    terms = trends[first] * trends[second] * residual
    confirmed = np.abs(terms.sum(axis=1)) > bar * np.linalg.norm(terms, axis=1)
    return np.union1d(first[confirmed], second[confirmed])

"""Sampling weights: how many of the client's rows each row of an extract stands for.

Everywhere, None means that each row stands for itself.
"""

import numpy as np

Weights = np.ndarray | None


def or_ones(weights: Weights, rows: int) -> np.ndarray:
    return np.ones(rows) if weights is None else weights


def part_of(weights: Weights, rows: np.ndarray | slice) -> Weights:
    return None if weights is None else weights[rows]


def as_evidence(weights: np.ndarray) -> np.ndarray:
    """Scaled to add up to the number of equal rows that would tell as much (Kish, 1965)."""
    return weights * (weights.sum() / (weights @ weights)) if len(weights) else weights


def stand_ins(weights: np.ndarray, count: int) -> np.ndarray:
    """Positions, in order, of `count` rows that look like the population without any weights."""
    marks = (np.arange(count) + 0.5) / count * weights.sum()
    return np.searchsorted(np.cumsum(weights), marks)


def quantiles(values: np.ndarray, shares: np.ndarray | list[float], weights: Weights) -> np.ndarray:
    if weights is None:
        return np.quantile(values, shares)
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")

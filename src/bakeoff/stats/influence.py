"""How much each row moves a metric: its derivative by that row's weight, times that weight.

The values of one set of rows add up to 0, and their sum of squares is the metric's variance.
"""

import numpy as np

from bakeoff.core.weights import Weights, or_ones
from bakeoff.stats.metrics import log_losses


def standard_error(influence: np.ndarray, groups: np.ndarray | None) -> float:
    """Of the metric that the rows have this influence on. A group's rows move it together."""
    return float(np.linalg.norm(influence if groups is None else np.bincount(groups, influence)))


def on_mean(values: np.ndarray, weights: Weights = None) -> np.ndarray:
    weights = or_ones(weights, len(values))
    return (values - np.average(values, weights=weights)) * weights / weights.sum()


def on_log_loss(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> np.ndarray:
    return on_mean(log_losses(y, risk), weights)


def on_brier(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> np.ndarray:
    return on_mean((risk - y) ** 2, weights)


def on_roc_auc(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> np.ndarray:
    """DeLong's placements: the share of the other class that a row is ranked rightly against."""
    weights = or_ones(weights, len(y))
    step, events, others = _steps(y, risk, weights)
    others_below = 1 - (np.cumsum(others) - others / 2) / others.sum()
    events_above = (np.cumsum(events) - events / 2) / events.sum()
    auc = events @ others_below / events.sum()
    return weights * np.where(
        y == 1, (others_below[step] - auc) / events.sum(), (events_above[step] - auc) / others.sum()
    )


def on_average_precision(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> np.ndarray:
    """An event brings its own precision, and every row moves that of the events below it."""
    weights = or_ones(weights, len(y))
    step, events, others = _steps(y, risk, weights)
    reached = np.cumsum(events + others)
    precision = np.cumsum(events) / reached
    average = events @ precision / events.sum()
    as_event = np.cumsum((events * (1 - precision) / reached)[::-1])[::-1] + precision - average
    as_other = -np.cumsum((events * precision / reached)[::-1])[::-1]
    return weights * np.where(y == 1, as_event[step], as_other[step]) / events.sum()


def _steps(
    y: np.ndarray, risk: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's place among the distinct risks, highest first; the events and others at each."""
    step = np.unique(-risk, return_inverse=True)[1]
    return step, np.bincount(step, weights * y), np.bincount(step, weights * (1 - y))


INFLUENCE = {
    "roc_auc": on_roc_auc,
    "average_precision": on_average_precision,
    "log_loss": on_log_loss,
    "brier": on_brier,
}

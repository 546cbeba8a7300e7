"""The verdict on a difference, t-tests on fold scores, and what luck can give an AUC."""

from typing import NamedTuple

import numpy as np
from scipy import special

from bakeoff.core.weights import Weights, or_ones


class Comparison(NamedTuple):
    """The interval and `p_adjusted` are from the test on rows; the other two are t-tests."""

    difference: float
    low: float
    high: float
    p_naive: float
    p_corrected: float
    p_adjusted: float


def corrected_error(values: np.ndarray, test_to_train: float) -> float:
    """The standard error of a mean over folds whose training rows overlap."""
    return float(np.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1)))


def fold_p_values(differences: np.ndarray, test_to_train: float) -> tuple[float, float]:
    """Two-sided t-tests on paired fold differences: the plain one, and Nadeau and Bengio's."""
    mean, freedom = float(differences.mean()), len(differences) - 1

    def p_value(error: float) -> float:
        return 2 * float(special.stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)

    naive, corrected = corrected_error(differences, 0), corrected_error(differences, test_to_train)
    return p_value(naive), p_value(corrected)


def verdict(comparison: Comparison, margin: float) -> str:
    """Judge a candidate from its difference to the best, where more is better."""
    if -margin < comparison.low and comparison.high < margin:
        return "equivalent"
    return "worse" if comparison.high < 0 else "undecided"


def beyond_luck(auc: float, y: np.ndarray, fit_weights: Weights = None) -> bool:
    """Whether an AUC is three standard errors above what random scores give these outcomes.

    On a small table the folds can agree by chance, and then their spread understates the noise.
    """
    return auc - 0.5 > 3 * auc_noise(y, fit_weights)


def auc_noise(y: np.ndarray, fit_weights: Weights = None) -> float:
    """The standard error of the AUC that random scores get on these outcomes."""
    evidence = or_ones(fit_weights, len(y))
    rows, events = evidence.sum(), evidence @ y
    return float(np.sqrt((rows + 1) / (12 * events * (rows - events))))

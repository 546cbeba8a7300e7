"""Comparing candidates on shared folds: Nadeau and Bengio's (2003) corrected t-test."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.stats.intervals import mean_estimate

ALPHA = 0.05


class Comparison(NamedTuple):
    difference: float
    low: float
    high: float
    p_naive: float
    p_corrected: float
    p_adjusted: float


def corrected_error(values: np.ndarray, test_to_train: float) -> float:
    """The standard error of a mean over folds whose training rows overlap."""
    return float(np.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1)))


def compare(differences: np.ndarray, test_to_train: float, comparisons: float) -> Comparison:
    """Test paired fold differences, two-sided. The interval is adjusted as `p_adjusted` is."""
    mean, freedom = float(differences.mean()), len(differences) - 1

    def p_value(error: float) -> float:
        return 2 * float(special.stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)

    error = corrected_error(differences, test_to_train)
    reach = error * float(special.stdtrit(freedom, 1 - ALPHA / comparisons / 2))
    naive, corrected = p_value(corrected_error(differences, 0)), p_value(error)
    return Comparison(
        mean, mean - reach, mean + reach, naive, corrected, min(1.0, corrected * comparisons)
    )


def verdict(comparison: Comparison, margin: float) -> str:
    """Judge a candidate from its difference to the best, where more is better."""
    if -margin < comparison.low and comparison.high < margin:
        return "equivalent"
    return "worse" if comparison.high < 0 else "undecided"


def beyond_luck(auc: float, y: np.ndarray) -> bool:
    """Whether an AUC is three standard errors above what random scores give these outcomes.

    On a small table the folds can agree by chance, and then their spread understates the noise.
    """
    return auc - 0.5 > 3 * auc_noise(y)


def auc_noise(y: np.ndarray) -> float:
    """The standard error of the AUC that random scores get on these outcomes."""
    events = int(y.sum())
    return float(np.sqrt((len(y) + 1) / (12 * events * (len(y) - events))))


def ranking_evidence(y: np.ndarray, by_fold: list[np.ndarray], groups: np.ndarray | None) -> float:
    """How many standard errors the AUC within folds lies above a half. A group counts once."""
    ranks = [pd.Series(scores).rank(pct=True).to_numpy() for scores in by_fold]
    centred = np.concatenate([each - each.mean() for each in ranks])
    agreement = mean_estimate(centred * (y - y.mean()), groups)
    return agreement.value / agreement.error if agreement.error else 0.0

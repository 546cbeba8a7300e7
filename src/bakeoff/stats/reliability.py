"""Whether predicted risks match observed event rates."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.core.weights import Weights, or_ones, part_of, quantiles
from bakeoff.stats.intervals import rate_estimate


class Agreement(NamedTuple):
    predicted: float
    observed: float
    gap: float  # the mean distance between the two, over five bands of risk
    p_value: float


def reliability_table(
    y: np.ndarray, risk: np.ndarray, bands: int = 10, weights: Weights = None
) -> pd.DataFrame:
    """Bands of risk that stand for equally many rows.

    Columns: `rows`, `predicted`, and `observed` with `low` and `high`.
    """
    bands = max(2, min(bands, len(y) // 20))
    band = np.searchsorted(quantiles(risk, np.linspace(0, 1, bands + 1)[1:-1], weights), risk)
    records = []
    for inside in (band == k for k in np.unique(band)):
        own = part_of(weights, inside)
        predicted = np.average(risk[inside], weights=own)
        records.append((inside.sum(), predicted, *rate_estimate(y[inside], own)))
    return pd.DataFrame(records, columns=["rows", "predicted", "observed", "low", "high"])


def agreement(
    y: np.ndarray, risk: np.ndarray, groups: np.ndarray | None = None, weights: Weights = None
) -> Agreement:
    """A score test that the risks need neither a shift nor a stretch on the log-odds scale."""
    risk = np.clip(risk, 1e-4, 1 - 1e-4)
    directions = np.column_stack([np.ones(len(y)), special.logit(risk)])
    scores = directions * (or_ones(weights, len(y)) * (y - risk))[:, None]
    # In a sample drawn by outcome, a row's risk no longer gives the variance of its outcome.
    by_risks = (directions.T * risk * (1 - risk)) @ directions
    variances = [by_risks if weights is None else scores.T @ scores]
    if groups is not None:
        by_group = np.column_stack([np.bincount(groups, column) for column in scores.T])
        variances.append(by_group.T @ by_group)
    total = scores.sum(axis=0)
    statistic = min(total @ np.linalg.pinv(variance, 1e-10) @ total for variance in variances)
    table = reliability_table(y, risk, 5, weights)
    sizes = table["rows"] if weights is None else None
    gap = np.average((table["predicted"] - table["observed"]).abs(), weights=sizes)
    predicted, observed = (float(np.average(each, weights=weights)) for each in (risk, y))
    return Agreement(predicted, observed, float(gap), float(special.chdtrc(2, statistic)))

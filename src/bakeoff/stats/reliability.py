"""Whether predicted risks match observed event rates."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.stats.intervals import wilson


class Agreement(NamedTuple):
    predicted: float
    observed: float
    gap: float  # the mean distance between the two, over five bands of risk
    p_value: float


def reliability_table(y: np.ndarray, risk: np.ndarray, bands: int = 10) -> pd.DataFrame:
    """Equally full bands of risk: `rows`, `predicted`, and `observed` with `low` and `high`."""
    bands = max(2, min(bands, len(y) // 20))
    edges = np.quantile(risk, np.linspace(0, 1, bands + 1)[1:-1])
    band = np.unique(np.searchsorted(edges, risk), return_inverse=True)[1]
    rows, events = np.bincount(band), np.bincount(band, y)
    low, high = wilson(events, rows)
    predicted = np.bincount(band, risk) / rows
    return pd.DataFrame(
        {"rows": rows, "predicted": predicted, "observed": events / rows, "low": low, "high": high}
    )


def agreement(y: np.ndarray, risk: np.ndarray, groups: np.ndarray | None = None) -> Agreement:
    """A score test that the risks need neither a shift nor a stretch on the log-odds scale."""
    risk = np.clip(risk, 1e-4, 1 - 1e-4)
    directions = np.column_stack([np.ones(len(y)), special.logit(risk)])
    scores = directions * (y - risk)[:, None]
    variances = [(directions.T * risk * (1 - risk)) @ directions]
    if groups is not None:
        by_group = np.column_stack([np.bincount(groups, column) for column in scores.T])
        variances.append(by_group.T @ by_group)
    total = scores.sum(axis=0)
    statistic = min(total @ np.linalg.pinv(variance, 1e-10) @ total for variance in variances)
    table = reliability_table(y, risk, 5)
    gap = np.average((table["predicted"] - table["observed"]).abs(), weights=table["rows"])
    return Agreement(
        float(risk.mean()), float(y.mean()), float(gap), float(special.chdtrc(2, statistic))
    )

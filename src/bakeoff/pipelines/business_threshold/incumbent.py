"""Putting the client's present score on the scale of risk, so that it is priced as a model is."""

import numpy as np
from scipy.special import logit

from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows
from bakeoff.models.calibration import fit_calibration
from bakeoff.pipelines.handoffs import Incumbent
from bakeoff.stats.metrics import roc_auc


def fit_incumbent(name: str, values: np.ndarray, rows: Rows) -> Incumbent:
    """The score may run either way, as credit scores do. Its order is kept."""
    y, filled = rows.y, ~np.isnan(values)
    weights = rows.take(filled).weights
    if len(np.unique(y[filled])) < 2:
        raise InputError(
            f"data.incumbent is '{name}', which is empty for one outcome or both. Fill it in."
        )
    seen, counts = np.unique(values[filled], return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / filled.sum()
    # Two far points keep values beyond the development rows' range in order.
    reach = 10 * (seen[-1] - seen[0]) + 1
    points = np.concatenate([[seen[0] - reach], seen, [seen[-1] + reach]])
    scores = np.concatenate([[logit(ranks[0]) - 1], logit(ranks), [logit(ranks[-1]) + 1]])
    scores *= 1 if roc_auc(y[filled], values[filled], weights) >= 0.5 else -1
    calibration = fit_calibration(
        "monotone", np.interp(values[filled], points, scores), y[filled], weights
    )
    gaps = ~filled * rows.all_weights / rows.all_weights.mean()
    when_missing = (gaps @ y + 10 * rows.event_rate) / (gaps.sum() + 10)
    return Incumbent(points, scores, calibration, float(when_missing))

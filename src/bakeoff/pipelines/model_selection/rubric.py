"""The readiness rubric: six marks from 0 to 1 on out-of-fold rows, and their weighted mean."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.parameters import Rubric
from bakeoff.pipelines.handoffs import Finalist
from bakeoff.stats.metrics import accuracy, log_loss, roc_auc


def mark_finalists(finalists: Mapping[str, Finalist], rows: Rows, rubric: Rubric) -> pd.DataFrame:
    """A row per finalist, the readiest first."""
    y, weights = rows.y, rows.weights
    ignorance = log_loss(y, np.full(len(y), rows.event_rate), weights)
    marks = pd.DataFrame(
        {
            "probability_quality": 1 - log_loss(y, finalist.risk, weights) / ignorance,
            "event_rate": 1 - abs(np.average(finalist.risk, weights=weights) / rows.event_rate - 1),
            "ranking": 2 * roc_auc(y, finalist.risk, weights) - 1,
            "accuracy": accuracy(y, finalist.risk, weights),
            # Full marks at 0.1 ms a record and none at 100 ms, in steps too wide for timing noise.
            "speed": round(2 * np.log10(100 / finalist.record_ms)) / 6,
            "explainability": finalist.explainability,
        }
        for finalist in finalists.values()
    ).clip(0, 1)
    shares = pd.Series(rubric.model_dump())
    marks["readiness"] = marks @ (shares / shares.sum())
    marks.insert(0, "candidate", list(finalists))
    return marks.sort_values("readiness", ascending=False, kind="stable", ignore_index=True)

"""The tables behind the test curves, and the reliability tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.pipelines.handoffs import Shortlist
from bakeoff.stats.metrics import Ranking
from bakeoff.stats.reliability import reliability_table

POINTS = 400


def ranking_curves(risks: Mapping[str, np.ndarray], y: np.ndarray) -> pd.DataFrame:
    """Points along each model's ranking: enough for ROC, precision-recall and gains."""
    parts = []
    for name, risk in risks.items():
        ranking = Ranking(y, risk)
        kept = np.unique(np.linspace(0, len(ranking.cuts) - 1, POINTS).astype(int))
        rows, events = np.append(0, ranking.rows[0, kept]), np.append(0, ranking.events[0, kept])
        curve = {
            "model": name,
            "share_of_rows": rows / len(y),
            "recall": events / y.sum(),
            "false_positive_rate": (rows - events) / (len(y) - y.sum()),
            "precision": np.append(np.nan, events[1:] / rows[1:]),
        }
        parts.append(pd.DataFrame(curve))
    return pd.concat(parts, ignore_index=True)


def reliability(
    shortlist: Shortlist, held_out: np.ndarray, risks: Mapping[str, np.ndarray], y: np.ndarray
) -> pd.DataFrame:
    """Each finalist's bands out of fold, before and after calibration, and on the test rows."""
    parts = [
        reliability_table(outcomes, risk).assign(model=name, stage=stage)
        for name, finalist in shortlist.finalists.items()
        for stage, outcomes, risk in (
            ("before calibration", held_out, finalist.raw_risk),
            ("after calibration", held_out, finalist.risk),
            ("test", y, risks[name]),
        )
    ]
    return pd.concat(parts).set_index(["model", "stage"]).reset_index()

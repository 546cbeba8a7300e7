"""The tables behind the test curves, and the reliability tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.pipelines.handoffs import Shortlist
from bakeoff.stats.metrics import ranked
from bakeoff.stats.reliability import reliability_table

POINTS = 400


def ranking_curves(risks: Mapping[str, np.ndarray], test: Rows) -> pd.DataFrame:
    """Points along each model's ranking: enough for ROC, precision-recall and gains."""
    parts = []
    for name, risk in risks.items():
        ranking = ranked(test.y, risk, test.weights)
        kept = np.unique(np.linspace(0, len(ranking.cuts) - 1, POINTS).astype(int))
        rows, events = np.append(0, ranking.rows[0, kept]), np.append(0, ranking.events[0, kept])
        curve = {
            "model": name,
            "share_of_rows": rows / rows[-1],
            "recall": events / events[-1],
            "false_positive_rate": (rows - events) / (rows[-1] - events[-1]),
            "precision": np.append(np.nan, events[1:] / rows[1:]),
        }
        parts.append(pd.DataFrame(curve))
    return pd.concat(parts, ignore_index=True)


def reliability(
    shortlist: Shortlist, held_out: Rows, risks: Mapping[str, np.ndarray], test: Rows
) -> pd.DataFrame:
    """Each finalist's bands out of fold, before and after calibration, and on the test rows."""
    parts = [
        reliability_table(rows.y, risk, weights=rows.weights).assign(model=name, stage=stage)
        for name, finalist in shortlist.finalists.items()
        for stage, rows, risk in (
            ("before calibration", held_out, finalist.raw_risk),
            ("after calibration", held_out, finalist.risk),
            ("test", test, risks[name]),
        )
    ]
    return pd.concat(parts).set_index(["model", "stage"]).reset_index()

"""One batch's figures: drift, what its probabilities promise, and what its outcomes show."""

from typing import Any

import numpy as np
import pandas as pd

from bakeoff.economics import Amounts
from bakeoff.parameters import AMOUNTS
from bakeoff.shipped.profile import MISSING, NEW
from bakeoff.stats.drift import find_shifts
from bakeoff.stats.intervals import Estimate, Z
from bakeoff.stats.metrics import Ranking, ratio
from bakeoff.stats.performance import Contestant, measure
from bakeoff.stats.reliability import agreement, reliability_table

COMPARED = ("roc_auc", "log_loss", "precision", "recall", "profit_per_1000")
ENOUGH_EVENTS = 30


def drift(batch: dict[str, Any]) -> list[dict[str, Any]]:
    """The score, then each feature. Rows of one group count as one."""
    pairs = [(np.array(b["reference"]), np.array(b["counts"])) for b in batch["bands"]]
    shifts = find_shifts(
        [(before, after * batch["units"] / batch["rows"]) for before, after in pairs]
    )
    return [
        {
            "name": band["name"],
            "columns": band["columns"],
            **shift._asdict(),
            "missing_before": before[MISSING] / before.sum(),
            "missing": after[MISSING] / after.sum(),
            "new_categories": after[NEW] / after.sum(),
        }
        for band, shift, (before, after) in zip(batch["bands"], shifts, pairs, strict=True)
    ]


def expected(rows: pd.DataFrame) -> dict[str, Any]:
    """What the batch gives if its probabilities are true."""
    risk = rows["probability"].to_numpy()
    found = {"mean_risk": risk.mean(), "events": risk.sum()}
    if (amounts := _amounts(rows)) is None:
        return found
    act = rows["act"].to_numpy(dtype=bool)
    return found | {
        "acted": int(act.sum()),
        "precision": ratio(risk[act].sum(), act.sum()),
        "recall": ratio(risk[act].sum(), risk.sum()),
        "profit": amounts.gain(risk)[act].sum(),
    }


def realised(rows: pd.DataFrame, shipped: dict[str, Any], acted: bool) -> dict[str, Any]:
    """Figures from the rows that have an `outcome`.

    Acting prevents events, so where the client `acted`, only untouched rows can judge the model.
    """
    y, risk = rows["outcome"].to_numpy(dtype=int), rows["probability"].to_numpy()
    amounts = _amounts(rows)
    act = rows["act"].to_numpy(dtype=bool) if amounts else np.zeros(len(y), dtype=bool)
    control = (
        rows["control"].to_numpy(dtype=bool) if "control" in rows else np.zeros(len(y), dtype=bool)
    )
    groups = rows["group"].to_numpy() if "group" in rows else None
    stakes = amounts.stakes(y) if amounts else None
    draws = measure(
        {"": Contestant(risk, {"": act | control} if amounts else {})}, y, stakes, groups
    )
    figures = {}
    for name in (name for name in COMPARED if ("", name) in draws and name in shipped):
        now, then = (
            draws["", name].estimate(),
            Estimate(*(np.nan if v is None else v for v in shipped[name].values())),
        )
        loss = (then.value - now.value) * (-1 if name == "log_loss" else 1)
        below = bool(loss > 2.33 * np.hypot(now.error, then.error))
        figures[name] = {**now._asdict(), "shipped": then._asdict(), "worse": below}

    touched = act & acted
    judged = ~touched
    found = {
        "rows": len(y),
        "events": int(y.sum()),
        "touched": int(touched.sum()),
        "figures": figures,
        "judged": _judge(y[judged], risk[judged], None if groups is None else groups[judged]),
        "acted_on": None,
        "success_rate": success_rate(y[touched], y[control])
        if touched.any() and control.any()
        else None,
    }
    if touched.any():
        found["acted_on"] = agreement(
            y[touched], risk[touched], None if groups is None else groups[touched]
        )._asdict()
    return found


def _judge(y: np.ndarray, risk: np.ndarray, groups: np.ndarray | None) -> dict[str, Any]:
    """Calibration, and the ranking against the one that true probabilities would give."""
    events = min(max(y.sum(), risk.sum()), max((1 - y).sum(), (1 - risk).sum()))
    found: dict[str, Any] = {
        "rows": len(y),
        "events": int(y.sum()),
        "enough": bool(events >= ENOUGH_EVENTS),
    }
    if len(y) < 2:
        return found
    found |= agreement(y, risk, groups)._asdict()
    found["bands"] = reliability_table(y, risk).to_dict("records")
    if min(y.sum(), (1 - y).sum()) >= 10:
        both = Ranking(np.repeat([1, 0], len(y)), np.tile(risk, 2), np.append(risk, 1 - risk)[None])
        auc = measure({"": Contestant(risk, {})}, y, None, groups)["", "roc_auc"].estimate()
        found["roc_auc"] = {**auc._asdict(), "expected": both.roc_auc()[0]}
    return found


def success_rate(treated: np.ndarray, untouched: np.ndarray) -> dict[str, Any]:
    """One less the ratio of event rates, with Katz's interval; half an event keeps it finite."""
    events = np.array([treated.sum(), untouched.sum()]) + 0.5
    rows = np.array([len(treated), len(untouched)]) + 0.5
    relative = events[0] / rows[0] / (events[1] / rows[1])
    reach = np.exp(Z * np.sqrt(np.sum(1 / events - 1 / rows)))
    estimate = Estimate(1 - relative, 1 - relative * reach, 1 - relative / reach)
    return {**estimate._asdict(), "control_rows": len(untouched)}


def _amounts(rows: pd.DataFrame) -> Amounts | None:
    return Amounts(*(rows[name].to_numpy() for name in AMOUNTS)) if AMOUNTS[0] in rows else None

"""One batch's measures: drift, what its probabilities promise, and what its outcomes show."""

import numpy as np
import pandas as pd

from bakeoff.parameters import AMOUNTS
from bakeoff.pipelines.monitoring.status import (
    AgainstExpected,
    AgainstShipped,
    Drift,
    Expected,
    Judged,
    Realised,
    SuccessRate,
)
from bakeoff.policy.amounts import Amounts
from bakeoff.shipped.log import Batch
from bakeoff.shipped.profile import MISSING, NEW
from bakeoff.stats.drift import find_shifts
from bakeoff.stats.intervals import Estimate, Z
from bakeoff.stats.metrics import Ranking, ratio
from bakeoff.stats.performance import Contestant, measure
from bakeoff.stats.reliability import Agreement, agreement, reliability_table

COMPARED = ("roc_auc", "log_loss", "precision", "recall", "profit_per_1000")
ENOUGH_EVENTS = 30
RANKING_ROWS = 10  # of each outcome, for an AUC
CLEARLY_WORSE = 2.33  # standard errors: by chance once in a hundred


def drift(batch: Batch) -> list[Drift]:
    """The score, then each feature. Rows of one group count as one."""
    pairs = [(np.array(bands.reference), np.array(bands.counts)) for bands in batch.bands]
    shifts = find_shifts([(before, after * batch.units / batch.rows) for before, after in pairs])
    return [
        Drift(
            name=bands.name,
            columns=bands.columns,
            **shift._asdict(),
            missing_before=before[MISSING] / before.sum(),
            missing=after[MISSING] / after.sum(),
            new_categories=after[NEW] / after.sum(),
        )
        for bands, shift, (before, after) in zip(batch.bands, shifts, pairs, strict=True)
    ]


def expected(rows: pd.DataFrame) -> Expected:
    risk = rows["probability"].to_numpy()
    if (amounts := _amounts(rows)) is None:
        return Expected(risk.mean(), risk.sum())
    act = rows["act"].to_numpy(dtype=bool)
    return Expected(
        mean_risk=risk.mean(),
        events=risk.sum(),
        acted=int(act.sum()),
        precision=float(ratio(risk[act].sum(), act.sum())),
        recall=float(ratio(risk[act].sum(), risk.sum())),
        profit=amounts.gain(risk)[act].sum(),
    )


def realised(batch: Batch, rows: pd.DataFrame, acted: bool) -> Realised:
    """From the batch's `rows` that have an `outcome`.

    Acting prevents events, so where the client `acted`, only untouched rows can judge the model.
    """
    y, risk = rows["outcome"].to_numpy(dtype=int), rows["probability"].to_numpy()
    amounts, nobody = _amounts(rows), np.zeros(len(y), dtype=bool)
    act = rows["act"].to_numpy(dtype=bool) if amounts else nobody
    control = rows["control"].to_numpy(dtype=bool) if "control" in rows else nobody
    groups = rows["group"].to_numpy() if "group" in rows else None
    stakes = amounts.stakes(y) if amounts else None
    model = Contestant(risk, {"": act | control} if amounts else {})
    draws = measure({"": model}, y, stakes, groups)

    def of(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        return y[chosen], risk[chosen], None if groups is None else groups[chosen]

    touched = act & acted
    has_control = touched.any() and control.any()
    return Realised(
        date=batch.date,
        file=batch.file,
        rows=len(y),
        events=int(y.sum()),
        touched=int(touched.sum()),
        figures={
            name: _against_shipped(name, draws["", name].estimate(), batch.shipped[name])
            for name in COMPARED
            if ("", name) in draws and name in batch.shipped
        },
        judged=_judge(*of(~touched)),
        acted_on=agreement(*of(touched)) if touched.any() else None,
        success_rate=success_rate(y[touched], y[control]) if has_control else None,
    )


def _against_shipped(name: str, now: Estimate, shipped: Estimate) -> AgainstShipped:
    loss = (shipped.value - now.value) * (-1 if name == "log_loss" else 1)
    worse = bool(loss > CLEARLY_WORSE * np.hypot(now.error, shipped.error))
    return AgainstShipped(*now, shipped, worse)


def _judge(y: np.ndarray, risk: np.ndarray, groups: np.ndarray | None) -> Judged:
    """Calibration, and the ranking against the one that true probabilities would give."""
    rarer = min(max(y.sum(), risk.sum()), max((1 - y).sum(), (1 - risk).sum()))
    found, bands, ranking = Agreement(np.nan, np.nan, np.nan, np.nan), [], None
    if len(y) >= 2:
        found, bands = agreement(y, risk, groups), reliability_table(y, risk).to_dict("records")
    if min(y.sum(), (1 - y).sum()) >= RANKING_ROWS:
        both = Ranking(np.repeat([1, 0], len(y)), np.tile(risk, 2), np.append(risk, 1 - risk)[None])
        auc = measure({"": Contestant(risk, {})}, y, None, groups)["", "roc_auc"].estimate()
        ranking = AgainstExpected(*auc, both.roc_auc()[0])
    return Judged(len(y), int(y.sum()), bool(rarer >= ENOUGH_EVENTS), *found, bands, ranking)


def success_rate(treated: np.ndarray, untouched: np.ndarray) -> SuccessRate:
    """One less the ratio of event rates, with Katz's interval; half an event keeps it finite."""
    events = np.array([treated.sum(), untouched.sum()]) + 0.5
    rows = np.array([len(treated), len(untouched)]) + 0.5
    relative = events[0] / rows[0] / (events[1] / rows[1])
    reach = np.exp(Z * np.sqrt(np.sum(1 / events - 1 / rows)))
    return SuccessRate(1 - relative, 1 - relative * reach, 1 - relative / reach, len(untouched))


def _amounts(rows: pd.DataFrame) -> Amounts | None:
    return Amounts(*(rows[name].to_numpy() for name in AMOUNTS)) if AMOUNTS[0] in rows else None

"""Every candidate's calibrated risks on each outer fold, and what they score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.models.calibration import cross_fitted_risk
from bakeoff.parameters import Economics
from bakeoff.pipelines.handoffs import Development, FoldPlan
from bakeoff.pipelines.model_selection.trials import Entry
from bakeoff.policy.policy import Policy
from bakeoff.stats.influence import INFLUENCE, on_mean
from bakeoff.stats.metrics import METRICS
from bakeoff.stats.paired import PairedScores


@dataclass(frozen=True)
class FoldRisks:
    """The candidates that could be fitted. Each fold's `risks` are candidates by held-out rows."""

    names: list[str]
    risks: list[np.ndarray]
    plan: FoldPlan
    development: Development

    def by_metric(self, name: str) -> PairedScores:
        metric, scores, influences = METRICS[name], [], []
        for fold, risks in zip(self.plan.outer, self.risks, strict=True):
            rows = self.development.rows.take(fold.test)
            y, weights = rows.y, rows.weights
            scores.append([metric.sign * metric.compute(y, risk, weights) for risk in risks])
            influences.append(
                np.column_stack([INFLUENCE[name](y, risk, weights) for risk in risks])
            )
        return self._paired(scores, influences)

    def by_profit(self, economics: Economics) -> PairedScores:
        """Per 1,000 rows, acting above break-even and within the limits."""
        policy, development = Policy.at_break_even(economics), self.development
        every_amount = policy.amounts(development.extra_columns)
        batch, folds = economics.batch(), len(self.plan.first_repeat)
        scores, influences, least = [], [], np.zeros((len(self.names), len(self.names)))
        for fold, risks in zip(self.plan.outer, self.risks, strict=True):
            amounts, rows = every_amount.take(fold.test), development.rows.take(fold.test)
            choices = [
                policy.allocate(risk, amounts, batch, weights=rows.weights, rough=True).choice
                for risk in risks
            ]
            gains = [1000 * amounts.earned(choice, rows.y) for choice in choices]
            scores.append(np.average(gains, axis=1, weights=rows.weights).tolist())
            influences.append(np.column_stack([on_mean(each, rows.weights) for each in gains]))
            # Two policies may differ on a few rows that happen to hold no event. The risks of
            # those rows still say how much luck there was in that.
            risk = np.median(risks, axis=0)
            swings = np.array([amounts.swing(choice) for choice in choices])
            luck = 1000 * swings * rows.luck(risk) / folds
            least += luck @ luck.T / self.plan.repeats
        return replace(self._paired(scores, influences), least=least)

    def _paired(self, scores: list[list[float]], influences: list[np.ndarray]) -> PairedScores:
        groups = self.development.rows.groups
        units = [fold.test if groups is None else groups[fold.test] for fold in self.plan.outer]
        return PairedScores.of(self.names, np.array(scores), influences, units, self.plan.repeats)


def calibrated_risks(
    entries: Mapping[str, Entry], plan: FoldPlan, development: Development, method: str
) -> FoldRisks:
    """Each fold is calibrated on the others of its repeat. Under `auto` that is by a sigmoid."""
    names = [name for name, entry in entries.items() if not entry.failed]
    method, size = "sigmoid" if method == "auto" else method, len(plan.first_repeat)
    risks: list[np.ndarray] = []
    for start in range(0, len(plan.outer), size):
        folds = plan.outer[start : start + size]
        rows = development.rows.take(np.concatenate([fold.test for fold in folds]))
        part = np.repeat(np.arange(size), [len(fold.test) for fold in folds])
        by_candidate = [
            cross_fitted_risk(
                "none" if name == "baseline" else method,
                np.concatenate([each.scores for each in entries[name].folds[start : start + size]])
                + development.rows.sampling_shift,
                rows,
                part,
                first_rate=development.rows.take(folds[0].train).event_rate,
            )
            for name in names
        ]
        risks += [np.array(by_candidate)[:, part == k] for k in range(size)]
    return FoldRisks(names, risks, plan, development)


def score_table(
    entries: Mapping[str, Entry], folds: FoldRisks, profit: PairedScores | None
) -> pd.DataFrame:
    """A row per candidate and outer fold: its setting, its metrics, and with economics profit."""
    records = []
    for position, name in enumerate(folds.names):
        for k, result in enumerate(entries[name].folds):
            rows = folds.development.rows.take(folds.plan.outer[k].test)
            y, risk = rows.y, folds.risks[k][position]
            record = {"candidate": name, "fold": k + 1, "setting": entries[name].choices[k]}
            record |= {metric: METRICS[metric].compute(y, risk, rows.weights) for metric in METRICS}
            if profit:
                record["profit"] = profit.by_fold(name)[k]
            record["fit_seconds"] = result.fit_seconds
            record["predict_ms_per_1000"] = 1e6 * result.predict_seconds / len(y)
            records.append(record)
    return pd.DataFrame(records)

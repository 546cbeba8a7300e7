"""What outcomes say of a model, as sums that add up from batch to batch.

Acting prevents events, so only untouched rows judge the model. They are held against what their
own risks imply, which is fair to any subset: the accepted applicants, say.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bakeoff.parameters import AMOUNTS
from bakeoff.policy.amounts import Amounts
from bakeoff.shipped.log import Batch
from bakeoff.stats.metrics import Ranking, roc_auc

RANKING_ROWS = 10  # of each outcome, for an AUC
ENOUGH_EVENTS = 30


class Tally(NamedTuple):
    rows: float = 0
    events: float = 0
    expected: float = 0  # the sum of the risks
    variance: float = 0  # of the number of events, if the risks are true

    @classmethod
    def of(cls, y: np.ndarray, risk: np.ndarray) -> Self:
        return cls(len(y), y.sum(), risk.sum(), risk @ (1 - risk))

    @classmethod
    def total(cls, tallies: Sequence["Tally"]) -> Self:
        return cls(*np.sum([Tally(), *tallies], axis=0).tolist())

    @property
    def shift(self) -> tuple[float, float]:
        """The observed log-odds less the predicted, and the standard error of that."""
        observed = np.array([self.events, self.rows - self.events]) + 0.5
        predicted = np.array([self.expected, self.rows - self.expected]) + 0.5
        spread = self.variance / max(self.expected * (1 - self.expected / max(self.rows, 1)), 1e-9)
        error = np.sqrt(max(spread, 0.25) * np.sum(1 / observed))
        return float(np.log(observed / predicted) @ [1, -1]), float(error)

    @property
    def is_enough(self) -> bool:
        events = max(self.events, self.expected)
        others = self.rows - min(self.events, self.expected)
        return min(events, others) >= ENOUGH_EVENTS


class Auc(NamedTuple):
    value: float
    expected: float
    variance: float


@dataclass(frozen=True)
class Evidence:
    batches: tuple[Batch, ...]
    judged: Tally
    touched: Tally
    segments: dict[tuple[str, str], Tally]  # by feature and band
    aucs: tuple[Auc, ...]
    inflation: float  # of a standard error, where rows come in groups

    @classmethod
    def total(cls, parts: Sequence["Evidence"]) -> Self:
        names = {name: None for part in parts for name in part.segments}
        return cls(
            tuple(batch for part in parts for batch in part.batches),
            Tally.total([part.judged for part in parts]),
            Tally.total([part.touched for part in parts]),
            {
                name: Tally.total([p.segments[name] for p in parts if name in p.segments])
                for name in names
            },
            tuple(auc for part in parts for auc in part.aucs),
            max(part.inflation for part in parts),
        )

    @property
    def auc(self) -> Auc | None:
        """The batches' own, each weighed by its precision."""
        if not self.aucs:
            return None
        values, expected, variances = np.transpose(self.aucs)
        weights = 1 / variances / np.sum(1 / variances)
        return Auc(weights @ values, weights @ expected, self.inflation**2 / np.sum(1 / variances))


def amounts_of(rows: pd.DataFrame) -> Amounts | None:
    return Amounts(*(rows[name].to_numpy() for name in AMOUNTS)) if AMOUNTS[0] in rows else None


def were_touched(rows: pd.DataFrame, acted: bool) -> np.ndarray:
    return rows["act"].fillna(0).to_numpy(dtype=bool) & acted


def gather(batch: Batch, rows: pd.DataFrame, acted: bool) -> Evidence:
    """From the rows of a batch that have an `outcome`."""
    touched = were_touched(rows, acted)
    y, risk = rows["outcome"].to_numpy(), rows["probability"].to_numpy()
    of_touched, y, risk = Tally.of(y[touched], risk[touched]), y[~touched], risk[~touched]
    segments: dict[tuple[str, str], Tally] = {}
    for k, bands in enumerate(batch.bands):
        if f"band_{k}" in rows:
            band = rows[f"band_{k}"].to_numpy()[~touched]
            sums = [
                np.bincount(band, each, len(bands.labels))
                for each in (None, y, risk, risk * (1 - risk))
            ]
            for label, *tally in zip(bands.labels, *(each.tolist() for each in sums), strict=True):
                if tally[0]:
                    name = (bands.name, label)
                    segments[name] = Tally.total([Tally(*tally), segments.get(name, Tally())])
    inflation = np.sqrt(max(batch.rows / batch.units, 1))
    return Evidence(
        (batch,), Tally.of(y, risk), of_touched, segments, _auc(y, risk), float(inflation)
    )


def _auc(y: np.ndarray, risk: np.ndarray) -> tuple[Auc, ...]:
    """With the AUC that true risks would give these rows, and Hanley and McNeil's variance."""
    events, others = y.sum(), len(y) - y.sum()
    if min(events, others) < RANKING_ROWS:
        return ()
    both = Ranking(np.repeat([1, 0], len(y)), np.tile(risk, 2), np.append(risk, 1 - risk)[None])
    value, expected = roc_auc(y, risk), float(both.roc_auc()[0])
    a = float(np.clip(min(value, expected), 0.5, 0.99))
    spread = (
        a * (1 - a)
        + (events - 1) * (a / (2 - a) - a**2)
        + (others - 1) * (2 * a**2 / (1 + a) - a**2)
    )
    return (Auc(value, expected, spread / (events * others)),)

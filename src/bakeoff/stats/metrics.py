"""Scores of predicted risks against 0/1 outcomes, plain or under row weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bakeoff.core.weights import Weights, part_of

EPSILON = 1e-12
BANDS = 4000  # for each outcome


class Ranking:
    """Rows sorted once, riskiest first, for every figure that depends on their order.

    `weights` has a row for each resample and a column for each row of data; None weighs all alike.
    """

    def __init__(self, y: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None) -> None:
        order = np.argsort(-score)
        scores = score[order]
        ends = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
        # Only the cuts on either side of an event matter; the rest lie on straight stretches.
        rises = np.diff(np.cumsum(y[order])[ends], prepend=0) > 0
        ends = ends[rises | np.append(rises[1:], True)]
        starts = np.append(0, ends[:-1] + 1)
        sorted_weights = np.ones((1, len(y))) if weights is None else weights[:, order]
        self.cuts = scores[ends]
        self.new_rows = np.add.reduceat(sorted_weights, starts, axis=1, dtype=float)
        self.new_events = np.add.reduceat(sorted_weights * y[order], starts, axis=1, dtype=float)
        self.rows = self.new_rows.cumsum(axis=1)
        self.events = self.new_events.cumsum(axis=1)

    def roc_auc(self) -> np.ndarray:
        events, others = self.events[:, -1], self.rows[:, -1] - self.events[:, -1]
        pairs = (self.new_rows - self.new_events) * (self.events - self.new_events / 2)
        return ratio(pairs.sum(axis=1), events * others)

    def ks(self) -> np.ndarray:
        """The widest gap between the shares of events and of other rows above a cut."""
        others = self.rows - self.events
        return np.abs(ratio(self.events, self.events[:, -1:]) - ratio(others, others[:, -1:])).max(
            axis=1
        )

    def average_precision(self) -> np.ndarray:
        precision = self.events / np.maximum(self.rows, EPSILON)
        return ratio((self.new_events * precision).sum(axis=1), self.events[:, -1])

    def capture(self, share: float) -> np.ndarray:
        """The share of events among the riskiest `share` of rows; a tie at the cut is prorated."""
        room = share * self.rows[:, -1:] - (self.rows - self.new_rows)
        taken = np.clip(room / np.maximum(self.new_rows, EPSILON), 0, 1)
        return ratio((taken * self.new_events).sum(axis=1), self.events[:, -1])


class Resampler:
    """Rankings of the same rows under many weights.

    Many rows are first gathered into thousands of narrow bands, which moves no interval visibly.
    """

    def __init__(self, y: np.ndarray, score: np.ndarray) -> None:
        self._y, self._score = y, score
        sides = [np.sort(score[y == outcome]) for outcome in (0, 1)]
        edges = np.unique(np.concatenate([s[:: len(s) // BANDS + 1] for s in sides]))
        cell = 2 * np.searchsorted(edges, score) + y.astype(int)
        self._cells, cell = np.unique(cell, return_inverse=True)
        ones = np.ones(len(y), dtype=np.float32)
        self._gather = sparse.csc_array((ones, cell, np.arange(len(y) + 1)))

    def ranking(self, weights: np.ndarray) -> Ranking:
        """A single set of weights, such as the rows' own, is always ranked exactly."""
        if len(weights) == 1:
            return Ranking(self._y, self._score, weights)
        return Ranking(self._cells % 2, self._cells // 2, (self._gather @ weights.T).T)


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """`top / bottom`, and NaN where there is nothing to divide by."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))


def log_losses(y: np.ndarray, risk: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(np.where(y == 1, risk, 1 - risk), EPSILON))


def ranked(y: np.ndarray, risk: np.ndarray, weights: Weights) -> Ranking:
    return Ranking(y, risk, None if weights is None else weights[None])


def roc_auc(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> float:
    return float(ranked(y, risk, weights).roc_auc()[0])


def average_precision(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> float:
    return float(ranked(y, risk, weights).average_precision()[0])


def log_loss(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> float:
    return float(np.average(log_losses(y, risk), weights=weights))


def brier(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> float:
    return float(np.average((risk - y) ** 2, weights=weights))


def recall(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> float:
    return float(np.average(risk[y == 1] > 0.5, weights=part_of(weights, y == 1)))


def accuracy(y: np.ndarray, risk: np.ndarray, weights: Weights = None) -> float:
    return float(np.average((risk > 0.5) == y, weights=weights))


class Metric(NamedTuple):
    title: str
    sign: int  # 1 where more is better, -1 where less is
    compute: Callable[[np.ndarray, np.ndarray, Weights], float]


METRICS = {
    "roc_auc": Metric("ROC AUC", 1, roc_auc),
    "average_precision": Metric("average precision", 1, average_precision),
    "log_loss": Metric("log loss", -1, log_loss),
    "brier": Metric("Brier score", -1, brier),
    "recall": Metric("recall at 0.5", 1, recall),
    "accuracy": Metric("accuracy at 0.5", 1, accuracy),
}


def metric_title(name: str) -> str:
    others = {"profit": "profit per 1,000 rows", "qini": "Qini per 1,000 rows"}
    return METRICS[name].title if name in METRICS else others[name]

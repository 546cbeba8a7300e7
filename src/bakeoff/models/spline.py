"""Logistic regression on a piecewise-linear curve per column, each as smooth as its data say.

A curve is a straight line plus cosines of the column's rank. Every column's line, slow cosines and
fast cosines have their own ridge penalty, set by maximising the marginal likelihood (MacKay, 1992).
So a noise column goes flat while a cliff stays sharp, and there is no grid to search.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from bakeoff.models.encoding import SUMMARY_ROWS, Encoded
from bakeoff.models.family import Family, Setting, positive
from bakeoff.models.linear import Linear
from bakeoff.stats.logistic import newton

MAX_CURVES = 30  # further columns stay straight, which keeps wide tables linear in cost
MAX_CELLS = 120_000_000  # of the design matrix; on very long tables fewer columns get a curve
SLOW_WAVES = 3
ROUNDS = 5


@dataclass(frozen=True)
class Spline:
    linear: Linear
    columns: np.ndarray  # of the dense view
    knots: list[np.ndarray]
    heights: list[np.ndarray]

    def _curves(self, rows: Encoded) -> list[np.ndarray]:
        curves = zip(self.columns, self.knots, self.heights, strict=True)
        return [
            np.interp(rows.dense[:, column], knots, heights) for column, knots, heights in curves
        ]

    def scores(self, rows: Encoded) -> np.ndarray:
        return self.linear.scores(rows) + sum(self._curves(rows))

    def contributions(self, rows: Encoded) -> np.ndarray:
        parts = self.linear.contributions(rows)
        for column, curve in zip(self.columns, self._curves(rows), strict=True):
            parts[:, rows.encoder.numbers[column]] += curve
        return parts


def fit(train: Encoded, setting: Setting) -> Spline:
    columns, knots, waves = _plan_curves(train, int(positive(setting, "knots")))
    straight = 1 + train.dense.shape[1]
    starts = straight + np.cumsum([0, *(table.shape[1] for table in waves)])
    design = np.ones((len(train), starts[-1]), dtype=np.float32)
    design[:, 1:straight] = train.dense
    # A block is a set of columns that share one penalty. Block 0 is the intercept.
    blocks = [np.zeros(1, dtype=int), 1 + train.encoder.owners]
    for k, (column, table) in enumerate(zip(columns, waves, strict=True)):
        place = np.interp(train.dense[:, column], knots[k], np.arange(len(table)))
        left = np.minimum(place.astype(int), len(table) - 2)
        onward = (place - left).astype(np.float32)[:, None]
        values = table[left] + onward * np.diff(table, axis=0)[left]
        centre = values.mean(axis=0)
        design[:, starts[k] : starts[k + 1]], waves[k] = values - centre, table - centre
        blocks.append(1 + train.X.shape[1] + 2 * k + (np.arange(table.shape[1]) >= SLOW_WAVES))

    block = np.unique(np.concatenate(blocks), return_inverse=True)[1]
    coef = _fit_adaptively(design, train, block, setting)
    heights = [table @ coef[starts[k] : starts[k + 1]] for k, table in enumerate(waves)]
    return Spline(Linear(float(coef[0]), coef[1:straight]), columns, knots, heights)


def _plan_curves(
    train: Encoded, count: int
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """The columns that get a curve, their knots, and the cosines' values at the knots."""
    stride = -(-len(train) // SUMMARY_ROWS)
    sample, y = train.dense[::stride], train.y[::stride]
    encoder = train.encoder
    plans = []
    for column in np.flatnonzero(~np.isin(encoder.numbers, encoder.categories)):
        ordered = np.sort(sample[:, column])
        values = ordered[np.append(True, np.diff(ordered) > 0)]
        knots = np.unique(ordered[(np.linspace(0.002, 0.998, count) * len(ordered)).astype(int)])
        knots = values if len(values) <= count else knots
        if len(knots) < 3:
            continue
        band = np.searchsorted(knots, sample[:, column])
        rows = np.bincount(band)
        signal = np.sum(np.bincount(band, y - y.mean()) ** 2 / np.maximum(rows, 1))
        order = np.arange(1, min(len(knots), count // 2 + 1))
        waves = np.cos(np.pi * np.outer(np.linspace(0, 1, len(knots)), order)) / order
        plans.append((signal - len(knots) * y.var(), column, knots, waves.astype(np.float32)))
    room = (MAX_CELLS // len(train) - train.dense.shape[1]) // max(count // 2, 1)
    plans = sorted(plans, key=lambda plan: -plan[0])[: max(min(MAX_CURVES, room), 3)]
    columns = np.array([plan[1] for plan in plans], dtype=int)
    return columns, [plan[2].astype(float) for plan in plans], [plan[3] for plan in plans]


def _fit_adaptively(
    design: np.ndarray, train: Encoded, block: np.ndarray, setting: Setting
) -> np.ndarray:
    """Alternate a Newton step on the coefficients with an update of each block's penalty."""
    weights = train.weights(setting["class_weight"])
    penalty = np.full(block.max() + 1, 10.0)
    penalty[0] = 0
    coef = None
    for round_ in range(ROUNDS):
        ridge = penalty[block]
        steps = 1 if round_ else 2
        coef, hessian = newton(design, train.y, ridge, weights=weights, start=coef, steps=steps)
        inverse_root = linalg.lapack.dtrtri(linalg.cholesky(hessian, check_finite=False))[0]
        freedom = np.bincount(block, 1 - ridge * np.sum(inverse_root**2, axis=1))
        penalty = np.clip(freedom / (np.bincount(block, coef**2) + 1e-12), 0.05, 1e4)
        penalty[0] = 0
    ridge = penalty[block] / positive(setting, "C")
    return newton(design, train.y, ridge, weights=weights, start=coef, tolerance=0.5)[0]


SPLINE_LOGISTIC = Family(
    "spline logistic regression",
    30,
    fit,
    {"knots": [24], "C": [1], "class_weight": [None]},
    explainability=1,
)

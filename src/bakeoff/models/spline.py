"""Logistic regression on a piecewise-linear curve per column, each as smooth as its data say.

A curve is a straight line, three gentle bends, and a step between each pair of knots. Every
column's line, bends and steps have their own ridge penalties, set by maximising the marginal
likelihood (MacKay, 1992), and a step that the data insist on is freed from its column's. So a noise
column goes flat while a cliff stays sharp, and there is no grid to search. A few pairs of
columns get a surface as well, where the curves leave a clear interaction over.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import expit, logit

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.encoding import CLIP, SUMMARY_ROWS, Encoded, Encoder
from bakeoff.models.explaining.spline import effect_curves, interactions
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.models.family import Family, Predictor, Setting, Supports, positive
from bakeoff.models.linear import Linear
from bakeoff.models.surfaces import KNOTS, Surface, find_surfaces, locate
from bakeoff.stats.logistic import newton, step_within

MAX_CURVES = 20  # further columns stay straight, which keeps wide tables linear in cost
MAX_CELLS = 60_000_000  # in the curves' part of a long table's design; the idlest shapes go first
IDLE = 0.02  # of a degree of freedom
STEP_PRIOR = 2.0  # how many steps' worth of evidence ties a step's penalty to its column's
STEP_CORE = 3.0  # how much tighter than its column's a step without evidence is held


@dataclass(frozen=True)
class Spline(Predictor):
    linear: Linear
    columns: np.ndarray  # of the dense view
    knots: list[np.ndarray]
    heights: list[np.ndarray]
    surfaces: list[Surface]

    def _curves(self, rows: Encoded) -> Iterator[np.ndarray]:
        for column, knots, heights in zip(self.columns, self.knots, self.heights, strict=True):
            yield np.interp(rows.dense[:, column], knots, heights)

    def scores(self, rows: Encoded) -> np.ndarray:
        return (
            self.linear.scores(rows) + sum(self._curves(rows)) + sum(s(rows) for s in self.surfaces)
        )

    def main_effects(self, rows: Encoded) -> np.ndarray:
        parts = self.linear.contributions(rows)
        for column, curve in zip(self.columns, self._curves(rows), strict=True):
            parts[:, rows.encoder.numbers[column]] += curve
        for surface in self.surfaces:
            parts[:, surface.features] += surface.main_effects(rows)
        return parts

    def contributions(self, rows: Encoded) -> np.ndarray:
        """An interaction is shared equally by its two features, as Shapley values share it."""
        parts = self.main_effects(rows)
        for surface in self.surfaces:
            parts[:, surface.features] += surface.interaction(rows)[:, None] / 2
        return parts

    def explain(self, subject: Subject) -> Tables:
        if not subject.is_finalist:
            return {}
        return {
            "effect_curves": effect_curves(
                self.main_effects(Encoded(subject.encoder, subject.X)), subject
            ),
            "interactions": interactions(self.surfaces, subject),
        }


class Curve(NamedTuple):
    column: int  # of the dense view
    knots: np.ndarray
    shapes: np.ndarray  # knots by shapes: the bends, then the steps


class Terms(NamedTuple):
    """Arrays by column of the design. A block is a set of columns that share one penalty."""

    block: np.ndarray  # 0 is the intercept's, which has none
    is_step: np.ndarray
    coef: np.ndarray
    ridge: np.ndarray
    freedom: np.ndarray  # the share of a degree of freedom that the column uses

    def take(self, kept: np.ndarray) -> "Terms":
        return Terms(*(values[kept] for values in self))


def fit(train: Encoded, setting: Setting) -> Spline:
    """Shapes and penalties are learnt on a sample of a long table; coefficients on all rows."""
    sample = evenly_spaced(len(train), at_most=SUMMARY_ROWS)
    weights, straight = train.weights(setting["class_weight"]), 1 + train.dense.shape[1]
    y, weighing = train.y[sample], weights[sample]
    curves = _plan_curves(train.encoder, train.dense[sample], y, int(positive(setting, "knots")))
    design, terms = _design(train, sample, curves, []), _first_terms(train, curves)
    terms.coef[0] = logit(np.average(y, weights=weighing))
    terms = _learn_penalties(design, y, weighing, terms, steps=(2, 1, 1))

    # Shapes that the penalties have switched off only cost time; a long table affords fewer still.
    room = MAX_CELLS // len(train)
    kept = (terms.freedom > IDLE) & (np.argsort(np.argsort(-terms.freedom)) < straight + room)
    kept[:straight] = True
    curves = [
        c._replace(shapes=c.shapes[:, k])
        for c, k in zip(curves, _pieces(kept[straight:], curves, []), strict=True)
    ]
    risk, terms = expit(design @ terms.coef.astype(np.float32)), terms.take(kept)
    lean = np.bincount(train.encoder.owners, np.abs(terms.coef[1:straight]), train.X.shape[1])
    lean[train.encoder.numbers[[curve.column for curve in curves]]] += 1
    most = min(int(setting["pairs"]), max(room // KNOTS**2, 2))
    # A surface could turn a feature against its direction.
    paired = [
        k for k in np.argsort(-lean, kind="stable").tolist() if not train.encoder.rules.direction(k)
    ]
    surfaces = find_surfaces(train, sample, risk, weighing, paired, most) if most else []

    design = _design(train, sample, curves, surfaces)
    terms = _learn_penalties(
        design, y, weighing, _with_surfaces(terms, surfaces), steps=(1, 1) if surfaces else (1,)
    )
    if len(design) < len(train):
        design = _design(train, slice(None), curves, surfaces)
    ridge = terms.ridge / positive(setting, "C")
    step = step_within(_limits(train.encoder, curves, len(ridge)))
    start = step(np.eye(len(ridge)), np.zeros(len(ridge)), terms.coef)
    coef, _ = newton(
        design, train.y, ridge, weights=weights, start=start, step=step, tolerance=len(train) / 2000
    )
    pieces = _pieces(coef[straight:], curves, surfaces)
    spline = Spline(
        Linear(float(coef[0]), coef[1:straight]),
        np.array([curve.column for curve in curves], dtype=int),
        [curve.knots for curve in curves],
        [curve.shapes @ piece for curve, piece in zip(curves, pieces, strict=False)],
        [
            s.fitted(piece, train, sample)
            for s, piece in zip(surfaces, pieces[len(curves) :], strict=True)
        ],
    )
    return _exactly_directed(spline, train.encoder)


def _limits(encoder: Encoder, curves: list[Curve], size: int) -> np.ndarray:
    """For each feature with a direction: its slope, and its rise from each knot to the next."""
    directions, limits = encoder.rules.directions_of(encoder.numbers), []
    for column in np.flatnonzero(directions).tolist():
        limits.append(directions[column] * np.eye(1, size, 1 + column))
    start = 1 + len(encoder.owners)
    for column, knots, shapes in curves:
        if directions[column]:
            rises = np.zeros((len(knots) - 1, size))
            rises[:, 1 + column] = np.diff(knots)
            rises[:, start : start + shapes.shape[1]] = np.diff(shapes, axis=0)
            limits.append(directions[column] * rises)
        start += shapes.shape[1]
    return np.vstack([np.zeros((0, size)), *limits])


def _exactly_directed(spline: Spline, encoder: Encoder) -> Spline:
    """Each such line goes into its curve, where rounding cannot tilt a flat stretch."""
    directions, coef = encoder.rules.directions_of(encoder.numbers), spline.linear.coef.copy()
    coef[np.flatnonzero(directions * coef[: len(directions)] < 0)] = 0
    knots, heights = list(spline.knots), list(spline.heights)
    for k, column in enumerate(spline.columns):
        if sign := directions[column]:
            wider = np.union1d(knots[k], [-CLIP, CLIP])
            whole = np.interp(wider, knots[k], heights[k]) + coef[column] * wider
            knots[k], heights[k] = wider, sign * np.maximum.accumulate(sign * whole)
            coef[column] = 0
    return replace(spline, linear=replace(spline.linear, coef=coef), knots=knots, heights=heights)


def _widths(curves: list[Curve], surfaces: list[Surface]) -> list[int]:
    return [c.shapes.shape[1] for c in curves] + [s.heights.size for s in surfaces]


def _pieces(values: np.ndarray, curves: list[Curve], surfaces: list[Surface]) -> list[np.ndarray]:
    return np.split(values, np.cumsum(_widths(curves, surfaces), dtype=int))[:-1]


def _first_terms(train: Encoded, curves: list[Curve]) -> Terms:
    steps = [np.arange(c.shapes.shape[1]) > c.shapes.shape[1] - len(c.knots) for c in curves]
    blocks = [1 + train.X.shape[1] + 2 * k + is_step for k, is_step in enumerate(steps)]
    block = np.concatenate([[0], 1 + train.encoder.owners, *blocks])
    is_step = np.concatenate([np.zeros(1 + train.dense.shape[1], dtype=bool), *steps])
    ridge = np.where(is_step, 50.0, 10.0) * (block > 0)
    return Terms(block, is_step, np.zeros(len(block)), ridge, np.ones(len(block)))


def _with_surfaces(terms: Terms, surfaces: list[Surface]) -> Terms:
    block = np.repeat(terms.block.max() + 1 + np.arange(len(surfaces)), _widths([], surfaces))
    added: tuple[np.ndarray | float, ...] = (block, False, 0.0, 2.0, 1.0)
    return Terms(
        *(
            np.append(old, np.broadcast_to(new, len(block)))
            for old, new in zip(terms, added, strict=True)
        )
    )


def _plan_curves(encoder: Encoder, dense: np.ndarray, y: np.ndarray, count: int) -> list[Curve]:
    """Curves with knots at quantiles, for the columns whose bands differ most in event rate."""
    plans = []
    for column in np.flatnonzero(~np.isin(encoder.numbers, encoder.categories)).tolist():
        ordered = np.sort(dense[:, column]).astype(float)
        knots = ordered[np.append(True, np.diff(ordered) > 0)]
        if len(knots) > count:
            knots = np.unique(ordered[(np.linspace(0.002, 0.998, count) * len(y)).astype(int)])
        if len(knots) < 3:
            continue
        band = np.searchsorted(knots, dense[:, column]).clip(max=len(knots) - 1)
        rows = np.bincount(band, minlength=len(knots))
        signal = np.sum(np.bincount(band, y - y.mean(), len(knots)) ** 2 / np.maximum(rows, 1))
        rank = np.linspace(-1, 1, len(knots))
        bends = [np.clip(knots - np.median(knots), -3, 3) ** 2 / 3, rank, rank**2]
        # On a few values steps say it all, and a bend would only extrapolate.
        bends = bends if len(knots) > 6 else []
        shapes = np.column_stack([*bends, np.tri(len(knots), len(knots) - 1, -1)])
        shapes -= rows @ shapes / len(y)
        plans.append(
            (signal - len(knots) * y.var(), Curve(column, knots, shapes.astype(np.float32)))
        )
    return [curve for _, curve in sorted(plans, key=lambda plan: -plan[0])[:MAX_CURVES]]


def _design(
    train: Encoded, rows: slice, curves: list[Curve], surfaces: list[Surface]
) -> np.ndarray:
    """An intercept, the dense view, each curve's shapes, and each surface's."""
    dense = train.dense[rows]
    ends = np.cumsum([1, dense.shape[1], *_widths(curves, surfaces)])
    design = np.ones((len(dense), ends[-1]), dtype=np.float32)
    _, straight, *parts = np.hsplit(design, ends[:-1])
    straight[:] = dense
    for part, (column, knots, shapes) in zip(parts, curves, strict=False):
        left, onward = locate(dense[:, column], knots)
        part[:] = shapes[left] + onward.astype(np.float32)[:, None] * np.diff(shapes, axis=0)[left]
    for part, surface in zip(parts[len(curves) :], surfaces, strict=True):
        part[:] = surface.design(train, rows)
    return design


def _learn_penalties(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, terms: Terms, steps: tuple[int, ...]
) -> Terms:
    """Alternate so many Newton steps with an update of the penalties."""
    block, is_step, coef, ridge, freedom = terms
    for count in steps:
        coef, hessian = newton(design, y, ridge, weights=weights, start=coef, only_steps=count)
        inverse_root = linalg.lapack.dtrtri(linalg.cholesky(hessian, check_finite=False))[0]
        freedom = np.maximum(1 - ridge * np.sum(inverse_root**2, axis=1), 1e-9)
        shared = np.bincount(block, freedom)[block] / (np.bincount(block, coef**2)[block] + 1e-15)
        own = (freedom + STEP_PRIOR) / (coef**2 + STEP_PRIOR / (STEP_CORE * shared))
        ridge = np.clip(np.where(is_step, own, shared), 0.2, 1e4) * (block > 0)
    return Terms(block, is_step, coef, ridge, freedom)


SPLINE_LOGISTIC = Family(
    "spline logistic regression",
    30,
    fit,
    {"knots": [20], "pairs": [6], "C": [1], "class_weight": [None]},
    supports=Supports(reasons="exact", reading=True, directions=True, sql=True),
)

"""An RBF support vector machine (squared hinge) on a Nystroem map, in time linear in the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from bakeoff.features.encoding import Encoded
from bakeoff.models.family import Family, Predictor, Setting, Trial, positive, runs
from bakeoff.stats.logistic import fit_non_negative, newton, squared_hinge

MAX_ROWS = 100_000  # a larger table is sampled: the map, not the rows, limits it by then
USUAL_SPREAD = 20  # gamma shrinks where the columns' variances sum to more, as on wide tables


@dataclass(frozen=True)
class Machine(Predictor):
    landmarks: np.ndarray
    gamma: float
    intercept: float
    coef: np.ndarray

    def scores(self, rows: Encoded) -> np.ndarray:
        blocks = np.array_split(rows.dense, 1 + len(rows) // 1000)
        kernels = (_kernel(block.astype(float), self.landmarks, self.gamma) for block in blocks)
        return self.intercept + np.concatenate([kernel @ self.coef for kernel in kernels])


def _kernel(points: np.ndarray, landmarks: np.ndarray, gamma: float) -> np.ndarray:
    landmarks = landmarks.astype(points.dtype)
    kernel = points @ (2 * gamma * landmarks.T)
    kernel -= gamma * np.sum(points**2, axis=1)[:, None]
    kernel -= gamma * np.sum(landmarks**2, axis=1)
    return np.exp(kernel, out=kernel)


def _fits(train: Encoded, settings: Sequence[Setting]) -> Iterator[Machine]:
    """One map for settings that differ only in C, each fit starting from the one before."""
    order = np.random.default_rng(0).permutation(len(train))[:MAX_ROWS]
    points, y = train.dense[order], train.y[order]
    landmarks = points[: int(positive(settings[0], "landmarks"))].copy()
    spread = float(points.var(axis=0).sum())
    gamma = positive(settings[0], "gamma") * USUAL_SPREAD / max(spread, USUAL_SPREAD)
    among = _kernel(landmarks.astype(float), landmarks, gamma) + 1e-4 * np.eye(len(landmarks))
    whiten = linalg.lapack.dtrtri(linalg.cholesky(among, check_finite=False))[0].astype(np.float32)
    design = np.ones((len(y), 1 + len(landmarks)), dtype=np.float32)
    np.matmul(_kernel(points, landmarks, gamma), whiten, out=design[:, 1:])
    weights = train.weights(settings[0]["class_weight"])[order]
    coef = None
    for setting in settings:
        ridge = np.append(0, np.full(len(landmarks), 1 / positive(setting, "C")))
        coef, _ = newton(
            design,
            y,
            ridge,
            weights=weights,
            start=coef,
            loss=squared_hinge,
            tolerance=len(y) / 200,
        )
        # Platt's scaling turns the margin into log-odds.
        margin = design @ coef.astype(np.float32)
        shift, (slope,) = fit_non_negative(margin[:, None], y, prior=np.array([2.5]))
        slope = max(slope, 1e-3)
        yield Machine(landmarks, gamma, shift + slope * coef[0], slope * (whiten @ coef[1:]))


def fit(train: Encoded, setting: Setting) -> Machine:
    return next(_fits(train, [setting]))


def path(train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting]) -> list[Trial]:
    machines: dict[int, Machine] = {}
    for run in runs(settings, "C"):
        machines.update(zip(run, _fits(train, [settings[k] for k in run]), strict=True))
    return [Trial(machines[k].scores(valid)) for k in range(len(settings))]


def final(setting: Setting, growth: float) -> Setting:
    return setting | {"landmarks": setting["landmarks"] * setting["refine"]}


SVM = Family(
    "a support vector machine",
    60,
    fit,
    {
        "landmarks": [192],
        "refine": [2],
        "class_weight": [None],
        "gamma": [0.01, 0.04],
        "C": [0.3, 3],
    },
    path=path,
    final=final,
    holds_rows=True,
)

"""An RBF support vector machine (squared hinge) on a Nystroem map, in time linear in the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from bakeoff.features.encoding import Encoded
from bakeoff.models.family import Family, Predictor, Setting, Supports, Trial, positive, runs
from bakeoff.stats.logistic import fit_non_negative, newton, squared_hinge

MAX_ROWS = 100_000  # a larger table is sampled: the map, not the rows, limits it by then
COARSE, FINE = 192, 448  # landmarks of the first map, and of the one tried after it
EXACT_ROWS = 10_000  # their kernel takes 400 MB
EXACT_STEPS, EXACT_ITERATIONS = 2, 40
USUAL_SLOPE = 2.5  # of the log-odds on the margin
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
    weights = train.weights(settings[0]["class_weight"])[order]
    spread = float(points.var(axis=0).sum())
    gamma = positive(settings[0], "gamma") * USUAL_SPREAD / max(spread, USUAL_SPREAD)
    if settings[0]["landmarks"] is None:
        kept = slice(EXACT_ROWS)
        for setting in settings:
            yield _exact(points[kept], y[kept], weights[kept] * positive(setting, "C"), gamma)
        return
    landmarks = points[: int(positive(settings[0], "landmarks"))].copy()
    among = _kernel(landmarks.astype(float), landmarks, gamma) + 1e-4 * np.eye(len(landmarks))
    whiten = linalg.lapack.dtrtri(linalg.cholesky(among, check_finite=False))[0].astype(np.float32)
    design = np.ones((len(y), 1 + len(landmarks)), dtype=np.float32)
    np.matmul(_kernel(points, landmarks, gamma), whiten, out=design[:, 1:])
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
        shift, (slope,) = fit_non_negative(
            margin[:, None], y, prior=np.array([USUAL_SLOPE]), weights=train.weights(None)[order]
        )
        slope = max(slope, 1e-3)
        yield Machine(landmarks, gamma, shift + slope * coef[0], slope * (whiten @ coef[1:]))


def _exact(points: np.ndarray, y: np.ndarray, costs: np.ndarray, gamma: float) -> Machine:
    """Every row is a landmark. Newton's method again, each step solved by conjugate gradients."""
    kernel = _kernel(points, points, gamma)
    kernel += 1  # for the intercept
    side, ridge = (2 * y - 1).astype(np.float32), (1 / (2 * costs)).astype(np.float32)
    coef, inside = np.zeros_like(side), np.ones(len(y), dtype=bool)

    def times_kernel(values: np.ndarray) -> np.ndarray:
        return inside * (linalg.blas.ssymv(1, kernel.T, values) + ridge * values)

    system = LinearOperator(kernel.shape, times_kernel, dtype=np.float32)
    for _ in range(EXACT_STEPS):
        coef = cg(system, side * inside, coef * inside, rtol=0.03, maxiter=EXACT_ITERATIONS)[0]
        inside[:] = side * (kernel @ coef) < 1
    # It fits its own rows too well for Platt's scaling, so that is left to the calibration.
    used, scaled = coef != 0, USUAL_SLOPE * coef.astype(float)
    return Machine(points[used], gamma, float(scaled.sum()), scaled[used])


def fit(train: Encoded, setting: Setting) -> Machine:
    return next(_fits(train, [setting]))


def path(train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting]) -> list[Trial]:
    machines: dict[int, Machine] = {}
    for run in runs(settings, "C"):
        machines.update(zip(run, _fits(train, [settings[k] for k in run]), strict=True))
    return [Trial(machines[k].scores(valid)) for k in range(len(settings))]


def deeper(setting: Setting) -> Setting | None:
    """Only a finer map can show that the first was too coarse, so one is always tried."""
    if setting["landmarks"] == COARSE:
        return setting | {"landmarks": FINE, "gamma": 0.05, "C": 1}
    exact = {"landmarks": None, "gamma": 0.06, "C": 0.5}
    return setting | exact if setting["landmarks"] == FINE else None


def final(setting: Setting, growth: float) -> Setting:
    if setting["landmarks"] is None:
        return setting
    return setting | {"landmarks": setting["landmarks"] * setting["refine"]}


SVM = Family(
    "a support vector machine",
    60,
    fit,
    {
        "landmarks": [COARSE],
        "refine": [2],
        "class_weight": [None],
        "gamma": [0.01, 0.04],
        "C": [0.3, 3],
    },
    deeper=deeper,
    path=path,
    final=final,
    holds_rows=True,
    supports=Supports(blending=False),
)

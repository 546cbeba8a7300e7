"""Logistic regression with a ridge or a lasso penalty. `C` means what it does in scikit-learn."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from bakeoff.features.encoding import Encoded
from bakeoff.models.explaining.linear import odds_ratios
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.models.family import Family, Predictor, Setting, Supports, Trial, positive
from bakeoff.stats.logistic import newton, plain_step


@dataclass(frozen=True)
class Linear(Predictor):
    intercept: float
    coef: np.ndarray  # per column of the dense view

    def scores(self, rows: Encoded) -> np.ndarray:
        return self.intercept + np.einsum("rc,c->r", rows.dense, self.coef)

    def contributions(self, rows: Encoded) -> np.ndarray:
        parts = np.zeros(rows.X.shape[::-1])
        for column, feature in enumerate(rows.encoder.owners):
            parts[feature] += rows.dense[:, column] * self.coef[column]
        return parts.T

    def explain(self, subject: Subject) -> Tables:
        return {"odds_ratios": odds_ratios(self.coef, subject)} if subject.is_finalist else {}


def _lasso_step(
    strength: float, hessian: np.ndarray, gradient: np.ndarray, coef: np.ndarray
) -> np.ndarray:
    """Solve the quadratic model as a small lasso, with the unpenalised intercept eliminated."""
    if len(coef) == 1:
        return plain_step(hessian, gradient, coef)
    root = linalg.cholesky(hessian, check_finite=False)
    goal = root @ plain_step(hessian, gradient, coef)
    square = np.asfortranarray(root[1:, 1:])
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        # An unfinished inner solve is finished by the next Newton step.
        warnings.simplefilter("ignore", ConvergenceWarning)
        slopes = lasso_path(
            square,
            goal[1:],
            alphas=np.array([strength / len(square)]),
            coef_init=coef[1:].copy(),
            precompute=False,
            check_input=False,
            max_iter=200,
        )[1][:, 0]
    return np.append((goal[0] - root[0, 1:] @ slopes) / root[0, 0], slopes)


def _fits(train: Encoded, settings: Sequence[Setting], lasso: bool) -> Iterator[Linear]:
    """Each fit starts from the one before, so a path of C costs little more than its end."""
    design = train.with_intercept()
    slopes = np.append(0.0, np.ones(design.shape[1] - 1))
    numbers, directions = train.encoder.numbers, np.zeros(len(slopes))
    directions[1 : 1 + len(numbers)] = train.encoder.rules.directions_of(numbers)
    coef = np.zeros(len(slopes))
    for setting in settings:
        strength, free = 1 / positive(setting, "C"), np.ones(len(slopes), dtype=bool)
        while True:
            coef[free], _ = newton(
                design if free.all() else design[:, free],
                train.y,
                slopes[free] * (1e-3 if lasso else strength),
                weights=train.weights(setting["class_weight"]),
                start=coef[free],
                lasso=slopes[free] * strength * lasso,
                step=partial(_lasso_step, strength) if lasso else plain_step,
                tolerance=0.1,
            )
            # The slope that goes most against its direction is held at 0, until none does.
            if (directions * coef).min() >= 0:
                break
            worst = (directions * coef).argmin()
            coef[worst], free[worst] = 0, False
        yield Linear(float(coef[0]), coef[1:].copy())


def fit(train: Encoded, setting: Setting, *, lasso: bool) -> Linear:
    return next(_fits(train, [setting], lasso))


def path(
    train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting], *, lasso: bool
) -> list[Trial]:
    return [Trial(model.scores(valid)) for model in _fits(train, settings, lasso)]


def _family(title: str, complexity: int, lasso: bool) -> Family:
    return Family(
        title,
        complexity,
        partial(fit, lasso=lasso),
        {"class_weight": [None], "C": [0.01, 0.1, 1, 10]},
        path=partial(path, lasso=lasso),
        supports=Supports(
            reasons="exact", reading=True, directions=True, sql=True, blending=not lasso
        ),
    )


LOGISTIC_L2 = _family("logistic regression", 10, lasso=False)
LOGISTIC_L1 = _family("sparse logistic regression", 10, lasso=True)

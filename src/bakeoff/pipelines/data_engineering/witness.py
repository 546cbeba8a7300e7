"""A quick model that the audit questions: how well can these features tell the outcome?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xgboost
from scipy.special import expit

from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold, make_folds
from bakeoff.engine.pool import one_thread
from bakeoff.features.encoding import Encoded, encode_training
from bakeoff.stats.logistic import newton
from bakeoff.stats.metrics import roc_auc

FOLDS = 3
ROUNDS = 40
TREES = {"objective": "binary:logistic", "max_depth": 4, "eta": 0.3, "max_bin": 128, "nthread": 1}
RIDGE = 0.05  # weak, so that an exact sum of columns can show itself
MAX_FEATURES = 300
WITNESS_ROWS = 4000

# A fit's log-odds for a fold's held-out rows, and how much it leans on each feature.
Fit = Callable[[Encoded, Encoded, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Testimony:
    risk: np.ndarray  # out of fold; NaN for a row that no fold holds out
    auc: float
    weights: np.ndarray  # by feature


class Witness:
    """Boosted trees and a logistic regression, of which the better one answers."""

    def __init__(
        self, X: np.ndarray, levels: np.ndarray, rows: Rows, folds: Sequence[Fold]
    ) -> None:
        self._X, self._levels, self._folds = X, levels, folds
        self._rows = replace(rows, times=None)
        self._said: dict[tuple[int, ...], Testimony] = {}

    @property
    def y(self) -> np.ndarray:
        return self._rows.y

    @classmethod
    def across_folds(cls, X: np.ndarray, levels: np.ndarray, rows: Rows) -> "Witness | None":
        """None where the rows are too few to be cut into folds."""
        try:
            return cls(X, levels, rows, make_folds(replace(rows, times=None), FOLDS, seed=0))
        except InputError:
            return None

    def ask(self, features: Sequence[int] | None = None) -> Testimony:
        chosen = tuple(range(len(self._levels)) if features is None else sorted(features))
        if not chosen:
            return Testimony(
                np.full(len(self._rows), self._rows.y.mean()), 0.5, np.zeros(len(self._levels))
            )
        if chosen not in self._said:
            with one_thread():
                answers = [self._cross_validate(fit, np.array(chosen)) for fit in (_line, _trees)]
            self._said[chosen] = max(answers, key=lambda answer: answer.auc)
        return self._said[chosen]

    @cached_property
    def _encoded(self) -> list[tuple[Encoded, Encoded]]:
        trained = [
            encode_training(self._X[f.train], self._rows.take(f.train), self._levels)
            for f in self._folds
        ]
        return [
            (each, Encoded(each.encoder, self._X[f.test]))
            for each, f in zip(trained, self._folds, strict=True)
        ]

    def _cross_validate(self, fit: Fit, features: np.ndarray) -> Testimony:
        risk, weights, aucs = np.full(len(self._rows), np.nan), np.zeros(len(self._levels)), []
        for fold, (train, test) in zip(self._folds, self._encoded, strict=True):
            scores, leaning = fit(train, test, features)
            risk[fold.test] = expit(scores)
            weights[features] += leaning
            aucs.append(roc_auc(self._rows.y[fold.test], scores))
        return Testimony(risk, float(np.mean(aucs)), weights)


def _trees(train: Encoded, test: Encoded, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = xgboost.QuantileDMatrix(
        train.ordinal[:, features], train.y, max_bin=TREES["max_bin"], nthread=1
    )
    booster = xgboost.train(TREES, rows, ROUNDS)
    gains = booster.get_score(importance_type="total_gain")
    scores = booster.inplace_predict(test.ordinal[:, features], predict_type="margin")
    return scores, np.array([gains.get(f"f{k}", 0.0) for k in range(len(features))])


def _line(train: Encoded, test: Encoded, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    owners = train.encoder.owners
    own = np.isin(owners, features)
    design = train.with_intercept()[:, np.append(True, own)].astype(float)
    coef, _ = newton(
        design, train.y, np.append(0, np.full(own.sum(), RIDGE)), only_steps=12, tolerance=0.5
    )
    spread = np.bincount(
        owners[own], (coef[1:] * design[:, 1:].std(axis=0)) ** 2, minlength=features.max() + 1
    )
    return coef[0] + test.dense[:, own] @ coef[1:], spread[features]

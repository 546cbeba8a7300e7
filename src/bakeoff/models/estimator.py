"""Families made of a scikit-learn classifier: three of its own, and any that a user names."""

import warnings
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning

from bakeoff.errors import InputError
from bakeoff.models.encoding import Encoded
from bakeoff.models.family import Family, Setting, log_odds
from bakeoff.parameters import Estimator


@dataclass(frozen=True)
class Wrapped:
    estimator: Any
    view: str

    def scores(self, rows: Encoded) -> np.ndarray:
        X = getattr(rows, self.view).astype(float)
        if hasattr(self.estimator, "predict_proba"):
            return log_odds(self.estimator.predict_proba(X)[:, 1], 1e-5)
        return np.asarray(self.estimator.decision_function(X), dtype=float)


def build(spec: Estimator) -> Any:
    """The classifier, seeded and single-threaded unless its settings say otherwise."""
    module, _, name = spec.type.rpartition(".")
    try:
        estimator = getattr(import_module(module), name)(**spec.params)
        usable = is_classifier(estimator)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"selection.estimators: '{spec.type}' cannot be built ({error}). Give a classifier's "
            "full name, such as sklearn.naive_bayes.GaussianNB, and settings that it has."
        ) from error
    if not usable:
        raise InputError(f"selection.estimators: '{spec.type}' is not a classifier. Name one.")
    unset = {name for name, value in estimator.get_params(deep=False).items() if value is None}
    return estimator.set_params(**dict.fromkeys(unset & {"random_state"}, 0))


def fit(spec: Estimator, view: str, train: Encoded, setting: Setting) -> Wrapped:
    estimator = clone(build(spec)).set_params(**setting)
    with warnings.catch_warnings():
        # A network's few epochs are its regularisation, and the folds judge the result.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return Wrapped(estimator.fit(getattr(train, view).astype(float), train.y), view)


def estimator_family(
    spec: Estimator, title: str, complexity: int = 90, view: str = "dense", *, own: bool = True
) -> Family:
    """With `own`, a user's estimator: for all that is known of it, it may keep training rows."""
    names = list(build(spec).get_params())
    return Family(title, complexity, partial(fit, spec, view), spec.grid, names, holds_rows=own)


def extra_trees() -> Family:
    spec = Estimator(
        type="sklearn.ensemble.ExtraTreesClassifier",
        params={"n_estimators": 100, "max_features": 0.5, "max_leaf_nodes": 2000},
        grid={"min_samples_leaf": [2, 8]},
    )
    return estimator_family(spec, "extremely randomised trees", 51, "ordinal", own=False)


def hist_gradient_boosting() -> Family:
    # Its own early stopping would split the rows at random, across groups and time.
    spec = Estimator(
        type="sklearn.ensemble.HistGradientBoostingClassifier",
        params={"early_stopping": False, "l2_regularization": 5, "max_bins": 64},
        grid={"max_depth": [2, 4], "max_iter": [60, 200]},
    )
    return estimator_family(spec, "gradient-boosted trees (scikit-learn)", 41, "ordinal", own=False)


def mlp() -> Family:
    spec = Estimator(
        type="sklearn.neural_network.MLPClassifier",
        params={"hidden_layer_sizes": [32], "learning_rate_init": 0.01, "max_iter": 40},
        grid={"alpha": [0.03, 0.3]},
    )
    return estimator_family(spec, "a neural network", 80, own=False)

"""Families made of a scikit-learn classifier: three of its own, and any that a user names."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from inspect import isroutine
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from bakeoff.core.errors import InputError, first_line
from bakeoff.features.encoding import Encoded, Encoder
from bakeoff.features.frames import AS_THEY_ARE, FeatureLabels, View, estimator_input
from bakeoff.models.family import Family, Predictor, Setting, Supports, is_sound_tree, log_odds
from bakeoff.parameters import Estimator

# A fit by one of these runs no other code, so its library's version can key the cache.
LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost")
THREAD_SETTINGS = ("n_jobs", "nthread", "num_threads", "thread_count")


@dataclass(frozen=True)
class Wrapped(Predictor):
    estimator: Any
    view: View
    columns: FeatureLabels = ()

    def scores(self, rows: Encoded) -> np.ndarray:
        X = estimator_input(rows, self.view, self.columns)
        try:
            if hasattr(self.estimator, "predict_proba"):
                return log_odds(np.asarray(self.estimator.predict_proba(X))[:, 1], 1e-5)
            return np.asarray(self.estimator.decision_function(X), dtype=float)
        except ValueError as error:
            if self.view not in AS_THEY_ARE:
                raise
            raise InputError(
                f"Your estimator cannot score these rows ({first_line(error)}). It gets a new "
                "category as a gap: let it take gaps, as an imputer and handle_unknown='ignore' do."
            ) from error

    def typical_row(self, encoder: Encoder) -> np.ndarray:
        typical = super().typical_row(encoder)
        if self.view in AS_THEY_ARE:  # which has no average category
            typical[encoder.categories] = encoder.commonest
        return typical

    def is_sound(self, features: int) -> bool:
        return _has_sound_trees(self.estimator, features, set())


@dataclass(frozen=True)
class Learner:
    """A classifier, and the form in which it gets the rows."""

    spec: Estimator
    view: View = "dense"
    columns: FeatureLabels = ()


def build(spec: Estimator) -> Any:
    """A fresh classifier, seeded unless its settings say otherwise."""
    module, _, name = spec.type.rpartition(".")
    try:
        if spec.estimator is None:
            estimator = getattr(import_module(module), name)(**deepcopy(spec.params))
        else:
            estimator = _unfitted_copy(spec.estimator).set_params(**spec.params)
        usable = is_classifier(estimator)
    except (ImportError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"selection.estimators: '{spec.type}' cannot be built ({error}). Give a classifier's "
            "full name, such as sklearn.naive_bayes.GaussianNB, and settings that it has."
        ) from error
    if not usable:
        raise InputError(f"selection.estimators: '{spec.type}' is not a classifier. Name one.")
    unseeded = [key for key, value in _named(estimator, ["random_state"]).items() if value is None]
    return estimator.set_params(**dict.fromkeys(unseeded, 0))


def fit(learner: Learner, train: Encoded, setting: Setting) -> Wrapped:
    estimator = build(learner.spec).set_params(**setting)
    # The cores are shared out among folds, so each fit keeps to one.
    threaded = [key for key, value in _named(estimator, THREAD_SETTINGS).items() if value]
    estimator.set_params(**dict.fromkeys(threaded, 1))
    with warnings.catch_warnings():
        # A network's few epochs are its regularisation, and the folds judge the result.
        warnings.simplefilter("ignore", ConvergenceWarning)
        _fit_weighted(estimator, estimator_input(train, learner.view, learner.columns), train)
    return Wrapped(estimator, learner.view, learner.columns)


def _fit_weighted(estimator: Any, X: Any, train: Encoded) -> None:
    if not train.has_weights:
        estimator.fit(X, train.y)
    elif has_fit_parameter(estimator, "sample_weight"):
        estimator.fit(X, train.y, sample_weight=train.weights(None))
    else:
        repeated = train.repeated_by_weight()
        estimator.fit(X.take(repeated, axis=0), train.y[repeated])


def own_family(name: str, learner: Learner) -> Family:
    """A user's estimator. For all that is known of it, it keeps rows and starts threads."""
    from_library = learner.spec.estimator is None and learner.spec.type.split(".")[0] in LIBRARIES
    return replace(
        _family(learner, f"the estimator {name}", 90),
        supports=Supports(caching=from_library, forking=False),
        holds_rows=True,
    )


def _unfitted_copy(estimator: Any) -> Any:
    try:
        return clone(estimator)
    except RuntimeError:  # CatBoost changes its parameters as it takes them, which clone refuses
        return deepcopy(estimator)


def _family(learner: Learner, title: str, complexity: int) -> Family:
    names = list(build(learner.spec).get_params())
    return Family(title, complexity, partial(fit, learner), learner.spec.grid, names)


def _named(estimator: Any, names: Sequence[str]) -> dict[str, Any]:
    """The parameters of those names, in the estimator and in any step of it."""
    parameters = estimator.get_params()
    return {key: value for key, value in parameters.items() if key.rpartition("__")[2] in names}


def _has_sound_trees(part: Any, features: int, seen: set[int]) -> bool:
    """Check every scikit-learn tree inside an estimator, however deeply it is nested."""
    if id(part) in seen or isinstance(part, type) or isroutine(part):
        return True
    seen.add(id(part))
    kind = f"{type(part).__module__}.{type(part).__name__}"
    if kind == "sklearn.tree._tree.Tree":
        return 0 < part.node_count <= part.capacity and is_sound_tree(
            part.children_left, part.children_right, part.feature, features
        )
    if kind == "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor":
        left = np.where(part.nodes["is_leaf"], -1, part.nodes["left"].astype(int))
        return is_sound_tree(left, part.nodes["right"], part.nodes["feature_idx"], features)
    if isinstance(part, np.ndarray):
        inside = list(part.flat) if part.dtype == object else []
    elif isinstance(part, list | tuple):
        inside = list(part)
    else:
        fields = part if isinstance(part, dict) else getattr(part, "__dict__", {})
        inside, features = list(fields.values()), fields.get("n_features_in_", features)
    return all(_has_sound_trees(each, features, seen) for each in inside)


def extra_trees() -> Family:
    spec = Estimator(
        type="sklearn.ensemble.ExtraTreesClassifier",
        params={"n_estimators": 100, "max_features": 0.5, "max_leaf_nodes": 2000},
        grid={"min_samples_leaf": [2, 8]},
    )
    return _family(Learner(spec, "ordinal"), "extremely randomised trees", 51)


def hist_gradient_boosting() -> Family:
    # Its own early stopping would split the rows at random, across groups and time.
    spec = Estimator(
        type="sklearn.ensemble.HistGradientBoostingClassifier",
        params={"early_stopping": False, "l2_regularization": 5, "max_bins": 64},
        grid={"max_depth": [2, 4], "max_iter": [60, 200]},
    )
    return _family(Learner(spec, "ordinal"), "gradient-boosted trees (scikit-learn)", 41)


def mlp() -> Family:
    spec = Estimator(
        type="sklearn.neural_network.MLPClassifier",
        params={"hidden_layer_sizes": [32], "learning_rate_init": 0.01, "max_iter": 40},
        grid={"alpha": [0.03, 0.3]},
    )
    return _family(Learner(spec), "a neural network", 80)

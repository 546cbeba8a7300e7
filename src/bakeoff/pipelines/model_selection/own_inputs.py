"""The DataFrame that an estimator object is given."""

import logging
import warnings
from dataclasses import replace

import numpy as np

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.encoding import Encoded, encode_training
from bakeoff.features.frames import AS_THEY_ARE, View
from bakeoff.models.catalogue import Candidate
from bakeoff.models.family import Predictor
from bakeoff.pipelines.handoffs import Development

logger = logging.getLogger(__name__)
TRIAL_ROWS = 150  # of each outcome


def with_named_input(candidate: Candidate, development: Development) -> Candidate:
    """The features as they are, in the form in which the estimator takes up their categories.

    One that takes neither form gets scaled numbers. That is settled once, on a few rows, so that
    every fold and the shipped model get one form.
    """
    if candidate.own is None or candidate.own.spec.estimator is None:
        return candidate
    columns = tuple((feature.name, feature.labels) for feature in development.layout.features)
    views: list[View] = [*AS_THEY_ARE, "named dense"]
    *as_they_are, as_numbers = (
        replace(candidate, own=replace(candidate.own, view=view, columns=columns)) for view in views
    )
    trial, fitting = _trial_rows(development), []
    for form in as_they_are:
        if model := _try_to_fit(form, trial):
            if _heeds_categories(model, trial):
                return form
            fitting.append(form)
    if fitting or not _try_to_fit(as_numbers, trial):
        return (fitting or as_they_are)[0]
    logger.info("%s takes no gaps or categories, so it gets scaled numbers.", candidate.name)
    return as_numbers


def _heeds_categories(model: Predictor, trial: Encoded) -> bool:
    """A selector by dtype that matches no column drops the categories without a word."""
    categories, X = trial.encoder.categories, trial.X.copy()
    X[:, categories] = np.roll(X[:, categories], 1, axis=0)
    moved = model.scores(Encoded(trial.encoder, X)) != model.scores(Encoded(trial.encoder, trial.X))
    return not len(categories) or bool(moved.any())


def _trial_rows(development: Development) -> Encoded:
    """Some rows of each outcome, and one with a gap in each feature that has any."""
    chosen = [np.isnan(development.X).argmax(axis=0)]
    for outcome in (0, 1):
        positions = np.flatnonzero(development.y == outcome)
        chosen.append(positions[evenly_spaced(len(positions), at_most=TRIAL_ROWS)])
    kept = np.unique(np.concatenate(chosen))
    rows = development.rows.take(kept)
    return encode_training(development.X[kept], rows, development.layout.levels)


def _try_to_fit(candidate: Candidate, trial: Encoded) -> Predictor | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            model = candidate.family.fit(trial, candidate.settings[0])
            model.scores(trial)
    except Exception:  # the folds meet the same error, and the leaderboard lists it
        return None
    return model

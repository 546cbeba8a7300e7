"""The DataFrame that an estimator object is given."""

import logging
import warnings
from dataclasses import replace

import numpy as np

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.encoding import Encoded, encode_training
from bakeoff.models.catalogue import Candidate
from bakeoff.pipelines.handoffs import Development

logger = logging.getLogger(__name__)
TRIAL_ROWS = 150  # of each outcome


def with_named_input(candidate: Candidate, development: Development) -> Candidate:
    """The features as they are, unless the estimator takes only numbers without gaps.

    That is settled once, on a few rows, so that every fold and the shipped model get one form.
    """
    if candidate.own is None or candidate.own.spec.estimator is None:
        return candidate
    columns = tuple((feature.name, feature.labels) for feature in development.layout.features)
    as_they_are = replace(candidate, own=replace(candidate.own, view="features", columns=columns))
    as_numbers = replace(candidate, own=replace(candidate.own, view="named dense", columns=columns))
    trial = _trial_rows(development)
    if _can_fit(as_they_are, trial) or not _can_fit(as_numbers, trial):
        return as_they_are
    logger.info("%s takes no gaps or categories, so it gets scaled numbers.", candidate.name)
    return as_numbers


def _trial_rows(development: Development) -> Encoded:
    """Some rows of each outcome, and one with a gap in each feature that has any."""
    chosen = [np.isnan(development.X).argmax(axis=0)]
    for outcome in (0, 1):
        positions = np.flatnonzero(development.y == outcome)
        chosen.append(positions[evenly_spaced(len(positions), at_most=TRIAL_ROWS)])
    kept = np.unique(np.concatenate(chosen))
    rows = development.rows.take(kept)
    return encode_training(development.X[kept], rows, development.layout.levels)


def _can_fit(candidate: Candidate, trial: Encoded) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            candidate.family.fit(trial, candidate.settings[0])
    except Exception:  # the folds meet the same error, and the leaderboard lists it
        return False
    return True

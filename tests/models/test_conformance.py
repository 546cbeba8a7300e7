"""What every family has to do, and whatever else it declares. A new family is tested by itself."""

import pickle

import numpy as np
import pytest
import skops.io
from scipy.special import expit

from bakeoff.features.encoding import Encoded
from bakeoff.models.catalogue import FAMILIES, Candidate
from bakeoff.models.explaining.subject import Subject
from bakeoff.models.family import expand
from bakeoff.shipped.artifact import TRUSTED
from bakeoff.shipped.parts import put_together, take_apart
from bakeoff.stats.metrics import roc_auc

FEWER_ROUNDS = {"n_estimators": [7, 20], "max_iter": [20]}
# On a path these start from the last solution, so their solver stops at a slightly different point.
SOLVER_TOLERANCE = {"logistic_l2": 0.005, "logistic_l1": 0.005, "svm": 0.015}


@pytest.fixture(scope="module", params=FAMILIES)
def candidate(request):
    grid = Candidate(request.param, ()).family.grid
    quicker = {key: values for key, values in FEWER_ROUNDS.items() if key in grid}
    return Candidate(request.param, tuple(expand({**grid, **quicker})))


@pytest.fixture(scope="module")
def setting(candidate, fold):
    last = candidate.settings[-1]
    return {**last, **candidate.family.trials(*fold, [last])[0].learnt}


@pytest.fixture(scope="module")
def model(candidate, setting, fold):
    return candidate.family.fit(fold[0], setting)


def test_a_path_equals_its_single_fits(candidate, fold):
    family, (train, test, y) = candidate.family, fold
    trials = family.trials(train, test, y, candidate.settings)
    for setting, trial in zip(candidate.settings, trials, strict=True):
        alone = family.fit(train, {**setting, **trial.learnt}).scores(test)
        tolerance = SOLVER_TOLERANCE.get(candidate.name, 1e-6)
        np.testing.assert_allclose(expit(trial.scores), expit(alone), atol=tolerance)


def test_it_learns_and_gives_the_same_fit_twice(candidate, setting, model, fold):
    train, test, y = fold
    again = candidate.family.fit(train, setting)
    np.testing.assert_array_equal(again.scores(test), model.scores(test))
    assert (roc_auc(y, model.scores(test)) > 0.65) == (candidate.name != "baseline")


def test_a_row_scores_the_same_alone(model, fold):
    test = fold[1]
    alone = [model.scores(Encoded(test.encoder, test.X[[k]]))[0] for k in range(40)]
    np.testing.assert_allclose(alone, model.scores(test)[:40], rtol=1e-9, atol=1e-9)


def test_a_row_of_gaps_gets_a_score(model, fold):
    encoder, gaps = fold[1].encoder, np.full_like(fold[1].X[:1], np.nan)
    assert np.isfinite(model.scores(Encoded(encoder, gaps))).all()


def test_it_survives_saving_and_the_way_to_a_worker(model, fold):
    test = fold[1]
    saved = put_together(skops.io.loads(skops.io.dumps(take_apart(model)), trusted=TRUSTED))
    assert saved.is_sound(test.X.shape[1])
    for copy in (saved, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.scores(test), model.scores(test))


def test_its_reasons_are_as_declared(candidate, model, fold):
    rows = Encoded(fold[1].encoder, fold[1].X[:200])
    parts = model.contributions(rows)
    assert parts.shape == rows.X.shape
    assert np.isfinite(parts).all()
    if candidate.family.supports.reasons == "exact":
        assert np.ptp(model.scores(rows) - parts.sum(axis=1)) < 1e-4


def test_a_readable_model_explains_itself(candidate, setting, model, development, fold):
    features = development.layout.features
    subject = Subject(
        candidate.name, setting, True, fold[0].encoder, features, development.X, lambda: fold
    )
    tables = model.explain(subject)
    assert all(len(table.columns) for table in tables.values() if len(table))
    if candidate.family.supports.reading and candidate.name != "baseline":
        assert any(len(table) for table in tables.values())

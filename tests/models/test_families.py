import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from bakeoff.core.rows import Rows
from bakeoff.features.encoding import encode_training
from bakeoff.models import knn
from bakeoff.models.catalogue import FAMILIES
from bakeoff.models.family import expand


def fit(name, train, **setting):
    return FAMILIES[name].fit(train, expand(FAMILIES[name].grid)[0] | setting)


@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # by scikit-learn 1.10, in the reference
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(("name", "l1_ratio"), [("logistic_l2", 0), ("logistic_l1", 1)])
def test_logistic_regression_equals_scikit_learns(fold, name, l1_ratio, class_weight):
    train, test, _ = fold
    options = {"C": 0.05, "class_weight": class_weight}
    reference = LogisticRegression(
        l1_ratio=l1_ratio, solver="saga", tol=1e-7, max_iter=5000, **options
    )
    expected = reference.fit(train.dense.astype(float), train.y).decision_function(test.dense)
    np.testing.assert_allclose(fit(name, train, **options).scores(test), expected, atol=0.01)


def test_neighbours_equal_scikit_learns_where_none_tie(fold):
    train, test, _ = fold
    reference = KNeighborsClassifier(15).fit(np.round(train.dense * knn.STEPS), train.y)
    points = np.round(test.dense * knn.STEPS)
    distances = reference.kneighbors(points, 16)[0]
    clear = distances[:, 15] > distances[:, 14] + 1e-4
    expected = (15 * reference.predict_proba(points)[:, 1] + train.y.mean()) / 16
    np.testing.assert_allclose(
        expit(fit("knn", train).scores(test))[clear], expected[clear], atol=1e-5
    )


def test_the_tree_has_scikit_learns_leaves(fold):
    train, test, _ = fold
    reference = DecisionTreeClassifier(max_depth=5, min_samples_leaf=10, random_state=0)
    leaves = reference.fit(train.ordinal, train.y).apply(test.ordinal)
    tree = fit("tree", train, max_depth=5)
    np.testing.assert_array_equal(tree.scores(test), tree.score[leaves])


def test_the_nystroem_machine_ranks_like_the_exact_one(fold):
    train, test, y = fold
    exact = SVC(gamma=0.04, C=0.3).fit(train.dense, train.y).decision_function(test.dense)
    assert (
        roc_auc_score(y, fit("svm", train, gamma=0.04).scores(test))
        > roc_auc_score(y, exact) - 0.005
    )


def test_boosting_equals_xgboosts_own_training(fold):
    train, test, _ = fold
    options = {
        "max_depth": 3,
        "learning_rate": 0.1,
        "reg_lambda": 1,
        "subsample": 1,
        "colsample_bytree": 1,
    }
    reference = xgboost.XGBClassifier(
        n_estimators=30, max_bin=64, base_score=train.y.mean(), **options
    )
    expected = reference.fit(train.ordinal, train.y).predict(test.ordinal, output_margin=True)
    np.testing.assert_allclose(
        fit("xgboost", train, rounds=30, **options).scores(test), expected, atol=1e-4
    )


def test_the_spline_finds_a_cliff_a_bowl_and_an_interaction_and_ignores_noise():
    def score(X):
        return -1.5 + 2 * (X[:, 0] > 0) + 0.6 * X[:, 1] ** 2 + X[:, 2] * X[:, 3]

    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (8000, 5)).astype(np.float32)
    train = encode_training(
        X, Rows((rng.random(8000) < expit(score(X))).astype(int)), np.zeros(5, int)
    )
    model = fit("spline_logistic", train)
    strongest, *others = model.surfaces
    assert sorted(strongest.features) == [2, 3]
    assert all(surface(train).std() < 0.15 for surface in others)
    assert np.abs(expit(model.scores(train)) - expit(score(X))).mean() < 0.03
    assert model.main_effects(train)[:, 4].std() < 0.05
    assert np.ptp(model.scores(train) - model.contributions(train).sum(axis=1)) < 1e-4


def test_the_baseline_is_the_event_rate(fold):
    train, test, _ = fold
    assert set(fit("baseline", train).scores(test)) == {logit(train.y.mean())}


def test_the_exact_machine_is_scikit_learns_on_the_same_kernel(fold):
    train, test, _ = fold
    model = fit("svm", train, landmarks=None, gamma=0.06, C=0.5)
    features = Nystroem(gamma=model.gamma, n_components=len(train), random_state=0).fit(train.dense)
    reference = LinearSVC(C=0.5).fit(features.transform(train.dense), train.y)
    expected = reference.decision_function(features.transform(test.dense))
    assert np.corrcoef(model.scores(test), expected)[0, 1] > 0.98


def test_a_forest_of_random_splits_scores_as_scikit_learns_does(fold):
    train = fold[0]
    ranks = pd.DataFrame(train.ordinal).rank(method="dense") - 1
    options = {"n_estimators": 9, "max_features": 0.5, "min_samples_leaf": 2, "max_depth": None}
    reference = ExtraTreesClassifier(max_leaf_nodes=len(train), random_state=0, **options)
    expected = reference.fit(ranks, train.y).predict_proba(ranks)[:, 1]
    forest = fit("random_forest", train, splits="random", **options)
    assert forest.is_sound(train.X.shape[1])
    np.testing.assert_allclose(forest.margins(train), expected, atol=1e-6)
    assert np.ptp(expected - forest.shares(train, shapley=False).sum(axis=1)) < 1e-5

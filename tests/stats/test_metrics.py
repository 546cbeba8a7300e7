import numpy as np
import pytest
from sklearn import metrics as reference

from bakeoff.stats.metrics import METRICS, Ranking, Resampler
from bakeoff.stats.performance import Contestant, Stakes, confusion, measure


@pytest.fixture(params=range(5))
def rows(request):
    rng = np.random.default_rng(request.param)
    risk = np.clip(rng.random(300).round(1 + request.param), 0.01, 0.99)
    return (rng.random(300) < risk).astype(int), risk, rng.integers(0, 4, 300)


def test_metrics_equal_scikit_learns(rows):
    y, risk, _ = rows
    expected = {
        "roc_auc": reference.roc_auc_score(y, risk),
        "average_precision": reference.average_precision_score(y, risk),
        "log_loss": reference.log_loss(y, risk),
        "brier": reference.brier_score_loss(y, risk),
        "recall": reference.recall_score(y, risk > 0.5),
        "accuracy": reference.accuracy_score(y, risk > 0.5),
    }
    assert {name: m.compute(y, risk) for name, m in METRICS.items()} == pytest.approx(expected)


def test_weights_equal_repeated_rows(rows):
    y, risk, weights = rows
    weighted, (y, risk) = (
        Ranking(y, risk, weights[None]),
        (np.repeat(v, weights) for v in (y, risk)),
    )
    assert weighted.roc_auc()[0] == pytest.approx(reference.roc_auc_score(y, risk))
    assert weighted.average_precision()[0] == pytest.approx(
        reference.average_precision_score(y, risk)
    )


def test_capture_by_hand():
    y = np.array([1, 1, 0, 0, 0, 1, 0, 0, 0, 0])
    assert Ranking(y, -np.arange(10.0)).capture(0.2)[0] == pytest.approx(2 / 3)
    # One row above a four-way tie with one event in it: the second place holds a quarter of that.
    assert Ranking(y, np.array([9.0, 5, 5, 5, 5, 1, 1, 1, 1, 1])).capture(0.2)[0] == pytest.approx(
        1.25 / 3
    )


def test_decision_figures_and_pairing(rows):
    y, risk, _ = rows
    act = risk > 0.3
    same = Contestant(risk, {"": act})
    found = measure({"a": same, "b": same}, y, Stakes(np.where(y, 100.0, -20), y * 100.0))
    counts = confusion(y, act)
    assert (
        list(counts.values()) == reference.confusion_matrix(y, act).ravel()[[3, 1, 2, 0]].tolist()
    )
    assert found["a", "f1"].value == pytest.approx(reference.f1_score(y, act))
    assert found["a", "precision"].value == pytest.approx(reference.precision_score(y, act))
    assert found["a", "profit"].value == pytest.approx(100 * counts["tp"] - 20 * counts["fp"])
    assert found["a", "total_cost"].value == pytest.approx(100 * counts["fn"] + 20 * counts["fp"])
    assert found["a", "roc_auc"].minus(found["b", "roc_auc"]).estimate() == (0, 0, 0)


def test_bands_move_no_resampled_figure_of_a_large_test():
    rng = np.random.default_rng(0)
    risk = rng.beta(1, 6, 60_000)
    y, weights = (rng.random(60_000) < risk).astype(int), rng.poisson(1, (3, 60_000)).astype("f4")
    banded = Resampler(y, risk).ranking(weights)
    for k, each in enumerate(weights):
        auc = reference.roc_auc_score(y, risk, sample_weight=each)
        precision = reference.average_precision_score(y, risk, sample_weight=each)
        assert banded.roc_auc()[k] == pytest.approx(auc, abs=5e-5)
        assert banded.average_precision()[k] == pytest.approx(precision, abs=3e-4)

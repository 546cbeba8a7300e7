import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from bakeoff.stats.influence import INFLUENCE, on_mean
from bakeoff.stats.paired import WITHOUT_REPEATS, PairedScores

REFERENCES = {
    "roc_auc": reference.roc_auc_score,
    "average_precision": reference.average_precision_score,
    "log_loss": reference.log_loss,
    "brier": reference.brier_score_loss,
}


@pytest.mark.parametrize("metric", INFLUENCE)
def test_influence_is_the_slope_of_scikit_learns_metric_by_a_rows_weight(metric):
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.06, 0.94, 40).round(1)  # with ties
    y, score = (rng.random(40) < risk).astype(int), REFERENCES[metric]
    nudged = np.array([score(y, risk, sample_weight=1 + 1e-6 * row) for row in np.eye(40)])
    expected = (nudged - score(y, risk)) / 1e-6
    np.testing.assert_allclose(INFLUENCE[metric](y, risk), expected, atol=1e-6)


def paired(values, copies=1):
    """Five folds of equal size, scored by the mean. Each row's copies form a group."""
    folds = np.split(np.repeat(values, copies, axis=0), 5)
    return PairedScores.of(
        [f"m{k}" for k in range(values.shape[1])],
        np.array([fold.mean(axis=0) for fold in folds]),
        [np.apply_along_axis(on_mean, 0, fold) for fold in folds],
        np.split(np.repeat(np.arange(len(values)), copies), 5),
        repeats=1,
    )


def alike_folds(candidates):
    return np.tile(np.random.default_rng(0).normal(size=(2000, candidates)), (5, 1))


@pytest.mark.parametrize("copies", [1, 4])
def test_one_pair_gets_the_paired_t_interval_however_often_a_row_is_copied(copies):
    values = alike_folds(2)
    expected = stats.ttest_rel(*values.T).confidence_interval()
    found = paired(values, copies).difference("m0", "m1")
    assert found.value == pytest.approx(np.mean(expected))
    assert found.high - found.low == pytest.approx(WITHOUT_REPEATS * np.ptp(expected), rel=1e-3)


def test_many_independent_candidates_get_tukeys_range_and_copies_of_one_cost_nothing():
    values = alike_folds(7)

    def widening(scores):
        return scores.among_all("m0", "m1")[0].error / scores.difference("m0", "m1").error

    tukey = stats.studentized_range.ppf(0.95, 7, np.inf) / np.sqrt(2) / stats.norm.ppf(0.975)
    assert widening(paired(values)) == pytest.approx(tukey, rel=0.015)
    assert widening(paired(values[:, [0, 1, 1, 1, 1]])) == pytest.approx(1, abs=0.015)


def test_folds_that_disagree_widen_the_interval():
    values = alike_folds(2)
    values[:, 0] += np.repeat([-1, -0.5, 0, 0.5, 1], 2000)
    error = stats.sem([-1, -0.5, 0, 0.5, 1]) * WITHOUT_REPEATS
    assert paired(values).difference("m0", "m1").error == pytest.approx(error, rel=1e-3)

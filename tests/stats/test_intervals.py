import numpy as np
import pytest
from scipy import stats

from bakeoff.stats.comparison import Comparison, beyond_luck, fold_p_values, verdict
from bakeoff.stats.intervals import bootstrap, mean_estimate, weighted_means, wilson
from bakeoff.stats.reliability import agreement


def test_the_corrected_test_by_hand():
    # Mean 0.02, variance 0.0001; t = 0.02 / sqrt((1/3 + 100/400) * 0.0001) = 2.6186 on 2 degrees.
    differences = np.array([0.01, 0.02, 0.03])
    naive, corrected = fold_p_values(differences, test_to_train=100 / 400)
    assert corrected == pytest.approx(2 * stats.t.sf(2.6186, 2), rel=1e-4)
    assert naive == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(-0.004, -0.001, "equivalent"), (-0.02, -0.001, "worse"), (-0.02, 0.001, "undecided")],
)
def test_verdicts(low, high, expected):
    assert verdict(Comparison(0, low, high, 1, 1, 1), margin=0.005) == expected


def test_copies_of_a_row_in_one_group_add_no_certainty():
    values = np.random.default_rng(0).normal(size=200)
    copies, groups = np.repeat(values, 9), np.repeat(np.arange(200), 9)
    grouped = bootstrap(weighted_means({"m": copies}), len(copies), groups)["m"]
    assert grouped.estimate().error == pytest.approx(stats.sem(values), rel=0.1)
    assert mean_estimate(copies, groups).error == pytest.approx(stats.sem(values))


def test_wilson_equals_scipys():
    expected = stats.binomtest(7, 40).proportion_ci(method="wilson")
    assert wilson(np.array(7), np.array(40)) == pytest.approx(tuple(expected))


def test_the_calibration_test_holds_its_level_and_finds_a_stretch():
    rng = np.random.default_rng(0)
    risk = rng.beta(1, 4, 1000)
    outcomes = [(rng.random(1000) < risk).astype(int) for _ in range(200)]
    assert np.mean([agreement(y, risk).p_value < 0.05 for y in outcomes]) == pytest.approx(
        0.05, abs=0.035
    )
    assert agreement(outcomes[0], risk**2 / (risk**2 + (1 - risk) ** 2)).p_value < 1e-6


def test_luck_is_three_standard_errors_of_mann_and_whitneys_statistic():
    # With 30 events in 120 rows it is sqrt(121 / (12 * 30 * 90)) = 0.0611, so the bar is 0.6833.
    y = (np.arange(120) < 30).astype(int)
    assert [beyond_luck(auc, y) for auc in (0.683, 0.684)] == [False, True]

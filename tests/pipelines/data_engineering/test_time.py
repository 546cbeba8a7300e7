import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bakeoff.core.rows import Rows
from bakeoff.features.encoding import cross_fitted_rates
from bakeoff.models.calibration import choose_calibration
from bakeoff.pipelines.model_selection.blend import cross_fitted_blend
from support import small_run

ROWS = 5000
LATE = np.arange(ROWS) / ROWS


def dated(score):
    rng = np.random.default_rng(0)
    x, day = rng.normal(size=ROWS), np.datetime64("2023-01-01") + (700 * LATE).astype("m8[D]")
    return pd.DataFrame(
        {
            "x": x,
            "z": rng.normal(size=ROWS),
            "day": day,
            "default": rng.random(ROWS) < expit(score(x)),
        }
    )


def test_a_rising_rate_is_told_with_the_figure_on_the_latest_rows(tmp_path):
    table = dated(lambda x: x - 2.5 + 2.5 * LATE)
    run = small_run(table, data={"id": None}, store=tmp_path)
    run.ship()
    trend = run.summary["data"]["trend"]
    assert trend["latest_event_rate"] == pytest.approx(table["default"].tail(500).mean(), abs=0.03)
    assert f"{trend['latest_event_rate']:.0%} of the latest tenth" in run.recommendation
    assert small_run(table, data={"id": None, "time": "day"}).development_rows.trend is None


def test_a_relation_that_turns_is_told_and_a_steady_one_is_not():
    turning = small_run(dated(lambda x: np.where(LATE > 0.8, -x, x) - 1), data={"id": None})
    assert turning.development_rows.trend.latest_auc < 0.5
    assert small_run(dated(lambda x: x - 1), data={"id": None}).development_rows.trend is None


@pytest.mark.parametrize("groups", [None, np.arange(ROWS) % 700])
def test_in_time_order_no_row_learns_from_a_later_outcome(groups):
    rng = np.random.default_rng(0)
    scores, fold, level = (
        rng.normal(size=(ROWS, 2)),
        (5 * LATE).astype(int),
        rng.integers(40, size=ROWS),
    )
    y = (rng.random(ROWS) < expit(scores[:, 0])).astype(int)
    other = np.append(y[:3000], rng.permutation(y[3000:]))
    for learn in (
        lambda rows: cross_fitted_rates(level, rows),
        lambda rows: cross_fitted_blend(scores, rows, fold),
        lambda rows: choose_calibration(scores[:, 0], rows, fold, "sigmoid", first_rate=0.5)[1],
    ):
        one, two = (learn(Rows(outcomes, groups, LATE)) for outcomes in (y, other))
        np.testing.assert_array_equal(one[:3000], two[:3000])
        assert (one[3000:] != two[3000:]).any()

import numpy as np
import pytest
from scipy.special import expit

from bakeoff.core.rows import Rows
from bakeoff.models.calibration import choose_calibration, fit_calibration


@pytest.mark.parametrize(
    ("distort", "method"),
    [
        (lambda z: z, "none"),
        (lambda z: 2.5 * z + 1, "sigmoid"),
        (lambda z: np.where(z > -1, 5 * z + 4, z), "monotone"),
    ],
)
def test_the_simplest_map_that_mends_the_scores_is_chosen(distort, method):
    rng = np.random.default_rng(0)
    truth = np.sort(rng.normal(-1, 1.5, 8000))
    y = (rng.random(8000) < expit(truth)).astype(int)
    fold = np.arange(8000) % 5
    calibration, *_ = choose_calibration(distort(truth), Rows(y), fold, "auto", first_rate=y.mean())
    risk = calibration.risk(distort(truth))
    assert calibration.method == method
    assert np.abs(risk - expit(truth)).mean() < 0.015
    assert (np.diff(risk) > 0).all()


def test_scores_on_a_small_scale_are_calibrated_as_well():
    rng = np.random.default_rng(0)
    truth = rng.normal(-1, 1.5, 2000)
    y = (rng.random(2000) < expit(truth)).astype(int)
    risk = fit_calibration("sigmoid", truth / 100, y).risk(truth / 100)
    assert np.abs(risk - expit(truth)).mean() < 0.015

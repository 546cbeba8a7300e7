import numpy as np
import pytest

from bakeoff.stats import logistic


def test_newton_says_when_it_has_not_converged(monkeypatch):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(500, 3))
    y = (design[:, 0] + rng.logistic(size=500) > 0).astype(int)
    assert logistic.newton(design, y, np.ones(3))[0][0] == pytest.approx(1, abs=0.3)
    monkeypatch.setattr(logistic, "MAX_STEPS", 1)
    with pytest.raises(logistic.NotConverged):
        logistic.newton(design, y, np.ones(3))

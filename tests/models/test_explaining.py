import numpy as np
import pytest

from bakeoff.features.feature import Feature
from bakeoff.models.explaining.spline import effect_curves
from bakeoff.models.explaining.subject import Subject
from bakeoff.tables.schema import Column


def curve(values, kind="number"):
    """The table of one feature whose effect is its own value."""
    X = np.array(values, dtype=np.float32)[:, None]
    features = [Feature("x", (Column("x", kind),))]
    return effect_curves(X, Subject("spline", {}, True, None, features, X, None))


def test_bands_of_a_narrow_range_get_the_digits_that_tell_them_apart():
    table = curve(40.6 + np.arange(200) / 1000)
    assert table["rows"].tolist() == [20] * 10
    assert table["band"].tolist()[:2] == ["40.6 to 40.62", "40.62 to 40.64"]
    assert table["log_odds"].tolist() == pytest.approx(40.6095 + np.arange(10) / 50)


def test_a_few_close_values_each_keep_their_band():
    table = curve(np.repeat([40.711, 40.712, 40.713], 20))
    assert table["band"].tolist() == ["40.711", "40.712", "40.713"]


def test_bands_that_no_digits_tell_apart_are_joined():
    table = curve(np.arange(200) / 10_000, kind="text")
    assert table[["band", "rows"]].to_numpy().tolist() == [["text score +0.0", 200]]

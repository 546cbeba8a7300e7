import numpy as np
import pandas as pd
import pytest

from bakeoff import InputError
from bakeoff.features.feature import feature_matrix, plan_features
from bakeoff.parameters import Data
from bakeoff.tables.inference import infer_schema
from bakeoff.tables.schema import UNSEEN


def infer(data=None, **columns):
    return infer_schema(pd.DataFrame(columns), data or Data())


def later(schema, **columns):
    return {
        name: values.tolist() for name, values in schema.read(pd.DataFrame(columns)).values.items()
    }


def test_one_stray_word_leaves_a_number_a_number():
    schema, typed = infer(a=["1", "2", "3", "oops", "0", "NA"])
    assert schema["a"].kind == "number"
    assert typed.unreadable == {"a": 1}
    np.testing.assert_array_equal(typed.values["a"], [1, 2, 3, np.nan, 0, np.nan])


def test_na_and_none_are_categories_and_leading_zeros_are_codes():
    schema, _ = infer(region=["NA", "EU", "None", "?"], branch=["007", "012", "120", "007"])
    assert schema["region"].labels == ("EU", "NA", "None")
    assert schema["branch"].kind == "category"
    assert later(schema, region=[" na", "Mars"], branch=[7, 12.0]) == {
        "region": [1, UNSEEN],
        "branch": [2, 0],
    }


@pytest.mark.parametrize(
    ("cells", "setting", "settled", "first"),
    [
        (["1.234", "5.678", "12"], "data.decimal", Data(decimal=","), 1234),
        (["01/02/1970", "03/04/1970"], "data.day_first", Data(day_first=True), 31 * 86_400),
    ],
)
def test_a_truly_ambiguous_column_names_the_setting(cells, setting, settled, first):
    with pytest.raises(InputError, match=f"'a'.*{setting}"):
        infer(a=cells)
    assert infer(settled, a=cells)[1].values["a"][0] == first


def test_a_small_batch_follows_training_unless_it_shows_otherwise():
    schema, _ = infer(a=["1.234,5", "7,5"], b=["2,5", "3"], on=["31/01/1970", "02/01/1970"])
    day = 86_400
    assert later(schema, a=["1.234"], b=["3"], on=["03/01/1970"]) == {
        "a": [1234],
        "b": [3],
        "on": [2 * day],
    }
    resaved = later(schema, a=["1.234"] * 2, b=["2.5"] * 2, on=["01/03/1970", "01/31/1970"])
    assert resaved == {"a": [1.234] * 2, "b": [2.5] * 2, "on": [2 * day, 30 * day]}


@pytest.mark.parametrize("cell", ["83.7%", 0.837, "83,7", "83.70 %"])
def test_a_percentage_is_the_same_however_it_comes_back(cell):
    schema, _ = infer(used=["10.5%", "99%", "0.7%"])
    assert later(schema, used=[cell])["used"] == pytest.approx([0.837])


def test_a_missing_column_is_named():
    schema, _ = infer(**{"Credit Score": [1, 2, 3], "b": [4, 5, 6]})
    assert later(schema, B=[4], credit_score=[7], extra=[0]) == {"Credit Score": [7], "b": [4]}
    with pytest.raises(InputError, match="'Credit Score'"):
        later(schema, b=[1])


def test_dates_give_calendar_parts_and_gaps_but_no_position_in_time():
    start = pd.Series(pd.date_range("2022-01-01 08:00", periods=90, freq="175h"))
    end = (start + pd.to_timedelta(np.arange(90) % 9, "D")).dt.normalize()
    schema, typed = infer(start=start.astype(str), end=end)
    features = plan_features(schema.columns, typed.values)
    found = dict(
        zip((f.name for f in features), feature_matrix(features, typed.values).T, strict=True)
    )
    np.testing.assert_array_equal(found["days from start to end"], np.arange(90) % 9)
    for part, values in (
        ("weekday", start.dt.day_of_week),
        ("hour", start.dt.hour),
        ("day", start.dt.day),
        ("month", start.dt.month - 1),
    ):
        np.testing.assert_array_equal(found[f"start ({part})"], values)
    assert all(f.part for f in features)
    within_a_year = {name: values[:20] for name, values in typed.values.items()}
    assert "month" not in {f.part for f in plan_features(schema.columns, within_a_year)}

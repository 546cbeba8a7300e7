import numpy as np
import pandas as pd
import pytest

from bakeoff import InputError
from bakeoff.features.feature import feature_matrix, plan_features
from bakeoff.parameters import Data
from bakeoff.tables.conventions import Told
from bakeoff.tables.inference import infer_schema
from bakeoff.tables.schema import UNSEEN, Column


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


DAYS = pd.Series(pd.date_range("1993-07-05", periods=60, freq="17D"))


@pytest.mark.parametrize(
    ("name", "cells", "kind", "first"),
    [
        ("wait", ["00:07:50", "1:37:27", "0"], "number", 470),
        ("wait", ["59:30", "1:02:03"], "number", 3570),
        ("wait", ["1h 30m", "45m", "2 days 01:00:00"], "number", 5400),
        ("lap", ["1:23.5", "0:59.9"], "number", 83.5),
        ("called", ["3:45 p.m.", "9:00 a.m."], "number", 56_700),
        ("called", ["9:30 PM", "9:30:15 PM"], "number", 77_400),
        ("delay", ["-01:30:00", "02:00:00"], "number", -5400),
        ("delay", ["-1 days +23:00:00", "0 days 02:00:00"], "number", -3600),
        ("delay", ["-1 day, 23:00:00", "2:00:00"], "number", -3600),
        ("delay", ["-1 days -02:00:00", "02:00:00"], "number", -93_600),
        ("wait", pd.to_timedelta([470, 9], "s"), "number", 470),
        ("late", ["<15", "20", "31", "45", "60", ">180"], "number", 15),
        ("wait", ["PT2H25M", "PT1H5M"], "number", 8700),
        ("visits", ["1.2k", "950", "3.4k", "2 million"], "number", 1200),
        ("value", ["$1.2M", "$950"], "number", 1_200_000),
        ("balance", ["30.50 CR", "12 DR", "7"], "number", -30.5),
        ("x", ["05-JUL-93 01.11.00.000000 PM"], "date", 741_877_860),
        ("x", DAYS.dt.strftime("%y/%m/%d"), "date", 741_830_400),
        ("x", DAYS.dt.strftime("%Y%m").astype(int), "date", 741_484_800),
        ("bands", ["<30", ">30", "<30"], "category", 0),
        ("income_at_signup", np.arange(20_000, 60_000, 97), "number", 20_000),
        ("revenue_per_day", np.arange(20_000, 45_000, 97), "number", 20_000),
        ("paid_on", np.arange(20_000, 90_000, 97), "number", 20_000),
        ("paid_on", [45_322, 45_400], "date", 1_706_659_200),
        ("x", DAYS.dt.strftime("%y%m%d").astype(int), "date", 741_830_400),
        ("x", DAYS.dt.strftime("%Y%m%d").astype(int), "date", 741_830_400),
        ("account", [110_101, 110_102, 110_201], "number", 110_101),
        ("diagnosis", [*map(str, range(100, 900))] * 5 + ["V58", "V57", "E909"], "category", 0),
        ("dose", ["No"] * 5000 + ["Steady"], "category", 0),
        ("children", ["0", "1", "2", "3"] * 500 + ["many"] * 3, "category", 0),
    ],
)
def test_a_columns_kind_comes_from_its_values(name, cells, kind, first):
    schema, typed = infer(**{name: cells})
    assert (schema[name].kind, typed.values[name][0], typed.unreadable) == (kind, first, {})


def test_what_is_left_out_is_counted_with_an_example():
    _, typed = infer(a=[*map(str, range(99)), "ask Bob"])
    assert (
        typed.unreadable_note("a")
        == "'a' has 1 unreadable cell, such as 'ask Bob', taken as missing."
    )


def test_another_currency_is_not_taken_for_trainings():
    schema, _ = infer(a=["$5", "$7.50", "9"])
    found = schema.read({"a": ["USD 5", "5 usd", "¥3000", "3000 JPY"]})
    assert (found.values["a"][:2].tolist(), found.unreadable) == ([5, 5], {"a": 2})


def test_a_third_answer_counts_as_the_average_one():
    schema, _ = infer(autopay=["Yes", "No", "No", "No"])
    assert later(schema, autopay=["Paused", "No", "true"]) == {"autopay": [0.25, 0, 1]}


@pytest.mark.parametrize("year", ["%Y", "%y"])
def test_a_short_year_gets_the_century_of_the_training_rows(year):
    born = pd.Series(pd.date_range("1932-06-15", "2006-06-15", periods=200))
    schema, typed = infer(born=born.dt.strftime(f"%d/%m/{year}"))
    found = [*later(schema, born=["15/06/49", "15/06/04"])["born"], typed.values["born"][0]]
    assert pd.to_datetime(found, unit="s").year.tolist() == [1949, 2004, 1932]


def test_an_instant_is_the_same_in_any_zone():
    schema, typed = infer(at=["2025-01-02 03:00:00+10:00"])
    instant = pd.Timestamp("2025-01-01 17:00", tz="UTC")
    for cell in (
        "2025-01-01T17:00:00Z",
        "2025-01-02 03:00",
        "2025-01-01 12:00 EST",
        "2025-01-01 18:00 Europe/Paris",
        instant.tz_convert("America/Lima"),
    ):
        assert later(schema, at=[cell])["at"] == typed.values["at"].tolist()
    naive, _ = infer(at=["2025-01-02 03:00:00"])
    with pytest.raises(InputError, match=r"scoring\.zone"):
        later(naive, at=[instant])
    assert (
        naive.read({"at": [instant]}, Told(zone="Australia/Brisbane")).values["at"]
        == typed.values["at"]
    )


def test_a_bare_percent_is_settled_by_cells_or_refused():
    schema, _ = infer(used=["83.70%", "99.00%", "0.70%"])
    assert later(schema, used=[1.4, 83.7])["used"] == pytest.approx([0.014, 0.837])
    assert later(schema, used=[0.5, 0.837])["used"] == pytest.approx([0.5, 0.837])
    for cells in ([1.4], [1.4, 0.5, 0.9], [0.837, 83.7]):
        with pytest.raises(InputError, match=r"scoring\.percent"):
            later(schema, used=cells)
    assert schema.read({"used": [1.4]}, Told(percent="points")).values["used"] == pytest.approx(
        0.014
    )


def test_a_batch_whose_dates_run_both_ways_is_refused():
    schema, _ = infer(on=["31/01/2024"])
    with pytest.raises(InputError, match="day_first"):
        later(schema, on=["31/01/2024", "01/31/2024", "01/02/2024"])


def test_months_give_no_weekday_and_a_large_offset_blurs_nothing():
    months = pd.date_range("2010-01-01", periods=30, freq="MS").strftime("%b-%Y")
    schema, typed = infer(issued=months, level=1.7e9 + np.arange(30) / 2)
    features = plan_features(schema.columns, typed.values)
    assert [feature.name for feature in features] == ["level", "issued (month)"]
    level = feature_matrix(features, typed.values)[:, 0]
    assert (set(np.diff(level)), features[0].show(level[0])) == ({0.5}, "1,700,000,000")


def test_a_value_that_rounds_up_to_one_more_digit_has_no_exponent():
    assert [Column("a", "number").show(each, 2) for each in (99.4, 99.7, 1234.5)] == [
        "99",
        "100",
        "1,234",
    ]
    assert Column("a", "number", percent=True).show(1.2, 2) == "120%"

import numpy as np
import pandas as pd
import pytest

import bakeoff
from bakeoff import InputError
from bakeoff.demo import loans
from bakeoff.features.derived import Derived
from bakeoff.parameters import Data
from bakeoff.tables.inference import infer_schema
from support import SMALL, small_run

NAN = np.nan
TABLE = pd.DataFrame(
    {
        "Debt": ["10", "5", "", "7"],
        "Net income": ["40", "0", "20", "-1"],
        "plan": ["Gold", " gold ", "silver", "n/a"],
        "paperless": ["Yes", "No", "yes", ""],
        "start": ["2024-01-01", "2024-02-28", "", "2023-12-31"],
        "end": ["2024-01-11", "2024-03-01", "2024-01-01", "2024-12-31"],
    }
)


def compute(text):
    schema, _ = infer_schema(TABLE, Data())
    derived = Derived().with_formula("made", text, "data.derived.made", schema, barred=["churn"])
    return derived.compute(TABLE)[0]["made"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("debt / net_income", [0.25, NAN, NAN, -7]),
        ('least(debt / "Net income", 3)', [0.25, 3, 3, -7]),
        ("coalesce(ln(net_income / 20), -9)", [np.log(2), -9, 0, -9]),
        ("-debt + 2 * (net_income - 1) % 7", [-9, -7, NAN, -11]),
        ("plan = 'GOLD'", [1, 1, 0, NAN]),
        ("upper(plan) IN ('GOLD', 'x') OR plan LIKE 'S%'", [1, 1, 1, NAN]),
        ("CASE paperless WHEN 'yes' THEN 2 ELSE 1 END", [2, 1, 2, 1]),
        ("paperless = 'No' AND debt IS NOT NULL", [0, 1, 0, NAN]),
        ('"end" - start', [10, 2, NAN, 366]),
        ('100 / ("end" - start)', [10, 50, NAN, 100 / 366]),
        ("date_diff('month', start, \"end\") + year(start)", [2024, 2025, NAN, 2035]),
        ("1 / 2", [0.5] * 4),
    ],
)
def test_expressions_against_hand_arithmetic(text, expected):
    np.testing.assert_allclose(compute(text), expected)


def test_an_expression_can_give_a_category():
    bands = compute("CASE WHEN debt > 6 THEN 'High' WHEN debt >= 0 THEN 'it''s low' END")
    assert bands.fillna("").tolist() == ["High", "it's low", "", "High"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("avg(debt)", "not allowed"),
        ("debt - lag(debt) OVER ()", "not allowed"),
        ("(SELECT 1 FROM read_csv('secrets.csv'))", "not allowed"),
        ("debt IN (SELECT 1)", "not allowed"),
        ("getenv('HOME')", "not allowed"),
        ("random()", "not allowed"),
        ("current_date - start", "not allowed"),
        ("columns('.*')", "not allowed"),
        ("1; DROP TABLE x", "neither a column nor"),
        ("debt *", "neither a column nor"),
        ("2 * Net income", "double quotes"),
        ("Churn = 'yes'", "the outcome"),
        ("dept * 2", "Did you mean 'Debt'"),
        ("start > 2024-01-01", "single quotes"),
        ("plan * 2", "cannot be computed"),
        ("paperless = 'maybe'", "yes/no"),
    ],
)
def test_what_sees_beyond_its_row_or_makes_no_sense_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        compute(text)


def test_derived_columns_and_amounts_ship_in_the_model():
    table, fresh = loans(1500)[0], loans(300, 1)[0]
    share = {"loan share": "loan_amount_kusd / income_kusd", "big": '"loan share" > 0.3'}
    money = {"event_cost": "600 * loan_amount_kusd", "false_alarm_cost": 1200}
    ours = bakeoff.fit(table, "default", data={"derived": share}, economics=money, selection=SMALL)

    def by_hand(rows):
        ratio = rows["loan_amount_kusd"] / rows["income_kusd"]
        return rows.assign(
            **{
                "loan share": ratio,
                "big": 1 * (ratio > 0.3),
                "cost": 600 * rows["loan_amount_kusd"],
            }
        )

    money |= {"event_cost": "cost"}
    theirs = bakeoff.fit(
        by_hand(table), "default", data={"exclude": "cost"}, economics=money, selection=SMALL
    )
    columns = ["probability", "expected_gain", "act"]
    expected = theirs.model.decide(by_hand(fresh))[columns]
    pd.testing.assert_frame_equal(ours.model.decide(fresh)[columns], expected)
    # A stale column of that name is not taken at its word, and a record alone has the same risk.
    record = fresh.iloc[0].to_dict() | {"loan share": 99}
    assert ours.model.predict_proba(record)[0, 1] == pytest.approx(expected.loc[0, "probability"])
    assert "loan share" not in ours.model.feature_names_in_
    with pytest.raises(InputError, match="lack 'income_kusd'"):
        ours.model.predict_proba(fresh.drop(columns="income_kusd"))


def test_what_may_not_be_a_feature_does_not_become_one_through_an_expression():
    table = loans(1500)[0]
    table["recovered"] = table["default"] * (1 + table["noise_1"].abs())
    derived = {
        "a": "noise_2 + recovered / 1000",
        "b": "2 * noise_3",
        "c": "b + 1",
        "d": "noise_3 + 1",
    }
    run = small_run(table, data={"derived": derived, "exclude": "noise_3", "keep": "d"})
    decisions = run.audit.set_index("column")["decision"]
    assert decisions[list("abcd")].tolist() == ["leak", "excluded", "excluded", "used"]
    with pytest.raises(InputError, match="known only after the outcome"):
        small_run(
            table, economics={"event_cost": "900 + recovered / 1000 + noise_1", "action_cost": 9}
        )["audit"]


def test_a_derived_category_or_date_is_the_same_alone_and_in_a_batch():
    table = loans(1500)[0]
    table["applied"] = (np.datetime64("2024-01-01") + table.index.to_numpy() % 500).astype(str)
    derived = {
        "band": "CASE WHEN credit_score < 600 THEN 'Low' ELSE home_ownership END",
        "due": "if(term_months > 24, applied, NULL)",
    }
    model = bakeoff.fit(table, "default", data={"derived": derived}, selection=SMALL).model
    assert {"band", "due (weekday)"} <= set(model.contributions(table))
    alone = [model.predict_proba(record)[0, 1] for record in table.head(12).to_dict("records")]
    np.testing.assert_allclose(alone, model.predict_proba(table)[:12, 1])

"""A record has one risk, alone or in any company, or is refused with the setting to use."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bakeoff
from bakeoff.demo import loans
from support import MONEY, small_run

ROWS = loans(300, 1)[0]
LOGISTIC = {"candidates": ["logistic_l2"]}


def model_of(table, folder, **settings):
    run = small_run(table, store=folder, selection=LOGISTIC, **settings)
    run.ship()
    return run, run.model


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    economics = {"event_cost": "loan_amount_kusd", "false_alarm_cost": 2, "capacity": 0.1}
    return model_of(loans(2000)[0], tmp_path_factory.mktemp("priced"), economics=economics)[1]


def test_a_one_row_frame_and_a_dict_agree(priced):
    riskiest = ROWS.loc[priced.decide(ROWS).index[:1]].drop(columns="application_id")
    as_frame, as_dict = priced.decide(riskiest), priced.decide(riskiest.iloc[0].to_dict())
    assert as_frame.reset_index(drop=True).equals(as_dict)
    assert as_dict["act"].item() == 1


@pytest.mark.parametrize("cell", [np.nan, "#REF!", "ask Bob"])
def test_a_wholly_empty_leading_column_is_refused_unless_allowed(priced, cell):
    broken = ROWS.assign(credit_score=cell)
    for score in (priced.decide, priced.predict_proba):
        with pytest.raises(bakeoff.InputError, match=r"'credit_score'.*allow_empty"):
            score(broken)
        assert len(score(broken, allow_empty="credit score")) == 300
    assert len(priced.decide(ROWS.assign(noise_2=cell))) == 300


def test_a_blank_amount_leaves_its_row_undecided_and_named(priced):
    rows = ROWS.copy()
    rows.loc[7, "loan_amount_kusd"] = np.nan
    scored = priced.assess(rows)
    last = scored.actions.iloc[-1]
    assert (last["application_id"], last["act"]) == (ROWS.loc[7, "application_id"], 0)
    assert np.isnan(last["expected_gain"])
    assert scored.actions["act"].sum() == 30
    assert last["application_id"] in scored.notes(priced)[-2]


def test_rounded_ids_are_refused(priced):
    with pytest.raises(bakeoff.InputError, match=r"ids .* are damaged"):
        priced.decide(ROWS.assign(application_id=[f"4.{k % 31:05d}E+15" for k in range(300)]))


@pytest.mark.parametrize("id_", [None, "id"])
def test_ties_never_follow_the_file(tmp_path, id_):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"contract": rng.choice(["monthly", "yearly"], 8000)})
    table["default"] = (rng.random(8000) < np.where(table["contract"] == "monthly", 0.36, 0.1)) * 1
    table = table.assign(**{id_: [f"C{k}" for k in range(8000)]} if id_ else {})
    table = table.sort_values("default", ascending=False)
    run, model = model_of(table, tmp_path, data={"id": id_}, economics=MONEY | {"capacity": 0.1})
    assert run.summary["test"]["precision"]["value"] == pytest.approx(0.36, abs=0.1)
    assert table["default"][model.decide(table)["act"] == 1].mean() == pytest.approx(0.36, abs=0.05)
    assert model.predict(run.test_rows.cells).tolist() == run.test_predictions["act"].tolist()
    if id_:
        assert model.decide(table).equals(model.decide(table.sample(frac=1, random_state=0)))


def test_a_birth_date_gives_the_age_on_the_day_of_deciding(tmp_path):
    rng = np.random.default_rng(0)
    age = rng.uniform(18, 90, 3000)
    born = pd.Timestamp("2015-06-15") - pd.to_timedelta(age * 365.25, "D")
    table = pd.DataFrame({"x": born.date, "default": rng.random(3000) < expit((age - 60) / 12)})
    run, model = model_of(table, tmp_path, data={"id": None}, history={"as_of": "2015-06-01"})
    assert run.summary["test"]["roc_auc"]["value"] > 0.85
    for born, day in (("1955-06-15", "2015-06-15"), ("1975-06-15", "2035-06-15")):
        assert model.predict_proba({"x": born}, date=day)[0, 1] == pytest.approx(0.5, abs=0.12)
    assert (
        model.decide({"x": "1935-06-15"}, date="2025-06-15")["reason_1"]
        .item()
        .startswith("years since x = 90 ")
    )

"""Who a row is about, from values. Every test also runs under nonsense names, in another order."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bakeoff import InputError
from bakeoff.demo import loans
from support import small_run


@pytest.fixture(params=["as named", "nonsense"])
def run_on(request):
    """A run, and the audit's decision on each column by its first name."""

    def run(table, **settings):
        names = {name: name for name in table}
        if request.param == "nonsense":
            names |= {name: f"ж{k}q" for k, name in enumerate(table) if name != "default"}
            table = table.rename(columns=names).sample(frac=1, random_state=1)
        run = small_run(table, data={"id": None}, **settings)
        decisions = run.audit.set_index("column")["decision"]
        return run, {name: decisions[new] for name, new in names.items() if name != "default"}

    return run


def panel(people=300, visits=10, effect=1.2):
    """Outcomes that follow the person, and no column that predicts them."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), visits)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, people)[person],
            "income": rng.lognormal(10.5, 0.4, people).round()[person],
            "usage": rng.normal(10, 3, len(person)).round(2),
            "default": rng.random(len(person)) < expit(rng.normal(-1.2, effect, people))[person],
        }
    )
    return table, person, rng


KEYS = {
    "text": lambda person, rng: np.char.add("SUB-", (person + 1000).astype(str)),
    "counted": lambda person, rng: person + 50_000,
    "drawn": lambda person, rng: rng.choice(10**9, 300, replace=False)[person],
}


@pytest.mark.parametrize("traits", [[], ["age", "income"]])
@pytest.mark.parametrize("kind", KEYS)
def test_a_panel_of_noise_is_grouped_and_gets_no_model(run_on, kind, traits):
    table, person, rng = panel()
    run, decisions = run_on(table.drop(columns=traits).assign(Kundennummer=KEYS[kind](person, rng)))
    assert decisions.pop("Kundennummer") == "group"
    assert set(decisions.values()) == {"used"}
    assert not run.shortlist.has_model


def test_a_panel_without_its_key_is_grouped_by_what_stays_constant(run_on):
    run, _ = run_on(panel()[0], selection={"candidates": ["xgboost"]})
    assert "near-copies" in run.findings.warnings[0]
    assert not run.shortlist.has_model


def test_no_persons_value_reaches_the_report_the_summary_or_the_model(run_on, tmp_path):
    table, person, rng = panel(effect=0)
    table["default"] = rng.random(len(table)) < expit(table["usage"] / 2 - 6)
    personal = {
        "customer_id": [f"KEY{k:04d}" for k in person],
        "contact": [f"Anna Surname{k % 210}" for k in person],
        "address": [f"{k} Elm Street" for k in person],
        "mobile": (491_715_550_000 + 7919 * rng.permutation(300))[person],
    }
    run, decisions = run_on(table.assign(**personal), store=tmp_path)
    assert {decisions[name] for name in personal} == {"group", "identifier"}
    assert run.ship()
    with zipfile.ZipFile(io.BytesIO(run.release.files["model.skops"])) as model:
        texts = [run.report, str(run.summary), *map(str, map(model.read, model.namelist()))]
    assert not [mark for mark in ("KEY0", "Surname", "Elm St", "4917155") if mark in "".join(texts)]


@pytest.mark.parametrize("branches", [30, 80])
def test_a_branch_with_an_effect_and_an_amount_stay_features(run_on, branches):
    table, rng = loans(4000)[0], np.random.default_rng(0)
    branch = rng.integers(branches, size=4000)
    table["default"] = rng.random(4000) < expit(rng.normal(-1.2, 1, branches)[branch])
    extra = {
        "branch_id": [f"BR-{k:04d}" for k in branch],
        "region": branch % 5,
        "LOAN": 100 * rng.integers(11, 400, 4000),
    }
    run, decisions = run_on(table.assign(**extra))
    assert {decisions[name] for name in extra} == {"used"}
    assert run.development_rows.rows.groups is None


@pytest.mark.parametrize("change", ["columns", "noise"])
def test_near_copies_stay_together(run_on, change):
    table, rng = loans(2000)[0].drop(columns="application_id"), np.random.default_rng(0)
    original = np.append(table.index, np.repeat(table.index[table["default"] == 1][:200], 4))
    copies = table.loc[original].reset_index(drop=True)
    if change == "columns":
        for name in ("purpose", "noise_1", "utilization"):
            copies[name] = rng.permutation(copies[name])
    else:
        numbers = copies.select_dtypes(float).columns
        copies[numbers] += (
            0.01 * copies[numbers].std().to_numpy() * rng.normal(size=(len(copies), len(numbers)))
        )
    run, _ = run_on(copies)
    in_file = (
        original
        if "purpose" in run.test_rows.cells
        else original[copies.sample(frac=1, random_state=1).index]
    )
    in_test = np.isin(np.arange(len(copies)), run.test_rows.positions)
    assert np.isin(in_file[in_test], in_file[~in_test]).mean() < 0.02


def test_few_unlike_customers_do_not_hide_a_real_effect(tmp_path):
    table, person, rng = panel(people=100, visits=25, effect=0)
    table["disputed"] = rng.random(2500) < 0.25
    table["default"] = rng.random(2500) < expit(
        rng.normal(-1.7, 2, 100)[person] + 2.5 * table["disputed"]
    )
    table["customerID"] = [f"{k}-X" for k in person]
    for group, tested_on in ((None, "new"), (False, "known")):
        run = small_run(table, data={"id": None, "group": group}, store=tmp_path)
        assert run.ship()
        assert f"tested on {tested_on} values of `customerID`" in run.recommendation


def test_ids_that_a_spreadsheet_rounded_are_refused(run_on):
    table = loans(600)[0].assign(application_id=[f"4.{k % 31:05d}E+15" for k in range(600)])
    with pytest.raises(InputError, match=r"ids .* are damaged"):
        run_on(table)


def test_names_and_order_change_no_decision_and_no_figure(run_on):
    table = loans(3000)[0].assign(line=np.arange(3000), written_off=lambda t: t["default"] * 9)
    run, decisions = run_on(table)
    out = {"application_id": "identifier", "line": "identifier", "written_off": "leak"}
    assert {name: how for name, how in decisions.items() if how != "used"} == out
    plain = small_run(table).board.loc["spline_logistic"]
    assert run.board.loc["spline_logistic", "mean"] == pytest.approx(plain["mean"], abs=0.02)


def test_people_whose_values_drift_are_found_without_a_key():
    table, person, rng = panel(effect=2.5)
    for k in range(4):
        table[f"x{k}"] = rng.normal(size=300)[person] + rng.normal(0, 0.08, len(person))
    table["income"] *= rng.normal(1, 0.03, len(person))
    tested = small_run(table, data={"id": None}).test_rows.positions
    assert np.isin(person[tested], np.delete(person, tested)).mean() < 0.05


def test_crossed_codes_with_popular_values_stay_features(run_on):
    rng = np.random.default_rng(0)
    codes = {name: rng.zipf(1.1, 6000) % 1200 for name in ("a", "b", "c", "d")}
    score = sum(rng.normal(0, 1.2, 1200)[code] for code in codes.values())
    table = pd.DataFrame({name: np.char.add("K", code.astype(str)) for name, code in codes.items()})
    _, decisions = run_on(table.assign(default=rng.random(6000) < expit(score)))
    assert set(decisions.values()) == {"used"}


def test_the_folds_part_near_copies_where_the_clients_holdout_does():
    table, person, rng = panel(effect=2.5)
    split = {"test_column": "part", "test_value": 0}
    for part, is_grouped in ((rng.integers(5, size=3000), False), (person % 5, True)):
        run = small_run(table.assign(part=part), data={"id": None}, split=split)
        assert (len(set(run.development_rows.rows.groups)) < 300) == is_grouped
        assert ("flatters the model on any others" in run.findings.warnings[0]) != is_grouped

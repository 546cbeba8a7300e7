"""What a lender has to approve: directions, the card, reasons, the present rule and fairness."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import roc_auc_score

import bakeoff
from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows
from bakeoff.demo import loans
from bakeoff.pipelines.explanation.segments import Segmenter, segment_table
from bakeoff.pipelines.reporting.gaps import find_gaps
from support import small_run

# The truth is U-shaped in utilization, so that one has to be forced.
WAYS = {"utilization": "up", "credit_score": "down", "loan_amount_kusd": "up", "noise_1": "down"}
FEW = {"n_estimators": [40]}
GRIDS = {"random_forest": FEW, "xgboost": FEW, "xgboost_made": FEW}


@pytest.mark.parametrize(
    "candidates",
    [
        *(["logistic_l1"], ["scorecard"], ["random_forest"], ["xgboost_made"]),
        ["logistic_l2", "spline_logistic", "xgboost", "blend"],
    ],
)
def test_directions_hold_for_every_row(candidates):
    run = small_run(
        data={"monotone": WAYS, "derived": {"burden": "loan_amount_kusd / income_kusd"}},
        selection={
            "candidates": candidates,
            "grids": GRIDS,
            "calibration": "monotone",
            "outer_folds": 2,
        },
    )
    rows, layout = loans(40, 1)[0], run.development_rows.layout
    for column, way in WAYS.items():
        grid = np.linspace(rows[column].min() / 2, 2 * rows[column].max(), 60)
        varied = rows.loc[rows.index.repeat(len(grid))].assign(**{column: np.tile(grid, 40)})
        varied["burden"] = varied["loan_amount_kusd"] / varied["income_kusd"]
        X = layout.matrix(layout.schema.read(varied).values, 0)
        for finalist in run.shortlist.finalists.values():
            steps = np.diff(finalist.fitted.risk(X).reshape(40, -1), axis=1)
            assert (steps * (1 if way == "up" else -1)).min() >= -1e-12, (column, finalist.title)


def test_the_cost_of_a_wrong_direction_is_told_and_families_that_cannot_obey_are_out():
    run = small_run(
        loans(5000)[0],
        data={"monotone": WAYS},
        selection={"candidates": ["spline_logistic", "knn"]},
    )
    assert "direction" in run.shortlist.ruled_out["knn"]
    table = run.result_tables["directions"]
    assert set(table.loc[table["disagrees"], "feature"]) == {"utilization"}
    assert "utilization" in run.recommendation


def test_a_derived_column_that_could_break_a_direction_is_refused():
    data = {"monotone": WAYS, "derived": {"off": "abs(utilization - 0.4)"}}
    with pytest.raises(InputError, match="'off' is derived from 'utilization'"):
        small_run(data=data)["development_rows"]


def lender(rows, seed):
    table, risk = loans(rows, seed)
    rng = np.random.default_rng(seed + 50)
    table.loc[rng.random(rows) < 0.05 + 0.3 * risk, "credit_score"] = 9999
    sex = np.where(rng.random(rows) < 0.5, "f", "m")
    table["income_kusd"] *= np.where(sex == "f", 0.6, 1)
    table["loan_amount_kusd"] *= np.where(sex == "f", 1.5, 1)
    title = np.where(sex == "f", rng.choice(["Ms", "Mrs"], rows), "Mr")
    seen = pd.Series(np.log(risk / (1 - risk)) + rng.normal(0, 1.5, rows))
    grade = pd.qcut(seen, 7, labels=list("ABCDEFG")).astype(str)
    return table.assign(sex=sex, title=title, grade=grade).round(3)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data = {
        "protected": ["sex"],
        "incumbent": "grade",
        "incumbent_acts": ["F", "G"],
        "monotone": {"loan_amount_kusd": "up", "credit_score": "down"},
        "special": {"credit_score": [9999]},
        "labels": {
            "home_ownership": {"name": "Home", "values": {"rent": "rented"}},
            "credit_score": {"values": {9999: "no file"}},
        },
    }
    found = small_run(
        lender(8000, 0),
        data=data,
        selection={"candidates": ["scorecard"]},
        shipping={"reasons": 5, "never_reasons": ["utilization"]},
        report={"action": "decline"},
        store=tmp_path_factory.mktemp("store"),
    )
    found.ship()
    return found


@pytest.fixture(scope="module")
def decided(run):
    table = lender(400, 1)
    return table, bakeoff.load(run.store / "model.skops").decide(table).sort_index()


def is_in_band(value, band):
    """As a person reads the printed words."""
    if pd.isna(value) or isinstance(value, str):
        return band == "missing" if pd.isna(value) else value in band.split(" | ")
    if band.startswith("code "):
        return value == float(band[5:])
    low, high = (re.search(rf"{word} (\S+)", band) for word in ("from", "under"))
    is_inside = (not low or value >= float(low[1])) and (not high or value < float(high[1]))
    return bool(low or high) and is_inside and value != 9999


def test_the_printed_card_adds_up_to_the_score_and_the_score_gives_the_risk(run, decided):
    (table, found), card = decided, run.result_tables["scorecard"]
    total = np.full(len(table), card["points"][0])
    for column, bands in card[1:].groupby("feature"):
        inside = np.array([[is_in_band(v, b) for b in bands["band"]] for v in table[column]])
        assert (inside.sum(axis=1) == 1).all(), column
        total += inside @ bands["points"].to_numpy()
    assert total.tolist() == found["score"].tolist()
    np.testing.assert_allclose(found["probability"], 1 / (1 + 50 * 2 ** ((total - 600) / 20)))
    assert card.set_index("band")["band_label"]["code 9999"] == "no file"


def test_reasons_have_their_labels_their_number_and_no_barred_column(decided):
    reasons = decided[1].filter(like="reason_")
    said = " ".join(reasons.to_numpy().ravel())
    assert reasons.shape[1] == 5
    assert "credit_score = no file raises the risk" in said
    assert "Home = rented raises the risk" in said
    assert not re.search("utilization|home_ownership|title", said)
    assert "lowers" not in " ".join(reasons[decided[1]["act"] == 1].to_numpy().ravel())


@pytest.fixture(scope="module")
def tested(run):
    return lender(8000, 0).merge(run.test_predictions, on="application_id")


def test_swaps_are_those_counted_by_hand(run, tested):
    swaps = run.result_tables["swaps"].query("at == 'policy'").set_index("acted_on_by")
    today, model = tested["grade"] >= "F", tested["act"] == 1
    for name, own in {"model only": model & ~today, "present rule only": today & ~model}.items():
        assert swaps["rows"][name] == own.sum()
        assert swaps["event_rate"][name] == pytest.approx(tested["default"][own].mean())


def test_a_yes_or_no_rule_acts_on_its_riskier_value():
    table = lender(1500, 0)
    table["grade"] = np.where(table["grade"] > "E", "No", "Yes")
    assert small_run(table, data={"incumbent": "grade"}).summary["incumbent_acts"] == ["No"]


def test_gini_and_ks_are_scikit_learns_and_scipys(run, tested):
    found = run.result_tables["separation"].iloc[-1]
    risk, y = tested["probability"], tested["default"]
    assert found["gini"] == pytest.approx(2 * roc_auc_score(y, risk) - 1)
    assert found["ks"] == pytest.approx(ks_2samp(risk[y == 1], risk[y == 0]).statistic)


def test_a_column_that_reveals_a_protected_one_is_left_out_and_weaker_ones_are_named(run):
    assert run.audit.set_index("column")["decision"]["title"] == "proxy"
    assert re.search(
        "`loan_amount_kusd` is used, and can partly stand in for `sex`", run.recommendation
    )
    assert run.summary["gaps"] == []


def test_for_a_decline_the_ratio_is_of_approvals_and_a_clear_gap_is_a_risk():
    table, _ = loans(5000)
    odd = np.random.default_rng(1).random(5000) < np.where(table["credit_score"] < 640, 0.8, 0.15)
    table["origin"] = np.where(odd, "b", "a")
    run = small_run(table, data={"protected": ["origin"]}, report={"action": "decline"})
    tested = table.merge(run.test_predictions, on="application_id")
    approved = 1 - tested.groupby("origin")["act"].mean()
    wrongly = tested.query("default == 0").groupby("origin")["act"].mean()
    found = run.result_tables["segments"].set_index("level").loc["b"]
    assert found["favourable_ratio"] == pytest.approx(approved["b"] / approved["a"])
    assert found["false_alarm_gap"] == pytest.approx(wrongly["b"] - wrongly["a"])
    assert f"{found['favourable_ratio']:.2f}" in run.recommendation.partition("## Risks")[2]


def test_a_group_with_few_events_is_still_the_one_to_compare_with():
    group = np.repeat([0.0, 1.0, 2.0], [100, 100, 8])
    y = np.r_[np.arange(100) < 3, np.arange(100) < 30, np.zeros(8)].astype(int)
    act = np.r_[np.arange(100) < 10, np.arange(100) < 55, np.zeros(8)].astype(bool)
    by = {"g": Segmenter(group, True, lambda value, _: str(value), True)}
    table = segment_table(by, np.where(act, 0.5, 0.05), act, Rows(y), is_adverse=True)
    assert table["favourable_ratio"][1] == pytest.approx(0.45 / 0.9)
    assert (find_gaps(table)[0].level, find_gaps(table)[0].is_clear) == ("1.0", True)
    assert table["observed_high"][2] == pytest.approx(
        binomtest(0, 8).proportion_ci(method="wilson").high, abs=1e-4
    )


@pytest.mark.parametrize("family", ["logistic_l2", "xgboost"])
def test_no_family_takes_a_code_for_a_measure(family):
    table = lender(3000, 0)
    data = {"monotone": {"credit_score": "down"}, "special": {"credit_score": [9999]}}
    run = small_run(table, data=data, selection={"candidates": [family]})
    coded = table[table["credit_score"] == 9999]
    assert run.risk(coded).mean() == pytest.approx(coded["default"].mean(), abs=0.04)
    assert run.risk(coded).tolist() == run.risk(coded.assign(credit_score=np.nan)).tolist()


def test_a_proxy_that_is_not_on_the_card_is_not_called_used():
    table = lender(3000, 0)
    table["height"] = (table["sex"] == "m") + np.random.default_rng(3).normal(size=3000)
    selection = {"candidates": ["scorecard"], "grids": {"scorecard": {"max_columns": [3]}}}
    run = small_run(table, data={"protected": ["sex"]}, selection=selection)
    assert not run.run_summary.columns.proxies["height"].is_used
    assert "height" not in run.recommendation


def test_a_cut_in_a_score_is_the_present_rule_and_the_model_still_has_the_score():
    data = {"derived": {"declined": "credit_score < 610"}, "incumbent": "declined"}
    table = loans(3000)[0]
    amounts = {"event_cost": "600 * loan_amount_kusd", "false_alarm_cost": "120 * loan_amount_kusd"}
    run = small_run(table, data=data, economics=amounts)
    assert "credit_score" in run.summary["columns"]["used"]
    below = table["credit_score"].iloc[run.test_rows.positions] < 610
    assert run.summary["plans"]["incumbent"]["acted"] == pytest.approx(1000 * below.mean())
    assert run.summary["policy"]["out_of_fold"]["shared_break_even"] == pytest.approx(1 / 6)
    assert "is above 16.7%" in run.recommendation
    assert "The present rule (`credit_score < 610`) picks" in run.recommendation
    assert "present rule, whose ROC AUC" not in run.recommendation


def test_a_present_score_is_a_feature_only_if_it_is_kept():
    table, risk = loans(3000)
    table["old"] = (risk + np.random.default_rng(0).normal(0, 0.02, len(risk))).round(3)
    without = small_run(table, data={"incumbent": "old"}, selection={"candidates": ["logistic_l2"]})
    assert "Try a model that also uses `old`" in without.recommendation
    kept = small_run(table, data={"incumbent": "old", "keep": ["old"]})
    assert kept.summary["drivers"][0]["feature"] == "old"
    assert kept.summary["incumbent"]["roc_auc"] == without.summary["incumbent"]["roc_auc"]
    assert "had to do without" not in kept.recommendation


@pytest.mark.parametrize(("knows", "advice"), [(True, "keep"), (False, "rank")])
def test_with_no_economics_a_decision_is_met_on_as_many_rows(knows, advice):
    """Flagging the truly riskiest tenth gives a low AUC, yet cannot be beaten."""
    table, risk = loans(4000)
    basis = risk if knows else table["noise_1"]
    table["flag"] = (basis > np.quantile(basis, 0.9)) * 1
    summary = small_run(table, data={"incumbent": "flag"}, economics={}).summary
    assert summary["incumbent"]["champion_lead"]["roc_auc"]["low"] > 0
    assert summary["headline"]["advice"] == advice

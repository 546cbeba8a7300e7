"""Randomised campaigns with known effects."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import bakeoff
import campaigns
import claims
from bakeoff import InputError
from bakeoff.core.rows import Rows
from bakeoff.stats.effects import doubly_robust, qini

QUICK = {"effort": "quick"}


def audited(table, **data):
    return campaigns.run_on(table, data=campaigns.DATA | data)["development_rows"]


def test_doubly_robust_outcomes_and_the_qini_by_hand():
    rows = Rows(
        np.array([1, 0, 0, 1]), arms=np.array([1, 1, 0, 0]), chances=np.tile([0.75, 0.25], (4, 1))
    )
    found = doubly_robust(rows, np.array([[0.25] * 4, [0.5] * 4]))
    assert found == pytest.approx(np.array([[0.25, 0.25, -1 / 12, 1.25], [2.5, -1.5, 0.5, 0.5]]))
    # Going down the list, the mean effect so far is 1, 1, 1, 0 of 4; at random it would be 0.
    area, _ = qini(np.array([[4, 3, 2, 1]]), np.array([[1.0, 0, 0, -1]]), rows)
    assert area == pytest.approx(1000 * np.trapezoid([0, 0.25, 0.25, 0.25, 0], dx=0.25))
    assert qini(np.ones((1, 4)), np.array([[1.0, 0, 0, -1]]), rows)[0] == 0


@pytest.fixture(scope="module")
def study():
    table = campaigns.campaign("partly harmful", 16_000, 0)[0]
    settings = {"data": campaigns.DATA, "economics": campaigns.MONEY, "compute": {"workers": 1}}
    return table, bakeoff.fit(table, selection=QUICK, **settings)


def test_it_leaves_alone_those_whom_acting_harms(study):
    table, study = study
    fresh, risk, benefit = campaigns.campaign("partly harmful", 20_000, 99)
    actions = study.model.decide(fresh.drop(columns=["arm", "y"])).sort_index()
    assert actions["act"][fresh["c"] == "lapsed"].mean() < 0.05
    assert actions["probability"].mean() == pytest.approx(risk.mean(), abs=0.015)
    assert np.corrcoef(actions["effect"], -benefit)[0, 1] > 0.75
    assert actions["expected_gain"].tolist() == pytest.approx(
        (-1000 * actions["effect"] - 50).tolist()
    )
    assert (
        actions["reason_1"][fresh["c"] == "lapsed"].mode()[0] == "c = lapsed makes acting help less"
    )
    assert study.model.decide(fresh.iloc[7].to_dict())["effect"][0] == pytest.approx(
        actions["effect"][7]
    )

    claimed, true = (
        study.summary["test"]["profit_per_1000"],
        campaigns.gain(benefit, actions["act"]),
    )
    assert claimed["low"] < true < claimed["high"]
    assert true > campaigns.gain(benefit, campaigns.pays(benefit)) * 0.75
    rates = table.groupby("arm")["y"].mean()
    assert study.summary["experiment"]["arms"]["call"]["effect"]["value"] == pytest.approx(
        rates["call"] - rates["none"]
    )
    assert {"qini_1", "effect_bands_1", "effect_drivers"} <= study.figures.keys()
    assert "Picking the riskiest rows" in study.report


@pytest.mark.parametrize(
    "learners", [["doubly_robust"], ["one_model"], ["per_arm"], ["blend", "one_model", "per_arm"]]
)
def test_each_learner_ships_what_was_tested(learners):
    table = campaigns.campaign("partly harmful", 8000, 1)[0]
    selection = QUICK | {"candidates": [*learners, "xgboost"]}
    study = bakeoff.fit(table, data=campaigns.DATA, selection=selection, compute={"workers": 1})
    tested = study.test_predictions
    again = study.model.decide(table.iloc[tested["row"] - 1]).sort_index()
    assert study.summary["champion"] == learners[0]
    assert again["effect"].tolist() == pytest.approx(tested["effect_call"].tolist())


@pytest.mark.parametrize(
    ("effect", "champion"),
    [("none", "baseline"), ("constant", "constant"), ("in proportion to risk", "proportional")],
)
def test_an_effect_by_row_wins_only_on_evidence(effect, champion):
    run = campaigns.run_on(campaigns.campaign(effect, 20_000, 2)[0], selection=QUICK)
    assert run["run_summary"].champion == champion
    assert run["run_summary"].shipped == (champion != "baseline")


def test_the_recommendation_describes_the_decisions_that_ship():
    table = campaigns.campaign("constant", 6000, 5)[0]
    average = -campaigns.run_on(table, selection=QUICK)["shortlist"].winner.effect.averages[0]
    for cost, share in ((990 * average, 1), (1010 * average, 0)):
        run = campaigns.run_on(
            table, selection=QUICK, economics={"event_cost": 1000, "action_cost": cost}
        )
        assert run["decision"].facts.out_of_fold.acted_share == pytest.approx(share, abs=0.05)
        assert run["test_predictions"]["act"].mean() == pytest.approx(share, abs=0.05)


def test_no_effect_seldom_gets_an_action():
    settings = {"selection": QUICK | {"candidates": ["logistic_l2"], "outer_folds": 3}}
    assert (
        claims.repeat(partial(campaigns.recommended, 1000, settings), 20, workers=1).mean() <= 0.05
    )


def test_intervals_cover_the_value_of_the_policy():
    assert 0.92 <= campaigns.covered("partly harmful", 5000, 1000, 400, 0, selection=QUICK) <= 0.98


def redrawn(table, chance):
    return table.assign(
        arm=np.where(np.random.default_rng(0).random(len(table)) < chance, "call", "none")
    )


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda t: redrawn(t, 0.4 + 0.15 * (t["credit_score"] < 660)), "'credit_score' differs"),
        (lambda t: redrawn(t, 0.5 + 0.3 * np.sign(t["a"] * t["b"])), "the columns together"),
        (lambda t: t.assign(opened=(t["arm"] == "call") & (t["a"] > 1)), "'opened' differs"),
        (lambda t: t.assign(y=t["y"].mask((t["arm"] == "call") & (t["b"] > 1))), "have no outcome"),
        (lambda t: redrawn(t.assign(shop=t.index % 20), t.index % 2), "name it in data.group"),
        (lambda t: t.assign(arm=t["arm"].mask(t.index < 3)), "empty in 3 rows"),
        (lambda t: t.assign(arm=t["arm"].replace("none", "No call")), "which no row has"),
        (lambda t: t.assign(arm=t["arm"].mask(t.index < 12, "visit")), "'visit' has .* too few"),
    ],
)
def test_what_is_no_fair_trial_is_refused(fault, message):
    with pytest.raises(InputError, match=message):
        audited(fault(campaigns.campaign("constant", 4000, 3)[0]))


def test_arms_may_be_spelt_in_any_way():
    table = campaigns.campaign("constant", 2000, 3)[0]
    loose = table.assign(
        arm=table["arm"].mask(table.index % 3 == 1, table["arm"].str.upper() + " ")
    )
    flags = table.assign(arm=(table["arm"] == "call") * 1)
    plain = audited(table).rows.arms.tolist()
    assert (
        audited(loose).rows.arms.tolist()
        == audited(flags, control=False).rows.arms.tolist()
        == plain
    )


def test_blocks_with_other_shares_give_the_true_effect():
    table, risk, _ = campaigns.campaign("constant", 20_000, 4)
    is_risky = table["credit_score"] < 640
    table = redrawn(table, np.where(is_risky, 0.8, 0.2)).assign(wave=is_risky)
    table["y"] = 1 * (
        np.random.default_rng(1).random(len(table)) < risk - 0.08 * (table["arm"] == "call")
    )
    run = campaigns.run_on(table, data=campaigns.DATA | {"block": "wave"}, selection=QUICK)
    effect = run["run_summary"].experiment.arms["call"].effect
    assert np.diff(table.groupby("arm")["y"].mean())[0] < 0.02  # the plain difference hides it
    assert effect.low < -0.08 < effect.high < -0.05


def test_hillstroms_three_arms(public):
    table = pd.read_csv(public / "hillstrom.csv")
    data = {"treatment": "segment", "control": "No E-Mail", "exclude": ["conversion", "spend"]}
    money = {"event_value": 5, "action_cost": 0.25}
    selection = QUICK | {"candidates": ["logistic_l2"], "outer_folds": 2}
    study = bakeoff.fit(table, "visit", data=data, economics=money, selection=selection)
    rates, effects = table.groupby("segment")["visit"].mean(), study.model.decide(table[::10])
    for name, arm in study.summary["experiment"]["arms"].items():
        assert arm["effect"]["value"] == pytest.approx(rates[name] - rates["No E-Mail"])
        assert effects[f"effect_{name}"].mean() == pytest.approx(arm["effect"]["value"], abs=0.004)
        assert name in study.recommendation
    assert study.summary["test"]["profit_per_1000"]["low"] > 0

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bakeoff.core.rows import Rows
from bakeoff.demo import loans
from bakeoff.features.feature import Feature
from bakeoff.parameters import setting_names
from bakeoff.pipelines.explanation.by_value import effect_by_value
from bakeoff.pipelines.reporting.drivers import find_drivers, shape_of
from bakeoff.pipelines.reporting.prose.recommendation import markdown
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary
from bakeoff.pipelines.reporting.summary import Headline
from bakeoff.policy.money import rounded, rounding_step
from bakeoff.stats.intervals import Estimate
from bakeoff.tables.schema import Column
from results import KINDS, finished
from support import small_run

# The advice, what has to be said, and what must not be.
WORDS = {
    "odd names": ("model", ["**Reject roughly", "good applicants", "let through"], ["works"]),
    "no economics": ("rank", ["No costs were given", "first fifth"], ["USD", "The money"]),
    "per-row amounts": ("model", ["each on average (`8 × monthly_fee`)", "should stay"], []),
    "a capacity": ("model", ["**Call 300 of the 4,000 members each month", "is used up"], []),
    "several actions": (
        "model",
        ["`call` for 600", "The model with only `call`", "The budget"],
        [],
    ),
    "two actions, no limit": (None, ["`email`", "`call`"], []),
    "a sale": (
        "model",
        ["more sales", "Sales bring in 300"],
        ["risk of", "riskiest", "saves", "fewer"],
    ),
    "an experiment": (
        "model",
        ["**Call roughly", "By the measured effect", "backfires where `c` is `lapsed`"],
        ["is assumed"],
    ),
    "a poor present rule": ("model", ["over the present score"], []),
    "a better present rule": ("keep", ["**Keep the present rule.**"], ["Reject roughly"]),
    "a time split": ("model", ["the latest 500 applicants", "It learnt from 2024-01-01"], []),
    "a held model": ("ask", ["`score_3`", "Use no model until"], ["Reject roughly"]),
    "no model": ("no model", ["Use no model", "as a whole lose"], ["drives", "earns", "every"]),
    "nearly everyone": ("everybody", ["**Call every member.**", "costs EUR 0.005."], []),
    "nearly all refused": ("keep", ["**Keep what you do today", "Check the amounts"], []),
    "nobody": ("nobody", ["**Reject no applicant"], ["earns"]),
    "a limit worth filling": ("act", ["not yet certain", "With no limit"], ["Keep"]),
    "143 rows": (None, ["Little can be concluded"], []),
    "crowded": (None, ["give the outcome away", "present"], []),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_words_follow_the_evidence(kind):
    run, (advice, said, unsaid) = finished(kind), WORDS[kind]
    text = run.recommendation
    assert advice in (None, run.summary["headline"]["advice"])
    assert len(text.split()) <= 500
    assert [phrase for phrase in said if phrase not in text] == []
    settings = [name for name in setting_names() if "." in name]
    unwanted = (*unsaid, *settings, "nan", "None", "{", "cross-validation", "bakeoff")
    assert [each for each in unwanted if re.search(rf"(?<!\w){re.escape(each)}(?!\w)", text)] == []


def by_hand(run, economics, batch):
    """For a batch: the rows acted on, the events among them, and the gains of the model and all."""
    tested = run.test_predictions
    act, y = tested["act"] == 1, tested["outcome"]
    gain = y * economics["event_cost"] * economics["success_rate"] - economics["action_cost"]
    return [batch * each.mean() for each in (act, act * y, act * gain, gain)]


def test_the_headline_is_for_a_batch_and_tells_reached_from_saved():
    run = finished("a capacity")
    acted, reached, gain, _ = by_hand(run, KINDS["a capacity"]()["economics"], 4000)
    plan, headline = run.summary["plans"][run.summary["champion"]], run.summary["headline"]
    assert (plan["acted"], plan["reached"], plan["changed"], plan["cost"]) == pytest.approx(
        (acted, reached, 0.3 * reached, 15 * acted)
    )
    # Calling everybody is beyond the capacity, so it is not the one to beat.
    without = max(run.summary["plans"][name]["gain"]["value"] for name in ("baseline", "nobody"))
    assert headline["lead"]["value"] == pytest.approx(gain - without)
    said = re.search(
        r"about ([\d,]+) of the [\d,]+ leavers, and about (\d+) should", run.recommendation
    )
    assert [float(each) for each in said.groups()] == pytest.approx(
        [reached, 0.3 * reached], rel=0.05
    )
    shown = re.search(r"a net EUR ([\d,]+) a month \(([\d,]+) to ([\d,]+)\)", run.recommendation)
    lead = list(headline["lead"].values())
    assert [float(each.replace(",", "")) for each in shown.groups()] == pytest.approx(
        lead, abs=(lead[2] - lead[1]) / 8
    )


def test_the_rate_at_which_it_stops_paying_is_that_of_the_same_rows():
    run = finished("a capacity")
    acted, reached, *_ = by_hand(run, KINDS["a capacity"]()["economics"], 4000)
    assert f"Below {15 * acted / (300 * reached):.0%}, it loses" in run.recommendation


def test_the_lead_is_over_the_better_of_everybody_and_nobody():
    run = finished("odd names")
    tested = run.test_predictions
    gain = np.where(tested["outcome"], 8000, -1200)
    assert gain.mean() > 0
    assert run.summary["headline"]["alternative"] == "everybody"
    assert run.summary["headline"]["lead"]["value"] == pytest.approx(
        1000 * np.mean(gain * (tested["act"] - 1))
    )


@pytest.mark.parametrize(
    ("amount", "low", "high", "shown"),
    [
        (9120, 6050, 12_300, 9000),
        (4240, 3100, 5300, 4200),
        (-320, -320, 9000, -300),
        (0.0437, 0.03, 0.06, 0.044),
        (1234, 1234, 1234, 1200),
    ],
)
def test_a_figure_is_rounded_to_what_its_interval_supports(amount, low, high, shown):
    assert rounded(amount, rounding_step(low, high)) == shown


@pytest.mark.parametrize(
    ("heights", "shape"),
    [
        ([1, 2, 1.9, 4], "rises"),
        ([5, 2, 2.2, 1], "falls"),
        ([4, 1, 2, 5], "dips"),
        ([1, 5, 2], "uneven"),
    ],
)
def test_a_small_turn_does_not_change_a_direction(heights, shape):
    assert shape_of(np.array(heights)) == shape


def test_adding_up_does_not_turn_a_plan_that_breaks_even_into_a_profit():
    summary = finished("a sale").run_summary
    gain, lead = Estimate(55_400, 30_000, 85_000), Estimate(54_500, 30_000, 80_000)
    own = summary.plans[summary.champion]._replace(gain=gain)
    rival = summary.plans["everybody"]._replace(gain=Estimate(900, -45_000, 47_000), lead=lead)
    plans = summary.plans | {summary.champion: own, "everybody": rival}
    say = Vocabulary(replace(summary, plans=plans, headline=Headline("model", "everybody", lead)))
    assert say.gain("everybody").value == 1000
    assert say.worth(lead).startswith("54,000")


def test_an_amount_is_averaged_over_the_rows_on_which_it_falls():
    table = loans(3000)[0].assign(stake=lambda t: 9000 - 10 * t["credit_score"])
    run = small_run(table, economics={"event_cost": "4 * stake", "false_alarm_cost": "stake"})
    means = table.drop(index=run.test_rows.positions).groupby("default")["stake"].mean()
    typical = run.summary["policy"]["typical_amounts"]
    assert typical["event_cost"] == pytest.approx(4 * means[1], rel=0.005)
    assert typical["false_alarm_cost"] == pytest.approx(means[0], rel=0.005)


def test_the_drivers_have_their_true_directions_and_their_labels():
    labels = {"credit_score": "Bureau score"}
    run = small_run(loans(5000)[0], data={"labels": labels})
    shapes = {each["feature"]: each["shape"] for each in run.summary["drivers"]}
    truth = {"credit_score": "falls", "utilization": "dips", "late_payments_2y": "rises"}
    assert truth.items() <= shapes.items()
    assert not [name for name in shapes if name.startswith("noise")]
    assert "`Bureau score`: the higher it is, the lower the risk" in markdown(
        Vocabulary(run.run_summary)
    )


def test_effects_are_shown_only_where_there_are_rows():
    """Nobody in the west has a balance of 0, and a balance matters only in the east."""
    rng, rows = np.random.default_rng(0), 8000
    is_west = rng.random(rows) < 0.3
    balance = np.where(is_west | (rng.random(rows) < 0.5), rng.normal(120, 25, rows), 0).round()
    risk = expit(-2 + 1.2 * is_west + np.where(is_west, 0, 0.05 * (balance - 120) * (balance > 0)))
    table = pd.DataFrame({"country": np.where(is_west, "west", "east"), "balance": balance})
    table["y"] = (rng.random(rows) < risk) * 1
    run = small_run(table, data={"target": "y", "id": None})
    country = run.explanations["risk_by_value"].query("feature == 'country'").set_index("label")
    assert country.loc["west", "risk"] - country.loc["east", "risk"] > 0.1
    cells = run.explanations["interactions"]
    assert (cells["rows"] == 0).any()
    assert cells["log_odds"].isna().tolist() == (cells["rows"] < 10).tolist()


def test_columns_whose_parts_cancel_are_not_called_drivers():
    """The risk follows a drop in use, which is the fee less the bill. The fee says nothing."""
    rng, rows = np.random.default_rng(0), 6000
    fee, drop, complaints = rng.normal(50, 15, rows), rng.normal(0, 1, rows), rng.poisson(1, rows)
    table = pd.DataFrame({"fee": fee, "bill": fee - drop, "complaints": complaints})
    table["y"] = (rng.random(rows) < expit(-2 + 0.6 * drop + 0.6 * complaints)) * 1
    summary = small_run(table, data={"target": "y", "id": None}).summary
    assert "fee" in summary["columns"]["leading"]
    assert summary["drivers"][0]["feature"] == "complaints"
    assert "fee" not in [each["feature"] for each in summary["drivers"]]


def test_columns_that_say_the_same_are_one_driver():
    rng, rows = np.random.default_rng(0), 5000
    use, late = rng.normal(size=(2, rows))
    table = pd.DataFrame(
        {name: use + 0.1 * rng.normal(size=rows) for name in "abc"} | {"late": late}
    )
    table["y"] = (rng.random(rows) < expit(-2 + use + 0.5 * late)) * 1
    first, second = small_run(table, data={"target": "y", "id": None}).summary["drivers"]
    assert (first["feature"] in "abc", second["feature"]) == (True, "late")
    assert first["share"] == pytest.approx(1 / 1.25, abs=0.1)


def test_a_driver_that_a_small_test_cannot_bear_out_is_still_named():
    rng, rows = np.random.default_rng(0), 6000
    table = pd.DataFrame(rng.normal(size=(rows, 6)), columns=["strong", "weak", *"abcd"])
    table["y"] = (rng.random(rows) < expit(-2 + table["strong"] + 0.4 * table["weak"])) * 1
    run = small_run(table, data={"target": "y", "id": None}, split={"test_size": 0.05})
    assert run.explanations["importance"].set_index("feature").loc["weak", "low"] < 0
    assert [each["feature"] for each in run.summary["drivers"]] == ["strong", "weak"]
    assert sorted(run.summary["columns"]["noise"]) == [*"abcd"]


def test_harm_is_not_blamed_on_a_band_that_only_holds_the_harmed():
    """Gold customers lose 14 points. The rest gain 2 without the app, and 8 with it."""
    gold, app = np.arange(400) % 4 == 0, np.arange(400) < 200
    X, effects = np.column_stack([gold, app]) * 1.0, np.where(gold, -0.14, 0.02 + 0.06 * app)
    features = {k: Feature(n, (Column(n, "number"),)) for k, n in enumerate(["gold", "app"])}
    table = effect_by_value(effects, features, X, Rows(np.arange(400) % 2)).assign(arm="SMS")
    drivers = {each.feature: each for each in find_drivers({"effect_by_value": table}, 1)}
    assert drivers["app"].least == ("0", pytest.approx(-0.02))
    assert (drivers["gold"].harmed, drivers["app"].harmed) == (["1"], [])


def test_an_action_that_works_less_well_stays_below_its_assumed_rate():
    rates = finished("a sale").result_tables["sensitivity"]["success_rate"]
    assert (rates.min(), rates.max()) == pytest.approx((0.002, 0.02))

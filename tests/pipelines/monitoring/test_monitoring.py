import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from bakeoff.demo import loans
from bakeoff.pipelines.monitoring.effect import pooled_effect
from bakeoff.pipelines.monitoring.nodes import write_page
from bakeoff.shipped.store import Store


def status_of(client, **settings):
    """The status, with its reasons as one text. Its page has to open with the same verdict."""
    status = client.status(**settings)
    page = write_page(status, client.report)[1]
    assert (
        re.sub("<.*?>", "", re.search("<h1>.*</h1>", page)[0]) == f"Monitoring: {status.headline}"
    )
    assert not re.search(r"\b(nan|None)\b", page.split("</style>")[1])
    return status, " ".join(status.reasons)


def test_a_calm_batch_is_unproven_and_expects_what_its_risks_imply(client):
    actions = client.score(loans(1500, 1)[0])
    (status, _), acted = status_of(client), actions[actions["act"] == 1]
    assert (status.verdict, status.evidence) == ("ok", "too little")
    assert "unproven" in status.headline
    assert status.expected.precision == pytest.approx(acted["probability"].mean())
    assert status.expected.profit == pytest.approx(acted["expected_gain"].sum())


def test_each_drift_is_told_with_its_direction_and_size(client):
    table = loans(2000, 2)[0]
    changed = {
        "noise_1": np.where(table.index % 5, np.nan, 0),
        "purpose": table["purpose"].replace("car", "boat"),
        "steady": 1,
        "refund": (table.index % 40 == 0) * 100 * (5.0 + table.index % 37),
        "income_kusd": 0.7 * table["income_kusd"],
    }
    client.score(table.assign(**changed))
    status, reasons = status_of(client)
    assert (status.verdict, set(status.drifted)) == ("watch", set(changed))
    assert "80% missing" in reasons
    medians = re.search(
        r"'income_kusd' has drifted: the median fell from (\S+) to (\S+)\. ", reasons + " "
    )
    assert list(map(float, medians.groups())) == pytest.approx(
        np.array([1, 0.7]) * table["income_kusd"].median(), rel=0.05
    )
    assert re.search(r"'refund' has drifted: .* rose from 2\d to 2\d\d\d", reasons)


def test_a_campaign_that_works_is_no_decay_and_its_gain_counts_what_it_prevented(client):
    table = loans(12_000, 3)[0]
    act = client.score(table, control_share=0.2)["act"] == 1
    prevented = act & (table["default"] == 1) & (np.random.default_rng(0).random(len(table)) < 0.6)
    client.add(table.assign(default=table["default"] * ~prevented))
    status, _ = status_of(client)
    gain = 8000 * prevented.sum() - 1200 * (act & (table["default"] == 0)).sum()
    assert (status.headline, status.realised.figures["roc_auc"].worse) == ("ok", False)
    assert status.effect.success_rate.value == pytest.approx(0.6, abs=0.07)
    assert status.effect.prevented.low < prevented.sum() < status.effect.prevented.high
    assert status.effect.gain.low < gain < status.effect.gain.high
    assert status.realised.figures["profit_per_1000"].value == pytest.approx(
        status.effect.gain.value / 12
    )


def test_the_pooled_effect_covers_the_truth_with_returning_people():
    rng, hits = np.random.default_rng(0), []
    amounts = {"event_cost": 900, "action_cost": 60, "false_alarm_cost": 0}
    people = pd.DataFrame(
        {"person": range(330), "act": np.arange(330) >= 30, "probability": 0.35, **amounts}
    )
    for _ in range(300):
        risk = expit(rng.normal(-0.7, 1, 330)) * np.where(people["act"], 0.7, 1)
        months = [people.assign(outcome=1.0 * (rng.random(330) < risk)) for _ in range(6)]
        rate = pooled_effect(months, [f"2024-0{k}-01" for k in range(1, 7)]).success_rate
        hits.append(rate.low < 0.3 < rate.high)
    assert 0.92 <= np.mean(hits) <= 0.98


def test_a_lender_who_sees_only_the_accepted_keeps_a_healthy_model(client):
    table = loans(8000, 4)[0]
    client.add(table[client.score(table)["act"] == 0])
    status, _ = status_of(client)
    auc = status.realised.figures["roc_auc"]
    assert status.headline == "ok"
    assert auc.low < auc.expected < 0.75


def test_a_list_that_changed_no_outcome_is_not_ok_unless_nobody_acted(client):
    table = loans(4000, 4)[0]
    client.score(table)
    client.add(table)
    status, reasons = status_of(client)
    assert status.realised.figures["profit_per_1000"].high < 0
    assert (status.verdict, "monitoring.acted" in reasons) == ("watch", True)
    assert status_of(client, acted=False)[0].verdict == "ok"


@pytest.mark.parametrize("acted", [True, False])
def test_retrain_stands_until_newer_outcomes_outweigh_it(client, acted):
    broken = loans(3000, 4)[0]
    stopped = acted & (client.score(broken, date="2024-01-01")["act"] == 1)
    client.add(broken.assign(default=broken["default"].sample(frac=1, random_state=0).to_numpy()))
    later = loans(3000, 5)[0]
    client.score(later, date="2024-02-01")
    client.add(later.head(5))
    assert [point.verdict for point in status_of(client, acted=acted)[0].trend] == ["retrain"] * 2
    client.add(broken.assign(default=broken["default"] * ~stopped))
    assert status_of(client, acted=acted)[0].headline == "ok"


def test_the_segment_that_fails_is_named(client):
    table, risk = loans(4000, 6)
    risk = expit(logit(risk) + 2 * (table["purpose"] == "car"))
    client.score(table)
    client.add(table.assign(default=np.random.default_rng(0).random(4000) < risk))
    status, reasons = status_of(client)
    assert status.verdict == "retrain"
    assert reasons.startswith("Where 'purpose' is car, ")
    assert [each.band for each in status.realised.segments] == ["car"]


def test_eight_rows_certify_nothing_and_give_no_certain_interval(client):
    table = loans(8, 5)[0].assign(default=0)
    client.score(table)
    client.add(table)
    status, reasons = status_of(client, acted=False)
    assert "too few to certify" in reasons
    assert status.trend[0].evidence == "too little"
    assert status.realised.figures["event_rate"].high > 0.3


def test_the_next_commands_keep_the_controls_and_know_what_is_live(client, monkeypatch):
    table, risk = loans(4000, 6)
    controls = client.score(table, control_share=0.2)["control"].sum()
    assert f"{controls} flagged rows are left as controls." in client.message.lines
    client.add(table.assign(default=np.random.default_rng(0).random(4000) < 2 * risk))

    monkeypatch.setattr(Store, "live", lambda _: 1)
    commands = client.status().commands
    assert "without those acted on" in next(iter(commands))
    assert "bakeoff promote" in " ".join(commands.values())
    assert commands["Score the next batch"].endswith("scoring.control_share=0.2")

    monkeypatch.setattr(Store, "live", lambda _: 2)
    status = client.status()
    assert status.verdict == "retrain"
    assert list(status.commands) == [
        "Score the next batch",
        "Learn from the controls whom acting helps",
    ]
    assert status.notes == ["Version 2 is live now. The verdict is on version 1."]

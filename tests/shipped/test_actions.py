"""Several actions, rest and sales: from training to the decision log and monitoring."""

import numpy as np
import pytest

from bakeoff import InputError, demo
from bakeoff.shipped.store import Store
from support import Run
from years import Client

ACTIONS = {
    "email": {"action_cost": 2, "success_rate": 0.05},
    "call": {"action_cost": 15, "success_rate": 0.3, "capacity": 200},
}
MONEY = {"event_cost": "8 * monthly_fee", "actions": ACTIONS, "budget": 3600, "batch_size": 2000}
QUICK = {"candidates": ["logistic_l2"], "effort": "quick"}
BATCH = demo.members(2000, 1)[0].drop(columns="left")


def trained(economics, folder, **data):
    data = {"target": "left", "id": "member_id"} | data
    run = Run(demo.members(4000)[0], store=folder, data=data, selection=QUICK, economics=economics)
    run.ship()
    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return trained(MONEY | {"rest_days": 45}, tmp_path_factory.mktemp("store"))


@pytest.fixture
def client(run, tmp_path):
    client = Client(Store(run.store).load(1, []), tmp_path)
    client.models = run.store
    return client


def spent(actions):
    return actions["action"].map({"email": 2, "call": 15}).sum()


def test_a_batch_keeps_to_its_limits_and_each_gain_is_its_actions(client):
    actions = client.score(BATCH)
    calls = actions["action"] == "call"
    assert (calls.sum(), spent(actions)) == (200, 3600)
    assert (actions["act"] == (actions["action"] != "")).all()
    by_hand = actions["probability"] * 0.3 * 8 * BATCH["monthly_fee"] - 15
    assert actions["expected_gain"][calls].tolist() == pytest.approx(by_hand[calls].tolist())


def test_the_summary_prices_the_limits_and_the_best_single_action(run):
    policy, alone = run.summary["policy"], run.summary["without_model"]["one_action"]
    assert policy["actions"]["call"]["rows"] == pytest.approx(200, abs=1)
    assert policy["limits"]["budget"]["used"] == pytest.approx(3600, rel=0.005)
    assert alone["acted_share"]["value"] == pytest.approx(0.1)
    assert alone["champion_lead"]["profit"]["value"] > 0
    richer = trained(MONEY | {"budget": 3700}, run.store.with_name("richer")).summary["policy"]
    gains = [sum(each["expected_gain"] for each in p["actions"].values()) for p in (policy, richer)]
    assert (gains[1] - gains[0]) / 100 == pytest.approx(
        policy["limits"]["budget"]["one_more"], rel=0.1
    )


def test_nobody_is_acted_on_again_too_soon(client):
    july, august, later = (
        client.score(BATCH, date=day, again="new", control_share=0.2)
        for day in ("2026-07-01", "2026-08-14", "2026-08-15")
    )
    was_flagged = july["act"] + july["control"] == 1
    assert august.loc[was_flagged, ["act", "control"]].sum().sum() == 0
    assert august.loc[was_flagged, "reason_1"].str.startswith("Resting").all()
    assert (august["action"] == "call").sum() == 200
    assert later["action"].tolist() == july["action"].tolist()


@pytest.mark.parametrize("again", ["keep", "replace"])
def test_nobody_rests_from_the_batch_that_is_scored_again(client, again):
    first = client.score(BATCH, date="2026-07-01")
    assert client.score(BATCH, date="2026-07-01", again=again).equals(first)


def test_a_corrected_batch_replaces_the_one_of_its_day(client):
    client.score(BATCH.assign(complaints=0, visits_last_month=1), date="2026-07-01")
    with pytest.raises(InputError, match="same ids with other values"):
        client.score(BATCH, date="2026-07-01")
    actions = client.score(BATCH, date="2026-07-01", again="replace")
    assert len(client.log.batches()) == 1
    assert not actions["reason_1"].str.startswith("Resting").any()


def test_rows_that_come_late_get_only_what_is_left(client):
    first, whole = (client.score(rows, date="2026-07-01") for rows in (BATCH[:1900], BATCH))
    assert whole["action"][:1900].tolist() == first["action"].tolist()
    assert ((whole["action"] == "call").sum(), spent(whole)) == (200, 3600)
    assert client.log.rows(client.log.batches()[0])["act"].sum() == whole["act"].sum()


def test_rest_needs_an_id_and_a_budget_needs_a_batch_size(tmp_path):
    with pytest.raises(InputError, match=r"rest_days.*data\.id"):
        trained(MONEY | {"rest_days": 30}, tmp_path, id=None)
    with pytest.raises(InputError, match=r"budget is 90 a batch.*batch_size"):
        trained({"event_cost": 300, "action_cost": 9, "budget": 90}, tmp_path)


def test_a_sale_is_worded_and_measured_as_one(tmp_path):
    run = trained({"event_value": 300, "success_rate": 0.4, "action_cost": 20}, tmp_path / "store")
    assert run.summary["policy"]["break_even"] == pytest.approx(20 / 120)
    for word in ("risk of", "riskiest", "prevent", "false alarm"):
        assert word not in run.recommendation
    client, (table, chance) = (
        Client(Store(run.store).load(1, []), tmp_path),
        demo.members(30_000, 2),
    )
    client.models = run.store
    actions = client.score(table.drop(columns="left"), control_share=0.3)
    assert actions["reason_1"][actions["act"] == 1].str.endswith("raises the chance").all()
    luck = np.random.default_rng(0).random(len(table))
    bought = luck < chance * (1 + 0.4 * actions["act"])
    client.add(table[["member_id"]].assign(left=np.where(bought, "yes", "no")))
    status, added = client.status(), np.sum(bought & (luck >= chance))
    assert status.verdict == "ok"
    assert status.effect.success_rate.low < 0.4 < status.effect.success_rate.high
    assert (
        status.effect.gain.low < 300 * added - 20 * actions["act"].sum() < status.effect.gain.high
    )

import re

import numpy as np
import pandas as pd
import pytest

from bakeoff import InputError
from bakeoff.demo import loans
from bakeoff.parameters import Monitoring, Scoring, Shipping
from bakeoff.pipelines.monitoring import nodes
from bakeoff.pipelines.monitoring.assessment import success_rate
from bakeoff.pipelines.scoring.nodes import score_batch
from bakeoff.shipped.log import Log
from bakeoff.shipped.store import Store
from support import small_run


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    assert small_run(loans(6000)[0].assign(steady=lambda t: t.index % 2), store=folder).ship()
    return folder


class Client:
    def __init__(self, store, log):
        self.store, self.log, self.model = store, Log(log), Store(store).load(None, [])

    def score(self, table, **scoring):
        table = table if "steady" in table else table.assign(steady=table.index % 2)
        entry, actions, *_ = score_batch(self.model, table, Scoring(**scoring), self.store)
        self.log.add_decisions(entry)
        return actions.set_index("application_id").loc[table["application_id"]].reset_index()

    def monitor(self, outcomes=None, **settings):
        table, settings = pd.DataFrame() if outcomes is None else outcomes, Monitoring(**settings)
        joined, notes = nodes.record_outcomes(table, self.log, settings, Shipping(), self.store)
        self.log.add_outcomes(joined)
        assessed = nodes.assess_batches(self.log, Log(self.log.folder), notes, settings)
        status, page, _ = nodes.write_page(assessed)
        heading = re.sub("<.*?>", "", re.search("<h1>.*</h1>", page)[0])
        assert heading == f"Monitoring: {status['verdict']}"
        return status


@pytest.fixture
def client(store, tmp_path):
    return Client(store, tmp_path)


def test_a_batch_counts_once_and_its_expectations_are_its_probabilities(client):
    table = loans(1500, 1)[0]
    actions = client.score(table, date="2024-01-05")
    client.score(table.iloc[::-1, ::-1])
    status, acted = client.monitor(), actions[actions["act"] == 1]
    assert (status["verdict"], len(status["trend"]), status["batch"]["date"]) == (
        "ok",
        1,
        "2024-01-05",
    )
    assert status["expected"]["precision"] == pytest.approx(acted["probability"].mean())
    assert status["expected"]["profit"] == pytest.approx(acted["expected_gain"].sum())


def test_gaps_new_categories_and_a_column_gone_constant_are_drift(client):
    table = loans(600, 2)[0]
    client.score(
        table.assign(
            noise_1=np.where(table.index % 5, np.nan, 0),
            purpose=table["purpose"].replace("car", "boat"),
            steady=1,
        )
    )
    status = client.monitor()
    assert (status["verdict"], set(status["drifted"])) == (
        "watch",
        {"noise_1", "purpose", "steady"},
    )
    assert all(row["size"] is not None for row in status["drift"])
    assert "80% missing" in " ".join(status["reasons"])


def test_a_campaign_that_works_is_no_decay_and_the_control_group_measures_it(client):
    table = loans(12_000, 3)[0]
    actions = client.score(table, control_share=0.2)
    prevented = (actions["act"] == 1) & (np.random.default_rng(0).random(len(table)) < 0.6)
    status = client.monitor(table.assign(default=table["default"] * ~prevented))
    found = status["realised"]["success_rate"]
    assert actions["control"].sum() == round(0.2 * (actions["act"] + actions["control"]).sum())
    assert status["realised"]["figures"]["roc_auc"]["worse"]
    assert status["verdict"] == "ok"
    assert found["value"] == pytest.approx(0.6, abs=0.07)


def test_the_success_rates_interval_covers_the_truth():
    rng = np.random.default_rng(0)
    draws = [success_rate(rng.random(900) < 0.3 * 0.4, rng.random(100) < 0.3) for _ in range(1000)]
    assert 0.92 <= np.mean([draw.low < 0.6 < draw.high for draw in draws]) <= 0.98


@pytest.mark.parametrize("acted", [True, False])
def test_true_outcomes_pass_and_unrelated_ones_call_for_retraining(client, acted):
    table = loans(3000, 4)[0]
    client.score(table)
    assert client.monitor(table, acted=acted)["verdict"] == "ok"
    shuffled = table.assign(default=table["default"].sample(frac=1, random_state=0).to_numpy())
    assert client.monitor(shuffled, acted=acted)["verdict"] == "retrain"


def test_ten_blind_records_certify_nothing(client):
    table = loans(10, 5)[0]
    client.score(table)
    assert "too few to certify" in " ".join(client.monitor(table, acted=False)["reasons"])


def test_outcomes_go_to_the_named_batch_where_ids_recur(client):
    first = loans(300, 6)[0]
    client.score(first, date="2024-01-01")
    client.score(loans(300, 7)[0].assign(application_id=first["application_id"]), date="2024-02-01")
    assert "outcomes_for" in client.monitor(first)["notes"][-1]
    assert [p["outcomes"] for p in client.monitor(first, outcomes_for="2024-01-01")["trend"]] == [
        300,
        0,
    ]


def test_outcomes_that_cannot_be_joined_are_refused(client):
    table = loans(50, 8)[0]
    with pytest.raises(InputError, match="No batch has been scored"):
        client.monitor()
    client.score(table)
    for outcomes, message in (
        (loans(50, 9)[0], "is in a scored batch"),
        (table.drop(columns="default"), "need the columns"),
        (table.assign(default="maybe"), "'maybe'"),
        (pd.concat([table, table.assign(default=1 - table["default"])]), "more than once"),
    ):
        with pytest.raises(InputError, match=message):
            client.monitor(outcomes)


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: whole[:200] + bytes(900) + whole[1100:]]
)
def test_a_damaged_log_file_is_named_and_blocks_nothing(client, damage):
    client.score(loans(300, 1)[0], date="2024-01-01")
    (file,) = client.log.folder.glob("batches/*")
    file.write_bytes(damage(file.read_bytes()))
    client.score(loans(300, 2)[0], date="2024-02-01")
    status = client.monitor(loans(300, 2)[0])
    assert [point["date"] for point in status["trend"]] == ["2024-02-01"]
    assert f"{file} is damaged" in status["notes"][-1]


def test_a_batch_that_is_decided_otherwise_keeps_its_earlier_entry(client):
    table = loans(300, 1)[0]
    client.score(table)
    (first,) = client.log.folder.glob("batches/*")
    logged = first.read_bytes()
    client.score(table, control_share=0.2)
    assert first.read_bytes() == logged
    assert len(list(client.log.folder.glob("batches/*"))) == 2
    assert len(client.monitor()["trend"]) == 1

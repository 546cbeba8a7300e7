"""A trained client outside the pipelines: over HTTP, as SQL, and in a warehouse's table."""

import json
import re
import sqlite3
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml

import bakeoff
from bakeoff.demo import loans
from bakeoff.features.layout import hash_keys
from bakeoff.parameters import Monitoring, Scoring, check_parameters
from bakeoff.pipelines.monitoring.joining import join_outcomes
from bakeoff.shipped.log import Log
from bakeoff.shipped.service.decider import Decider
from bakeoff.shipped.service.records import Refusal, as_columns, example_record, record_schema
from bakeoff.shipped.store import Store
from bakeoff.tables.schema import Column
from load import Caller, as_records, under_load
from support import Workspace, small_run

NEW = loans(400, 1)[0]
RECORDS = as_records(NEW.drop(columns="default"))


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("service") / "bank")
    workspace.add_client(
        "bank", loans(1500)[0], selection={"candidates": ["scorecard"], "effort": "quick"}
    )
    workspace.run("kedro", "run", "--env", "bank")
    return workspace


@contextmanager
def serving(workspace, *options):
    with workspace.start("bakeoff", "serve", "bank", "--port", 0, *options) as service:
        try:
            line = service.stdout.readline()
            assert line, service.stderr.read()
            yield service, int(re.search(r":(\d+)/", line)[1])
        finally:
            service.kill()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def check_refusals(port):
    good = RECORDS[0]
    lacking = {name: value for name, value in good.items() if name != "credit_score"}
    for body, status, where in [
        (b"{", 400, []),
        ([], 422, []),
        ([good, 3], 422, [1]),
        (lacking, 422, [0, "credit_score"]),
        ([good, good | {"credit_score": "high"}], 422, [1, "credit_score"]),
        ([good, good | {"income_kusd": "1,234"}], 422, [1, "income_kusd"]),
        ({"id": 1} | {k: good[k] for k in list(good)[1:]}, 422, [0, "application_id"]),
        (dict.fromkeys(good), 422, [0]),
        (good | {"credit_score": True}, 422, [0, "credit_score"]),
        (good | {"credit_score": float("nan")}, 422, [0, "credit_score"]),
        (good | {"purpose": ["car"]}, 422, [0, "purpose"]),
        (good | {"purpose": "x" * 10_001}, 422, [0, "purpose"]),
        ([{}] * 1001, 413, []),
        (b" " * 1_000_001, 413, []),
    ]:
        response = Caller(port).once(body)
        assert response.status == status, response.text
        assert json.loads(response.text)["detail"][0]["loc"] == ["body", *where]
    assert Caller(port, **{"Content-Type": "text/plain"}).once(good).status == 415
    assert Caller(port, Host="elsewhere.example").once(good).status == 403


def test_python_sql_and_http_agree_and_no_decision_is_dropped_or_lost(bank):
    wanted = bakeoff.load(bank.path("bank", "06_models/model.skops")).decide(NEW).sort_index()
    bank.run("bakeoff", "export", "bank", "--sql", "sqlite", "--table", "new", "-o", "score.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        NEW.to_sql("new", database)
        found = pd.read_sql((bank.folder / "score.sql").read_text(), database)
    assert found["score"].tolist() == wanted["score"].tolist()

    def promote_and_kill(answers):
        wait_for(lambda: len(answers) > 50)
        bank.run("bakeoff", "promote", "bank")
        wait_for(lambda: (200, "2") in list(answers.values()))
        assert {key.partition("-")[0] for key in list(answers)[-200:]} == set("0123")
        service.kill()

    with serving(bank) as (service, port):
        found = pd.DataFrame(json.loads(Caller(port).once(RECORDS).text))
        pd.testing.assert_frame_equal(found, wanted, check_dtype=False)
        check_refusals(port)
        api = json.loads(Caller(port).once(route="/openapi.json").text)
        assert "credit_score" in api["components"]["schemas"]["Record"]["required"]
        assert "credit_score" in Caller(port).once(route="/docs").text

        NEW[["application_id", "default"]].to_csv(bank.folder / "outcomes.csv", index=False)
        bank.run("kedro", "run", "-e", "bank", "-p", "monitoring", "--params=outcomes=outcomes.csv")
        realised = bank.json("bank", "monitoring")["realised"]
        assert realised["rows"] == 400

        bank.run("kedro", "run", "--env", "bank", "--params", "economics.event_cost=5000")
        answers, _, _ = under_load(port, RECORDS, promote_and_kill)
    assert set(answers.values()) == {(200, "1"), (200, "2")}
    log = Log(bank.path("bank", "07_model_output/log"))
    logged = np.concatenate([log.rows(batch, ["id"])["id"] for batch in log.batches()])
    assert np.isin(hash_keys(list(answers)), logged).all()


def test_a_list_of_events_also_counts_the_served_days_that_had_none(bank, tmp_path):
    decider = Decider(Store(bank.path("bank", "06_models")), tmp_path, check_parameters({}))
    for day in range(5):
        decider.live = replace(decider.live, day=f"2026-03-0{day + 1}")
        decider.decide(RECORDS[10 * day : 10 * day + 10])
    decider.close()
    events, layout = NEW[["application_id"]].iloc[[0, 35]], decider.live.model.contents.layout
    outcomes, _ = join_outcomes(events, layout, Log(tmp_path), Monitoring(absent="no_event"))
    assert (len(outcomes.rows), outcomes.rows["outcome"].sum()) == (40, 2)


def test_any_other_address_needs_a_token(bank):
    assert "BAKEOFF_TOKEN" in bank.refused("bakeoff", "serve", "bank", "--host", "0.0.0.0")
    token = "sixteen-letters-long"
    with serving(bank, "--token", token) as (_, port):
        assert Caller(port, Authorization="Bearer other").once(RECORDS[0]).status == 401
        assert Caller(port).once(route="/docs").status == 401
        assert Caller(port, Authorization=f"Bearer {token}").once(route="/docs").status == 200


def test_actions_go_to_a_table_with_their_date_and_version(bank):
    path, entry = bank.folder / "warehouse.db", {"if_exists": "append", "index": False}
    entry = {"table_name": "actions", "credentials": "crm", "save_args": entry}
    for name, content in {
        "catalog": {"dated_actions": {"type": "pandas.SQLTableDataset"} | entry},
        "credentials": {"crm": {"con": f"sqlite:///{path}"}},
    }.items():
        (bank.folder / "conf" / "bank" / f"{name}.yml").write_text(yaml.safe_dump(content))
    loans(50, 2)[0].to_csv(bank.folder / "batch.csv", index=False)
    params = "--params=batch=batch.csv,scoring.date=2026-03-01"
    bank.run("kedro", "run", "--env", "bank", "--pipeline", "scoring", params)
    with closing(sqlite3.connect(path)) as database:
        found = pd.read_sql("select * from actions", database)
    live = bakeoff.load(bank.path("bank", "06_models/model.skops"))
    assert found.value_counts(["batch_date", "model_version"]).to_dict() == {
        ("2026-03-01", live.version): 50
    }


def test_the_example_record_has_every_field_that_is_required(tmp_path):
    table = loans(1500)[0].assign(customer=[f"C{k // 3}" for k in range(1500)])
    run = small_run(
        table, data={"group": "customer"}, selection={"candidates": ["logistic_l2"]}, store=tmp_path
    )
    run.ship()
    assert set(example_record(run.model)) == set(record_schema(run.model)["required"])


def test_no_record_settles_how_another_is_read():
    share, day = Column("share", "number", percent=True), Column("day", "date")
    for column, cells in ((share, ["67%", 0.9]), (day, ["31/01/2026", "01/02/2026"])):
        records = [{column.name: cell} for cell in cells]
        with pytest.raises(Refusal) as refused:
            as_columns(records, [column], [], Scoring())
        assert refused.value.where == (1, column.name)
        told = Scoring(percent="fractions", day_first=True)
        assert as_columns(records, [column], [], told) == {column.name: cells}

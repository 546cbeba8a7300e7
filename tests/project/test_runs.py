"""Whole commands, as a user types them."""

import sqlite3
import time
from contextlib import closing

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from bakeoff.demo import loans
from bakeoff.workspace import locked
from support import Workspace

ACME = ("kedro", "run", "--env", "acme")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("demo"))
    return workspace, workspace.run("kedro", "run")


def test_the_demo_runs_from_start_to_finish(demo):
    workspace, output = demo
    summary = workspace.json("loans", "summary")
    rows = workspace.csv("loans", "07_model_output/test_predictions.csv")
    assert list(rows) == ["application_id", "outcome", "probability", "act"]
    assert summary["rows"] == {"development": 4000, "test": 1000}
    assert summary["test"]["roc_auc"]["value"] == pytest.approx(
        roc_auc_score(rows["outcome"], rows["probability"])
    )
    assert summary["test"]["profit"]["value"] == pytest.approx(
        rows.eval("act * (9200 * outcome - 1200)").sum()
    )
    assert len(workspace.csv("loans", "08_reporting/leaderboard.csv")) == 12
    last = [line.split(":")[0] for line in output.strip().splitlines()[-7:]]
    assert last == ["Champion", "Test", "Advice", "Model", "Recommendation", "Report", "Brief"]
    assert [path.name for path in (workspace.folder / "data").iterdir()] == ["loans"]


def test_another_amount_refits_nothing_and_keeps_the_others(demo):
    output = demo[0].run(
        "kedro", "run", "--pipeline", "business_threshold", "--params", "economics.event_cost=3000"
    )
    assert output.count(": 0 to fit") == 2
    assert "break-even 0.2857" in output


def test_a_stage_runs_alone_by_its_namespace(demo):
    assert "Rows:" not in demo[0].run("kedro", "run", "--namespaces", "model_selection")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--env", "lons"), "Did you mean 'loans'"),
        (("--env", "telco"), "Telco_customer_churn.xlsx. This client is set up for"),
        (("--params", "data.file=nowhere.csv"), "no file nowhere.csv"),
        (("--params", "data.target=defualt"), "Did you mean 'default'"),
        (("--params", "selection.margn=1"), "Did you mean 'selection.margin'"),
        (("--params", "scoring.decimal=,"), "scoring.decimal=comma"),
        (("--pipeline", "scorng"), "Did you mean 'scoring'"),
        (("--pipeline", "scoring"), "--params batch=FILE"),
    ],
)
def test_bad_input_gets_one_paragraph_and_leaves_the_results(demo, arguments, message):
    def results():
        folder = demo[0].path("loans", "")
        return {path: path.read_bytes() for path in folder.glob("0[678]*/**/*") if path.is_file()}

    before = results()
    assert message in demo[0].refused("kedro", "run", *arguments)
    assert results() == before


def test_a_second_run_at_the_same_time_is_refused(demo):
    with locked(demo[0].path("loans", "")):
        assert "Another run" in demo[0].refused("kedro", "run")


def test_a_catalog_cannot_point_into_another_clients_folder(workspace):
    workspace.add_client("acme", loans(300)[0])
    entry = "summary: {type: bakeoff.datasets.Json, filepath: data/loans/08_reporting/summary.json}"
    (workspace.folder / "conf/acme/catalog.yml").write_text(entry)
    assert "outside this client's folder" in workspace.refused(*ACME)


def test_a_killed_run_resumes(workspace):
    workspace.add_client(
        "acme", loans(2500)[0], selection={"candidates": ["random_forest", "xgboost"]}
    )
    with workspace.start(*ACME, "--pipeline", "model_selection") as process:
        while (
            process.poll() is None
            and len(list(workspace.path("acme", "cache").glob("*.pickle"))) < 4
        ):
            time.sleep(0.01)
        process.kill()
        process.communicate(timeout=30)  # ends only once the workers have gone too
    line = next(
        x
        for x in workspace.run(*ACME, "--pipeline", "model_selection").splitlines()
        if "to fit" in x
    )
    assert 0 < int(line.split()[1]) <= 26


def test_a_sql_query_with_credentials(workspace):
    workspace.add_client("acme", pd.DataFrame())
    with closing(sqlite3.connect(workspace.folder / "crm.db")) as database:
        loans(500)[0].to_sql("loans", database, index=False)
    entry = "raw_table: {type: pandas.SQLQueryDataset, sql: select * from loans, credentials: crm}"
    (workspace.folder / "conf/acme/catalog.yml").write_text(entry)
    (workspace.folder / "conf/acme/credentials.yml").write_text("crm: {con: 'sqlite:///crm.db'}")
    assert "400 for development" in workspace.run(*ACME, "--pipelines", "data_engineering")

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import bakeoff
from bakeoff.demo import subscriber_logs, subscribers
from support import SMALL, Run
from worlds import subscriber_settings

ONE_FAMILY = "selection.effort=quick,selection.candidates=logistic_l2"


def recency_frequency_value(log, date):
    """The customers of the year before, the logarithms of those three, and who then lapsed."""
    age = (pd.Timestamp(date) - log["date"]).dt.days
    past = log.assign(age=age)[age > 0].groupby("customer_id")
    table = np.log1p(past.agg(r=("age", "min"), f=("age", "size"), v=("dollar_value", "sum")))
    table = table[past["age"].min() <= 365]
    return table, ~table.index.isin(log.loc[age.between(-89, 0), "customer_id"])


def test_a_shop_from_its_log_alone_to_monitored_decisions(workspace, public):
    file = public / "CDNOW_master.txt"
    columns = ("--log-key", "customer_id", "--log-time", "date")
    workspace.run("bakeoff", "new", "shop", "--log", file, *columns, "--lapse", 90)
    run = ("kedro", "run", "--env", "shop")
    workspace.run(*run, "--params", ONE_FAMILY)
    summary, log = workspace.json("shop", "summary"), pd.read_csv(file, sep=r"\s+")
    log["date"] = pd.to_datetime(log["date"].astype(str), format="%Y%m%d")
    *earlier, (test, y) = (
        recency_frequency_value(log, d) for d in summary["data"]["snapshots"]["dates"]
    )
    plain = LogisticRegression().fit(
        pd.concat(x for x, _ in earlier), np.concatenate([y for _, y in earlier])
    )
    assert (summary["rows"]["test"], summary["events"]["test"]) == (len(y), y.sum())
    assert summary["test"]["roc_auc"]["value"] >= roc_auc_score(y, plain.predict_proba(test)[:, 1])

    scoring = (*run, "--pipeline", "scoring", "--params")
    assert "long before" in workspace.refused(*scoring, "history.as_of=1999-01-01")
    workspace.run(*scoring, "history.as_of=1998-04-02")
    workspace.run(*scoring, "history.as_of=1998-07-01")
    actions = workspace.csv("shop", "07_model_output/actions.csv")
    assert set(actions["customer_id"]) == set(recency_frequency_value(log, "1998-07-01")[0].index)
    model = workspace.path("shop", "06_models/model.skops")
    workspace.run(
        "bakeoff",
        "score",
        model,
        "--history",
        f"lines={file}",
        "--date",
        "1998-07-01",
        "-o",
        "out.csv",
    )
    pd.testing.assert_frame_equal(pd.read_csv(workspace.folder / "out.csv"), actions)

    said = workspace.run(*run, "--pipeline", "monitoring")
    assert "known once 'lines' runs to 1998-09-28" in said
    realised = workspace.json("shop", "monitoring")["realised"]
    assert (realised["rows"], realised["events"]) == (len(y), y.sum())


def test_the_demo_reads_a_log_from_sql_and_notices_a_changed_one(workspace):
    table, logs = subscribers(1500)[0], subscriber_logs(1500)
    table.to_csv(workspace.folder / "customers.csv", index=False)
    logs["tickets"].to_csv(workspace.folder / "tickets.csv", index=False)
    with closing(sqlite3.connect(workspace.folder / "billing.db")) as database:
        logs["invoices"].to_sql("invoices", database, index=False)
    conf = workspace.folder / "conf" / "subscribers"
    settings = yaml.safe_load((conf / "parameters.yml").read_text()) | {
        "selection": SMALL | {"candidates": "logistic_l2"}
    }
    settings["data"]["file"], own = "customers.csv", settings["history"]["logs"]
    own["tickets"]["file"], own["invoices"]["file"], own["invoices"]["dataset"] = (
        "tickets.csv",
        None,
        "billing",
    )
    query = {"type": "pandas.SQLQueryDataset", "sql": "SELECT * FROM invoices", "credentials": "db"}
    for name, content in {
        "parameters": settings,
        "catalog": {"billing": query | {"load_args": {"chunksize": 9000}}},
        "credentials": {"db": {"con": "sqlite:///billing.db"}},
    }.items():
        (conf / f"{name}.yml").write_text(yaml.safe_dump(content))
    run = ("kedro", "run", "--env", "subscribers")
    workspace.run(*run)
    model = bakeoff.load(workspace.path("subscribers", "06_models/model.skops"))
    tested = workspace.csv("subscribers", "07_model_output/test_predictions.csv")
    rows = table.set_index("customer_id").loc[tested["customer_id"]].reset_index()
    np.testing.assert_allclose(
        model.predict_proba(rows, logs=logs, date="2026-01-01")[:, 1], tested["probability"]
    )
    scoring = (*run, "--pipeline", "scoring", "--params")
    assert "still 2026-01-01" in workspace.refused(*scoring, "batch=customers.csv")
    assert "Scored 1,500 rows" in workspace.run(
        *scoring, "batch=customers.csv,history.as_of=2026-03-01"
    )


def test_an_unchanged_log_is_not_read_again_and_a_changed_one_is(workspace):
    run = ("kedro", "run", "--env", "subscribers", "--pipeline", "model_selection", "--params")
    assert "Log 'tickets'" in workspace.run(*run, ONE_FAMILY)
    assert "unchanged" in workspace.run(*run, ONE_FAMILY)
    with workspace.path("subscribers", "01_raw/tickets_demo.csv").open("a") as file:
        file.write("S00000001,2025-12-31T10:00,billing\n")
    assert "Log 'tickets'" in workspace.run(*run, ONE_FAMILY)


@pytest.mark.parametrize(("as_of", "is_held"), [("2026-01-01", False), ("2026-04-01", True)])
def test_a_date_after_the_outcome_holds_the_model(as_of, is_held):
    settings = subscriber_settings(subscriber_logs(3000))
    settings["history"]["as_of"] = as_of
    audit = Run(subscribers(3000)[0], **settings).audit
    assert audit["decision"].isin(["held"]).any() == is_held
    assert (audit["decision"] == "leak").any() == is_held

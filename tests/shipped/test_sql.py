"""The exported query against the model, in real databases."""

import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlalchemy
import sqlglot

import bakeoff
from bakeoff.core.errors import InputError
from bakeoff.demo import loans
from bakeoff.shipped.sql.checking import check_query
from bakeoff.shipped.sql.query import Target, write_query
from support import MONEY, small_run

INCOME, PURPOSE = 'income "k"; drop table x --', "Zweck (süß) o'clock"
LABELS = {"small_business": "O'Neil \\ sons; --", "car": 'ÄUTO "50%"', "other": "select"}
FEW = {"n_estimators": [40]}
GRIDS = {"random_forest": {"n_estimators": [8]}, "xgboost": FEW, "xgboost_made": FEW}
DERIVED = {
    "burden": "order / nullif(credit_score - 600, 0)",
    "thin": "case when home_ownership = 'rent' and employment_years < 3 then 'a''b' else 'c' end",
}


def awkward(rows, seed):
    table, risk = loans(rows, seed)
    rng = np.random.default_rng(seed)
    days = np.round(1500 * (1 - risk) + rng.integers(600, size=rows))
    table["opened"] = pd.Timestamp("2023-03-01") - pd.to_timedelta(days, "D")
    table["applied"] = pd.Timestamp("2023-06-01") + pd.to_timedelta(
        rng.integers(400, size=rows), "D"
    )
    table["flagged"] = rng.random(rows) < risk
    table["purpose"] = table["purpose"].replace(LABELS)
    table["home_ownership"] = table["home_ownership"].mask(rng.random(rows) < 0.05)
    table["term_months"] = table["term_months"].map("{} months".format)
    table["utilization"] = table["utilization"].map("{:.1%}".format)
    table["late_payments_2y"] = (
        table["late_payments_2y"].map({0: "< 1 time", 1: "1 time", 2: "2 times"}).fillna("3+ times")
    )
    table.loc[rng.random(rows) < risk / 2, "employment_years"] = -9
    names = {"income_kusd": INCOME, "purpose": PURPOSE, "loan_amount_kusd": "order"}
    return table.drop(columns=["noise_1", "noise_2", "noise_3"]).rename(columns=names)


def new_rows():
    table = awkward(300, 1).drop(columns="default")
    table.loc[:9, PURPOSE] = "never seen"
    table.loc[10:19, "home_ownership"] = " RENT "
    table.loc[20:24, INCOME] = [0, -5, 1e9, 1e-9, np.nan]
    table.loc[25:29, ["opened", PURPOSE, "utilization"]] = None
    table.loc[30, "opened"] = pd.Timestamp("1960-02-29")
    return table


def shipped(folder, candidates, table=None, data=None, **selection):
    derived = {name: text.replace("order", '"order"') for name, text in DERIVED.items()}
    small_run(
        awkward(1200, 0) if table is None else table,
        data={"derived": derived, "special": {"employment_years": [-9]}} if data is None else data,
        selection={"candidates": candidates, "grids": GRIDS, "outer_folds": 2} | selection,
        economics=MONEY | {"event_cost": "credit_score * 10"},
        store=folder,
    ).ship()
    return bakeoff.load(folder / "model.skops")


def in_database(dialect, query, table):
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            table.to_sql("new rows", connection, index=False)
            return pd.read_sql(query, connection)
    if dialect == "duckdb":
        with duckdb.connect() as database:
            database.register("new rows", table)
            return database.sql(query).df()
    if not (address := os.environ.get("BAKEOFF_POSTGRES")):
        pytest.skip("BAKEOFF_POSTGRES does not name a scratch database")
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql("set search_path to pg_temp")
        table.to_sql("new rows", connection, index=False)
        cursor = connection.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[each.name for each in cursor.description])


@pytest.mark.parametrize(
    ("candidates", "calibration"),
    [
        (["logistic_l1"], "sigmoid"),
        (["spline_logistic"], "monotone"),
        (["scorecard"], "auto"),
        (["tree"], "none"),
        (["random_forest"], "monotone"),
        (["xgboost_made"], "sigmoid"),
        (["spline_logistic", "xgboost", "blend"], "auto"),
    ],
)
def test_three_databases_give_the_models_answers(tmp_path, candidates, calibration):
    model = shipped(tmp_path, candidates, calibration=calibration, prefer="best")
    assert model.contents.fitted.name == candidates[-1]
    table = new_rows()
    wanted = model.decide(table).sort_index()
    for dialect in ("sqlite", "duckdb", "postgres"):
        query = write_query(model.contents, Target(dialect, "new rows"))
        found = in_database(dialect, query, table).sort_values("application_id")
        assert found["application_id"].tolist() == table["application_id"].tolist()
        np.testing.assert_allclose(found["probability"], wanted["probability"], atol=1e-5, rtol=0)
        np.testing.assert_allclose(found["expected_gain"], wanted["expected_gain"], atol=0.1)
        if "score" in wanted:
            assert found["score"].tolist() == wanted["score"].tolist()
    assert check_query(model.contents, Target("duckdb", "x"))[1] < 1e-5


def test_it_is_one_select_in_other_dialects_too(tmp_path):
    contents = shipped(tmp_path, ["scorecard"]).contents
    for dialect in ("snowflake", "bigquery", "tsql", "mysql", "spark", "redshift"):
        (query,) = sqlglot.parse(write_query(contents, Target(dialect, "a.b; drop c")), dialect)
        tables = {each.name for each in query.find_all(sqlglot.exp.Table)}
        assert tables - {each.alias for each in query.ctes} == {"b; drop c"}
    with pytest.raises(InputError, match="postgres"):
        write_query(contents, Target("postgress", "t"))


def test_a_model_that_cannot_be_written_says_how_to_get_one(tmp_path):
    contents = shipped(tmp_path, ["knn"], loans(600)[0], {}).contents
    with pytest.raises(InputError, match=r"knn.*selection\.exportable"):
        write_query(contents, Target("duckdb", "t"))
    run = small_run(selection={"candidates": ["knn", "tree"], "exportable": True})
    assert run.shortlist.champion == "tree"
    assert "SQL" in run.shortlist.ruled_out["knn"]


def test_a_cell_that_sqlite_would_take_for_zero_gives_no_answer(tmp_path):
    model = shipped(tmp_path, ["logistic_l2"], loans(600)[0], {})
    table = loans(3, 1)[0].assign(income_kusd=["51.5", "1,200", "n/a"])
    found = in_database("sqlite", write_query(model.contents, Target("sqlite", "new rows")), table)
    assert found["probability"].isna().tolist() == [False, True, False]

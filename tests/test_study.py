"""`bakeoff.fit`."""

import doctest
import logging
import sys
import threading
import types

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import bakeoff
import worlds
from bakeoff import study as study_module
from bakeoff.demo import loans, subscriptions
from bakeoff.shipped import model as model_module
from support import LOANS, MONEY, SMALL

TABLE = loans(1500, 3)[0]


def fit(table=TABLE, **settings):
    usual = {"data": LOANS, "economics": MONEY, "selection": SMALL, "compute": {"workers": 1}}
    return bakeoff.fit(table, **usual | settings)


def with_only(estimator, **settings):
    return fit(selection=SMALL | {"candidates": [], "estimators": {"mine": estimator}}, **settings)


def test_the_docstrings_examples_run(tmp_path):
    customers, _, logs = subscriptions(2500, 0)
    settings = worlds.subscriber_settings(logs) | {"selection": SMALL}
    study = fit()
    names = {"bakeoff": bakeoff, "study": study, "model": study.model, "folder": tmp_path}
    names |= {"applications": TABLE.head(5), "customers": customers, "logs": logs}
    names["churn_model"] = bakeoff.fit(customers, **settings).model
    for module in (bakeoff, study_module, model_module):
        failed, attempted = doctest.testmod(module, extraglobs=names)
        assert (failed, attempted > 0) == (0, True)


def test_it_equals_kedro_run_and_writes_only_when_asked(workspace, tmp_path, monkeypatch):
    workspace.add_client("acme", table := loans(1500, 4)[0])
    workspace.run("kedro", "run", "--env", "acme")
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.chdir(empty)
    handlers = list(logging.getLogger().handlers)
    study, from_file = fit(table), fit(workspace.folder / "acme.csv")
    assert "The model is spline logistic regression" in study._repr_html_()
    assert (list(empty.iterdir()), logging.getLogger().handlers) == ([], handlers)

    tested = workspace.csv("acme", "07_model_output/test_predictions.csv")
    for each in (study, from_file):
        pd.testing.assert_frame_equal(each.test_predictions, tested, check_dtype=False, rtol=1e-12)
    board = workspace.csv("acme", "08_reporting/leaderboard.csv")
    assert list(study.leaderboard) == list(board)
    assert study.leaderboard["mean"].tolist() == pytest.approx(board["mean"].tolist())
    assert list(study.audit) == list(workspace.csv("acme", "02_intermediate/audit.csv"))
    summary = workspace.json("acme", "summary")
    assert {key for key in summary if summary[key] != study.summary[key]} <= {"model", "finalists"}

    study.save("out")
    written = workspace.path("acme", "08_reporting/recommendation.md").read_bytes()
    assert (empty / "out/recommendation.md").read_bytes() == written
    assert "<h1>Recommendation</h1>" in (empty / "out/report.html").read_text("utf-8")
    assert bakeoff.load("out/model.skops").decide(table).equals(study.model.decide(table))
    with pytest.raises(bakeoff.InputError, match="holds a workspace's versions"):
        study.save(workspace.path("acme", "06_models"))


def test_a_pipeline_gets_the_features_by_name():
    numbers, category = ["credit_score", "utilization", "income_kusd"], ["purpose"]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers), (OneHotEncoder(), category)
    )
    pipeline = make_pipeline(columns, LogisticRegression(tol=1e-8))
    study = with_only(pipeline)
    assert not hasattr(pipeline, "classes_")
    tested = study.test_predictions.merge(TABLE, on="application_id")
    development = TABLE[~TABLE["application_id"].isin(tested["application_id"])]
    expected = pipeline.fit(development, development["default"]).predict_proba(tested)[:, 1]
    assert study.summary["test"]["roc_auc"]["value"] == pytest.approx(
        roc_auc_score(tested["outcome"], expected)
    )
    assert study.model.predict_proba(tested)[:, 1] == pytest.approx(tested["probability"])
    assert study.model.decide(tested)["reason_1"].iloc[0].endswith("raises the risk")
    with pytest.raises(bakeoff.InputError, match="handle_unknown"):
        study.model.decide(tested.assign(purpose="boat"))


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), XGBClassifier(n_estimators=20, max_depth=2, n_jobs=2)]
)
def test_a_bare_estimator_copes_with_gaps_and_categories(estimator):
    study = with_only(estimator, compute={"workers": 2})
    assert study.summary["champion"] == "mine"
    assert study.summary["test"]["roc_auc"]["value"] > 0.7


class Locked(LogisticRegression):
    def fit(self, X, y):
        self.lock_ = threading.Lock()
        return super().fit(X, y)


class Restless(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X) * np.random.default_rng().uniform(0.99, 1)


@pytest.mark.parametrize(
    "estimator",
    [
        Locked(),
        Restless(),
        make_pipeline(FunctionTransformer(lambda X: X + 0), LogisticRegression()),
    ],
)
def test_an_estimator_that_does_not_survive_saving_is_not_shipped(estimator):
    with pytest.raises(bakeoff.InputError, match="does not survive being saved"):
        with_only(estimator)


def test_fitting_again_counts_as_another_look():
    table = loans(1000, 5)[0]
    assert fit(table).summary["test_rows_have_met"]["champions"] == 1
    again = fit(table, data=LOANS | {"exclude": "noise_1"})
    assert again.summary["checks"]["test_once"]["status"] == "failed"


def test_without_a_model_no_other_studys_is_left_beside_the_report(tmp_path):
    study = fit(worlds.noise(600, 0)[0], data={"target": "y"})
    assert study.model is None
    (tmp_path / "model.skops").write_bytes(b"earlier")
    with pytest.raises(bakeoff.InputError, match="another study's"):
        study.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model.skops"]


def test_a_named_index_is_a_column_and_names_stay_text():
    table = TABLE.set_index("application_id").assign(**{"<b>x": lambda t: t["default"]})
    before = table.copy()
    study = fit(table)
    assert table.equals(before)
    assert study.test_predictions["application_id"].isin(table.index).all()
    assert "&lt;b&gt;x" in study._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "defualt", "data": {}}, "Did you mean 'default'"),
        ({"economcs": {}}, "Did you mean 'economics'"),
        ({"target": "purpose"}, "given twice"),
        ({"table": np.zeros((9, 2))}, "a DataFrame or a path"),
        ({"table": "s3://bucket/table.csv"}, "local files"),
        ({"selection": {"estimators": {"mine": StandardScaler()}}}, "not a classifier"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(bakeoff.InputError, match=message):
        fit(**arguments)


@pytest.mark.parametrize("dtype", [["object", "string"], "category"])
def test_a_selector_by_dtype_finds_the_categories(dtype):
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(), make_column_selector(dtype_include=dtype)),
    )
    model = with_only(make_pipeline(columns, LogisticRegression())).model
    rows = TABLE.iloc[[0, 0]].assign(purpose=["car", "small_business"])
    assert np.ptp(model.predict_proba(rows)[:, 1]) > 0


def test_a_class_that_the_loader_lacks_is_named(tmp_path, monkeypatch):
    module = types.ModuleType("my_models")
    module.Mine = type("Mine", (LogisticRegression,), {"__module__": "my_models"})
    monkeypatch.setitem(sys.modules, "my_models", module)
    with_only(module.Mine()).save(tmp_path)
    del module.Mine
    with pytest.raises(bakeoff.InputError, match=r"needs 'my_models\.Mine'"):
        bakeoff.load(tmp_path / "model.skops", trust="my_models.Mine")

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, roc_auc_score

import bakeoff
from bakeoff.demo import loans
from support import MONEY, small_run

ROWS = loans(300, 1)[0]


def shipped(folder, **settings):
    run = small_run(loans(3000)[0], store=folder, **settings)
    assert run.ship()
    return run, bakeoff.load(folder / "model.skops")


@pytest.fixture(scope="module", params=["spline_logistic", "xgboost", "knn", "svm"])
def trained(request, tmp_path_factory):
    return shipped(tmp_path_factory.mktemp("model"), selection={"candidates": [request.param]})


def test_a_row_scores_the_same_alone_shuffled_or_as_text(trained):
    model = trained[1]
    risk = model.predict_proba(ROWS)[:, 1]
    shuffled = (
        ROWS.sample(frac=1, random_state=0).iloc[:, ::-1].assign(extra=1).rename(columns=str.upper)
    )
    for found, rows in (
        (model.predict_proba(shuffled), shuffled.index),
        (model.predict_proba(ROWS.astype(str)), ROWS.index),
        (model.predict_proba(ROWS.head(2)), [0, 1]),
        (np.vstack([model.predict_proba(r) for r in ROWS.head(30).to_dict("records")]), range(30)),
        (pickle.loads(pickle.dumps(model)).predict_proba(ROWS), ROWS.index),
    ):
        np.testing.assert_allclose(found[:, 1], risk[list(rows)], rtol=1e-9)


def test_the_shipped_model_is_the_one_that_was_tested(trained):
    run, model = trained
    tested = run.test_predictions.set_index("application_id")
    actions = model.decide(run.test_rows.cells).set_index("application_id")
    assert actions["expected_gain"].is_monotonic_decreasing
    assert actions.loc[tested.index, ["probability", "act"]].equals(tested[["probability", "act"]])
    assert (
        actions["act"].sum()
        == run.summary["test"]["confusion"]["tp"] + run.summary["test"]["confusion"]["fp"]
    )


def test_columns_that_move_together_give_one_reason_and_an_idle_date_none(tmp_path):
    """The risk follows complaints, use, and a drop in the bill. Neither fee nor date matters."""
    rng, rows = np.random.default_rng(0), 5000
    fee, drop, use = rng.normal(50, 15, rows), rng.normal(size=rows), rng.normal(size=rows)
    table = pd.DataFrame({"fee": fee, "bill": fee - drop, "complaints": rng.poisson(1, rows)})
    table = table.assign(data=use, hours=use + 0.1 * rng.normal(size=rows))
    table["updated"] = np.datetime64("2024-01-01") + rng.integers(700, size=rows)
    risk = expit(-2 + 0.6 * drop + 0.6 * table["complaints"] - 0.6 * use)
    table["y"] = (rng.random(rows) < risk) * 1
    selection = {"candidates": ["logistic_l2"]}
    run = small_run(table, data={"target": "y", "id": None}, selection=selection, store=tmp_path)
    assert run.ship()
    actions = bakeoff.load(tmp_path / "model.skops").decide(table).sort_index()
    said = actions.filter(like="reason").agg(" ".join, axis=1)
    assert not said.str.contains("updated").any()
    assert not (said.str.contains("data =") & said.str.contains("hours =")).any()
    blamed = said.str.contains(r"(?:fee|bill) = \S+ raises")
    assert blamed[(drop > 1) & (actions["act"] == 1)].all()
    assert not blamed[drop < -0.5].any()
    assert not said.str.contains(r"\d\d\.\d{3}").any()


def test_reasons_are_in_the_clients_words(trained):
    typical = ROWS.median(numeric_only=True).to_dict() | {"home_ownership": "own", "purpose": "car"}
    action = trained[1].decide(typical | {"credit_score": 488}).iloc[0]
    assert action["reason_1"] == "credit_score = 488 raises the risk"


def test_odd_cells_are_counted_and_no_row_is_dropped(trained):
    rows = ROWS.head(20).astype({"income_kusd": object})
    rows.loc[:1, "income_kusd"], rows.loc[:2, "purpose"], rows.loc[0, "credit_score"] = (
        "lots",
        "boat",
        5000,
    )
    actions = trained[1].decide(rows)
    issues = actions.attrs["issues"]
    assert sorted(actions.index) == list(range(20))
    assert (issues["unreadable cells"], issues["unseen categories"]) == (
        {"income_kusd": 2},
        {"purpose": 3},
    )
    assert issues["values out of range"]["credit_score"] == 1
    with pytest.raises(bakeoff.InputError, match="'utilization'"):
        trained[1].decide(rows.drop(columns="utilization"))


def test_it_works_as_a_scikit_learn_classifier(tmp_path):
    model, y = shipped(tmp_path)[1], ROWS["default"]
    assert is_classifier(model)
    assert clone(model) is model
    assert get_scorer("roc_auc")(model, ROWS, y) == roc_auc_score(
        y, model.predict_proba(ROWS)[:, 1]
    )
    assert CalibratedClassifierCV(model).fit(ROWS, y).predict_proba(ROWS).shape == (300, 2)
    found = permutation_importance(model, ROWS, y, scoring="roc_auc", n_repeats=3, random_state=0)
    importance = dict(zip(ROWS, found.importances_mean, strict=True))
    assert max(importance, key=importance.get) == "credit_score"
    assert importance["credit_score"] > 0.05 > abs(importance["noise_1"])


def test_capacity_holds_for_a_batch_and_not_for_one_record(tmp_path):
    model = shipped(tmp_path, economics=MONEY | {"capacity": 0.1})[1]
    actions = model.decide(ROWS)
    assert actions["act"].tolist() == [1] * 30 + [0] * 270
    assert model.predict(ROWS).tolist() == actions["act"].sort_index().tolist()
    assert model.decide(ROWS.loc[actions.index[40]].to_dict())["act"].item() == 1


def test_with_no_economics_there_is_a_ranking_and_no_action(tmp_path):
    actions = shipped(tmp_path, economics={}, data={"id": None})[1].decide(ROWS)
    assert list(actions) == [
        "row",
        "probability",
        "expected_gain",
        "act",
        "action",
        "reason_1",
        "reason_2",
        "reason_3",
    ]
    assert actions["probability"].is_monotonic_decreasing
    assert actions["row"].tolist() == (actions.index + 1).tolist()
    assert actions[["expected_gain", "act"]].isna().all().all()

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bakeoff
from bakeoff.core.rows import Rows
from bakeoff.features.encoding import encode_training
from bakeoff.features.made import Combination, learn_made
from bakeoff.features.prospecting import make_features
from bakeoff.stats.metrics import roc_auc
from support import small_run

ROWS = 4000


def accounts(seed=0):
    """The risk lies in a quotient, and in a pair of integer codes. No column tells much alone."""
    rng = np.random.default_rng(seed)
    size, (shop, item) = rng.lognormal(8, 2, ROWS), rng.integers(16, size=(2, ROWS))
    burden = rng.normal(0, 0.2, ROWS)
    effect = np.random.default_rng(9).normal(0, 1, (16, 16))[shop, item]
    risk = expit(-1 + 7 * burden + effect)
    table = pd.DataFrame({"debt": size * np.exp(burden), "income": size, "spare": rng.random(ROWS)})
    table = table.assign(shop=7 * shop + 100, item=3 * item + 500)
    return table.assign(default=rng.random(ROWS) < risk), risk


def test_a_combination_by_hand():
    X = np.array([[1, 0], [1, -0.0], [1, np.nan], [2, 0]], dtype=np.float32)
    splits = [(np.array([0, 2]), np.array([1, 3])), (np.array([1, 3]), np.array([0, 2]))]
    combination, (own,) = Combination.fit((0, 1), X, np.array([1, 1, 0, 0]), splits)
    assert own == pytest.approx([5 / 9, 5 / 9, 0.5, 0.5])
    (rates,) = combination.columns(np.array([[1, 0], [1, np.nan], [2, 1]], dtype=np.float32))
    assert rates == pytest.approx([6 / 10, 4 / 9, 0.5])


def test_no_row_learns_from_its_own_group_or_from_later_rows():
    rng = np.random.default_rng(0)
    person = np.arange(ROWS) // 8
    y, X = (rng.random(500) < 0.3).astype(int)[person], person[:, None].astype(np.float32)

    def rates(rows):
        return learn_made(encode_training(X, rows, np.zeros(1, int)), [(0,)], [])[1].ordinal[:, 1]

    assert roc_auc(y, rates(Rows(y))) > 0.95
    assert roc_auc(y, rates(Rows(y, groups=person))) == 0.5
    assert roc_auc(y, rates(Rows(y, times=person))) == 0.5


def test_nothing_is_made_of_noise():
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(ROWS, 6)), rng.integers(9, size=(ROWS, 6))]).astype("f4")
    rows = Rows((rng.random(ROWS) < 0.3).astype(int))
    assert make_features(encode_training(X, rows, np.zeros(12, int)))[0] == ()


def test_made_features_are_found_named_shipped_and_credited_to_their_columns(tmp_path):
    selection = {"candidates": ["xgboost", "xgboost_made"]}
    run = small_run(accounts()[0], data={"id": None}, selection=selection, store=tmp_path)
    assert run.ship()
    assert {"debt / income", "event rate by item and shop"} <= set(run.summary["columns"]["made"])
    assert "Combinations of columns, above all `debt / income`" in run.recommendation
    model, (fresh, risk) = bakeoff.load(tmp_path / "model.skops"), accounts(1)
    y, found = fresh.pop("default").to_numpy(), model.predict_proba(fresh)[:, 1]
    assert roc_auc(y, found) > roc_auc(y, risk) - 0.04
    assert model.predict_proba(fresh.iloc[5].to_dict())[0, 1] == pytest.approx(found[5], abs=1e-9)
    assert model.contributions(fresh).std().idxmin() == "spare"
    assert set(model.decide(fresh)["reason_1"].str.split(" = ").str[0]) <= set(fresh)


def test_a_made_feature_that_gives_the_outcome_away_is_held():
    table, rng = accounts()[0], np.random.default_rng(0)
    first, second = rng.integers(20, size=(2, ROWS))
    table["default"] = rng.random((20, 20))[first, second] < 0.3
    table = table.assign(desk=[f"d{k}" for k in first], tray=[f"t{k}" for k in second])
    audit = small_run(table, data={"id": None}).audit.set_index("column")["decision"]
    assert set(audit.index[audit != "used"]) in ({"desk"}, {"tray"}, {"desk", "tray"})

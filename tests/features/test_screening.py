import numpy as np
import pytest

import bakeoff
import worlds
from bakeoff.features.screening import screen
from support import Run

QUICK = {"candidates": ["logistic_l2", "spline_logistic"], "effort": "quick"}


def test_a_slope_a_bowl_a_product_a_gap_and_a_rare_flag_are_kept_and_little_else():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 600)).astype(np.float32)
    X[:, 5], X[rng.random(4000) < 0.1, 4] = rng.random(4000) < 0.02, np.nan
    score = X[:, 0] / 2 + X[:, 1] ** 2 / 3 + X[:, 2] * X[:, 3] + np.isnan(X[:, 4]) + 3 * X[:, 5]
    kept = screen(X, (rng.logistic(size=4000) < score - 2).astype(int), np.zeros(600, int))
    assert kept[:6].tolist() == list(range(6))
    assert len(kept) < 20


def test_screening_does_not_flatter_noise():
    table = worlds.wide(500, 0, 300)[0]
    table["y"] = np.random.default_rng(0).permutation(table["y"])
    run = Run(table, data={"target": "y"}, selection=QUICK)
    assert not run.shortlist.has_model
    assert run.board["mean"].max() < 0.6


def test_a_screened_model_ships_and_speaks_of_the_right_columns(tmp_path):
    table = worlds.wide(3000, 0, 120)[0].rename(columns={"x00": "z"})
    shipping = {"refit_on_all_rows": True}
    run = Run(table, data={"target": "y"}, selection=QUICK, shipping=shipping, store=tmp_path)
    assert run.ship()
    assert run.summary["columns"]["leading"][0] == "z"
    assert run.explanations["risk_by_value"]["feature"].iloc[0] == "z"
    model = bakeoff.load(tmp_path / "model.skops")
    assert len(model.contents.fitted.kept) == len(run.summary["columns"]["screened"]) < 25
    assert model.contributions(table).std().idxmax() == "z"
    assert model.predict_proba(table)[:, 1].mean() == pytest.approx(table["y"].mean(), abs=0.01)

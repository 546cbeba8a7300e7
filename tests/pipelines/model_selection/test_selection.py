from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import worlds
from bakeoff import InputError
from bakeoff.core.rows import Rows
from bakeoff.demo import loans
from bakeoff.engine.fits import FamilyError
from bakeoff.pipelines.model_selection.blend import fit_blend
from support import Run, small_run

REFERENCES = {
    "log_loss": log_loss,
    "brier": brier_score_loss,
    "average_precision": average_precision_score,
    "profit": lambda y, risk: 1000 * np.mean((risk > 1200 / 9200) * (9200 * y - 1200)),
}
TREES = {"candidates": ["logistic_l2", "xgboost"]}


def test_a_users_estimator_scores_as_in_scikit_learn_on_the_same_folds():
    table, _ = worlds.straight(1000, 0)
    own = {"bayes": {"type": "sklearn.naive_bayes.GaussianNB", "grid": {"var_smoothing": [1e-9]}}}
    run = Run(table, data={"target": "y"}, selection={"candidates": [], "estimators": own})
    rows = table.drop(index=run.test_rows.positions)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    y, model = rows.pop("y"), make_pipeline(StandardScaler(), GaussianNB())
    expected = cross_val_score(model, rows, y, cv=folds, scoring="roc_auc")
    assert run.board.loc["bayes", ["mean", "std"]].tolist() == pytest.approx(
        [expected.mean(), expected.std(ddof=1)], abs=1e-4
    )


@pytest.mark.parametrize("effort", ["standard", "quick"])
def test_a_failure_is_listed_with_its_cause_and_never_wins(effort):
    grids = {"logistic_l2": {"C": [-1, 1]}, "tree": {"max_depth": [0]}}
    run = small_run(
        selection={"candidates": ["logistic_l2", "tree"], "grids": grids, "effort": effort}
    )
    assert run.shortlist.champion == "logistic_l2"
    assert "C=-1 failed (ValueError: C must be" in run.board.loc["logistic_l2", "problems"]
    assert run.board.loc["tree", "verdict"] == "failed"
    assert "max_depth" in run.board.loc["tree", "problems"]


@pytest.mark.parametrize("metric", ["log_loss", "brier", "average_precision", "profit"])
def test_any_primary_metric_ranks_the_right_way(metric):
    run = small_run(selection={"metric": metric})
    rows, by_fold = run.development_rows, []
    for train, test in run.folds.outer:
        y, risk = rows.y[test], np.full(len(test), rows.y[train].mean())
        by_fold.append(REFERENCES[metric](y, risk))
    assert run.board.index.tolist() == ["spline_logistic", "logistic_l2", "baseline"]
    assert run.board.loc["baseline", "mean"] == pytest.approx(np.mean(by_fold))


def test_constraints_rule_out_the_best_scorer():
    table = worlds.tangled(2500, 0)[0].rename(columns={"y": "default"})
    run = small_run(table, data={"id": None}, selection=TREES | {"explainable": True})
    assert (run.shortlist.best, run.shortlist.champion, run.shortlist.reason) == (
        "xgboost",
        "logistic_l2",
        "constraint",
    )
    with pytest.raises(InputError, match="ms a record"):
        assert small_run(selection={"max_latency_ms": 1e-6}).shortlist


def test_a_family_that_leads_by_luck_gives_way_to_the_blend():
    chosen = Counter()
    for seed in range(4):
        candidates = ["logistic_l2", "spline_logistic", "xgboost", "blend"]
        run = small_run(
            loans(1000, seed)[0], selection={"candidates": candidates, "prefer": "best"}
        )
        is_open = run.board.loc["blend", "verdict"] == "undecided"
        is_open &= run.cross_validation["blend"].shares.get(run.shortlist.best, 0) < 2 / 3
        assert run.shortlist.champion == ("blend" if is_open else run.shortlist.best)
        chosen[run.shortlist.reason] += 1
    assert chosen["steadier"] > 0


def test_a_few_rules_among_noise_are_learnt_without_the_noise():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((3000, 25))).add_prefix("x")
    risk = np.where(table["x0"] > 0.75, 0.6, np.where(table["x1"] > 0.9, 0.85, 0.04))
    table["default"] = (rng.random(3000) < risk).astype(int)
    run = small_run(
        table[:1000], data={"id": None}, selection={"candidates": ["xgboost", "xgboost_pruned"]}
    )
    X = run.development_rows.layout.matrix({name: table[name].to_numpy()[1000:] for name in table})
    errors = {
        name: np.mean((model.risk(X) - risk[1000:]) ** 2)
        for name, model in run.shortlist.models.items()
    }
    assert errors["xgboost_pruned"] < 0.7 * errors["xgboost"]


def test_the_rubric_can_pick_the_champion():
    rubric = {"prefer": "rubric", "rubric": {"ranking": 1, "explainability": 3}}
    run = small_run(selection=TREES | rubric)
    marks = run.shortlist.rubric.set_index("candidate")
    assert (run.shortlist.best, run.shortlist.champion) == ("xgboost", "logistic_l2")
    assert marks.loc["xgboost", "readiness"] == pytest.approx(
        (marks.loc["xgboost", "ranking"] + 1.5) / 4
    )


@pytest.mark.parametrize("family", ["logistic_l2", "xgboost", "random_forest"])
def test_the_shipped_model_is_calibrated_even_under_class_weights(family):
    selection = {
        "candidates": [family],
        "grids": {family: {"class_weight": "balanced"}},
        "effort": "standard",
        "repeats": 1,
    }
    run = small_run(loans(4000)[0], selection=selection)
    risk, held_out = run.risk(loans(20_000, 1)[0]), run.shortlist.winner.risk
    assert run.shortlist.winner.fitted.calibration.method != "none"
    assert risk.mean() == pytest.approx(run.development_rows.y.mean(), abs=0.015)
    assert np.mean(risk > 0.13) == pytest.approx(np.mean(held_out > 0.13), abs=0.04)


def test_a_large_table_is_compared_on_a_sample_and_fitted_on_all(monkeypatch):
    monkeypatch.setattr("bakeoff.models.spline.SUMMARY_ROWS", 3000)
    run = small_run(loans(12_000)[0], selection={"max_rows": 500})
    assert run.development_rows.y[run.shortlist.held_out].sum() == pytest.approx(1000, rel=0.1)
    assert run.shortlist.winner.fitted.encoder.counts.sum() == 2 * 9600
    assert run.test_results.agreement.p_value > 0.01


def test_the_blend_recovers_known_weights_and_drops_a_useless_member():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(30_000, 3))
    y = (rng.random(30_000) < expit(-1 + scores @ [0.7, 0.3, -0.4])).astype(int)
    assert fit_blend(scores, Rows(y))[1].tolist() == pytest.approx([0.7, 0.3, 0], abs=0.04)


@pytest.mark.parametrize("grids", [{}, {"tree": {"max_depth": [2, 4]}}])
@pytest.mark.parametrize("effort", ["standard", "quick"])
def test_a_bug_in_a_built_in_family_stops_the_run(monkeypatch, effort, grids):
    monkeypatch.setattr("bakeoff.models.tree.Tree.scores", lambda self, rows: rows.nothing)
    run = small_run(
        selection={"candidates": ["logistic_l2", "tree"], "effort": effort, "grids": grids}
    )
    with pytest.raises(FamilyError, match=r"'tree' failed \(AttributeError"):
        run["leaderboard"]

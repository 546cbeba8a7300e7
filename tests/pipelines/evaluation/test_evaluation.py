from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import bakeoff
import worlds
from bakeoff.demo import loans
from bakeoff.pipelines.evaluation.nodes import check_method
from bakeoff.project.graph import training_graph
from support import MONEY, small_run

HOLDOUT = {"test_column": "part", "test_value": "test"}


def with_holdout(rows=2500):
    return loans(rows)[0].assign(part=np.where(np.arange(rows) % 5, "train", "test"))


def statuses(run):
    return {code: check["status"] for code, check in run.summary["checks"].items()}


def test_one_node_reads_the_test_rows():
    readers = [n.name for n in training_graph().nodes if "test_rows" in n.inputs]
    assert readers == ["evaluation.open_test_rows"]


def test_the_test_outcomes_change_no_model_threshold_or_probability(tmp_path):
    table, selection = (
        with_holdout(),
        {"candidates": ["spline_logistic", "xgboost", "blend"], "effort": "standard", "repeats": 1},
    )
    flipped = table.assign(
        default=np.where(table["part"] == "test", 1 - table["default"], table["default"])
    )
    one, other = (
        small_run(t, split=HOLDOUT, selection=selection, store=tmp_path / str(k))
        for k, t in enumerate((table, flipped))
    )
    assert one.audit.equals(other.audit)
    assert one.decision.policies == other.decision.policies
    assert one.test_predictions.drop(columns="outcome").equals(
        other.test_predictions.drop(columns="outcome")
    )
    assert (
        statuses(other)["test_agrees"]
        == statuses(other)["beats_baseline"]
        == statuses(other)["calibrated"]
        == "failed"
    )
    assert (
        statuses(one)["test_agrees"]
        == statuses(one)["beats_baseline"]
        == statuses(one)["calibrated"]
        == "passed"
    )
    assert one.ship() == other.ship() == 1
    shipped = [bakeoff.load(run.store / "model.skops").decide(table) for run in (one, other)]
    assert shipped[0].equals(shipped[1])


def test_champions_and_policies_that_met_the_test_are_counted(tmp_path):
    def met(**settings):
        run = small_run(store=tmp_path, **settings)
        return *run.summary["test_rows_have_met"].values(), statuses(run)["test_once"]

    assert met() == met() == (1, 1, "passed")
    assert met(economics=MONEY | {"event_cost": 3000}) == (1, 2, "failed")
    assert met(data={"exclude": "noise_1"}) == (2, 2, "failed")
    assert met(split={"seed": 1}) == (1, 1, "passed")


def test_dropping_a_training_row_does_not_reset_the_count(tmp_path):
    table = with_holdout()
    for looks, rows in enumerate(
        (table, table.drop(index=1), table.drop(index=[1, 2, 5])), start=1
    ):
        run = small_run(rows, split=HOLDOUT, store=tmp_path)
        assert run.test_results.met.champions == looks


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 2, "looks": 3}'])
def test_a_damaged_ledger_is_rebuilt_from_the_versions(tmp_path, content):
    small_run(store=tmp_path).ship()
    (tmp_path / "test_ledger.json").write_bytes(content)
    assert statuses(small_run(store=tmp_path))["test_once"] == "not applicable"
    assert small_run(store=tmp_path, data={"exclude": "noise_1"}).test_results.met.champions == 2
    assert (tmp_path / "test_ledger.json.damaged-1").read_bytes() == content


def test_planted_faults_fail_their_checks(tmp_path):
    selection = {"candidates": ["logistic_l2"], "grids": {"logistic_l2": {"C": [1e-4, 1e-3, 1e-2]}}}
    selection["metric"] = "log_loss"  # under which so strong a penalty is too strong
    run = small_run(loans(480)[0], selection=selection, store=tmp_path)
    assert statuses(run)["inside_grid"] == statuses(run)["enough_events"] == "failed"
    assert statuses(run)["unsaturated"] == "passed"
    certain = replace(run.shortlist.winner, risk=(run.shortlist.winner.risk > 0.3) * 1.0)
    shortlist = replace(run.shortlist, finalists=run.shortlist.finalists | {"logistic_l2": certain})
    checks = check_method(shortlist, run.test_results, run.development_rows)
    assert checks.by_code["unsaturated"].status == "failed"


def test_noise_ships_no_model_and_withdraws_an_unused_one(tmp_path):
    assert small_run(store=tmp_path).ship() == 1
    run = small_run(worlds.noise(1000, 0)[0], data={"target": "y", "id": None}, store=tmp_path)
    assert (run.summary["champion"], run.summary["shipped"]) == ("baseline", False)
    assert run.ship() is None
    assert not (tmp_path / "model.skops").exists()


def test_a_refit_on_all_rows_is_labelled_and_leaves_the_test_figures(tmp_path):
    plain, refit = (
        small_run(store=tmp_path / str(flag), shipping={"refit_on_all_rows": flag})
        for flag in (False, True)
    )
    assert refit.summary["test"] == plain.summary["test"]
    assert refit.ship()
    model = bakeoff.load(refit.store / "model.skops")
    assert model.provenance["trained_on"] == "all rows"
    assert model.contents.fitted.encoder.counts.sum() == 2 * 1500


@pytest.fixture(scope="module")
def explained():
    return small_run(loans(6000)[0], data={"protected": "home_ownership"})


def test_noise_columns_are_called_noise(explained):
    table = explained.result_tables["importance"]
    table = table[table["model"] == explained.shortlist.champion]
    noise = set(table.loc[table["noise"], "feature"])
    assert {"noise_1", "noise_2", "noise_3"} <= noise
    assert not {"credit_score", "utilization"} & noise


def test_an_odds_ratio_is_what_the_model_does():
    explained = small_run(selection={"candidates": ["logistic_l2"]})
    odds = explained.result_tables["odds_ratios"].set_index(["feature", "change"])["odds_ratio"]
    layout, model = (
        explained.development_rows.layout,
        explained.shortlist.finalists["logistic_l2"].fitted,
    )
    rows = loans(1)[0].iloc[[0, 0]].assign(purpose=["car", "small_business"])
    scores = model.scores(layout.matrix(layout.schema.read(rows).values))
    assert odds["purpose", "= small_business"] / odds["purpose", "= car"] == pytest.approx(
        np.exp(np.diff(scores)[0]), rel=1e-4
    )


def test_the_pictured_tree_is_the_shipped_first_tree():
    explained = small_run(selection={"candidates": ["xgboost"]})
    booster = explained.shortlist.finalists["xgboost"].fitted.members[0].predictor.booster
    expected = booster[:1].trees_to_dataframe()
    pictured = explained.result_tables["tree"].query("model == 'xgboost'")
    leaves = expected.loc[expected["Feature"] == "Leaf", "Gain"]
    assert sorted(pictured["log_odds"].dropna()) == pytest.approx(sorted(leaves), abs=1e-6)
    assert (
        explained.result_tables["boosting"].query("shipped")["round"].item()
        == booster.num_boosted_rounds()
    )


def test_results_by_protected_column_equal_a_group_by(explained):
    rows = explained.test_predictions.assign(level=explained.test_rows.cells["home_ownership"])
    found = explained.result_tables["segments"].query("protected").set_index("level")
    assert "home_ownership" not in explained.development_rows.layout.inputs
    for level, part in rows.groupby("level"):
        assert found.loc[level, "roc_auc"] == pytest.approx(
            roc_auc_score(part["outcome"], part["probability"])
        )
        assert found.loc[level, "action_ratio"] == pytest.approx(
            part["act"].mean() / rows.groupby("level")["act"].mean().max()
        )


def test_a_lead_that_rests_on_a_few_rows_without_an_event_is_not_certain():
    run = small_run(economics={"event_cost": 200, "false_alarm_cost": 6})
    rows, lead = run.test_predictions, run.test_results.leads["everybody", "profit"]
    spared = rows.loc[rows["act"] == 0, "outcome"]
    assert len(spared) > 0 == spared.sum()
    most_events = len(spared) * binomtest(0, len(spared)).proportion_ci(method="wilson").high
    assert lead[:2] == pytest.approx((6 * len(spared), 6 * len(spared) - 206 * most_events))

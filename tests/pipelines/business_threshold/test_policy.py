import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bakeoff.core.rows import Rows
from bakeoff.demo import loans
from bakeoff.parameters import Economics
from bakeoff.pipelines.business_threshold import robustness
from bakeoff.pipelines.business_threshold.sweep import OutOfFold, choose_policy, sweep
from bakeoff.policy.policy import Policy
from support import MONEY, small_run


def out_of_fold_of(risk, y, **economics):
    policy = Policy.at_break_even(Economics(**economics))
    return OutOfFold(np.array(risk), Rows(np.array(y)), policy.amounts({}), len(y)), policy


def test_the_sweep_leaves_break_even_only_for_miscalibrated_risks():
    def threshold(seed, distort):
        rng = np.random.default_rng(seed)
        risk = rng.beta(1, 4, 4000)
        return choose_policy(
            *out_of_fold_of(distort(risk), rng.random(4000) < risk, **MONEY)
        ).threshold

    assert {threshold(seed, lambda risk: risk) for seed in range(25)} == {1200 / 9200}
    assert threshold(0, np.sqrt) == pytest.approx(np.sqrt(1200 / 9200), abs=0.07)


def test_the_study_by_hand():
    out_of_fold, policy = out_of_fold_of(
        [0.9, 0.6, 0.4, 0.26, 0.1], [1, 0, 1, 0, 0], event_cost=100, action_cost=25, capacity=2
    )
    facts = robustness.describe_policy(out_of_fold, policy, sweep(out_of_fold, policy))
    assert facts.profit_per_1000.value == pytest.approx(200 * (75 - 25))
    assert facts.everybody_per_1000 == pytest.approx(200 * (200 - 125))
    assert facts.lowest_success_rate == pytest.approx(50 / 100)
    assert facts.capacity.one_more_action == pytest.approx(15)
    assert facts.capacity.cost_per_batch == pytest.approx(15 + 1)
    weak = (
        robustness.sensitivity(out_of_fold, policy)
        .set_index(["success_rate", "event_cost_factor"])
        .loc[0.25, 1.0]
    )
    assert weak[["profit_per_1000", "profit_if_kept", "lost_if_kept"]].tolist() == pytest.approx(
        [0, -5000, 5000]
    )


def test_an_amount_column_is_priced_row_by_row():
    table = loans(1500)[0]
    run = small_run(table, economics={"event_cost": "loan_amount_kusd", "false_alarm_cost": 2})
    results, rows = run.test_results, run.test_predictions
    value = table["loan_amount_kusd"][run.test_rows.positions].to_numpy()
    assert run.decision.facts.threshold is None
    assert (
        rows["act"].tolist()
        == (rows["probability"] * value > 2 * (1 - rows["probability"])).tolist()
    )
    earned = np.sum(rows["act"] * np.where(rows["outcome"], value, -2))
    assert results.estimates[run.shortlist.champion, "profit"].value == pytest.approx(earned)


def test_an_incumbent_that_runs_the_other_way_keeps_its_ranking():
    run = small_run(loans(3000)[0].eval("bureau = credit_score"), data={"incumbent": "bureau"})
    results = run.test_results
    expected = roc_auc_score(run.test_rows.rows.y, -run.test_rows.cells["bureau"])
    assert "bureau" not in run.development_rows.layout.inputs
    assert results.estimates["incumbent", "roc_auc"].value == pytest.approx(expected)
    assert results.leads["incumbent", "roc_auc"].low > 0
    assert results.leads["incumbent", "profit"].value > 0

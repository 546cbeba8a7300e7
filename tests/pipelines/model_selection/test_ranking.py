import numpy as np
import pytest

import worlds
from bakeoff.demo import loans
from bakeoff.pipelines.model_selection.ranking import Standings
from bakeoff.pipelines.reporting.prose.notes import choice
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary
from bakeoff.stats.paired import PairedScores
from support import small_run


def scores(**means_and_errors):
    means, errors = np.transpose(list(means_and_errors.values()))
    return PairedScores(list(means_and_errors), np.tile(means, (10, 1)), 2, np.diag(errors**2), 1e4)


def test_a_tie_needs_no_clear_loss_a_small_gap_and_no_clear_loss_of_money():
    by_auc = scores(
        best=(0.8, 0),
        tied=(0.796, 0.005),
        poorer=(0.796, 0.005),
        far=(0.78, 0.02),
        worse=(0.796, 0.001),
    )
    money = scores(best=(900, 0), tied=(800, 60), poorer=(800, 40), far=(900, 1), worse=(900, 1))
    for profit, expected in ((None, ["best", "tied", "poorer"]), (money, ["best", "tied"])):
        standings = Standings("roc_auc", 0.005, by_auc, profit, 0.25)
        assert standings.tied_among(standings.best_first) == expected


def test_a_simpler_model_that_ranks_as_well_but_misprices_risk_is_not_the_champion():
    selection = {
        "candidates": ["logistic_l2", "spline_logistic"],
        "grids": {"logistic_l2": {"class_weight": "balanced"}},
        "calibration": "none",
        "margin": 0.02,
    }
    table = worlds.straight(5000, 0)[0].rename(columns={"y": "default"})
    free, priced = (
        small_run(table, data={"id": None}, selection=selection, economics=economics)
        for economics in ({}, {"event_cost": 1000, "false_alarm_cost": 1000})
    )
    assert free.board.loc["logistic_l2", ["tied", "champion"]].all()
    assert priced.shortlist.champion == "spline_logistic"
    assert not priced.board.loc["logistic_l2", "tied"]
    assert "but clearly earns less" in " ".join(choice(Vocabulary(priced.run_summary)))


def test_the_report_gives_the_price_of_simplicity():
    run = small_run(selection={"margin": 0.2}, economics={"event_cost": 50, "action_cost": 1})
    assert (run.shortlist.best, run.shortlist.champion) == ("spline_logistic", "logistic_l2")
    by_fold = run.fold_scores.groupby("candidate")["profit"].mean()
    price = run.summary["selection"]["profit_differences"]["logistic_l2"]["value"]
    assert price == pytest.approx(by_fold["logistic_l2"] - by_fold["spline_logistic"])
    assert "price of simplicity" in " ".join(choice(Vocabulary(run.run_summary)))


@pytest.mark.parametrize("time", [None, "day"])
@pytest.mark.parametrize("metric", ["log_loss", "brier", "profit"])
def test_class_weights_do_not_cost_a_good_model_its_place(metric, time):
    table = loans(5000)[0].assign(day=np.arange(5000) // 10)

    def mean(class_weight):
        grids = {"logistic_l2": {"class_weight": class_weight}}
        selection = {"candidates": ["logistic_l2"], "metric": metric, "grids": grids}
        run = small_run(table, data={"time": time}, selection=selection)
        assert run.shortlist.has_model
        return run.board.loc["logistic_l2", "mean"]

    assert mean("balanced") == pytest.approx(mean([None]), rel=0.02)


def test_the_leaderboard_shows_the_setting_that_ships():
    run = small_run(selection={"candidates": ["xgboost"]})
    ((_, shipped),) = run.shortlist.winner.recipes
    trees = run.shortlist.winner.fitted.members[0].predictor.booster.num_boosted_rounds()
    assert f"rounds={trees}" in run.board.loc["xgboost", "setting"]
    assert f"learning_rate={shipped['learning_rate']}" in run.board.loc["xgboost", "setting"]
    assert run.board.index[run.board["champion"]].tolist() == ["xgboost"]

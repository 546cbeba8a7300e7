import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import bakeoff
import sampling
from bakeoff import InputError
from bakeoff.core.rows import Rows
from bakeoff.demo import loans
from bakeoff.features.encoding import Encoded, encode_training
from bakeoff.models.catalogue import FAMILIES, Candidate
from bakeoff.models.family import expand
from bakeoff.parameters import Economics, Monitoring, Report, Scoring
from bakeoff.pipelines.business_threshold import robustness
from bakeoff.pipelines.business_threshold.sweep import OutOfFold, sweep
from bakeoff.pipelines.monitoring.history import read_history, status_of
from bakeoff.policy.policy import Policy
from bakeoff.shipped.entries import entry_of
from bakeoff.shipped.log import Log
from bakeoff.shipped.profile import profile
from bakeoff.stats.drift import find_shifts
from bakeoff.stats.influence import INFLUENCE
from bakeoff.stats.metrics import METRICS
from bakeoff.stats.performance import Contestant, confusion, measure
from support import LOANS, MONEY, SMALL, small_run

RNG = np.random.default_rng(0)
RISK = RNG.random(400).round(2) * 0.9 + 0.05
Y, WEIGHTS = (RNG.random(400) < RISK).astype(int), RNG.integers(1, 6, 400)
COPIES = np.repeat(np.arange(400), WEIGHTS)


@pytest.mark.parametrize("name", METRICS)
def test_in_a_metric_a_whole_weight_equals_copies(name):
    compute = METRICS[name].compute
    assert compute(Y, RISK, WEIGHTS) == pytest.approx(compute(Y[COPIES], RISK[COPIES]))
    if name in INFLUENCE:
        of_copies = np.bincount(COPIES, INFLUENCE[name](Y[COPIES], RISK[COPIES]))
        np.testing.assert_allclose(INFLUENCE[name](Y, RISK, WEIGHTS), of_copies, atol=1e-12)


def test_in_money_a_whole_weight_equals_copies_but_is_less_evidence():
    policy = Policy.at_break_even(Economics(event_cost=100, action_cost=30))
    amounts, act = policy.amounts({}), RISK > 0.3
    ours = measure({"": Contestant(RISK, {"": act})}, Y, amounts.stakes(Y), weights=WEIGHTS)
    copied = measure(
        {"": Contestant(RISK[COPIES], {"": act[COPIES]})}, Y[COPIES], amounts.stakes(Y[COPIES])
    )
    for key, draws in ours.items():
        assert draws.value == pytest.approx(copied[key].value)
        assert draws.estimate().error > 1.5 * copied[key].estimate().error
    assert confusion(Y, act, WEIGHTS) == confusion(Y[COPIES], act[COPIES])

    weighted = OutOfFold(RISK, Rows(Y).weighted(WEIGHTS), amounts, 1000)
    copies = OutOfFold(RISK[COPIES], Rows(Y[COPIES]), amounts, 1000)
    for study, columns in (
        (sweep, ["acted_share", "profit_per_1000"]),
        (robustness.sensitivity, slice(None)),
    ):
        pd.testing.assert_frame_equal(
            study(weighted, policy)[columns], study(copies, policy)[columns]
        )


def test_a_row_takes_up_as_much_capacity_as_it_stands_for():
    policy = Policy.at_break_even(Economics(event_cost=100, capacity=50, batch_size=100))
    risk, weights = np.array([0.9, 0.8, 0.7, 0.6]), np.array([1, 9, 1, 9])
    assert policy.choose(risk, policy.amounts({}), 100, weights=weights).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("name", FAMILIES)
def test_in_a_fit_a_whole_weight_is_like_copies(name):
    """Rows above 0 count nine times if they are events, which no family can miss."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 2)).astype(np.float32), rng.integers(2, size=1500)
    weights = np.where((X[:, 0] > 0) & (y == 1), 9, 1)
    copies, family = np.repeat(np.arange(1500), weights), Candidate(name, ()).family
    setting = expand(family.grid)[0] | (
        {"rounds": 30} if "xgboost" in name else {"n_neighbors": 121} if name == "knn" else {}
    )
    encoder = encode_training(X, Rows(y), np.zeros(2, int)).encoder
    fresh = Encoded(encoder, rng.normal(size=(2000, 2)).astype(np.float32))
    weighted, copied = (
        expit(family.fit(train, setting).scores(fresh))
        for train in (
            Encoded(encoder, X, Rows(y, fit_weights=1.0 * weights)),
            Encoded(encoder, X[copies], Rows(y[copies])),
        )
    )
    if name in ("baseline", "logistic_l2", "logistic_l1"):
        np.testing.assert_allclose(weighted, copied, atol=2e-3)
    for side in (fresh.X[:, 0] > 0.3, fresh.X[:, 0] < -0.3):
        assert weighted[side].mean() == pytest.approx(copied[side].mean(), abs=0.1)


def test_the_shift_undoes_sampling_by_outcome():
    rows = Rows(Y).weighted(np.where(Y, 1.0, 10.0))
    assert (rows.fit_weights == 1).all()
    assert rows.sampling_shift == pytest.approx(-np.log(10))
    uneven = Rows(Y).weighted(WEIGHTS * np.where(Y, 1.0, 10.0))
    learnt = logit(np.average(Y, weights=uneven.fit_weights))
    assert expit(learnt + uneven.sampling_shift) == pytest.approx(uneven.event_rate)


@pytest.fixture(scope="module")
def extract():
    """All defaults and a fifth of the rest, but of renters half as many again."""
    table = loans(12_000)[0]
    table["w"] = np.where(table["default"] == 1, 1, 5) * np.where(
        table["home_ownership"] == "rent", 2, 1
    )
    return table[np.random.default_rng(0).random(len(table)) < 1 / table["w"]]


def test_weights_reach_risks_money_explanations_and_the_reference(extract):
    run = small_run(
        extract, data={"weight": "w"}, economics=MONEY | {"capacity": 150, "batch_size": 1000}
    )
    (fresh, truth), summary = loans(40_000, 1), run.summary
    risk, policy = run.risk(fresh), run.decision.policies[run.shortlist.champion]
    assert risk.mean() == pytest.approx(truth.mean(), abs=0.015)
    earned = 1000 * np.mean(
        policy.choose(risk, policy.amounts({}), 1000) * policy.amounts({}).gain(truth)
    )
    claimed = summary["test"]["profit_per_1000"]
    assert claimed["low"] < earned < claimed["high"]
    assert summary["test"]["acted_share"]["value"] == pytest.approx(0.15, abs=0.005)
    assert summary["checks"]["calibrated"]["status"] == "passed"
    assert summary["rows"]["development"] + summary["rows"]["test"] == len(extract)
    assert summary["columns"]["dropped"]["w"] == "weight"
    by_value = run.explanations["risk_by_value"].query("feature == 'credit_score'")
    assert by_value[["risk", "observed"]].median().max() < 0.3

    contents = run.assembled_model.contents
    X = contents.layout.matrix(contents.layout.schema.read(fresh).values)
    pairs = zip([*contents.profiles, contents.score_profile], [*X.T, risk], strict=True)
    assert not any(
        shift.drifted for shift in find_shifts([(p.counts, p.count(v)) for p, v in pairs])
    )
    assert contents.profiles[0].counts.sum() < len(extract)


def test_an_event_rate_equals_its_weights_at_any_scale(extract):
    y = extract["default"]
    weights = np.where(y, 0.04 / y.mean(), 0.96 / (1 - y.mean()))
    by_rate = small_run(extract.drop(columns="w"), data={"event_rate": 0.04})
    assert by_rate.summary["data"]["event_rate"] == pytest.approx(0.04, abs=1e-4)
    for scale in (7, 1e-4):
        run = small_run(extract.assign(w=scale * weights), data={"weight": "w"})
        np.testing.assert_allclose(run.risk(extract), by_rate.risk(extract), rtol=1e-4)
        figures = (each.summary["test"]["profit_per_1000"] for each in (run, by_rate))
        assert next(figures) == pytest.approx(next(figures), rel=1e-3)


def test_a_weight_of_zero_is_a_dropped_row_and_a_gap_is_refused(extract):
    zero = extract.assign(w=extract["w"].mask(extract.index % 7 == 0, 0))
    kept, dropped = (small_run(each, data={"weight": "w"}) for each in (zero, zero[zero["w"] > 0]))
    np.testing.assert_allclose(kept.risk(extract), dropped.risk(extract))
    with pytest.raises(InputError, match="empty or unreadable in"):
        small_run(zero.replace({"w": {0: np.nan}}), data={"weight": "w"})["findings"]


def test_a_capacity_count_needs_the_size_of_a_batch():
    with pytest.raises(InputError, match=r"Set economics\.batch_size"):
        small_run(economics=MONEY | {"capacity": 300})["findings"]


@pytest.mark.parametrize("data", [{"exclude": "w"}, {"weight": "w"}])
def test_monitoring_names_sampling_where_it_was_not_declared(extract, data, tmp_path):
    study = bakeoff.fit(extract, data=LOANS | data, economics=MONEY, selection=SMALL)
    assert f"run at {study.summary['data']['event_rate']:.1%}" in study.recommendation
    batch, log = loans(3000, 1)[0], Log(tmp_path)
    log.add_decisions(
        entry_of(study.model, batch, study.model.assess(batch), "2026-01-01", Scoring())
    )
    status = status_of(read_history(log, {}, Monitoring()), Monitoring(), Report())
    assert any("sampling" in reason for reason in status.reasons) == ("weight" not in data)


def test_a_profile_has_the_shares_of_copies():
    weighted, copied = profile(RISK, weights=WEIGHTS), profile(RISK[COPIES])
    np.testing.assert_allclose(weighted.cuts, copied.cuts, atol=0.02)
    shares = weighted.count(RISK[COPIES]) / len(COPIES)
    np.testing.assert_allclose(weighted.counts / weighted.counts.sum(), shares, atol=0.004)


def test_intervals_on_samples_cover():
    assert (sampling.covered("weight", 400, 60, 0) >= 0.87).all()


def test_on_sampled_subscribers_the_true_gain_lies_in_the_claimed_interval():
    claimed, truth = sampling.claimed_gain("event_rate", 15_000, SMALL, 0)
    assert claimed.low < truth < claimed.high


def test_weights_go_with_the_other_settings(extract):
    table = extract.assign(month=extract.index // 1000, grade=extract["credit_score"] // 50)
    selection = {
        "effort": "standard",
        "metric": "profit",
        "candidates": ["logistic_l2", "tree", "xgboost", "blend"],
        "grids": {"logistic_l2": {"class_weight": "balanced"}},
        "rubric": {"event_rate": 1},
    }
    data = {"weight": "w", "time": "month", "incumbent": "grade"}
    run = small_run(table, data=data, selection=selection, shipping={"refit_on_all_rows": True})
    fresh, truth = loans(20_000, 1)
    assert run.assembled_model.contents.answers(fresh).mean() == pytest.approx(
        truth.mean(), abs=0.02
    )
    assert run.shortlist.rubric["event_rate"].min() > 0.9
    assert run.decision.incumbent.risk(fresh["credit_score"] // 50).mean() == pytest.approx(
        truth.mean(), abs=0.02
    )
    periods = run.test_results.tables["periods"]
    np.testing.assert_allclose(periods[["predicted", "observed"]], truth.mean(), atol=0.06)
    tested = run.test_predictions
    assert run.summary["test"]["profit"]["value"] == pytest.approx(
        tested.eval("weight * act * (9200 * outcome - 1200)").sum()
    )

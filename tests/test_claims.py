"""Small versions of the simulations in benchmarks/claims.py."""

from functools import partial

import numpy as np
import pytest

import claims
import contests
import worlds
import years
from bakeoff import demo


def rate(trial, runs):
    return claims.repeat(trial, runs, workers=1).mean(axis=0)


def test_the_demo_generators_give_their_true_risks():
    for (table, risk), share in ((demo.loans(40_000), 0.20), (demo.deliveries(40_000), 0.22)):
        y = table.iloc[:, -1].isin([1, "yes"])
        assert y.mean() == pytest.approx(share, abs=0.015)
        assert y[risk > 0.5].mean() == pytest.approx(risk[risk > 0.5].mean(), abs=0.02)


@pytest.mark.parametrize("design", contests.DESIGNS)
def test_equal_candidates_are_rarely_called_worse(design):
    assert rate(partial(contests.equal_called_worse, design, 4, 600), 20).mean() <= 0.05


def test_a_true_gap_is_found_among_nine_candidates():
    assert rate(partial(contests.gap_found, "two repeats", 0, 5000), 10)[0] >= 0.9


@pytest.mark.parametrize("world", [worlds.loans, worlds.patients])
def test_intervals_cover_the_truth(world):
    covered = claims.covered(world, 300, 300, seed=0)
    assert np.all((covered >= 0.92) & (covered <= 0.98))


def test_noise_rarely_gets_a_model():
    selection = {"candidates": ["logistic_l2", "tree", "knn"], "repeats": 1}
    assert rate(partial(claims.recommended, 300, selection), 20) <= 0.05


@pytest.mark.long
def test_regret_is_below_the_textbooks_over_all_worlds():
    ours, theirs = np.transpose(
        [claims.regrets(*world, seed=0, rows=2500) for world in claims.REGRET_WORLDS]
    )
    assert np.exp(np.log(ours / theirs).mean()) <= 0.75
    assert np.all(ours <= 1.25 * theirs), ours / theirs


def test_drift_alarms():
    assert (
        max(claims.alarms(worlds.deliveries, rows, 0, 60, seed=0) for rows in (100, 5000)) <= 0.05
    )
    assert claims.alarms(worlds.loans, 1000, 0.5, 40, seed=0) >= 0.95


def test_a_healthy_year_stays_ok_and_a_broken_one_never_returns_to_it():
    model = years.train(worlds.loans, 0)
    healthy = years.year(model, worlds.loans, 0, outcomes="late")
    assert "retrain" not in {point.verdict for point in healthy.trend}
    broken = years.year(model, worlds.loans, 0, fault="odds doubled")
    assert {point.verdict for point in broken.trend[7:]} == {"retrain"}

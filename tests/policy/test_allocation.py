from itertools import product

import numpy as np
import pytest
from scipy import optimize, sparse

from bakeoff.parameters import Economics
from bakeoff.policy.allocation import Limit, allocate, pick
from bakeoff.policy.policy import Policy

ACTIONS = {
    "email": {"action_cost": 1, "success_rate": 0.05},
    "call": {"action_cost": 25, "success_rate": 0.3, "capacity": 0.1},
}


def problem(rows, seed):
    """By seed: plain, tied, all alike, costs by row, and success rates by row."""
    rng, kind = np.random.default_rng(seed), seed % 5
    count, risk = 2 + seed % 2, rng.beta(1, 4, rows)
    risk = {1: risk.round(1), 2: np.full(rows, 0.3)}.get(kind, risk)
    value = rng.lognormal(6, 0.8, rows) if kind in (0, 3) else 900
    rate, cost = (np.sort(rng.uniform(*ends, count))[:, None] for ends in ((0.03, 0.4), (1, 30)))
    cost = cost * rng.lognormal(0, 0.5, (count, rows)) if kind == 3 else cost
    rate = rate * rng.normal(1, 0.7, (count, rows)) if kind == 4 else rate
    gain = risk * rate * value - cost
    limits = [
        Limit("budget", 0.2 * rows * cost.mean(), cost),
        Limit("last", rows // 8, np.eye(count)[:, -1:]),
    ]
    return np.where(gain > 0, gain, -np.inf), limits


def programme(gain, limits):
    uses = np.array([np.broadcast_to(each.use, gain.shape).ravel() for each in limits])
    one_each = sparse.hstack([sparse.eye_array(gain.shape[1])] * len(gain))
    most = [*(each.most for each in limits), *np.ones(gain.shape[1])]
    return optimize.linprog(-np.maximum(gain, 0).ravel(), sparse.vstack([uses, one_each]), most)


def fits(limits, choice):
    return all(pick(each.use, choice).sum() <= each.most for each in limits)


@pytest.mark.parametrize("seed", range(10))
def test_it_is_within_half_a_percent_of_scipys_bound_and_never_over_a_limit(seed):
    gain, limits = problem(2000, seed)
    found, bound = allocate(gain, limits, np.ones(2000)), programme(gain, limits)
    assert fits(limits, found.choice)
    assert pick(gain, found.choice).sum() >= -0.995 * bound.fun
    assert list(found.prices.values()) == pytest.approx(
        -bound.ineqlin.marginals[:2], rel=0.03, abs=0.02
    )


@pytest.mark.parametrize("seed", range(0, 20, 2))
def test_a_few_rows_get_the_best_choice_by_brute_force(seed):
    gain, limits = problem(8, seed)
    plans = (np.array(plan) for plan in product(range(3), repeat=8))
    best = max(pick(gain, plan).sum() for plan in plans if fits(limits, plan))
    assert pick(gain, allocate(gain, limits, np.ones(8)).choice).sum() == pytest.approx(best)


def test_ties_follow_the_lots_and_not_the_order():
    gain, limits = problem(500, 1)
    lots, order = (np.random.default_rng(k).permutation(500) for k in (0, 1))
    one = allocate(gain, limits, np.ones(500), lots).choice
    assert (
        allocate(gain[:, order], limits, np.ones(500), lots[order]).choice.tolist()
        == one[order].tolist()
    )


@pytest.mark.parametrize("seed", range(5))
def test_controls_use_up_nothing_and_are_picked_as_the_others_are(seed):
    gain, limits = problem(20_000, seed)
    spared = np.random.default_rng(9).random(20_000) < 0.3
    choice = allocate(gain, limits, np.ones(20_000), spared=spared).choice
    alone = allocate(np.where(spared, -np.inf, gain), limits, np.ones(20_000)).choice
    assert fits(limits, choice * ~spared)
    assert pick(gain, choice * ~spared).sum() == pytest.approx(pick(gain, alone).sum(), rel=1e-3)
    shares = [np.bincount(choice[side], minlength=4) / side.sum() for side in (spared, ~spared)]
    assert shares[0] == pytest.approx(shares[1], abs=0.025)


def test_by_hand():
    # Calls gain 155, 95 and 5, and e-mails 29, 19 and 4. A budget of 27 buys one call.
    policy = Policy.at_break_even(
        Economics(
            event_cost=1000,
            actions=ACTIONS | {"call": ACTIONS["call"] | {"capacity": 2}},
            budget=27,
        )
    )
    risk = np.array([0.4, 0.6, 0.1, 0.01])
    assert policy.choose(risk, policy.amounts({})).tolist() == [1, 2, 1, 0]


def test_one_action_is_a_list_of_one():
    risk = np.random.default_rng(0).random(300).round(1)
    plain = Policy.at_break_even(Economics(event_cost=1000, **ACTIONS["call"]))
    listed = Policy.at_break_even(Economics(event_cost=1000, actions={"call": ACTIONS["call"]}))
    assert (listed.threshold, listed.capacity) == (plain.threshold, 0.1)
    assert (
        listed.choose(risk, listed.amounts({})).tolist()
        == plain.choose(risk, plain.amounts({})).tolist()
    )


def test_a_budget_is_spent_to_the_cent():
    policy = Policy.at_break_even(Economics(event_cost=10, action_cost=0.1, budget=30))
    assert policy.choose(np.full(1000, 0.5), policy.amounts({})).sum() == 300

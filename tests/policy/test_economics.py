from itertools import combinations

import numpy as np
import pytest

from bakeoff import InputError
from bakeoff.parameters import Economics
from bakeoff.policy.money import money
from bakeoff.policy.policy import Policy


def policy(**amounts):
    return Policy.at_break_even(Economics(**amounts))


@pytest.mark.parametrize(
    ("amounts", "expected"),
    [
        ({"false_alarm_cost": 200}, 200 / 2200),
        ({"action_cost": 200}, 0.10),
        ({"action_cost": 200, "success_rate": 0.4}, 0.25),
    ],
)
def test_break_even_by_hand(amounts, expected):
    found = policy(event_cost=2000, **amounts)
    assert found.threshold == pytest.approx(expected)
    assert found.amounts({}).gain(np.array([expected])) == pytest.approx(0)


@pytest.mark.parametrize(("capacity", "expected"), [(10, 10), (0.29, 29), (1, 1), (500, 100)])
def test_capacity_is_exact_on_ties(capacity, expected):
    limited = policy(event_cost=100, action_cost=1, capacity=capacity)
    act = limited.choose(np.full(100, 0.5), limited.amounts({}))
    assert act.sum() == expected
    assert act.tolist() == limited.choose(np.full(100, 0.5), limited.amounts({})).tolist()
    assert act[:expected].all() == (expected == 100)


@pytest.mark.parametrize("seed", range(5))
def test_amounts_by_row_give_the_best_choice_by_brute_force(seed):
    rng = np.random.default_rng(seed)
    limited = policy(event_cost="Value", action_cost=30, false_alarm_cost=10, capacity=3)
    risk, amounts = rng.random(9), limited.amounts({"value": rng.uniform(0, 200, 9)})
    gain = risk * amounts.event_cost - 30 - (1 - risk) * 10
    best = max(gain[list(rows)].sum() for size in range(4) for rows in combinations(range(9), size))
    assert gain[limited.choose(risk, amounts) == 1].sum() == pytest.approx(best)


@pytest.mark.parametrize(("cell", "fault"), [(-1, "negative"), (np.nan, "empty")])
def test_a_faulty_amount_column_is_named(cell, fault):
    with pytest.raises(InputError, match=f"'value', which is {fault}.* 1 of 2"):
        policy(event_cost="value", action_cost=1).amounts({"value": np.array([5.0, cell])})


def test_any_currency():
    assert [money(-1250.4, "USD"), money(3.4, "€"), money(12)] == ["-USD 1,250", "€3.40", "12"]

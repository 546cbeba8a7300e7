"""How the champion's policy stands up: to other assumptions, other thresholds and its capacity."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.pipelines.business_threshold.sweep import OutOfFold
from bakeoff.pipelines.handoffs import CapacityFacts, OutOfFoldFacts
from bakeoff.policy.policy import ALL_ACTIONS, Policy, most_rows

RATE_FACTORS = (0.1, 0.25, 0.5, 0.75, 1.0)  # of the assumed success rate
COST_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
NEAR_BEST = 0.99  # of the best profit: a threshold that earns this is as good
NEAR_CUT = 0.1  # a row is next to the cut when its risk is within this share of it


def describe_policy(
    out_of_fold: OutOfFold, policy: Policy, swept: pd.DataFrame | None
) -> OutOfFoldFacts:
    """`swept` is the profit by threshold, which only one action with an assumed effect has."""
    choice = out_of_fold.act(policy)
    everybody = [
        out_of_fold.profit(np.full(len(choice), number)).value
        for number in range(1, len(policy.actions) + 1)
    ]
    facts = OutOfFoldFacts(
        rows=len(choice),
        acted_share=out_of_fold.mean(choice > 0),
        profit_per_1000=out_of_fold.profit(choice),
        everybody_per_1000=max(everybody),
        everybody_gets=int(np.argmax(everybody)) + 1,
    )
    if swept is None:
        return facts
    best, act = swept["profit_per_1000"].max(), choice > 0
    near_best = swept.loc[swept["profit_per_1000"] >= NEAR_BEST * best, "threshold"]
    return replace(
        facts,
        at_half_per_1000=out_of_fold.profit(out_of_fold.act(replace(policy, threshold=0.5))).value,
        near_best_thresholds=(near_best.min(), near_best.max()) if best > 0 else None,
        shared_break_even=out_of_fold.amounts.shared_break_even,
        rows_near_cut=int(_near_cut(out_of_fold, policy, act).sum()),
        lowest_success_rate=lowest_success_rate(out_of_fold, choice),
        capacity=_capacity(out_of_fold, policy, act) if policy.capacity else None,
    )


def lowest_success_rate(out_of_fold: OutOfFold, choice: np.ndarray) -> float | None:
    """Every gain is a straight line in the success rate; this is where their sum crosses 0."""
    amounts, y = out_of_fold.amounts, out_of_fold.y
    spent = -out_of_fold.mean(replace(amounts, success_rate=0).earned(choice, y))
    at_stake = out_of_fold.mean((choice > 0) * y * amounts.event_cost)
    return spent / at_stake if at_stake else None


def _near_cut(out_of_fold: OutOfFold, policy: Policy, act: np.ndarray) -> np.ndarray:
    """Rows whose decision would flip if their risk were a little higher or lower."""
    lower, higher = out_of_fold.risk * (1 - NEAR_CUT), out_of_fold.risk * (1 + NEAR_CUT)
    gain = out_of_fold.amounts.gain
    if act.any() and (policy.pays(out_of_fold.risk, out_of_fold.amounts) != act).any():
        last = gain(out_of_fold.risk)[act].min()
        return (gain(lower) < last) & (gain(higher) >= last)
    return policy.pays(lower, out_of_fold.amounts) != policy.pays(higher, out_of_fold.amounts)


def _capacity(out_of_fold: OutOfFold, policy: Policy, act: np.ndarray) -> CapacityFacts:
    """What the limit costs in a batch, and what one more action would earn, as expected values."""
    assert policy.capacity is not None
    unlimited = out_of_fold.act(replace(policy, capacity=None))
    lost = out_of_fold.amounts.earned(unlimited * ~act, out_of_fold.risk)
    rows, price = out_of_fold.rows.all_weights.sum(), out_of_fold.allocate(policy).prices
    return CapacityFacts(
        batch_size=out_of_fold.batch,
        actions=int(most_rows(policy.capacity, out_of_fold.batch)),
        out_of_fold_actions=int(most_rows(policy.capacity, rows, out_of_fold.batch)),
        actions_without_limit=out_of_fold.mean(unlimited > 0) * out_of_fold.batch,
        binds=bool((unlimited * ~act).any()),
        cost_per_batch=out_of_fold.mean(lost) * out_of_fold.batch,
        one_more_action=price[ALL_ACTIONS],
        lowest_risk_acted_on=out_of_fold.risk[act].min() if act.any() else None,
    )


def sensitivity(out_of_fold: OutOfFold, policy: Policy) -> pd.DataFrame:
    """For each true success rate and event cost: the policy set for them, and today's kept."""
    kept, assumed = out_of_fold.act(policy), out_of_fold.amounts
    records = []
    for share in RATE_FACTORS:
        rate = assumed.success_rate * share
        for factor in COST_FACTORS:
            amounts = replace(assumed, success_rate=rate, event_cost=assumed.event_cost * factor)
            world = replace(out_of_fold, amounts=amounts)
            as_assumed = share == factor == 1
            reset = policy if as_assumed else replace(policy, threshold=amounts.break_even)
            act = world.act(reset)
            profit, if_kept = world.profit(act).value, world.profit(kept).value
            cut = amounts.shared_break_even if reset.threshold is None else reset.threshold
            threshold = np.nan if cut is None else min(cut, 1)
            records.append(
                (
                    round(out_of_fold.mean(rate), 12),
                    factor,
                    as_assumed,
                    threshold,
                    out_of_fold.mean(act),
                    profit,
                    if_kept,
                    profit - if_kept,
                )
            )
    columns = ["success_rate", "event_cost_factor", "assumed", "threshold", "acted_share"]
    return pd.DataFrame(
        records, columns=[*columns, "profit_per_1000", "profit_if_kept", "lost_if_kept"]
    )

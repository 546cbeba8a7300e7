"""Who gets which action in a usual batch, and what each limit costs. All is from out of fold."""

import numpy as np
import pandas as pd

from bakeoff.core.weights import part_of, quantiles
from bakeoff.pipelines.business_threshold.robustness import lowest_success_rate
from bakeoff.pipelines.business_threshold.sweep import OutOfFold
from bakeoff.pipelines.handoffs import ActionFacts, LimitFacts
from bakeoff.policy.allocation import best_first, pick
from bakeoff.policy.policy import BUDGET, Policy

BANDS = 20
DIGITS = 3  # of the average of an amount that differs by row


def describe_actions(out_of_fold: OutOfFold, policy: Policy) -> dict[str, ActionFacts]:
    choice, amounts, risk = out_of_fold.act(policy), out_of_fold.amounts, out_of_fold.risk
    batch, facts = out_of_fold.batch, {}
    for number, action in enumerate(policy.actions, start=1):
        gets, everyone = choice == number, np.full(len(choice), number)
        own, is_assumed = amounts.chosen(everyone), out_of_fold.measured is None
        alone = out_of_fold.allocate(policy, only=number).choice
        typical = {
            name: _average(out_of_fold, name, getattr(own, name))
            if isinstance(term, str)
            else float(term)
            for name, term in (policy.terms | action.terms).items()
            if is_assumed or name != "success_rate"
        }
        typical, span = {"success_rate": 1.0} | typical, None
        if gets.any():
            low, high = quantiles(risk[gets], [0.05, 0.95], part_of(out_of_fold.rows.weights, gets))
            span = float(low), float(high)
        facts[action.name] = ActionFacts(
            amounts=policy.named_terms(action),
            typical_amounts=typical,
            rows=batch * out_of_fold.mean(gets),
            risks=span,
            cost=batch * out_of_fold.mean(gets * own.action_cost),
            expected_gain=batch * out_of_fold.mean(amounts.earned(choice * gets, risk)),
            gain_alone=batch * out_of_fold.mean(amounts.earned(alone, risk)),
            success_rate=round(out_of_fold.mean(own.success_rate), 12) if is_assumed else None,
            lowest_success_rate=lowest_success_rate(out_of_fold, choice * gets)
            if is_assumed
            else None,
        )
    return facts


def _average(out_of_fold: OutOfFold, name: str, amount: np.ndarray) -> float:
    """Over the rows on which it falls: large loans may well default more often than small ones."""
    y = out_of_fold.y
    among = {"action_cost": np.ones(len(y)), "false_alarm_cost": 1 - y}.get(name, y)
    return float(f"{out_of_fold.mean(amount * among) / out_of_fold.mean(among):.{DIGITS}g}")


def describe_limits(out_of_fold: OutOfFold, policy: Policy) -> dict[str, LimitFacts]:
    found, batch = out_of_fold.allocate(policy), out_of_fold.batch
    return {
        each.name: LimitFacts(
            most=float(policy.budget or 0) if each.name == BUDGET else each.most,
            used=batch * out_of_fold.mean(pick(each.use, found.choice)),
            one_more=found.prices[each.name],
        )
        for each in policy.limits(out_of_fold.amounts, batch)
    }


def actions_by_risk(out_of_fold: OutOfFold, policy: Policy) -> pd.DataFrame:
    """For equal bands of rows, riskiest first: the `share` of each that gets each `action`."""
    choice, weights = out_of_fold.act(policy), out_of_fold.rows.all_weights
    order, band = best_first(out_of_fold.risk), np.empty(len(choice), dtype=int)
    band[order] = BANDS * (np.cumsum(weights[order]) - weights[order] / 2) // weights.sum()
    sizes = np.maximum(np.bincount(band, weights), 1e-300)
    return pd.concat(
        pd.DataFrame(
            {
                "action": name,
                "band": np.arange(len(sizes)) + 1,
                "risk": np.bincount(band, weights * out_of_fold.risk) / sizes,
                "share": np.bincount(band, weights * (choice == number)) / sizes,
            }
        )
        for number, name in enumerate(policy.names, start=1)
    ).reset_index(drop=True)

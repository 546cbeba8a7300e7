"""From out-of-fold probabilities and the amounts to a policy."""

import logging
from dataclasses import replace

import pandas as pd

from bakeoff.parameters import Economics
from bakeoff.pipelines.business_threshold import robustness, shares
from bakeoff.pipelines.business_threshold.incumbent import fit_incumbent
from bakeoff.pipelines.business_threshold.sweep import OutOfFold, choose_policy, sweep
from bakeoff.pipelines.handoffs import Decision, Development, PolicyFacts, Shortlist
from bakeoff.policy.effects import Effects, measured_gains, with_effects
from bakeoff.policy.policy import Policy

logger = logging.getLogger(__name__)


def set_policy(shortlist: Shortlist, development: Development, economics: Economics) -> Decision:
    """A policy for each finalist and the incumbent, and a study of the champion's."""
    rows = shortlist.held_out
    risks = {name: finalist.risk for name, finalist in shortlist.finalists.items()}
    incumbent = None
    if development.incumbent:
        (column,) = development.incumbent.columns
        values = development.extra_columns[column.name]
        incumbent = fit_incumbent(column, values, development.rows, development.incumbent_acts)
        risks["incumbent"] = incumbent.risk(values[rows])
    if not economics.given:
        logger.info("No economics are given, so there is no threshold.")
        return Decision(incumbent=incumbent)

    arms = development.experiment.treated if development.experiment else ()
    at_break_even = Policy.at_break_even(economics, arms)
    held_out = development.rows.take(rows)
    amounts = at_break_even.amounts(development.extra_columns).take(rows)
    batch = economics.batch()
    out_of_fold = OutOfFold(risks[shortlist.champion], held_out, amounts, batch)
    if (effects := shortlist.winner.effects) is not None and shortlist.observed is not None:
        out_of_fold = replace(
            out_of_fold,
            amounts=with_effects(at_break_even, amounts, out_of_fold.risk, Effects(arms, effects)),
            measured=measured_gains(
                at_break_even, amounts, arms, shortlist.observed, held_out.comparable
            ),
        )
    policies = {
        name: at_break_even
        if name == "baseline"
        else choose_policy(replace(out_of_fold, risk=risk), at_break_even)
        for name, risk in risks.items()
    }

    policy = policies[shortlist.champion]
    facts, tables = _study(out_of_fold, policy, at_break_even)
    if policy.threshold is None:
        logger.info("Threshold: each row's own break-even")
    else:
        logger.info("Threshold: %.4f (break-even %.4f)", policy.threshold, at_break_even.threshold)
    return Decision(policies, incumbent, batch, facts, tables)


def _study(
    out_of_fold: OutOfFold, policy: Policy, at_break_even: Policy
) -> tuple[PolicyFacts, dict[str, pd.DataFrame]]:
    """Several actions, or a measured effect, leave no single threshold or success rate to vary."""
    if len(policy.actions) > 1 or out_of_fold.measured is not None:
        tables = {"actions_by_risk": shares.actions_by_risk(out_of_fold, policy)}
    else:
        tables = {
            "profit_by_threshold": sweep(out_of_fold, policy).drop(columns="lead"),
            "sensitivity": robustness.sensitivity(out_of_fold, policy),
        }
    actions = shares.describe_actions(out_of_fold, policy)
    facts = PolicyFacts(
        break_even=at_break_even.threshold,
        threshold=policy.threshold,
        amounts=policy.named_terms(),
        typical_amounts=actions[policy.names[0]].typical_amounts if len(actions) == 1 else {},
        currency=policy.currency,
        capacity=policy.capacity,
        out_of_fold=robustness.describe_policy(
            out_of_fold, policy, tables.get("profit_by_threshold")
        ),
        batch_size=out_of_fold.batch,
        actions=actions,
        limits=shares.describe_limits(out_of_fold, policy),
        rest_days=policy.rest_days,
        event_is_wanted=policy.event_is_wanted,
    )
    return facts, tables

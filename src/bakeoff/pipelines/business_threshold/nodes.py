"""From out-of-fold probabilities and four amounts to a policy."""

import logging
from dataclasses import replace

from bakeoff.parameters import Economics
from bakeoff.pipelines.business_threshold import robustness
from bakeoff.pipelines.business_threshold.incumbent import fit_incumbent
from bakeoff.pipelines.business_threshold.sweep import OutOfFold, choose_policy, sweep
from bakeoff.pipelines.handoffs import Decision, Development, PolicyFacts, Shortlist
from bakeoff.policy.policy import Policy

logger = logging.getLogger(__name__)


def set_policy(shortlist: Shortlist, development: Development, economics: Economics) -> Decision:
    """A policy for each finalist and the incumbent, and a study of the champion's."""
    rows = shortlist.held_out
    risks = {name: finalist.risk for name, finalist in shortlist.finalists.items()}
    incumbent = None
    if development.incumbent:
        values = development.extra_columns[development.incumbent]
        incumbent = fit_incumbent(development.incumbent, values, development.rows)
        risks["incumbent"] = incumbent.risk(values[rows])
    if not economics.given:
        logger.info("No economics are given, so there is no threshold.")
        return Decision(incumbent=incumbent)

    at_break_even = Policy.at_break_even(economics)
    held_out = development.rows.take(rows)
    amounts = at_break_even.amounts(development.extra_columns).take(rows)
    batch = economics.batch(development.sealed_rows)
    out_of_fold = OutOfFold(risks[shortlist.champion], held_out, amounts, batch)
    policies = {
        name: at_break_even
        if name == "baseline"
        else choose_policy(replace(out_of_fold, risk=risk), at_break_even)
        for name, risk in risks.items()
    }

    policy = policies[shortlist.champion]
    swept = sweep(out_of_fold, policy).drop(columns="lead")
    facts = PolicyFacts(
        break_even=at_break_even.threshold,
        threshold=policy.threshold,
        amounts=policy.terms,
        typical_amounts={name: round(out_of_fold.mean(a), 12) for name, a in vars(amounts).items()},
        currency=policy.currency,
        capacity=policy.capacity,
        out_of_fold=robustness.describe_policy(out_of_fold, policy, swept),
    )
    tables = {
        "profit_by_threshold": swept,
        "sensitivity": robustness.sensitivity(out_of_fold, policy),
        "risk_bands": robustness.risk_bands(out_of_fold, policy),
    }
    if policy.threshold is None:
        logger.info("Threshold: each row's own break-even")
    else:
        logger.info("Threshold: %.4f (break-even %.4f)", policy.threshold, at_break_even.threshold)
    return Decision(policies, incumbent, batch, facts, tables)

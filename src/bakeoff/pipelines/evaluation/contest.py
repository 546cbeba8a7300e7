"""Every finalist, and the policies that need no model, on the test rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.core.weights import Weights
from bakeoff.pipelines.handoffs import ONE_ACTION, Decision, Shortlist
from bakeoff.policy.amounts import Amounts
from bakeoff.policy.policy import Policy
from bakeoff.stats.intervals import Draws, Estimate, rate_estimate
from bakeoff.stats.performance import Contestant, confusion

HALF = "_at_half"
Estimates = dict[tuple[str, str], Estimate]


def line_up(
    risks: Mapping[str, np.ndarray],
    decision: Decision,
    amounts: Amounts | None,
    lots: np.ndarray | None = None,
    weights: Weights = None,
) -> dict[str, Contestant]:
    """Each model with its choices at 0.5 and under its policy. The champion comes first."""
    if amounts is None:
        return {name: Contestant(risk, {HALF: risk > 0.5}) for name, risk in risks.items()}
    contestants = {}
    for name, risk in risks.items():
        rules = {"": decision.policies[name], HALF: replace(decision.policies[name], threshold=0.5)}
        decisions = {
            key: rule.choose(risk, amounts, decision.batch_size, lots, weights)
            for key, rule in rules.items()
        }
        contestants[name] = Contestant(risk, decisions)
    champion = next(iter(risks))
    policy, risk = decision.policies[champion], risks[champion]
    simple = simple_choices(policy, decision, risk, amounts, lots, weights)
    return contestants | {name: Contestant(None, {"": each}) for name, each in simple.items()}


def simple_choices(
    policy: Policy,
    decision: Decision,
    risk: np.ndarray,
    amounts: Amounts,
    lots: np.ndarray | None,
    weights: Weights,
) -> dict[str, np.ndarray]:
    """For everybody, for nobody and, of several actions, the champion's with the best alone."""
    facts = decision.facts
    assert facts is not None
    choices = {
        "everybody": np.full(len(risk), facts.out_of_fold.everybody_gets),
        "nobody": np.zeros(len(risk), dtype=int),
    }
    if len(policy.actions) > 1:
        only = policy.only(policy.names.index(facts.best_alone) + 1)
        found = policy.allocate(risk, amounts, decision.batch_size, lots, weights, open_to=only)
        choices[ONE_ACTION] = found.choice
    return choices


def alternatives(shortlist: Shortlist, decision: Decision) -> tuple[str, ...]:
    """What the client could do without the champion.

    Limits rule out acting on everybody. They can still be filled with no model of the rows.
    """
    if decision.incumbent:
        return ("incumbent",)
    if not decision.policies:
        return ()
    if not decision.policies[shortlist.champion].has_limits:
        return "nobody", "everybody"
    unaided = "constant" if shortlist.winner.effect else "baseline"
    return ("nobody",) if unaided == shortlist.champion else ("nobody", unaided)


def paired_leads(
    draws: Mapping[tuple[str, str], Draws],
    champion: str,
    contestants: Mapping[str, Contestant],
    rows: Rows,
    amounts: Amounts | None,
) -> Estimates:
    """The champion's measure less each other contestant's.

    Two policies often differ on a few rows, none of them an event. Resampling cannot show the event
    that might have been there, so the interval of their difference in money is widened to Wilson's.
    """
    leads = {
        (name, measure): draws[champion, measure].minus(draw).estimate()
        for (name, measure), draw in draws.items()
        if name != champion
    }
    if amounts is None:
        return leads
    y, weights = rows.y, rows.all_weights

    def reach(swing: np.ndarray) -> np.ndarray:
        """How much less, and how much more, the rows that have more at stake might gain."""
        if not (differing := swing > 0).any():
            return np.zeros(2)
        rate, *bounds = rate_estimate(y[differing], weights[differing])
        return np.abs(np.subtract(bounds, rate)) * (weights @ (differing * swing))

    ours = amounts.swing(contestants[champion].decisions[""])
    for name in contestants.keys() - {champion}:
        theirs = amounts.swing(contestants[name].decisions[""])
        below, above = np.hypot(reach(ours - theirs), reach(theirs - ours)[::-1])
        for measure, scale in (
            ("profit", 1),
            ("profit_per_1000", 1000 / weights.sum()),
            ("total_cost", -1),
        ):
            value, *ends = leads[name, measure]
            ends += [value - scale * below, value + scale * above]
            leads[name, measure] = Estimate(value, min(ends), max(ends))
    return leads


def confusion_table(contestants: Mapping[str, Contestant], rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": name, "at": "0.5" if suffix else "policy", **confusion(rows.y, act, rows.weights)}
        for name, contestant in contestants.items()
        for suffix, act in contestant.decisions.items()
        if contestant.risk is not None
    )


def estimate_table(estimates: Estimates) -> pd.DataFrame:
    records = [(*key, *estimate) for key, estimate in estimates.items()]
    return pd.DataFrame(records, columns=["model", "figure", "value", "low", "high"])

"""Every finalist, and the policies that need no model, on the test rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.core.weights import Weights
from bakeoff.pipelines.handoffs import Decision
from bakeoff.policy.amounts import Amounts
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
    """Each model with its decisions at 0.5 and under its policy."""
    if amounts is None:
        return {name: Contestant(risk, {HALF: risk > 0.5}) for name, risk in risks.items()}
    contestants = {}
    for name, risk in risks.items():
        rules = {"": decision.policies[name], HALF: replace(decision.policies[name], threshold=0.5)}
        decisions = {
            key: rule.act(risk, amounts, decision.batch_size, lots, weights)
            for key, rule in rules.items()
        }
        contestants[name] = Contestant(risk, decisions)
    for name, act in (("everybody", True), ("nobody", False)):
        contestants[name] = Contestant(None, {"": np.full(len(risk), act)})
    return contestants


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
    swing = amounts.gain(np.ones(len(y))) - amounts.gain(np.zeros(len(y)))

    def reach(differing: np.ndarray) -> np.ndarray:
        """How much less, and how much more, acting on these rows might have gained."""
        if not differing.any():
            return np.zeros(2)
        rate, *bounds = rate_estimate(y[differing], weights[differing])
        return np.abs(np.subtract(bounds, rate)) * (weights @ (differing * swing))

    ours = contestants[champion].decisions[""]
    for name in contestants.keys() - {champion}:
        theirs = contestants[name].decisions[""]
        below, above = np.hypot(reach(ours & ~theirs), reach(theirs & ~ours)[::-1])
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

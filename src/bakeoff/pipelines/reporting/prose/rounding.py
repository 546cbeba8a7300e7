"""Rounding that an interval supports, and after which gains and leads still add up."""

import numpy as np

from bakeoff.pipelines.handoffs import BY_RISK, ONE_ACTION
from bakeoff.pipelines.reporting.summary import Plan, Summary
from bakeoff.policy.money import rounded, rounding_step
from bakeoff.stats.intervals import Estimate

FAITHFUL = 0.05  # the share by which a figure may be off, so that it adds up with the others


def common_step(summary: Summary, advised: Plan) -> float:
    """To which all gains and leads are rounded. It is finer where a plan would be misstated."""
    gain, headline = summary.plans[summary.champion].gain, summary.headline
    step = rounding_step(gain.low, gain.high)
    if (lead := headline.lead) and headline.advice in ("model", "keep"):
        step = float(np.clip(rounding_step(lead.low, lead.high), step / 10, step))
    named = summary.plans.keys() & {headline.alternative, "everybody", ONE_ACTION, BY_RISK}
    for plan in (summary.plans[name] for name in named):
        error = abs(added_up(plan, advised, step).value - plan.gain.value)
        if error > max(step / 2, FAITHFUL * abs(plan.gain.value), FAITHFUL * abs(gain.value)):
            return step / 10
    return step


def rough(estimate: Estimate, step: float) -> Estimate:
    """Rounded to what its interval supports, and its value to the `step` if that is finer."""
    own = rounding_step(estimate.low, estimate.high)
    value = rounded(estimate.value, min(own, step) or own)
    return Estimate(value, rounded(estimate.low, own), rounded(estimate.high, own))


def added_up(plan: Plan, advised: Plan, step: float) -> Estimate:
    """A plan's gain, whose value differs from the others' by just their rounded leads."""
    if not plan.acted:
        return plan.gain
    of_model = rough(advised.gain, step).value + rough(advised.lead, step).value
    return plan.gain._replace(value=round(of_model - rough(plan.lead, step).value, 9))


def the_rest(whole: float, part: float) -> float:
    """Of a count, so that the rounded parts make the rounded whole, unless that misstates it."""
    rest = rounded(whole) - rounded(part)
    return rest if abs(rest - (whole - part)) <= FAITHFUL * (whole - part) else whole - part

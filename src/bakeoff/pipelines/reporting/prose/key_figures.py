"""The few figures that stand under the decision, in the report and on the first slide."""

from collections.abc import Iterator
from typing import NamedTuple

from bakeoff.core.pages import percent, points
from bakeoff.pipelines.reporting.prose.opening import count, rows_given
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, about, capital

MOST_ARMS = 3


class KeyFigure(NamedTuple):
    label: str
    value: str
    note: str


def key_figures(say: Vocabulary) -> Iterator[KeyFigure]:
    s, advice = say.summary, say.summary.headline.advice
    if advice in ("ask", "nobody"):
        return
    if s.has_model and s.policy:
        yield from _of_money(say)
    elif s.experiment:
        for name, arm in list(s.experiment.arms.items())[:MOST_ARMS]:
            value, low, high = map(points, arm.effect)
            yield KeyFigure(f"Effect of {name}", f"{value} points", f"{low} to {high}")
    elif s.has_model:
        value, low, high = map(percent, s.test["capture_at_20"])
        yield KeyFigure(f"{capital(say.events)} in the first fifth", value, f"{low} to {high}")
        value, low, high = (f"{each:.1f}" for each in s.test["lift_at_20"])
        yield KeyFigure("Against a random pick", f"{value} times", f"{low} to {high}")


def _of_money(say: Vocabulary) -> Iterator[KeyFigure]:
    s, advice = say.summary, say.summary.headline.advice
    assert s.headline.lead is not None
    plan, gain, over = say.advised, s.headline.lead, say.alternative
    if advice in ("everybody", "act"):
        gain, over = plan.gain, say.plan_name("nobody")
    label = f"The model against {over}" if advice == "keep" else f"Net gain over {over}"
    note = f"{say.per} ({say.rough_range(gain)})"
    yield KeyFigure(label.replace("`", ""), say.roughly(gain), note)
    if advice == "keep":
        return
    if advice == "everybody":
        acted = f"{plan.acted:,.0f}"
    elif len(plan.by_action) == 1:
        acted = count(say, next(iter(plan.by_action))).removeprefix("roughly ")
    else:
        # The sum of the counts in the sentence above it.
        counts = (rows_given(say, name) for name in plan.by_action)
        acted = f"{min(sum(counts), say.policy.batch_size):,.0f}"
    whole = f"{say.policy.batch_size:,}"
    note = "all of them" if acted == whole else f"of {whole}"
    yield KeyFigure(f"{capital(say.rows)} to {say.action}", acted, note)
    if s.experiment or plan.changed < plan.reached * (1 - 1e-9):
        label = f"{'More' if say.policy.event_is_wanted else 'Fewer'} {say.events}"
    else:
        label = f"{capital(say.events)} {'stopped' if say.is_refusal else 'reached'}"
    note = say.per
    if advice == "model" and say.rival:
        when = "today" if s.incumbent_acts else "otherwise"
        note += f", against {about(say.rival.changed)} {when}"
    yield KeyFigure(label, about(plan.changed), note)

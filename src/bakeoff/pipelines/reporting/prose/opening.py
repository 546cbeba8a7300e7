"""The opening: what to do, what that is worth, and what it does."""

from collections.abc import Iterator

from bakeoff.core.pages import percent, points
from bakeoff.pipelines.reporting.prose.rounding import the_rest
from bakeoff.pipelines.reporting.prose.vocabulary import (
    Vocabulary,
    about,
    capital,
    joined,
    names,
    quoted,
)
from bakeoff.pipelines.reporting.summary import ExperimentFacts, Plan
from bakeoff.policy.money import rounded
from bakeoff.stats.intervals import Estimate

FULL = 0.97  # of a capacity: the count is then given as the capacity itself


def opening(say: Vocabulary) -> list[str]:
    """The first sentence is the decision."""
    write = {
        "model": _use_the_model,
        "act": _act,
        "keep": _keep,
        "everybody": _everybody,
        "nobody": _nobody,
        "rank": _rank,
        "no model": _no_model,
        "ask": _ask,
    }[say.summary.headline.advice]
    return list(write(say))


def _use_the_model(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    assert s.headline.lead is not None
    yield f"{capital(order(say))}."
    over = say.alternative
    if s.headline.alternative == "everybody":
        over = f"the best rule that treats all alike, which is to {say.order_for_all}"
    yield f"That earns a net {say.worth(s.headline.lead)} over {over}."
    yield _result(say, say.plan)
    yield from _result_without(say)
    yield _whom(say)


def _act(say: Vocabulary) -> Iterator[str]:
    assert say.summary.headline.lead is not None
    yield f"{capital(order(say))}."
    yield f"That earns a net {say.worth(say.plan.gain)} over {say.plan_name('nobody')}."
    yield _result(say, say.plan)
    yield f"It is not yet certain that the model’s list beats {say.alternative}."


def _result_without(say: Vocabulary) -> Iterator[str]:
    """The money is a lead over the alternative, so the counts have to be set against it too."""
    s = say.summary
    if (rival := say.rival) is None:
        return
    if say.is_refusal:
        others = about(the_rest(rival.acted, rival.reached))
        yield (
            f"{capital(say.alternative)} stops about {about(rival.reached)}, and turns away "
            f"{others} good ones."
        )
    elif s.experiment or rival.changed < rival.reached * (1 - 1e-9):
        how = f"Under {say.alternative}" if s.incumbent else f"By {say.alternative}"
        if s.headline.alternative == "everybody":
            how = "Under that rule"
        yield f"{how}, that number would be about {about(rival.changed)}."
    else:
        yield f"{capital(say.alternative)} reaches about {about(rival.reached)} of them."


def order(say: Vocabulary) -> str:
    """The champion's policy, for a usual batch."""
    policy = say.policy
    if not policy.out_of_fold.acted_share:
        return f"{say.action} no {say.row}"
    counts = {name: count(say, name) for name, rows in say.plan.by_action.items() if rows}
    if say.has_choices:
        given = [f"{quoted(name)} for {rows}" for name, rows in counts.items()]
        first, *others = given or ["an action for few"]
        return f"choose {first} of {say.batch}" + (f", and {joined(others, 10)}" if others else "")
    return f"{say.action} {next(iter(counts.values()), 'few')} of {say.batch}"


def count(say: Vocabulary, action: str) -> str:
    if (most := _full_capacity(say, action)) is not None:
        return f"{most:,.0f}"
    rows = about(say.plan.by_action[action])
    return f"roughly {rows}" if rows != about(say.policy.batch_size) else "nearly all"


def rows_given(say: Vocabulary, action: str) -> float:
    """The number that `count` names."""
    return _full_capacity(say, action) or rounded(say.plan.by_action[action])


def _full_capacity(say: Vocabulary, action: str) -> float | None:
    rows, limits = say.plan.by_action[action], say.policy.limits
    for name in (f"capacity of {action}", "capacity"):
        if name in limits and rows >= FULL * limits[name].most:
            return limits[name].most
    return None


def _whom(say: Vocabulary) -> str:
    policy = say.policy
    is_limited = any(limit.one_more > 0 for limit in policy.limits.values())
    cut = policy.threshold
    if cut is None and not is_limited:
        cut = policy.out_of_fold.shared_break_even
    if say.summary.experiment:
        whom = (
            "for whom acting does most" if is_limited else "for whom acting does more than it costs"
        )
    elif say.has_choices:
        whom = f"on whom each action earns most, by their {say.risk}"
    elif cut is None and is_limited:
        whom = f"whose {say.risk}, times the money at stake, is highest"
    elif cut is None:
        whom = f"whose {say.risk}, times the money at stake, outweighs the cost"
    elif is_limited or cut == 0:
        whom = f"with the highest {say.risk}"
    else:
        whom = f"whose {say.risk} is above {percent(cut, 1)}"
    return f"The model picks those {whom}."


def _result(say: Vocabulary, plan: Plan) -> str:
    """Those reached, told from those saved."""
    s, changed = say.summary, about(abs(plan.changed))
    is_wanted = say.policy.event_is_wanted
    fewer = "more" if is_wanted == (plan.changed >= 0) else "fewer"
    outcome = f"there should be about {changed} {fewer} {say.events}"
    if s.words.success and plan.changed >= 0:
        outcome = f"about {changed} should {s.words.success}"
    if s.experiment:
        return f"By the measured effect, {outcome} because of it."
    events, others = s.plans["everybody"].reached, about(the_rest(plan.acted, plan.reached))
    reached = f"about {about(plan.reached)} of the {about(events)} {say.events}"
    if plan.reached >= 0.995 * events:
        reached = f"the {about(events)} or so {say.events}"
    if say.is_refusal:
        return f"It stops {reached}, and turns away about {others} good {say.rows}."
    if all(each.success_rate == 1 for each in say.policy.actions.values()):
        return f"It {'brings' if is_wanted else 'reaches'} {reached}; about {others} are in vain."
    if is_wanted:
        return f"Those would bring {reached} anyway, and {outcome} because of it."
    return f"It reaches {reached}, and {outcome} because of it."


def _keep(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    yield "Keep the present rule." if s.incumbent else "Keep what you do today."
    if (lead := s.headline.lead) is None:
        rival = "it" if s.incumbent else "chance does"
        yield f"The test does not show that the model ranks {say.rows} better than {rival}."
    else:
        yield no_clear_lead(say, lead)
        if s.headline.alternative == "everybody" and say.plan.gain.low > 0:
            yield (
                f"But if you {say.action} no {say.row} today, the model would earn "
                f"{say.worth(say.plan.gain)} more."
            )


def no_clear_lead(say: Vocabulary, lead: Estimate) -> str:
    loss = Estimate(-lead.value, -lead.high, -lead.low)
    if lead.high < 0:
        return f"The model would earn {say.worth(loss)} less than {say.alternative}."
    if lead.low == lead.high:
        return f"The model would decide just as {say.alternative} does."
    side = "ahead" if lead.value >= 0 else "behind"
    value, low, high = (say.money(abs(each)) for each in say.rough(lead))
    return (
        f"The model is not shown to earn more than {say.alternative}. On the test it was {side} by "
        f"{value} {say.per}, but the truth may be anywhere from {low} behind to {high} ahead."
    )


def _everybody(say: Vocabulary) -> Iterator[str]:
    plan = say.summary.plans["everybody"]
    yield f"{capital(say.order_for_all)}."
    yield f"That earns a net {say.worth(plan.gain)} over {say.plan_name('nobody')}."
    yield _result(say, plan)
    yield f"Picking among the {say.rows} is not shown to earn more."


def _nobody(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    yield f"{capital(order(say))}: at these amounts, it costs more than it brings in."
    if s.headline.lead and s.headline.lead.low > 0:
        yield f"That saves {say.worth(s.headline.lead)} against {say.alternative}."


def _rank(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    if experiment := s.experiment:
        name = max(experiment.arms, key=lambda n: experiment.sign * experiment.arms[n].effect.value)
        yield f"{capital(average_effect(say, name, experiment))}."
    else:
        top = s.test["capture_at_20"]
        yield f"{capital(say.action)} the {say.rows} with the highest {say.risk} first."
        yield (
            f"The first fifth of that list holds {percent(top.value)} of the {say.events} "
            f"({percent(top.low)} to {percent(top.high)}), {s.test['lift_at_20'].value:.1f} times "
            "as many as a random pick."
        )
    yield "No costs were given, so it is open how far acting pays."


def average_effect(say: Vocabulary, name: str, experiment: ExperimentFacts) -> str:
    arm = experiment.arms[name]
    return (
        f"with {quoted(name)}, {say.events} ran at {percent(arm.event_rate, 1)}, "
        f"against {percent(arm.control_rate, 1)} without: {points(arm.effect.value)} points "
        f"({points(arm.effect.low)} to {points(arm.effect.high)})"
    )


def _no_model(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    if s.experiment:
        yield from _no_effect(say, s.experiment)
        return
    which = "none that meets the constraints" if s.selection.ruled_out else "none"
    yield f"Use no model: {which} predicted the {say.risk} clearly better than chance."
    if s.incumbent:
        yield "Keep the present rule."
    elif s.policy and not s.policy.limits:
        for_all = s.plans["everybody"].gain
        if for_all.high < 0:
            yield f"At these amounts the best simple rule is to {say.action} no {say.row}."
        elif for_all.low > 0 and s.words.action_is_adverse:
            yield f"Check the amounts: by them, the {say.rows} as a whole lose money."
        elif for_all.low > 0:
            yield f"At these amounts the best simple rule is to {say.order_for_all}."


def _no_effect(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[str]:
    yield "Do not act on these results."
    yield (
        f"The experiment does not show that {' or '.join(map(quoted, experiment.arms))} changes "
        f"the {say.risk}, for all {say.rows} or for some."
    )
    if hinted := [n for n, arm in experiment.arms.items() if arm.effect.low * arm.effect.high > 0]:
        yield f"There is a hint of an effect of {names(hinted)}, too faint to rely on."


def _ask(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    one, question = len(s.held) == 1, s.columns.questions.get(s.held[0])
    them = "it" if one else "them"
    yield f"{'Is' if one else 'Are'} {names(s.held, 11)} known at the moment of deciding?"
    yield "Use no model until that is answered."
    if question:
        yield (
            f"With {them} a quick model has a ROC AUC of {question.auc_with:.3f}, and without "
            f"{them} {question.auc_without:.3f}; a gain like that usually comes from after the "
            "outcome."
        )
    yield f"All other figures here are without {them}."

"""The amounts that the figures rest on, where the gain comes from, and what the limits cost."""

import re
from collections.abc import Iterator

from bakeoff.pipelines.handoffs import BY_RISK, ONE_ACTION, ActionFacts
from bakeoff.pipelines.reporting.prose.opening import no_clear_lead
from bakeoff.pipelines.reporting.prose.points import MAY, MUST, SHOULD, Point
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, about, capital, quoted
from bakeoff.policy.money import rounded, rounding_step
from bakeoff.policy.policy import BUDGET

UNUSUAL = 0.1  # of the average amount
WORTH_SAYING = 0.25  # of the gain: what the limits have to cost before that is mentioned


def money(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    if s.policy is None:
        return
    yield from map(Point, amounts(say))
    if not s.has_model or not s.policy.out_of_fold.acted_share:
        return
    if s.headline.advice in ("model", "act"):
        yield from _larger_amounts(say)
    if s.headline.advice in ("everybody", "act") and s.headline.lead:
        yield Point(no_clear_lead(say, s.headline.lead))
    else:
        yield _against_nothing(say)
    yield from _present_rule(say)
    if s.headline.advice in ("model", "act"):
        yield from _other_plans(say)
    yield from _beyond_the_limits(say)
    yield from _total_cost(say)
    yield from _limits(say)


def amounts(say: Vocabulary) -> Iterator[str]:
    policy = say.policy
    first = next(iter(policy.actions.values()))
    verb = "bring in" if policy.event_is_wanted else "cost"
    stake = f"{capital(say.events)} {verb} {_amount(say, first, 'event_cost', ' each')}."
    sentences = [_of_action(say, name, each) for name, each in policy.actions.items()]
    if len(sentences) == 1:
        yield f"{stake} {sentences[0]}".strip()
    else:
        yield from filter(None, (stake, *sentences))


def _amount(say: Vocabulary, action: ActionFacts, name: str, each: str = "") -> str:
    term = action.amounts.get(name, action.amounts.get("event_value"))
    usual = action.typical_amounts[name]
    if name == "success_rate":
        shown = f"{100 * usual:.3g}%"
    else:
        shown = say.money(usual)
        if 0 < usual < 1 and round(usual, 2) != usual:  # a text message can cost half a cent
            shown = shown.replace(f"{usual:.2f}", f"{usual:.6f}".rstrip("0"))
    if isinstance(term, str):
        return f"{shown}{each} on average ({quoted(_formula(say, term))})"
    return shown + each


def _formula(say: Vocabulary, term: str) -> str:
    """With the columns' labels, and a sign for times."""
    labelled = re.sub(r'"([^"]+)"|\w+', lambda found: say.label(found[1] or found[0]), term)
    return say.label(term) if term in say.summary.words.columns else labelled.replace("*", "×")


def _of_action(say: Vocabulary, name: str, action: ActionFacts) -> str:
    usual, parts = action.typical_amounts, []
    needless = "in vain" if say.policy.event_is_wanted else "needlessly"
    who = quoted(name) if name else f"Each {say.row} that you {say.action}"
    if usual["action_cost"]:
        parts.append(f"costs {_amount(say, action, 'action_cost')}")
    if usual["false_alarm_cost"]:
        amount = _amount(say, action, "false_alarm_cost")
        if parts or name:
            parts.append(f"{'' if parts else 'costs '}{amount} where it is done {needless}")
        else:
            parts.append(f"{needless} costs {amount}")
    text = f"{who} {', and '.join(parts)}." if parts else ""
    if action.success_rate is None or say.is_refusal:
        return text
    rate, subject = _amount(say, action, "success_rate"), "It" if text and name else quoted(name)
    subject = subject if name else "Acting"
    if say.policy.event_is_wanted and action.success_rate == 1:
        return f"{text} No {say.events} are assumed to come without it.".strip()
    does = f"work for {rate} of the {say.events} that it reaches"
    if say.policy.event_is_wanted:
        does = f"add {rate} to the {say.events} of those whom it reaches"
    return f"{text} {subject} is assumed to {does}.".strip()


def _against_nothing(say: Vocabulary) -> Point:
    plan, headline = say.plan, say.summary.headline
    cost = say.money(round(rounded(plan.cost), 2))
    if headline.advice == "model" and headline.alternative == "nobody" and plan.cost:
        return Point(f"The gain is what is left after costs of about {cost} {say.per}.")
    earns = "earns" if headline.advice == "model" else "would earn"
    after = f", after costs of about {cost}" if plan.cost else ""
    if after and say.is_refusal:
        after = f", after giving up about {cost} on those it turns away"
    worth = say.worth(say.gain(say.summary.champion))
    return Point(f"Against {say.plan_name('nobody')}, the model {earns} {worth}{after}.")


def _earns(say: Vocabulary, name: str) -> str:
    gain, own = say.rough(say.gain(name)).value, say.summary.plans[name].gain
    if own.low <= 0 <= own.high and abs(own.value) < rounding_step(own.low, own.high):
        return "about breaks even"
    return f"{'earns' if gain >= 0 else 'loses'} {say.money(abs(gain))}"


def _larger_amounts(say: Vocabulary) -> Iterator[Point]:
    """Without this, the events on the list times the average amount would not give the gain."""
    plan, first = say.plan, next(iter(say.policy.actions.values()))
    if say.summary.experiment or plan.changed <= 0:
        return
    each, usual = (plan.gain.value + plan.cost) / plan.changed, first.typical_amounts["event_cost"]
    if abs(each - usual) > UNUSUAL * usual:
        verb = "bring in" if say.policy.event_is_wanted else "cost"
        yield Point(
            f"The {say.events} on the model’s list {verb} {'more' if each > usual else 'less'} "
            f"than the average: about {say.money(rounded(each))} each.",
            SHOULD,
        )


def _present_rule(say: Vocabulary) -> Iterator[Point]:
    plans, alternative = say.summary.plans, say.summary.headline.alternative
    if alternative == "incumbent":
        formula = say.summary.incumbent_formula
        rule = f" ({quoted(_formula(say, formula))})" if formula else ""
        yield Point(
            f"{capital(say.alternative)}{rule} picks about {about(plans[alternative].acted)}, "
            f"reaches "
            f"{about(plans[alternative].reached)} {say.events}, and {_earns(say, alternative)}."
        )


def _other_plans(say: Vocabulary) -> Iterator[Point]:
    """Besides the alternative, each simpler way that a reader would ask about."""
    s, policy = say.summary, say.policy
    plans, alternative = s.plans, s.headline.alternative
    others = [name for name in (ONE_ACTION, BY_RISK) if name in plans]
    if s.champion == "proportional":
        others.remove(BY_RISK)
    if not policy.limits and alternative != "everybody":
        others.append("everybody")
    if alternative == "everybody" and not s.experiment and plans["baseline"].acted:
        is_all = plans["baseline"].acted >= plans["everybody"].acted * (1 - 1e-9)
        others += [] if is_all else ["baseline"]
    rest = [name for name in policy.actions if name != policy.best_alone]
    for name in others:
        lead = plans[name].lead
        text = f"{capital(say.plan_name(name))} {_earns(say, name)}"
        who = f"{quoted(rest[0])} is" if len(rest) == 1 else "the other actions are"
        if name == ONE_ACTION and lead.low <= 0:
            text += f"; {who} not shown to add to that"
        elif name == ONE_ACTION:
            text += f"; {who} worth a further {say.roughly(lead)} ({say.rough_range(lead)})"
        elif plans[name].gain.low > 0:
            text += f"; the model’s lead is {say.roughly(lead)} ({say.rough_range(lead)})"
        yield Point(f"{text}.", SHOULD if lead.low > 0 else MUST)


def _total_cost(say: Vocabulary) -> Iterator[Point]:
    s, policy = say.summary, say.policy
    if s.words.costs and not policy.event_is_wanted and not s.experiment:
        scale = policy.batch_size / (
            s.data.sampling.test_rows_stand_for if s.data.sampling else s.rows.test
        )
        totals = [
            say.money(rounded(each["total_cost"].value * scale, say.step))
            for each in (s.test, s.without_model["everybody"], s.without_model["nobody"])
        ]
        yield Point(
            f"The total cost is {totals[0]} {say.per}, against {totals[1]} if you {say.action} "
            f"all, and {totals[2]} if none.",
            SHOULD,
        )


def gain_without_limits(say: Vocabulary) -> float:
    """At least this much more could be earned. It is 0 unless it is a good part of the gain."""
    if not say.policy.limits or say.is_refusal:
        return 0
    capacity, everybody = say.policy.out_of_fold.capacity, say.summary.plans["everybody"]
    if capacity:
        more = capacity.cost_per_batch
    else:
        more = -everybody.lead.value if everybody.lead.high < 0 else 0
    return more if more >= WORTH_SAYING * abs(say.plan.gain.value) else 0


def _beyond_the_limits(say: Vocabulary) -> Iterator[Point]:
    if more := gain_without_limits(say):
        earn = f"earn about {say.money(rounded(more))} {say.per} more"
        if capacity := say.policy.out_of_fold.capacity:
            rows = f"about {about(capacity.actions_without_limit)} {say.rows}"
            yield Point(f"With no limit on capacity, you would {say.action} {rows}, and {earn}.")
        else:
            yield Point(f"With no limits, you could {earn}.")


def _limits(say: Vocabulary) -> Iterator[Point]:
    policy = say.policy
    for name, limit in policy.limits.items():
        most = say.money(limit.most) if name == BUDGET else f"{limit.most:,.0f}"
        start = f"{capital(say.limit(name))}, {most} {say.per},"
        if limit.one_more > 0:
            further = f"each further {say.money(1) if policy.currency else 'unit'}"
            unit = further if name == BUDGET else "one more place"
            earned = say.money(round(rounded(limit.one_more), 2))
            yield Point(f"{start} is used up; {unit} would earn a net {earned}.")
        else:
            yield Point(f"{start} is not used up.", MAY)
    if policy.rest_days:
        yield Point(
            f"Nobody is acted on twice in {policy.rest_days:,} days. Once many are waiting that "
            "out, the gain will be lower."
        )

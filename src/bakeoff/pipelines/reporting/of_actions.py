"""What the recommendation says of several actions, and of the limits on them."""

from collections.abc import Iterator

from bakeoff.core.pages import percent
from bakeoff.pipelines.handoffs import ONE_ACTION
from bakeoff.pipelines.reporting.points import SHOULD, Point
from bakeoff.pipelines.reporting.vocabulary import Vocabulary, capital, joined, quoted
from bakeoff.policy.policy import BUDGET


def action_points(say: Vocabulary) -> Iterator[Point]:
    policy = say.policy
    if alone := say.summary.without_model.get(ONE_ACTION):
        lead = alone.champion_lead["profit_per_1000"]
        yield Point(
            f"The best single action, {quoted(policy.best_alone)}, would gain "
            f"{say.money(alone['profit_per_1000'].value)} per 1,000; having all the actions adds "
            f"{say.money(lead.value)} ({say.money_range(lead)})."
        )
    for name, limit in policy.limits.items():
        if limit.one_more > 0 and not (name == "capacity" and policy.out_of_fold.capacity):
            unit = f"each further {say.money(1)} in it" if name == BUDGET else "one more action"
            net = ", after its own cost" if name == BUDGET else ""
            yield Point(
                f"{capital(say.limit(name))} is used up: {unit} would earn "
                f"{say.money(limit.one_more)}{net}."
            )
    if policy.rest_days:
        yield Point(
            f"Nobody is acted on twice in {policy.rest_days:,} days. These figures are for "
            f"{policy.batch_size:,} {say.rows} like the table's, none of them resting.",
            SHOULD,
        )


def assumed_rates(say: Vocabulary) -> Iterator[Point]:
    policy = say.policy
    does = "add" if policy.event_is_wanted else "prevent"
    used = {name: each for name, each in policy.actions.items() if each.lowest_success_rate}
    if len(policy.actions) > 1 and used:
        rates = joined(
            (
                f"{percent(each.success_rate)} for {quoted(name)} (it loses money below "
                f"{percent(each.lowest_success_rate)})"
                for name, each in used.items()
            ),
            10,
        )
        yield Point(f"The share of {say.events} that acting will {does} is assumed: {rates}.")
    elif used:
        (action,) = used.values()
        rate = percent(action.success_rate)
        assumption = (
            f"bring {say.events} equal to {rate} of those predicted among the {say.rows} it reaches"
            if policy.event_is_wanted
            else f"prevent {rate} of the {say.events} it reaches"
        )
        yield Point(
            f"The action is assumed to {assumption}; below {percent(action.lowest_success_rate)}, "
            "this policy loses money."
        )

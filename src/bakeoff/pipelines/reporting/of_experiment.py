"""What the recommendation says of an experiment."""

from collections.abc import Iterator

from bakeoff.core.pages import percent, points
from bakeoff.pipelines.handoffs import BY_RISK
from bakeoff.pipelines.reporting.of_actions import action_points
from bakeoff.pipelines.reporting.points import MAY, SHOULD, Point
from bakeoff.pipelines.reporting.summary import ExperimentFacts, Tested
from bakeoff.pipelines.reporting.vocabulary import Vocabulary, capital, joined, names, quoted

SOME = 0.05  # of the rows


def decision(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[str]:
    s = say.summary
    if not s.has_model:
        yield (
            f"Do not act on these results: the experiment does not show that "
            f"{' or '.join(map(quoted, experiment.arms))} changes the {say.risk}, for all "
            f"{say.rows} or for some."
        )
        if hinted := [
            n for n, arm in experiment.arms.items() if arm.effect.low * arm.effect.high > 0
        ]:
            yield (
                f"All {say.rows} together do hint at an effect of {names(hinted)}. But the choice "
                f"is made without the test {say.rows}, and by a stricter bar, which it misses: "
                "repeat the experiment."
            )
        return
    if s.policy is None:
        name = max(experiment.arms, key=lambda n: experiment.sign * experiment.arms[n].effect.value)
        yield f"{capital(_average(say, name, experiment))}."
        yield "No economics were given, so nothing says whether acting pays, or on whom."
        return
    if not s.policy.out_of_fold.acted_share:
        yield f"{capital(say.rule)}: at these amounts, the measured effect pays for no action."
        return
    profit = s.test["profit_per_1000"]
    yield f"{capital(say.rule)}."
    yield (
        f"On {s.rows.test:,} test {say.rows} of the experiment, this "
        f"{'gained' if profit.value >= 0 else 'lost'} {say.money(abs(profit.value))} per 1,000 "
        f"compared with doing nothing (95% interval: {say.money_range(profit)}). The effect is "
        "measured, not assumed."
    )
    everybody = s.without_model["everybody"].champion_lead["profit_per_1000"]
    if profit.low <= 0:
        yield "The test cannot rule out that this earns nothing, so treat it as a trial."
    elif not s.policy.limits and everybody.low <= 0 and s.test["acted_share"].value < 1:
        yield (
            f"It does not clearly beat giving {quoted(say.everybody_gets)} to all, which needs no "
            "model."
        )


def closing_lines(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[str]:
    s = say.summary
    yield (
        f"Champion: {s.champion} ({say.champion})"
        if s.has_model
        else "Champion: none. No effect is shown, so no model is shipped."
    )
    for name, arm in experiment.arms.items():
        low, high = points(arm.effect.low), points(arm.effect.high)
        yield f"Effect of {name}: {points(arm.effect.value)} points (95% interval {low} to {high})"
    if s.has_model and s.policy:
        profit = s.test["profit_per_1000"]
        yield (
            f"Policy: {say.rule.replace('`', '')}; test profit per 1,000 "
            f"{say.money(profit.value)} ({say.money_range(profit)})"
        )


def evidence(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[Point]:
    s = say.summary
    for name in experiment.arms:
        yield Point(f"{capital(_average(say, name, experiment))}.")
    if not s.has_model:
        yield Point(f"No way of picking {say.rows} found any whom acting changes more than others.")
        return
    if s.champion == "constant":
        yield Point(
            f"Nothing shows that the effect differs between {say.rows}, so the model has one "
            "effect for all."
        )
    else:
        qini = s.test["qini"]
        agrees = "confirms" if qini.low > 0 else "alone is too small to confirm"
        yield Point(
            f"The effect differs between {say.rows}: {say.champion} clearly beat one effect for "
            f"all in cross-validation. The test {agrees} that."
        )
        if s.columns.leading:
            yield Point(f"The effect depends most on {say.labels(s.columns.leading[:3])}.", SHOULD)


def trade_offs(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[Point]:
    s = say.summary
    if not s.has_model:
        yield Point(
            "An effect inside those intervals may still exist; acting now would be a guess."
        )
    elif s.policy is None or not s.policy.out_of_fold.acted_share:
        yield Point("Acting pays only where its effect is worth more than it costs.")
    else:
        changed, everybody = s.test["events_changed_per_1000"], s.without_model["everybody"]
        yield Point(
            f"Per 1,000 {say.rows}, the policy {'adds' if experiment.sign > 0 else 'prevents'} "
            f"{changed.value:,.0f} {say.events} ({changed.low:,.0f} to {changed.high:,.0f})."
        )
        beyond = ", beyond the limits," if s.policy.limits else ""
        whom = "all within its reach" if experiment.has_limited_reach else "all"
        yield Point(
            f"Giving {quoted(say.everybody_gets)} to {whom}{beyond} {_against(say, everybody)}"
        )
        if s.champion != "proportional":
            by_risk = s.without_model[BY_RISK]
            yield Point(f"Targeting the {s.words.riskiest} {_against(say, by_risk)}")
        yield from action_points(say)


def risks(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[Point]:
    s = say.summary
    if experiment.has_limited_reach:
        reach = joined(f"{quoted(n)} on {percent(arm.reach)}" for n, arm in experiment.arms.items())
        yield Point(
            f"The effects hold only among {say.rows} that could have been given the action: it "
            f"tried {reach} of them. The model gives no action to {say.rows} unlike those."
        )
    if s.has_model and (
        unused := [name for name, arm in experiment.arms.items() if not arm.is_used]
    ):
        yield Point(
            f"The development rows showed no effect of {names(unused)}, so it is given to nobody."
        )
    for name, arm in experiment.arms.items():
        if arm.harmed_share >= SOME and experiment.sign * arm.harm.value < 0:
            yield Point(
                f"The model expects {quoted(name)} to harm {percent(arm.harmed_share)} of "
                f"{say.rows}. On the test, its effect on those was {points(arm.harm.value)} "
                f"points ({points(arm.harm.low)} to {points(arm.harm.high)})."
            )
    yield Point(
        "Every column has to date from before the draw. One that acting changed can hide an "
        "effect or invent one, and the audit finds only clear cases.",
        SHOULD,
    )
    harmful = [
        n
        for n, arm in experiment.arms.items()
        if max(experiment.sign * arm.effect.low, experiment.sign * arm.effect.high) < 0
    ]
    if harmful and s.policy:
        yield Point(f"On average, {names(harmful)} does harm.")
    yield Point(
        f"The effects hold only while the actions, and the {say.rows}, stay as they were in the "
        "experiment.",
        MAY if s.has_model else SHOULD,
    )


def next_step(say: Vocabulary) -> Point:
    s = say.summary
    if not s.has_model:
        return Point("Run a larger experiment, or try another action.")
    if s.policy is None:
        return Point(
            f"Put what {say.events} and actions cost under `economics` and run again, to learn "
            "whom to act on."
        )
    if not s.policy.out_of_fold.acted_share:
        return Point("Check the amounts, or try another action.")
    return Point(
        "Confirm the amounts, and keep a random share untouched to see whether the effect lasts."
    )


def limits(say: Vocabulary) -> Iterator[Point]:
    yield Point(
        f"What acting does to one given {say.row}: it measures averages among similar ones."
    )
    yield Point("Whether the action is fair and lawful.", SHOULD)


def _average(say: Vocabulary, name: str, experiment: ExperimentFacts) -> str:
    arm = experiment.arms[name]
    return (
        f"with {quoted(name)}, the rate of {say.event} was {percent(arm.event_rate, 1)}, against "
        f"{percent(arm.control_rate, 1)} without: {points(arm.effect.value)} points (95% interval "
        f"{points(arm.effect.low)} to {points(arm.effect.high)})"
    )


def _against(say: Vocabulary, rival: Tested) -> str:
    own, lead = rival["profit_per_1000"], rival.champion_lead["profit_per_1000"]
    return (
        f"would {'gain' if own.value >= 0 else 'lose'} {say.money(abs(own.value))} per 1,000; the "
        f"policy's lead is {say.money(lead.value)} ({say.money_range(lead)})."
    )

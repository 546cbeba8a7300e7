"""What could make the figures wrong, the gravest first."""

import math
from collections.abc import Iterator

from bakeoff.core.pages import percent, points
from bakeoff.models.catalogue import BLEND, MADE
from bakeoff.pipelines.handoffs import Trend
from bakeoff.pipelines.reporting.prose.fairness import fairness
from bakeoff.pipelines.reporting.prose.points import SHOULD, Point
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, joined, names, quoted
from bakeoff.pipelines.reporting.summary import ExperimentFacts
from bakeoff.stats.metrics import METRICS

JUMP_AUC, JUMP_SHARE = 0.02, 0.4  # the share is of the way to an AUC of 1
SOME = 0.05  # of the rows


def risks(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    yield from map(Point, s.data.warnings)
    if s.experiment:
        yield from _of_experiment(say, s.experiment)
    elif s.has_model and s.policy:
        yield from _assumed_rates(say)
    yield from _leaks(say)
    yield from fairness(say)
    yield from _disagreements(say)
    yield from _jump(say)
    if s.data.trend:
        yield Point(_trend(say, s.data.trend))
    yield from _failed_checks(say)
    if s.data.sampling or not s.experiment:
        yield Point(_event_rate(say))
    if s.has_model and say.is_refusal:
        yield Point(
            f"The figures hold for {say.rows} like those in your data. They say nothing of a kind "
            "that was always turned away.",
            SHOULD,
        )
    if s.shipped and s.model.trained_on == "all rows":
        yield Point(f"The model in use was fitted again on all {say.rows}, after the test.")


def _assumed_rates(say: Vocabulary) -> Iterator[Point]:
    actions, floors = say.policy.actions, []
    for name, share in say.advised.costs_take.items():
        rate = min(share * actions[name].typical_amounts["success_rate"], 1)
        floors.append(percent(rate, int(rate < 0.1)) + (f" for {quoted(name)}" if name else ""))
    if floors and not say.is_refusal:
        yield Point(
            f"How often acting works is assumed, not measured. Below {joined(floors, 10)}, it "
            "loses money."
        )


def _leaks(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    questions = {name: each for name, each in s.columns.questions.items() if name not in s.held}
    if questions:
        each = next(iter(questions.values()))
        yield Point(
            f"Is {names(questions)} known at the moment of deciding? It looks too good, so it was "
            f"left out. With it, a quick model’s ROC AUC is {each.auc_with:.3f}, against "
            f"{each.auc_without:.3f}."
        )
    if leaks := [name for name in s.columns.leaks if name not in questions]:
        what = (
            "gives the outcome away, and was"
            if len(leaks) == 1
            else "give the outcome away, and were"
        )
        yield Point(f"{names(leaks, 8)} {what} left out.")
    if (s.has_model or s.experiment) and (strong := s.columns.strong):
        text = (
            f"{say.labels(strong, 3)} {'tells' if len(strong) == 1 else 'each tell'} much of the "
            "outcome. If that is not known at the moment of deciding, these figures are too good."
        )
        if s.data.logs and not s.data.snapshots:
            text += " Check that the outcome’s period begins no earlier than the decision date."
        yield Point(text)


def _disagreements(say: Vocabulary) -> Iterator[Point]:
    columns = say.summary.columns
    for name, (lower, higher) in columns.disagreements.items():
        way, found = ("rise", "lower") if columns.directions[name] == "up" else ("fall", "higher")
        yield Point(
            f"The {say.summary.words.risk} may only {way} with {quoted(say.label(name))}, but the "
            f"data disagree: all else equal, it is clearly {found} at {quoted(higher)} than at "
            f"{quoted(lower)}."
        )


def _jump(say: Vocabulary) -> Iterator[Point]:
    """Made features that remove much of what every other model gets wrong are worth a question."""
    s = say.summary
    aucs = {name: row.roc_auc_mean for name, row in s.selection.candidates.items()}
    others = [auc for name, auc in aucs.items() if name not in (MADE, BLEND) and auc > 0.5]
    if not s.columns.made or not others:
        return
    with_them, without = aucs[MADE], max(others)
    if with_them - without >= max(JUMP_AUC, JUMP_SHARE * (1 - without)):
        yield Point(
            f"Combinations of columns, above all {names(s.columns.made[:2])}, lift ROC AUC from "
            f"{without:.2f} to {with_them:.2f}. Such a jump can come from how the file was "
            f"compiled: check that new {say.rows} will be prepared in the same way."
        )


def _trend(say: Vocabulary, trend: Trend) -> str:
    text = f"The outcome moves with {quoted(trend.column)}, and the test mixes all dates."
    if (latest := percent(trend.latest_event_rate)) != percent(trend.event_rate):
        text += (
            f" {latest} of the latest tenth of {say.rows} are {say.events}, against "
            f"{percent(trend.event_rate)} overall."
        )
    if not math.isnan(trend.latest_auc):
        text += (
            f" Trained on earlier {say.rows}, a quick model has a ROC AUC of "
            f"{trend.latest_auc:.2f} on the latest fifth ({trend.mixed_auc:.2f} with dates mixed)."
        )
    return text


def _failed_checks(say: Vocabulary) -> Iterator[Point]:
    meanings = {
        "test_once": f"Other models or amounts were tried on the same test {say.rows} before, "
        "which can flatter the figures.",
        "calibrated": f"On the test, the predicted {say.summary.words.risk} was off by more than "
        "chance, so the list may be too long or too short.",
    }
    failed = {code for code, check in say.summary.checks.items() if check.status == "failed"}
    if "test_agrees" in failed:
        yield Point(_test_differs(say))
    yield from (Point(text) for code, text in meanings.items() if code in failed)


def _test_differs(say: Vocabulary) -> str:
    s = say.summary
    metric, tried = s.selection.metric, s.selection.candidates[s.champion].mean
    tested = s.test["profit_per_1000" if metric == "profit" else metric].value
    if (tested > tried) != (metric in METRICS and METRICS[metric].sign < 0):
        return (
            f"The model did better on the test than on the other {say.rows}, by more than chance "
            "usually gives. Expect somewhat less than these figures."
        )
    return (
        f"The model did worse on the test than on the other {say.rows}, by more than chance "
        "usually gives. Find out whether the two differ; these figures are the lower ones."
    )


def _event_rate(say: Vocabulary) -> str:
    data = say.summary.data
    text = f"The figures assume that {say.events} run at {percent(data.event_rate, 1)}"
    if data.sampling:
        return f"{text}. The data is a sample, with {percent(data.sampling.extract_event_rate, 1)}."
    if data.snapshots:
        return f"{text}, as at the earlier dates."
    return (
        f"{text}, as in your data. If that is a sample with extra {say.events}, they are too high."
    )


def _of_experiment(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[Point]:
    s, arms = say.summary, experiment.arms
    if not s.has_model:
        yield Point("An effect within those ranges may still exist.")
        return
    if experiment.has_limited_reach:
        reach = joined(f"{quoted(name)} on {percent(arm.reach)}" for name, arm in arms.items())
        yield Point(
            f"The effects hold only among {say.rows} that could have been given the action: it "
            f"tried {reach} of them. The model gives no action to {say.rows} unlike those."
        )
    if unused := [name for name, arm in arms.items() if not arm.is_used]:
        yield Point(f"No effect of {names(unused)} was shown, so the model gives it to nobody.")
    for name, arm in arms.items():
        if arm.harmed_share >= SOME and experiment.sign * arm.harm.value < 0:
            yield Point(
                f"The model expects {quoted(name)} to backfire for {percent(arm.harmed_share)} of "
                f"{say.rows}, by a point or more. On the test, its effect on those was "
                f"{points(arm.harm.value)} points "
                f"({points(arm.harm.low)} to {points(arm.harm.high)})."
                + (" The model does not choose it for them." if s.policy else "")
            )
        if s.policy and max(experiment.sign * end for end in arm.effect[1:]) < 0:
            yield Point(f"On average, {quoted(name)} backfires.")
    yield Point(
        f"The effects hold only while the actions and the {say.rows} stay as they were in the "
        "experiment. A repeated action may work less well."
    )
    yield Point(
        "If any of the data was filled in after the campaign began, it can hide an effect or "
        "invent one.",
        SHOULD,
    )

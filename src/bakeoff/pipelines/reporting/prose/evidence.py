"""How far the figures can be trusted, in words for a manager."""

from collections.abc import Iterator

from bakeoff.core.pages import percent
from bakeoff.pipelines.reporting.prose.opening import average_effect
from bakeoff.pipelines.reporting.prose.points import MAY, MUST, SHOULD, Point
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, capital, quoted
from bakeoff.pipelines.reporting.summary import ExperimentFacts
from bakeoff.stats.intervals import Estimate

SWAPPED_ROWS = 20  # fewer say nothing of a rate


def evidence(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    if s.experiment:
        yield from _of_experiment(say, s.experiment)
        return
    if not s.has_model:
        yield Point(
            f"{_count(say)} tried on {s.selection.compared_rows:,} {say.rows} and "
            f"{len(s.columns.used):,} column{'s' * (len(s.columns.used) != 1)}. A real but weak "
            "pattern can hide in a table of this size."
        )
        yield from _tested_on(say)
        return
    yield Point(f"The figures come from {_test_rows(say)}. Ranges are 95% intervals.")
    yield _model(say)
    yield from _price_of_simplicity(say)
    yield from _against_the_present_rule(say)
    yield from _tested_on(say)
    yield from _over_time(say)
    yield from _cost_of_directions(say)
    protected = [name for name, decision in s.columns.dropped.items() if decision == "protected"]
    if protected and s.policy and not s.gaps:
        yield Point(
            f"The model does not see {say.labels(protected)}. On the test, each sizeable group was "
            f"{say.favourable} at least four fifths as often as any other.",
            SHOULD,
        )


def _fitted(say: Vocabulary) -> int:
    return sum(row.verdict != "failed" for row in say.summary.selection.candidates.values()) - 1


def _count(say: Vocabulary) -> str:
    return f"In all, {_fitted(say)} models were" if _fitted(say) > 1 else "One model was"


def _test_rows(say: Vocabulary) -> str:
    data, count = say.summary.data, f"{say.summary.rows.test:,}"
    latest = "the latest " if data.split == "time" else ""
    text = f"{latest}{count} {say.rows}, which the model had never seen"
    if data.snapshots:
        text = f"{count} {say.rows} active on {data.snapshots.dates[-1]}, a date new to the model"
    return f"{text}, weighted to the real {say.rows}" if data.sampling else text


def _model(say: Vocabulary) -> Point:
    s = say.summary
    text = f"The model is {say.champion}"
    text += f", chosen among {_fitted(say)} kinds." if _fitted(say) > 1 else "."
    if s.policy:
        top = percent(s.test["capture_at_20"].value)
        text += f" Its {s.words.riskiest} fifth held {top} of the {say.events}."
    auc = s.test["roc_auc"]
    return Point(
        f"{text} Its ROC AUC is {auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f}), where 0.5 is "
        "chance and 1 is perfect."
    )


def _in_batch(say: Vocabulary, per_1000: Estimate) -> Estimate:
    return Estimate(*(each * say.policy.batch_size / 1000 for each in per_1000))


def _price_of_simplicity(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    found = s.selection.profit_differences.get(s.champion)
    if s.selection.reason in ("simplest", "constraint") and found and found.high < 0:
        price = _in_batch(say, Estimate(-found.value, -found.high, -found.low))
        what = "simplicity" if s.selection.reason == "simplest" else "the constraints"
        yield Point(f"Against {say.title(s.best)}, the price of {what} is {say.worth(price)}.")


def _against_the_present_rule(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    if s.incumbent is None:
        return
    # A yes or no has a low AUC however good the score behind it, which would flatter the model.
    if not s.incumbent_is_decision:
        lead, auc = s.incumbent.champion_lead["roc_auc"], s.incumbent["roc_auc"].value
        verdict = "does not clearly rank better"
        if lead.low > 0 or lead.high < 0:
            verdict = f"ranks {'better' if lead.low > 0 else 'worse'}"
        yield Point(f"It {verdict} than the present rule, whose ROC AUC is {auc:.2f}.")
    sides = {"model only": "only the model", "present rule only": "only the present rule"}
    parts = [
        f"{percent(swap.event_rate.value)} of the {swap.rows:,} that {who} picks"
        for side, who in sides.items()
        if (swap := s.swaps.get(side)) and swap.rows >= SWAPPED_ROWS
    ]
    if parts:
        yield Point(f"On the test, {say.events} were {', and '.join(parts)}.", SHOULD)


def _tested_on(say: Vocabulary) -> Iterator[Point]:
    data = say.summary.data
    if taken := data.snapshots:
        yield Point(
            f"It learnt from {len(taken.dates) - 1} earlier date{'s' * (len(taken.dates) > 2)}. "
            f"Active means a line in {quoted(taken.log)} in the {taken.active_days} days before."
        )
    elif data.group and data.split != "client":
        yield Point(f"It was tested on new values of {quoted(data.group)}: none was in training.")
    elif data.known_key:
        yield Point(
            f"It was tested on known values of {quoted(data.known_key)}, which training also had. "
            "On new ones it may do worse."
        )


def _over_time(say: Vocabulary) -> Iterator[Point]:
    if (periods := say.summary.periods) is None or not say.summary.data.time:
        return
    spans = [" to ".join(dict.fromkeys(span)) for span in (periods.development, periods.test)]
    text = f"It learnt from {spans[0]}, and was tested on {spans[1]}."
    if periods.roc_auc:
        text += " Period by period, its ROC AUC ran from {:.2f} to {:.2f}.".format(*periods.roc_auc)
    yield Point(text)


def _cost_of_directions(say: Vocabulary) -> Iterator[Point]:
    if (cost := say.summary.selection.direction_cost) is None:
        return
    auc, gain = cost
    start = (
        f"The model keeps to the direction that was set for "
        f"{say.labels(say.summary.columns.directions)}. That"
    )
    if (gain or auc).value <= 0:
        yield Point(f"{start} loses no accuracy.", MAY)
    elif gain:
        yield Point(
            f"{start} costs {say.worth(_in_batch(say, gain))}.", MUST if gain.low > 0 else SHOULD
        )
    else:
        yield Point(f"{start} costs {auc.value:.3f} in ROC AUC ({auc.low:.3f} to {auc.high:.3f}).")


def _of_experiment(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[Point]:
    s = say.summary
    text = f"Chance decided which of {sum(s.rows):,} {say.rows} got what."
    if s.has_model and s.policy:
        text += f" The money is measured on {s.rows.test:,} of them that the model had never seen."
    yield Point(f"{text} Ranges are 95% intervals.")
    for name in experiment.arms:
        yield Point(f"{capital(average_effect(say, name, experiment))}.")
    if s.champion in ("baseline", "constant"):
        yield Point(f"Nothing shows that acting changes some {say.rows} more than others.")
    else:
        agrees = "confirms" if s.test["qini"].low > 0 else "alone is too small to confirm"
        yield Point(f"The effect clearly differs between {say.rows}. The test {agrees} that.")

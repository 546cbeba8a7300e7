"""Going through the log, batch by batch, to the status of the latest."""

from collections import defaultdict
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from bakeoff.core.pages import percent
from bakeoff.parameters import Monitoring, Report
from bakeoff.pipelines.monitoring import drift as drifting
from bakeoff.pipelines.monitoring import effect as effects
from bakeoff.pipelines.monitoring import verdict
from bakeoff.pipelines.monitoring.evidence import Evidence, gather
from bakeoff.pipelines.monitoring.status import (
    LEVELS,
    BatchFacts,
    Drift,
    Effect,
    Expected,
    Judged,
    Measured,
    Realised,
    Reason,
    Status,
    TrendPoint,
    worst,
)
from bakeoff.policy.money import money
from bakeoff.shipped.entries import SCORE
from bakeoff.shipped.log import Batch, Log, matured
from bakeoff.stats.intervals import Z

GAIN = "profit_per_1000"


@dataclass(frozen=True)
class Seen:
    """One batch, reduced to what the verdicts need."""

    batch: Batch
    drift: list[Drift]
    expected: Expected
    evidence: Evidence | None
    decided: pd.DataFrame | None  # its rows with an outcome, without their bands
    unripe: int  # outcomes that were known too early to count


def read_history(log: Log, outcomes: dict[str, pd.DataFrame], settings: Monitoring) -> list[Seen]:
    history = []
    for batch in log.batches():
        if (rows := log.rows(batch)) is None:
            continue
        evidence, decided, unripe = None, None, 0
        if (known := outcomes.get(batch.key)) is not None:
            ripe = matured(known, batch, settings.outcome_days)
            unripe, joined = len(known) - len(ripe), rows.merge(ripe[["key", "outcome"]], on="key")
            if len(joined):
                evidence = gather(batch, joined, settings.acted)
                decided = joined.loc[:, ~joined.columns.str.startswith("band_")]
        history.append(
            Seen(
                batch,
                drifting.find_drift(batch),
                drifting.expected(rows),
                evidence,
                decided,
                unripe,
            )
        )
    return history


def status_of(history: list[Seen], settings: Monitoring, words: Report) -> Status:
    """Evidence accumulates for each version. The effect of acting is pooled over all of them."""
    effect, by_action = _effects(history) if settings.acted else (None, {})
    of_version: dict[int, list[Seen]] = defaultdict(list)
    judgements: dict[int, verdict.Judgement] = {}
    trend, gains = [], {}
    for seen in history:
        batch, own = seen.batch, of_version[seen.batch.version]
        own.append(seen)
        figures = {}
        if seen.evidence and seen.decided is not None:
            parts = [each.evidence for each in own if each.evidence]
            judgements[batch.version] = verdict.judge(parts, judgements.get(batch.version), words)
            figures = _figures(seen.evidence)
            if gain := effects.gain_per_1000(
                seen.decided, settings.acted, effect, batch.event_is_wanted
            ):
                figures[GAIN], gains[batch.key] = gain, (gain, len(seen.decided))
        judgement = judgements.get(batch.version)
        reasons = _reasons(own, judgement)
        evidence = "enough" if judgement and judgement.evidence.judged.is_enough else "too little"
        trend.append(_trend_point(seen, worst(reasons), evidence, figures))

    of_each = {f"'{name}'": each for name, each in by_action.items()}
    stopped = {f"'{name}'" for name in by_action.keys() - (seen.expected.actions or {}).keys()}
    for subject, each in (of_each or ({"the action": effect} if effect else {})).items():
        reasons.append(_effect_reason(subject, each, words, batch, subject in stopped))
    realised = _realised(judgement, gains, effect) if judgement else None
    if realised and effect is None and (gain := realised.figures.get(GAIN)) and gain.high < 0:
        reasons.append(_loss_reason(gain, realised, words, batch))
    reasons.sort(key=lambda reason: -LEVELS.index(reason.level))
    unripe = sum(each.unripe for each in history)
    waiting = (
        f"{unripe:,} outcomes were known less than {settings.outcome_days} days after their "
        "batch, and do not count. Give them again later."
    )
    return Status(
        verdict=worst(reasons),
        evidence=evidence,
        reasons=[reason.text for reason in reasons],
        drifted=trend[-1].drifted,
        batch=BatchFacts(*(getattr(batch, field.name) for field in fields(BatchFacts))),
        drift=seen.drift,
        expected=seen.expected,
        realised=realised,
        effect=effect,
        effect_by_action=by_action,
        notes=[waiting] if unripe else [],
        trend=trend,
        commands={},
    )


def _reasons(own: list[Seen], judgement: verdict.Judgement | None) -> list[Reason]:
    shifted = [each.evidence for each in own if each.drift[0].drifted and each.evidence]
    is_sound = judgement is not None and judgement.level == "ok"
    reasons = list(
        drifting.drift_reasons(
            own[-1].drift,
            twice=len(own) > 1 and own[-2].drift[0].drifted,
            borne_out=is_sound and any(each.judged.is_enough for each in shifted),
        )
    )
    judged = (
        judgement.evidence.judged if judgement and judgement.evidence.judged.is_enough else None
    )
    if not (is_sound and judged):
        reasons += drifting.sampling_reasons(own[-1].batch, own[-1].expected, judged)
    if judgement is None:
        return [
            *reasons,
            Reason("ok", "No outcomes count yet for this version, so nothing is proven."),
        ]
    return [*reasons, *judgement.reasons]


def _effects(history: list[Seen]) -> tuple[Effect | None, dict[str, Effect]]:
    """Of all actions together, and of each."""
    trials, dates, wanted = [], [], history[-1].batch.event_is_wanted
    for seen in history:
        rows = None if seen.decided is None else effects.trial_rows(seen.decided)
        if rows is not None and seen.batch.event_is_wanted == wanted:
            trials.append(rows)
            dates.append(seen.batch.date)
    if not trials:
        return None, {}
    by_action = effects.effects_by_action(trials, dates, wanted)
    pooled = effects.pooled_effect(trials, dates, wanted)
    return effects.added_up(pooled, list(by_action.values())), by_action


def _effect_reason(
    subject: str, effect: Effect, words: Report, batch: Batch, is_stopped: bool
) -> Reason:
    rate, gain, currency = effect.success_rate, effect.gain, batch.currency
    does = "adds {} to the" if batch.event_is_wanted else "prevents {} of"
    batches = "one batch" if effect.batches == 1 else f"{effect.batches} batches"
    text = (
        f"By {rate.control_rows:,} control outcomes in {batches}, {subject} "
        f"{does.format(percent(rate.value))} {words.many_events} "
        f"(95% interval {percent(rate.low)} to "
        f"{percent(rate.high)}), for a gain of {money(gain.value, currency)} "
        f"({money(gain.low, currency)} to {money(gain.high, currency)})."
    )
    months = effect.months_to_settle
    if effect.assumed_rate < rate.low or effect.assumed_rate > rate.high:
        text += f" The model assumed {percent(effect.assumed_rate)}."
    if is_stopped:
        return Reason("ok", f"{text} The latest batch gave it to nobody.")
    if gain.high < 0:
        return Reason("watch", f"{text} It {'clearly' if months == 0 else 'probably'} loses money.")
    if months is None:
        return Reason(
            "ok", f"{text} To settle whether it pays would take years; raise scoring.control_share."
        )
    wait = f"About {months} more month{'s' * (months > 1)} should settle whether it pays."
    return Reason("ok", f"{text} {wait if months else 'It clearly pays.'}")


def _loss_reason(gain: Measured, realised: Realised, words: Report, batch: Batch) -> Reason:
    """Without controls, the gain rests on the risks of those who were acted on."""
    text = (
        f"By these outcomes the list loses {money(-gain.value, batch.currency)} per 1,000 "
        f"{words.many_rows}."
    )
    if realised.touched:
        text += (
            f" Acting changed too few {words.many_events} to pay. If nobody acted on the list, or "
            "the action only softens an event, set monitoring.acted to false."
        )
    return Reason("watch", text)


def _figures(evidence: Evidence) -> dict[str, Measured]:
    figures = {}
    if auc := evidence.auc:
        reach = Z * auc.variance**0.5
        worse = verdict.ranking_level(evidence) != "ok"
        figures["roc_auc"] = Measured(
            auc.value, max(auc.value - reach, 0), min(auc.value + reach, 1), auc.expected, worse
        )
    if evidence.judged.rows:
        all_rows = verdict.as_segment("", "", evidence.judged)
        worse = verdict.rate_level(evidence, evidence.judged) != "ok"
        figures["event_rate"] = Measured(*all_rows.observed, all_rows.predicted, worse)
    return figures


def _realised(
    judgement: verdict.Judgement, gains: dict[str, tuple[Measured, int]], effect: Effect | None
) -> Realised:
    evidence = judgement.evidence
    judged, touched, figures = evidence.judged, evidence.touched, _figures(evidence)
    if own := [gains[batch.key] for batch in evidence.batches if batch.key in gains]:
        # The batches share the controls' error, so their intervals are averaged, not narrowed.
        values = [(gain.value, gain.low, gain.high, gain.expected) for gain, _ in own]
        figures[GAIN] = Measured(*np.average(values, axis=0, weights=[n for _, n in own]).tolist())
    order = evidence.batches[-1].bands[0].labels
    bands = [
        verdict.as_segment(SCORE, label, evidence.segments[SCORE, label])
        for label in dict.fromkeys(order)
        if (SCORE, label) in evidence.segments
    ]
    predicted, observed = (
        count / judged.rows if judged.rows else np.nan for count in (judged.expected, judged.events)
    )
    return Realised(
        since=evidence.batches[0].date,
        date=evidence.batches[-1].date,
        file=evidence.batches[-1].file,
        batches=len(evidence.batches),
        rows=int(judged.rows + touched.rows),
        events=int(judged.events + touched.events),
        touched=int(touched.rows),
        figures=figures,
        judged=Judged(
            int(judged.rows), int(judged.events), judged.is_enough, predicted, observed, bands
        ),
        segments=judgement.segments,
        success_rate=effect.success_rate if effect else None,
    )


def _trend_point(seen: Seen, level: str, evidence: str, figures: dict[str, Measured]) -> TrendPoint:
    known = seen.decided
    return TrendPoint(
        date=seen.batch.date,
        file=seen.batch.file,
        version=seen.batch.version,
        rows=seen.batch.rows,
        verdict=level,
        evidence=evidence,
        drifted=list(dict.fromkeys(n for each in seen.drift if each.drifted for n in each.columns)),
        mean_risk=seen.expected.mean_risk,
        acted=seen.expected.acted,
        score_shift=seen.drift[0].size,
        outcomes=0 if known is None else len(known),
        event_rate=None if known is None else known["outcome"].mean(),
        figures=figures,
    )

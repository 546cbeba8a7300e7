"""From a version's evidence to `ok`, `watch` or `retrain`, with reasons.

No model is exact, and enough rows show that. So a fault has to look large, and be surely not tiny.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from scipy.special import logit, ndtri

from bakeoff.core.pages import percent
from bakeoff.parameters import Report
from bakeoff.pipelines.monitoring.evidence import Evidence, Tally
from bakeoff.pipelines.monitoring.status import LEVELS, Reason, Segment, worst
from bakeoff.shipped.entries import SCORE
from bakeoff.stats.intervals import Estimate, wilson

SURE = 3.0  # standard errors: monitoring looks many times a year
# By level: how large a fault has to look, and how large it has to be for sure.
ODDS = {"retrain": (log(1.5), log(1.08)), "watch": (log(1.3), 0.0)}
POINTS = {"retrain": 0.05, "watch": 0.03}  # of the event rate, where that is less than the odds
AUC_DROP = {"retrain": (0.05, 0.01), "watch": (0.035, 0.0)}
SEGMENT_ODDS = {"retrain": (log(3), log(1.8)), "watch": (log(2), log(1.3))}
SEGMENT_EVENTS = 0.05  # of all expected ones, that a segment has to be off by for `retrain`
FALSE_SEGMENT = 0.01  # the chance that the search names any segment wrongly
NAMED_SEGMENTS = 3
WINDOWS = (1, 2, 4)  # the latest batches, besides all


@dataclass(frozen=True)
class Judgement:
    evidence: Evidence
    reasons: list[Reason]
    segments: list[Segment]
    first: int  # the positions of its batches among those with outcomes
    last: int

    @property
    def level(self) -> str:
        return worst(self.reasons)


def judge(parts: Sequence[Evidence], standing: Judgement | None, words: Report) -> Judgement:
    """The gravest finding over the latest batches, all of them, or all since an earlier finding.

    An earlier finding stands until at least as many newer rows have come in.
    """
    starts = {0, *(max(len(parts) - size, 0) for size in WINDOWS)}
    starts |= {standing.first} if standing else set()
    found = [_examine(parts, start, words) for start in sorted(starts, reverse=True)]
    level = worst([reason for each in found for reason in each.reasons])
    if standing and LEVELS.index(standing.level) > LEVELS.index(level):
        newer = sum(part.judged.rows for part in parts[standing.last + 1 :])
        if newer < standing.evidence.judged.rows:
            return standing
    if level == "ok":
        return found[-1]
    gravest = [each for each in found if each.level == level]
    # A fault that goes on is told from where it began, with all that is known of it.
    since = [
        each
        for each in gravest
        if standing and standing.level == level and each.first == standing.first
    ]
    return (since or gravest)[0]


def as_segment(feature: str, band: str, tally: Tally, level: str = "ok") -> Segment:
    low, high = wilson(np.array(tally.events), np.array(tally.rows))
    observed = Estimate(tally.events / tally.rows, float(low), float(high))
    return Segment(feature, band, int(tally.rows), tally.expected / tally.rows, observed, level)


def ranking_level(evidence: Evidence) -> str:
    auc = evidence.auc
    return _level(auc.expected - auc.value, SURE * auc.variance**0.5, AUC_DROP) if auc else "ok"


def rate_level(evidence: Evidence, tally: Tally) -> str:
    if not tally.rows:
        return "ok"
    (shift, error), rate = tally.shift, tally.expected / tally.rows
    rarer, limits = max(min(rate, 1 - rate), 1e-6), {}
    for level, (looks, is_sure) in ODDS.items():
        scale = min((logit(rarer + POINTS[level]) - logit(rarer)) / looks, 1)
        limits[level] = (scale * looks, scale * is_sure)
    return _level(abs(shift), SURE * error * evidence.inflation, limits)


def _level(size: float, doubt: float, limits: dict[str, tuple[float, float]]) -> str:
    passed = (
        level for level, (looks, sure) in limits.items() if size >= looks and size - doubt >= sure
    )
    return next(passed, "ok")


def _examine(parts: Sequence[Evidence], start: int, words: Report) -> Judgement:
    evidence = Evidence.total(parts[start:])
    segments = _departing_segments(evidence)
    return Judgement(
        evidence, list(_reasons(evidence, segments, words)), segments, start, len(parts) - 1
    )


def _departing_segments(evidence: Evidence) -> list[Segment]:
    """The clearest first. A segment has to depart from its risks, and from the other rows too."""
    sure, judged = -ndtri(FALSE_SEGMENT / 2 / max(len(evidence.segments), 1)), evidence.judged
    found = []
    for (feature, band), tally in evidence.segments.items():
        shift, error = tally.shift
        level = _level(abs(shift), sure * error * evidence.inflation, SEGMENT_ODDS)
        if level == "ok":
            continue
        others, others_error = Tally(*np.subtract(judged, tally)).shift
        apart = (
            np.sign(shift) * (shift - others) / np.hypot(error, others_error) / evidence.inflation
        )
        if apart >= sure:
            is_minor = abs(tally.events - tally.expected) < SEGMENT_EVENTS * judged.expected
            found.append((apart, as_segment(feature, band, tally, "watch" if is_minor else level)))
    found.sort(key=lambda each: (-LEVELS.index(each[1].level), -each[0]))
    return [segment for _, segment in found]


def _reasons(evidence: Evidence, segments: list[Segment], words: Report) -> Iterator[Reason]:
    first, last = evidence.batches[0].date, evidence.batches[-1].date
    when = (
        f"the batch of {last}"
        if len(evidence.batches) == 1
        else f"the batches of {first} to {last}"
    )
    rows = f"{'untouched ' * bool(evidence.touched.rows)}{words.many_rows}"
    judged, auc = evidence.judged, evidence.auc
    found = []
    for each in segments[:NAMED_SEGMENTS]:
        where = "the risk" if each.feature == SCORE else f"'{each.feature}'"
        text = (
            f"Where {where} is {each.band}, {percent(each.observed.value)} of {each.rows:,} {rows} "
            f"were {words.many_events}, against {percent(each.predicted)} predicted"
        )
        found.append(Reason(each.level, text))
    if (level := rate_level(evidence, judged)) != "ok":
        found.append(Reason(level, f"Of {judged.rows:,.0f} {rows}, {_rates(judged, words)}"))
    if auc and (level := ranking_level(evidence)) != "ok":
        text = f"ROC AUC is {auc.value:.3f}, where the risks of the {rows} imply {auc.expected:.3f}"
        found.append(Reason(level, text))
    found.sort(key=lambda each: -LEVELS.index(each.level))
    for k, (level, text) in enumerate(found):
        yield Reason(level, f"{text}." if k else f"{text} ({when}).")

    if not judged.is_enough:
        yield Reason(
            "ok",
            f"{judged.rows:,.0f} {rows} with {judged.events:,.0f} {words.many_events} are too "
            "few to certify anything.",
        )
    elif not found:
        yield Reason(
            "ok", f"The outcomes of {judged.rows:,.0f} {rows} agree with their risks ({when})."
        )
    if rate_level(evidence, evidence.touched) != "ok":
        text = f"Of the {words.many_rows} acted on, {_rates(evidence.touched, words)}"
        are_more = evidence.touched.events > evidence.touched.expected
        found_way, other_way = ("more", "fewer") if are_more else ("fewer", "more")
        if are_more == evidence.batches[-1].event_is_wanted:
            yield Reason("ok", f"{text}: {found_way}, as they should be if the action works.")
        else:
            yield Reason(
                "watch", f"{text}: {found_way}, though the action should make them {other_way}."
            )


def _rates(tally: Tally, words: Report) -> str:
    observed, predicted = (percent(each / tally.rows, 1) for each in (tally.events, tally.expected))
    return f"{observed} were {words.many_events}, against {predicted} predicted"

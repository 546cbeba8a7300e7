"""What the recommendation says of protected groups."""

from collections.abc import Iterator

from bakeoff.core.pages import percent
from bakeoff.pipelines.reporting.prose.points import MUST, SHOULD, Point
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, capital, quoted
from bakeoff.pipelines.reporting.summary import Gap

MOST_GAPS = 3  # that the recommendation has to keep; the report has all


def fairness(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    gaps = sorted(s.gaps, key=lambda gap: (gap.measure != "favourable_ratio", not gap.is_clear))
    for place, gap in enumerate(gaps):
        yield Point(_gap(say, gap), MUST if place < MOST_GAPS else SHOULD)
    for secret in dict.fromkeys(each.protected for each in s.columns.proxies.values()):
        own = [name for name, each in s.columns.proxies.items() if each.protected == secret]
        if out := [name for name in own if s.columns.dropped.get(name) == "proxy"]:
            verb = "reveals {}, and is" if len(out) == 1 else "reveal {}, and are"
            yield Point(
                f"{say.labels(out)} {verb.format(quoted(say.label(secret)))} left out.", SHOULD
            )
        if used := [name for name in own if s.columns.proxies[name].is_used]:
            yield Point(
                f"{say.labels(used)} {'is' if len(used) == 1 else 'are'} used, and can partly "
                "stand in for "
                f"{quoted(say.label(secret))}."
            )


def _gap(say: Vocabulary, gap: Gap) -> str:
    who = f"where {quoted(say.label(gap.column))} is {quoted(gap.level)}"
    own, other = map(percent, gap.rates)
    if gap.measure == "calibration_gap":
        return f"The model is off {who}: {own} were {say.events}, against {other} predicted."
    if gap.measure == "false_alarm_gap":
        return (
            f"{capital(who)}, you would {say.action} {own} of the {say.rows} that were not "
            f"{say.events}, against {other} for {quoted(gap.reference)}."
        )
    doubt = "" if gap.is_clear else " The test is too small to be sure."
    return (
        f"{capital(who)}, {own} of {say.rows} are {say.favourable}, against {other} for "
        f"{quoted(gap.reference)}: a ratio of {gap.size.value:.2f} ({gap.size.low:.2f} to "
        f"{gap.size.high:.2f}), under four fifths.{doubt}"
    )

"""What the recommendation says of fairness, of the directions, and of the present rule."""

from collections.abc import Iterator

from bakeoff.core.pages import percent
from bakeoff.pipelines.reporting.points import MUST, SHOULD, Point
from bakeoff.pipelines.reporting.summary import Gap
from bakeoff.pipelines.reporting.vocabulary import Vocabulary, capital, names, quoted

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
            yield Point(f"{names(out)} {verb.format(quoted(secret))} left out.", SHOULD)
        if used := [name for name in own if s.columns.proxies[name].is_used]:
            yield Point(
                f"{names(used)} {'is' if len(used) == 1 else 'are'} used, and can stand in for "
                f"{quoted(secret)} (AUC up to {s.columns.proxies[used[0]].auc:.2f})."
            )


def _gap(say: Vocabulary, gap: Gap) -> str:
    who = f"where {quoted(say.label(gap.column))} is {quoted(gap.level)}"
    own, other = map(percent, gap.rates)
    if gap.measure == "calibration_gap":
        return f"The model is off {who}: {own} were {say.events}, against {other} predicted."
    if gap.measure == "false_alarm_gap":
        return (
            f"{capital(who)}, {own} of the {say.rows} who had no event were acted on, against "
            f"{other} for {quoted(gap.reference)}."
        )
    verb = say.action if say.summary.words.action_is_adverse and say.action != "act on" else ""
    outcome = f"escape the decision to {verb}" if verb else f"are {say.favourable}"
    return (
        f"{capital(who)}, {own} of {say.rows} {outcome}, against {other} for "
        f"{quoted(gap.reference)}: a ratio of {gap.size.value:.2f} ({gap.size.low:.2f} to "
        f"{gap.size.high:.2f}), under four fifths."
        + " The test is too small to be sure."
        * (not gap.is_clear)
    )


def cost_of_directions(say: Vocabulary) -> Iterator[Point]:
    if (cost := say.summary.selection.direction_cost) is None:
        return
    auc, gain = cost
    if auc.value <= 0 and (gain is None or gain.value <= 0):
        yield Point(
            "The directions cost nothing: in cross-validation the model did no better without "
            "them.",
            SHOULD,
        )
        return
    text = (
        f"Without the directions, ROC AUC would differ by {auc.value:+.3f} ({auc.low:+.3f} to "
        f"{auc.high:+.3f})"
    )
    if gain:
        text += f", and the gain per 1,000 by {say.money(gain.value)} ({say.money_range(gain)})"
    yield Point(f"{text}.")


def disagreements(say: Vocabulary) -> Iterator[Point]:
    columns = say.summary.columns
    for name, (lower, higher) in columns.disagreements.items():
        way, found = ("rise", "lower") if columns.directions[name] == "up" else ("fall", "higher")
        yield Point(
            f"The {say.summary.words.risk} may only {way} with {quoted(say.label(name))}, but the "
            "data "
            f"disagree: all else equal, it is clearly {found} at {quoted(higher)} than at "
            f"{quoted(lower)}."
        )


def swaps(say: Vocabulary) -> Iterator[Point]:
    found = say.summary.swaps
    sides = {
        "model only": "acts on {} that the present rule does not",
        "present rule only": "spares {} that the rule acts on",
    }
    parts = [
        f"{text.format(f'{swap.rows:,} {say.rows}')} ({percent(swap.event_rate.value)} were "
        f"{say.events})"
        for side, text in sides.items()
        if (swap := found.get(side)) and swap.rows
    ]
    if parts:
        yield Point(f"On the test, the model {', and '.join(parts)}.")

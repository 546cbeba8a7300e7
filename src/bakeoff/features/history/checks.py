"""Logs that would give wrong features or outcomes without any sign of it. Each is refused."""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtr

from bakeoff.core.errors import InputError
from bakeoff.features.history import tallies
from bakeoff.features.history.extent import day_of
from bakeoff.features.history.lines import Lines
from bakeoff.features.history.recipe import LogProfile
from bakeoff.features.history.tallies import Share
from bakeoff.tables.dates import DAY

FEW_KEYS = 20  # the lines of so few may start and stop at any time
MOST, SOME = 0.5, 0.02  # of the keys, that have to match
NEARLY_ALL, MOST_OF_ALL = 0.95, 0.8  # where so many had a line in training, so many have to now
COLLAPSED = 0.25  # of a share in training
SHORTER = 0.1  # of its span, by which a later log may reach less far back than training's
REPEATED = 0.02  # the share of lines, from which their having copies is told
BY_CHANCE = 0.001


def check_for_training(
    lines: Lines, keys: np.ndarray, latest: float, id_: str, *, is_partial: bool
) -> LogProfile:
    """`latest` is the last decision date.

    Few rows may have a line, or few lines a row, but both only where that `is_partial` by design.
    """
    recipe, found, until = lines.recipe, tallies.match(lines, keys), lines.known_until(latest)
    if found.in_both < (SOME if is_partial else MOST) * min(found.in_rows, found.in_log):
        raise InputError(
            f"Its keys mostly match nobody: only {found.in_both:,} of the "
            f"{found.in_log:,} values of "
            f"'{recipe.key}' are among the {found.in_rows:,} of '{id_}'. Check that both are "
            "written alike. If the table does hold only some of them, set "
            f"history.logs.{recipe.name}.partial to true."
        )
    if until <= lines.extent.start:
        raise InputError(
            f"It starts on {day_of(lines.extent.start)}, so it has no line before any decision. "
            "Export earlier lines, or correct history.as_of or data.time."
        )
    if found.in_log >= FEW_KEYS:
        check_is_whole(lines, until)
    copies = tallies.repeated(lines, until, recipe.columns).value
    if copies >= REPEATED and recipe.columns:
        lines.notes.append(f"{copies:.0%} of the lines repeat another exactly. They all count.")
    return LogProfile(
        span_days=float(latest - lines.extent.start) / DAY,
        matched=found.in_both / found.in_rows,
        returning=tallies.least_returning(lines, until)[0].value,
        repeated=copies,
        filled={name: tallies.filled(lines, name, until).value for name in recipe.columns},
        simultaneous=tallies.repeated(lines, until, []).value,
    )


def check_for_scoring(
    lines: Lines, keys: np.ndarray, latest: float, id_: str, *, is_vouched_for: bool
) -> None:
    """A log that the user vouches for may differ from training's, but may not be out of date."""
    found, until = tallies.match(lines, keys), lines.known_until(latest)
    if found.in_log >= FEW_KEYS:
        check_is_whole(lines, until)
    if not is_vouched_for and (fault := next(_unlike_training(lines, found, latest, id_), None)):
        raise InputError(
            f"{fault} If the log is right as it is, name '{lines.recipe.name}' in "
            "scoring.accept_logs, --accept-log or accept_logs=."
        )


def check_is_whole(lines: Lines, until: float) -> None:
    """That it has lines all the way to that moment."""
    extent = lines.extent
    remedy = "If such a silence is normal, raise the log's quiet_days, and train with that."
    if until > extent.end + extent.quiet:
        raise InputError(
            f"It ends on {day_of(extent.end - DAY)}, long before the decision date "
            f"{day_of(until + lines.recipe.delay_days * DAY)}, so everybody would seem to have "
            f"gone quiet. Export it again, or give an earlier date. {remedy}"
        )
    for start, end in extent.holes:
        if start + extent.quiet < until:
            raise InputError(
                f"It has no line from {day_of(start)} to {day_of(end - DAY)}, so a part seems to "
                f"be missing. Export it again. {remedy}"
            )
    if until > extent.end + max(extent.usual_gap, 2 * DAY):
        lines.notes.append(
            f"It ends on {day_of(extent.end - DAY)}, so the latest counts may be too low."
        )


def check_keys_go_on(lines: Lines, until: float) -> None:
    """For outcomes: keys that changed their form would make everybody seem to have lapsed."""
    if fault := _keys_stop(lines, until):
        raise InputError(fault)


def _unlike_training(lines: Lines, found: tallies.Match, latest: float, id_: str) -> Iterator[str]:
    recipe, then, until = lines.recipe, lines.recipe.profile, lines.known_until(latest)
    needed, slack = latest - then.span_days * DAY, SHORTER * then.span_days * DAY
    if found.in_log >= FEW_KEYS and lines.extent.start > needed + max(lines.extent.quiet, slack):
        yield (
            f"It starts on {day_of(lines.extent.start)}, but the model learnt from "
            f"{then.span_days:,.0f} days of history, so every count would be too low. Give all "
            f"lines since {day_of(needed)}."
        )
    least = MOST_OF_ALL if then.matched >= NEARLY_ALL else MOST * then.matched
    if _is_below(Share(found.in_both, found.in_rows), least):
        is_most = 2 * found.in_both < found.in_rows
        fault = "Its keys mostly match nobody" if is_most else "It lacks keys"
        yield (
            f"{fault}: only {found.in_both:,} of the batch's {found.in_rows:,} values of "
            f"'{id_}' have a line, "
            f"where {then.matched:.0%} had in training. Check that the export is whole, and that "
            f"'{recipe.key}' is written alike."
        )
    if found.in_log >= FEW_KEYS and (fault := _keys_stop(lines, until)):
        yield fault
    for name in recipe.columns:
        if _is_below(now := tallies.filled(lines, name, until), COLLAPSED * then.filled[name]):
            yield (
                f"'{name}' has a value in {now.value:.0%} of the recent lines, against "
                f"{then.filled[name]:.0%} in training. Export it again."
            )
    copies = tallies.repeated(lines, until, recipe.columns)
    if _is_below(
        Share(copies.of - copies.some, copies.of), 1 - min(1.5 * then.repeated + REPEATED, 1)
    ):
        yield (
            f"{copies.value:.0%} of its lines repeat another exactly, against {then.repeated:.0%} "
            "in training, as when exports overlap. Remove the copies."
        )


def _keys_stop(lines: Lines, until: float) -> str:
    (now, moment), then = tallies.least_returning(lines, until), lines.recipe.profile.returning
    if not _is_below(now, COLLAPSED * then):
        return ""
    return (
        f"Its later keys mostly match nobody: around {day_of(moment)}, "
        f"{now.value:.0%} of those seen just before come again, against at least {then:.0%} in "
        f"training. Check whether '{lines.recipe.key}' has changed its form."
    )


def _is_below(share: Share, least: float) -> bool:
    """By more than chance explains."""
    return share.value < least and bdtr(share.some, share.of, least) < BY_CHANCE

"""Logs that would give wrong features without any sign of it. Each is refused."""

import numpy as np
import pyarrow as pa
from scipy.special import bdtr

from bakeoff.core.errors import InputError
from bakeoff.features.history.extent import day_of
from bakeoff.features.history.lines import Lines
from bakeoff.tables.dates import DAY

FEW_KEYS = 20  # the lines of so few may start and stop at any time
MOST, SOME = 0.5, 0.02
SHORTER = 0.1  # of its span, by which a later log may reach less far back than training's
BY_CHANCE = 0.001


def match(lines: Lines, keys: np.ndarray) -> tuple[int, int, int]:
    """How many distinct keys the rows have, how many the log has, and how many both."""
    own = np.unique(keys)
    lines.connection.register("own", pa.table({"key": own}))
    counts = lines.query(
        f"SELECT count(*), count(own.key) FROM (SELECT DISTINCT key FROM {lines.table}) AS theirs "
        "LEFT JOIN own ON own.key = theirs.key"
    )
    return len(own), counts[0][0].as_py(), counts[1][0].as_py()


def check_for_training(
    lines: Lines, keys: np.ndarray, moments: np.ndarray, id_: str, *, is_partial: bool
) -> float:
    """Returns the share of the rows' keys that have a line.

    Few rows may have a line, or few lines a row, but both only where that `is_partial` by design.
    """
    recipe, (rows, logged, both) = lines.recipe, match(lines, keys)
    if both < (SOME if is_partial else MOST) * min(rows, logged):
        raise InputError(
            f"Its keys mostly match nobody: only {both:,} of the {logged:,} values of "
            f"'{recipe.key}' are among the table's {rows:,} of '{id_}'. Check that both are "
            "written alike. If the table does hold only some of them, set "
            f"history.logs.{recipe.name}.partial to true."
        )
    _check_end(lines, moments, logged)
    if lines.known_until(moments).max() <= lines.extent.start:
        raise InputError(
            f"It starts on {day_of(lines.extent.start)}, so it has no line before any decision. "
            "Export earlier lines, or correct history.as_of or data.time."
        )
    return both / rows


def check_for_scoring(
    lines: Lines, keys: np.ndarray, moments: np.ndarray, id_: str, *, may_be_empty: bool
) -> None:
    recipe, extent, (rows, logged, both) = lines.recipe, lines.extent, match(lines, keys)
    is_few = (
        both < MOST * recipe.matched * rows
        and bdtr(both, rows, min(recipe.matched, MOST)) < BY_CHANCE
    )
    if is_few and not may_be_empty:
        raise InputError(
            f"Its keys mostly match nobody: only {both:,} of the batch's {rows:,} values of "
            f"'{id_}' have a line, where {recipe.matched:.0%} had in training. Check that they "
            f"are written as in '{recipe.key}'. If these do have no lines, name '{recipe.name}' "
            "in scoring.allow_empty, --allow-empty or allow_empty=."
        )
    _check_end(lines, moments, logged)
    needed = moments.max() - recipe.span_days * DAY
    if logged >= FEW_KEYS and extent.start > needed + max(
        extent.quiet, SHORTER * recipe.span_days * DAY
    ):
        raise InputError(
            f"It starts on {day_of(extent.start)}, but the model learnt from "
            f"{recipe.span_days:,.0f} days of history, so every count would be too low. Give all "
            f"lines since {day_of(needed)}, or a later date of deciding."
        )


def _check_end(lines: Lines, moments: np.ndarray, logged: int) -> None:
    extent = lines.extent
    if logged >= FEW_KEYS and lines.known_until(moments).max() > extent.end + extent.quiet:
        raise InputError(
            f"It ends on {day_of(extent.end - DAY)}, long before the decision date "
            f"{day_of(moments.max())}, so everybody would seem to have gone quiet. Export it "
            "again, or give an earlier date. If its lines always come so late, set its "
            "delay_days, and train again."
        )


def check_covers(lines: Lines, keys: np.ndarray, id_: str) -> None:
    """For outcomes: a log of other people would make everybody seem to have lapsed."""
    rows, logged, both = match(lines, keys)
    if both < MOST * lines.recipe.matched * min(rows, logged):
        raise InputError(
            f"Its keys mostly match nobody: only {both:,} of a batch's {rows:,} values of '{id_}' "
            f"have a line. Check that they are written as in '{lines.recipe.key}'."
        )

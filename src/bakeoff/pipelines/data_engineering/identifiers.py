"""Columns that name a row or a person, and so must be in no model and no report."""

from typing import NamedTuple

import numpy as np

from bakeoff.pipelines.data_engineering.entities import MANY
from bakeoff.pipelines.data_engineering.profiles import ColumnProfile

RARE_COUNT, RARE_VALUES = 10, 100  # so many values, each so seldom, have to show that they matter
MATTERS = 2.5  # a z
MEASURES = 0.02  # the share of the outcome's variance that a number which is no id explains
LONG_NUMBER = 1e7


class Ruling(NamedTuple):
    """`decision` is `used`, or a word or two on why not; `reason` is a full sentence."""

    decision: str
    reason: str


ROW_COUNTER = Ruling("identifier", "A row counter.")


def identifies(column: ColumnProfile, group: ColumnProfile | None) -> Ruling | None:
    """Judged on all rows, and then on one row for each value of the group."""
    ruling = _identifies(column, "rows")
    if ruling or group is None or column is group:
        return ruling
    firsts = np.unique(group.codes, return_index=True)[1]
    # A column that takes another value in each of a person's rows does not describe the person.
    own = ColumnProfile(column.column, column.values[firsts], column.y[firsts])
    if column.distinct > 2 * own.distinct or not (column.is_category or column.looks_like_code):
        return None
    return _identifies(own, f"values of '{group.name}'", rare_counts=False)


def _identifies(column: ColumnProfile, units: str, *, rare_counts: bool = True) -> Ruling | None:
    filled, distinct = int(column.counts.sum()), column.distinct
    if column.column.kind == "number" and distinct > max(MANY, 0.95 * filled):
        return _identifying_number(column, distinct == filled)
    if not column.is_category or distinct <= min(MANY, filled - 1):
        return None
    mostly_unique = distinct > filled / 2
    if column.named_as_personal:
        return Ruling("identifier", f"Names or contact details, with {distinct:,} values.")
    if mostly_unique and distinct > MANY / 2:
        return Ruling("identifier", f"Nearly unique: {distinct:,} values in {filled:,} {units}.")
    is_rare = rare_counts and distinct >= RARE_VALUES and column.usual_count <= RARE_COUNT
    if is_rare and not column.named_as_thing and column.memory.z < MATTERS:
        return Ruling(
            "identifier",
            f"Its {distinct:,} values are rare, as names are, and say nothing of the outcome.",
        )
    return None


def _identifying_number(column: ColumnProfile, all_differ: bool) -> Ruling | None:
    if not len(column.whole_numbers):
        return None
    # Values that lie this close together would repeat, if they measured anything.
    if all_differ and np.mean(np.diff(column.whole_numbers) == 1) > 0.25:
        return ROW_COUNTER
    numbers, trend = column.whole_numbers, column.trend
    is_long = np.median(numbers) >= LONG_NUMBER
    of_one_length = len(f"{numbers[0]:.0f}") == len(f"{numbers[-1]:.0f}")
    measures = trend.z >= MATTERS and trend.correlation >= MEASURES
    like_a_key = column.named_as_key or (is_long and (of_one_length or column.is_evenly_spread))
    if like_a_key and (not measures or (is_long and column.named_as_key)):
        return Ruling("identifier", "A number that names a row rather than measures it.")
    return None

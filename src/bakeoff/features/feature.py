"""From typed columns to the matrix that every model starts from."""

import calendar
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import combinations

import numpy as np

from bakeoff.core.rows import evenly_spaced
from bakeoff.tables.dates import DAY, EPOCH, YEAR
from bakeoff.tables.schema import UNSEEN, Column, short_number
from bakeoff.tables.words import name_key, name_words

MAX_GAP_COLUMNS = 8  # gaps are taken between this many date columns, the fullest ones
LONG_AGO_YEARS = 15  # dates spread over so long are births or the like, not the rows' own
BLURRED = 1000  # float32 blurs values that lie this many times their spread away from zero
LARGEST = 1e30  # values are cut off here, well inside float32's range
_BIRTH_NAME = re.compile(r"birth|\bdob\b|born|geburt|naissance|nacimiento|nascimento")
_CALENDAR = {"weekday": tuple(calendar.day_name), "month": tuple(calendar.month_name[1:])}


@dataclass(frozen=True)
class Feature:
    """A column as it is, a calendar part of a date, an age, or the days between two dates."""

    name: str
    sources: tuple[Column, ...]
    part: str | None = None
    offset: float = 0.0  # taken off a number, and put back wherever it is shown
    day: float = 0.0  # for an age: when the training rows were decided
    direction: int = 0  # 1 where the risk may only rise with it, -1 only fall
    codes: tuple[float, ...] = ()  # values that measure nothing
    label: str = ""  # what people read in place of its name
    value_labels: tuple[str, ...] = ()  # and of its categories, in code order
    code_labels: tuple[tuple[float, str], ...] = ()  # and of numbers that are codes

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def labels(self) -> tuple[str, ...]:
        """The categories, in code order; none for a number."""
        if self.part:
            return _CALENDAR.get(self.part, ())
        return self.sources[0].labels if self.sources[0].kind == "category" else ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(source.name for source in self.sources)

    @property
    def is_text(self) -> bool:
        return self.sources[0].kind == "text"

    @property
    def is_calendar(self) -> bool:
        return self.part in ("weekday", "hour", "day", "month")

    def values(self, typed: Mapping[str, np.ndarray], day: float | None = None) -> np.ndarray:
        """`day` is when the rows are decided, if not when the training rows were."""
        first = typed[self.sources[0].name]
        match self.part:
            case None:
                return first - self.offset if self.offset else first
            case "age":
                return ((self.day if day is None else day) - first) / YEAR
            case "days":
                return np.floor(typed[self.sources[1].name] / DAY) - np.floor(first / DAY)
            case "exact days":
                return (typed[self.sources[1].name] - first) / DAY
            case "weekday":
                return (np.floor(first / DAY) + 3) % 7
            case "hour":
                return np.floor(first / 3600) % 24
        days = np.nan_to_num(np.floor(first / DAY)).astype("datetime64[D]")
        months = days.astype("datetime64[M]")
        part = months.astype(int) % 12 if self.part == "month" else (days - months).astype(int) + 1
        return np.where(np.isnan(first), np.nan, part)

    def is_unseen(self, values: np.ndarray) -> np.ndarray:
        """Where a category is new, or a yes/no column has a third answer."""
        if self.sources[0].kind == "flag":
            return (values > 0) & (values < 1)
        return (values == UNSEEN) & bool(self.labels)

    def show(self, value: float, digits: int = 4) -> str:
        """A value of this feature in the client's own words."""
        for code, label in self.code_labels:
            if np.float32(value) == np.float32(code - self.offset):
                return label
        if self.value_labels and value % 1 == 0 and 0 <= value < len(self.value_labels):
            return self.value_labels[int(value)]
        if self.part is None or math.isnan(value):
            return self.sources[0].show(float(value) + self.offset, digits)
        return (
            self.labels[int(value)]
            if self.labels
            else short_number(value, digits if self.part == "days" else 4)
        )


def feature_name(columns: Sequence[str], part: str | None) -> str:
    """From its columns' names, or from their labels."""
    if part is None:
        return columns[0]
    if part == "age":
        return f"years since {columns[0]}"
    if len(columns) == 2:
        return f"days from {columns[0]} to {columns[1]}"
    return f"{columns[0]} ({part})"


def decision_day(day: str | None = None) -> float:
    """The middle of that day's month, or of this one, so that ages do not move from run to run."""
    month = date.fromisoformat(str(day)[:10]) if day else date.today()
    return (datetime(month.year, month.month, 15) - EPOCH).total_seconds()


def is_long_ago(name: str, moments: np.ndarray) -> bool:
    early, late = np.nanquantile(moments, [0.02, 0.98])
    return late - early > (2 if _BIRTH_NAME.search(name_words(name)) else LONG_AGO_YEARS) * YEAR


def plan_features(
    columns: Sequence[Column],
    typed: Mapping[str, np.ndarray],
    day: float | None = None,
    groups: np.ndarray | None = None,
) -> list[Feature]:
    """The features that these columns give, in an order that does not depend on the file's.

    A date never enters as a position in time, which a later batch would lie beyond. For the same
    reason its month counts only where the rows span a year, and its day where they span two months.
    With a `day` of deciding, a date long ago gives an age, unless the rows have their own date.
    """
    columns = sorted(columns, key=lambda column: (name_key(column.name), column.name))
    features = [
        Feature(column.name, (column,), offset=_offset(typed[column.name]))
        for column in columns
        if column.kind != "date"
    ]
    dates = [c for c in columns if c.kind == "date" and not np.isnan(typed[c.name]).all()]
    timed = {column.name: bool(np.nanmax(typed[column.name] % DAY)) for column in dates}
    long_ago = [column for column in dates if is_long_ago(column.name, typed[column.name])]
    is_dated = any(np.isnan(typed[c.name]).mean() < 0.1 for c in dates if c not in long_ago)
    for column in dates:
        # The weekday of a customer's one signup would only mark that customer.
        if not _is_trait(typed[column.name], groups):
            parts = _calendar_parts(typed[column.name], timed[column.name])
            features += [
                Feature(feature_name([column.name], part), (column,), part) for part in parts
            ]
        if column in long_ago and day is not None and not is_dated:
            features.append(Feature(feature_name([column.name], "age"), (column,), "age", day=day))
    fullest = sorted(dates, key=lambda column: np.isnan(typed[column.name]).sum())
    for pair in combinations(fullest[:MAX_GAP_COLUMNS], 2):
        start, end = sorted(pair, key=lambda column: np.nanmedian(typed[column.name]))
        part = "exact days" if timed[start.name] and timed[end.name] else "days"
        features.append(Feature(feature_name([start.name, end.name], part), (start, end), part))
    return [feature for feature in features if not is_constant(feature.values(typed))]


def _calendar_parts(moments: np.ndarray, timed: bool) -> list[str]:
    days = np.unique(np.floor(moments[~np.isnan(moments)] / DAY)).astype("datetime64[D]")
    span = (days[-1] - days[0]).astype(int)
    # Dates that only name a month, as its first, last or any one day, have no weekday that counts.
    is_daily = all(np.ptp(each - each.astype("datetime64[M]")) for each in (days, days + 1))
    parts = {"weekday": is_daily, "hour": timed, "day": is_daily and span > 59, "month": span > 360}
    return [part for part, counts in parts.items() if counts]


def _is_trait(moments: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether each group has one such date for its several rows."""
    if groups is None:
        return False
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return len(first) < len(groups) / 3 and np.array_equal(
        moments, moments[first][group], equal_nan=True
    )


def _offset(values: np.ndarray) -> float:
    sample = values[evenly_spaced(len(values), at_most=10_000)]
    if np.isnan(sample).all():
        return 0.0
    low, middle, high = np.nanquantile(sample, [0.1, 0.5, 0.9], method="nearest")
    spread = high - low or np.nanmax(sample) - np.nanmin(sample)
    return float(middle) if abs(middle) > BLURRED * spread else 0.0


def feature_matrix(
    features: Sequence[Feature], typed: Mapping[str, np.ndarray], day: float | None = None
) -> np.ndarray:
    """Rows by features, in float32, stored column by column."""
    matrix = np.empty((len(features), len(next(iter(typed.values())))), dtype=np.float32)
    with np.errstate(over="ignore"):
        for position, feature in enumerate(features):
            matrix[position] = feature.values(typed, day)
    return np.clip(matrix, -LARGEST, LARGEST, out=matrix).T


def is_constant(values: np.ndarray) -> bool:
    """Whether every row is alike. One value with gaps is not: the gaps may matter."""
    return bool(np.isnan(values).all() or (values == values[0]).all())

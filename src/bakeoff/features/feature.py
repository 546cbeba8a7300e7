"""From typed columns to the matrix that every model starts from."""

import calendar
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bakeoff.tables.schema import Column, short_number
from bakeoff.tables.words import name_key

DAY = 86_400.0
MAX_GAP_COLUMNS = 8  # gaps are taken between this many date columns, the fullest ones
_CALENDAR = {"weekday": tuple(calendar.day_name), "month": tuple(calendar.month_name[1:])}


@dataclass(frozen=True)
class Feature:
    """A column as it is, a calendar part of a date, or the days between two dates."""

    name: str
    sources: tuple[Column, ...]
    part: str | None = None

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
    def is_calendar(self) -> bool:
        return self.part is not None and len(self.sources) == 1

    def values(self, typed: Mapping[str, np.ndarray]) -> np.ndarray:
        first = typed[self.sources[0].name]
        match self.part:
            case None:
                return first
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

    def show(self, value: float, digits: int = 4) -> str:
        """A value of this feature in the client's own words."""
        if self.part is None or np.isnan(value):
            return self.sources[0].show(value, digits)
        return self.labels[int(value)] if self.labels else short_number(value)


def plan_features(columns: Sequence[Column], typed: Mapping[str, np.ndarray]) -> list[Feature]:
    """The features that these columns give, in an order that does not depend on the file's.

    A date never enters as a position in time, which a later batch would lie beyond. For the same
    reason its month counts only where the rows span a year, and its day where they span two months.
    """
    columns = sorted(columns, key=lambda column: (name_key(column.name), column.name))
    features = [Feature(column.name, (column,)) for column in columns if column.kind != "date"]
    dates = [c for c in columns if c.kind == "date" and not np.isnan(typed[c.name]).all()]
    timed = {column.name: bool(np.nanmax(typed[column.name] % DAY)) for column in dates}
    for column in dates:
        span = (np.nanmax(typed[column.name]) - np.nanmin(typed[column.name])) / DAY
        parts = {"weekday": True, "hour": timed[column.name], "day": span > 59, "month": span > 360}
        features += [
            Feature(f"{column.name} ({part})", (column,), part) for part in parts if parts[part]
        ]
    fullest = sorted(dates, key=lambda column: np.isnan(typed[column.name]).sum())
    for pair in combinations(fullest[:MAX_GAP_COLUMNS], 2):
        start, end = sorted(pair, key=lambda column: np.nanmedian(typed[column.name]))
        part = "exact days" if timed[start.name] and timed[end.name] else "days"
        features.append(Feature(f"days from {start.name} to {end.name}", (start, end), part))
    return [feature for feature in features if not is_constant(feature.values(typed))]


def feature_matrix(features: Sequence[Feature], typed: Mapping[str, np.ndarray]) -> np.ndarray:
    """Rows by features, in float32, stored column by column."""
    matrix = np.empty((len(features), len(next(iter(typed.values())))), dtype=np.float32)
    with np.errstate(over="ignore"):
        for position, feature in enumerate(features):
            matrix[position] = feature.values(typed)
    return np.clip(matrix, -1e30, 1e30, out=matrix).T


def is_constant(values: np.ndarray) -> bool:
    """Whether every row is alike. One value with gaps is not: the gaps may matter."""
    return bool(np.isnan(values).all() or (values == values[0]).all())

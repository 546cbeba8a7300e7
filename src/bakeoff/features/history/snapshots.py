"""Rows and outcomes from a log alone: who was active at a date, and what they did next."""

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.features.history.extent import day_of
from bakeoff.features.history.lines import Lines
from bakeoff.features.history.recipe import LogOutcome
from bakeoff.tables.dates import DAY


def complete_until(lines: Lines, today: float) -> float:
    """The moment before which no line is still to come."""
    return np.floor((min(lines.extent.end, today) - lines.recipe.delay_days * DAY) / DAY) * DAY


def snapshot_dates(lines: Lines, outcome: LogOutcome, most: int, today: float) -> np.ndarray:
    """Earliest first. Each one's outcomes are all known by the next, and the last one's by now."""
    horizon, delay = outcome.within_days * DAY, np.ceil(lines.recipe.delay_days) * DAY
    start, end = lines.extent.start, complete_until(lines, today)
    dates = end - horizon - (horizon + delay) * np.arange(most)[::-1]
    dates = dates[dates - delay >= start + min(horizon, outcome.active_days * DAY)]
    if len(dates) < 2:
        raise InputError(
            f"It runs from {day_of(start)} to {day_of(end - DAY)}, which is too short for an "
            f"outcome of {outcome.within_days} days. It needs three such spans: one of history, "
            "one to learn from, and one to test on. Export more, or lower within_days."
        )
    return dates


def active_keys(lines: Lines, outcome: LogOutcome, date: float) -> np.ndarray:
    return _keys_between(lines, date - outcome.active_days * DAY, lines.known_until(date))


def outcomes_of(lines: Lines, outcome: LogOutcome, keys: np.ndarray, date: float) -> np.ndarray:
    """True for an event."""
    has_line = np.isin(keys, _keys_between(lines, date, date + outcome.within_days * DAY))
    return has_line == (outcome.when == "any")


def _keys_between(lines: Lines, start: float, end: float) -> np.ndarray:
    query = f"SELECT DISTINCT key FROM {lines.table} WHERE time >= ? AND time < ? ORDER BY key"
    return lines.query(query, float(start), float(end))[0].to_numpy()


def ids_of(lines: Lines, keys: np.ndarray) -> tuple[np.ndarray, pd.Series]:
    """The keys in the order of their ids, and those ids as typed."""
    ids = lines.ids.loc[keys].sort_values()
    return ids.index.to_numpy(), ids.reset_index(drop=True)

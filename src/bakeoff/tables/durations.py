"""Lengths of time, and times of day, as seconds: 01:37:27, 2 days 03:00:00, 1h 30m, PT7M50S."""

import re
from datetime import time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.tables.dates import HALF_OF_DAY
from bakeoff.tables.words import fold

_CLOCK = re.compile(
    r"(?:(?P<days>-?\d+) ?d(?:ays?)?,? \+?)?(?P<sign>-?)(?P<first>\d+):(?P<second>[0-5]\d)"
    rf"(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)?(?: ?{HALF_OF_DAY})?"
)
_AMOUNT = r"\d+(?:\.\d+)?"
_SPELT = re.compile(
    rf"p?(?:({_AMOUNT}) ?d(?:ays?)?,? ?)?t?(?:({_AMOUNT}) ?h(?:ours?|rs?)?,? ?)?"
    rf"(?:({_AMOUNT}) ?m(?:in(?:ute)?s?)?,? ?)?(?:({_AMOUNT}) ?s(?:ec(?:ond)?s?)?)?"
)
_SECONDS = (86_400, 3600, 60, 1)


def parse_duration(cell: Any, clock: str = "h:mm") -> float | None:
    """`clock` says what a cell of two parts is: `h:mm` or `m:ss`."""
    if isinstance(cell, timedelta | np.timedelta64):
        return None if pd.isna(cell) else pd.Timedelta(cell).total_seconds()
    if isinstance(cell, time):
        cell = cell.isoformat()
    if not isinstance(cell, str):
        return None
    if found := _CLOCK.fullmatch(text := fold(cell)):
        return _clock_seconds(found, clock)
    if (found := _SPELT.fullmatch(text)) and any(found.groups()):
        return float(np.dot([float(part or 0) for part in found.groups()], _SECONDS))
    return None


def clock_of(cells: list[Any]) -> str:
    """Beside 1:02:03 or 1:23.4, and only there, 59:30 is minutes and seconds."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    short = [text for text in texts if text.count(":") == 1]
    has_hours = any(text.count(":") == 2 for text in texts)
    has_fractions = any(re.search(r":\d\d[.,]\d", text) for text in short)
    return "m:ss" if short and (has_hours or has_fractions) else "h:mm"


def _clock_seconds(found: re.Match[str], clock: str) -> float:
    first, second = int(found["first"]), int(found["second"])
    if clock == "m:ss" and not (found["third"] or found["half"]):
        hours, minutes, seconds = 0, first, second
    else:
        hours, minutes, seconds = first, second, int(found["third"] or 0)
    if found["half"]:
        hours = hours % 12 + 12 * (found["half"] == "p")
    fraction = float((found["fraction"] or "0").replace(",", "."))
    # The days have a sign of their own: pandas writes minus one hour as -1 days +23:00:00.
    days, sign = int(found["days"] or 0), -1 if found["sign"] else 1
    parts = [days, sign * hours, sign * minutes, sign * (seconds + fraction)]
    return float(np.dot(parts, _SECONDS))

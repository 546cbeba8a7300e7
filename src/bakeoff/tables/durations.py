"""Lengths of time, and times of day, as seconds: 01:37:27, 2 days 03:00:00, 1h 30m, PT7M50S."""

import re
from datetime import time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.tables.words import fold

_CLOCK = re.compile(
    r"(?P<sign>-?)(?:(?P<days>\d+) ?d(?:ays?)?,? )?(?P<first>\d+):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)?(?: ?(?P<half>[ap])m)?"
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
        parts = [int(part) for part in found.group("first", "second", "third") if part]
        hours, minutes, seconds = (
            [0, *parts] if len(parts) == 2 and clock == "m:ss" else [*parts, 0][:3]
        )
        if found["half"]:
            hours = hours % 12 + 12 * (found["half"] == "p")
        fraction = float((found["fraction"] or "0").replace(",", "."))
        total = np.dot([int(found["days"] or 0), hours, minutes, seconds + fraction], _SECONDS)
        return float(-total if found["sign"] else total)
    if (found := _SPELT.fullmatch(text)) and any(found.groups()):
        return float(np.dot([float(part or 0) for part in found.groups()], _SECONDS))
    return None


def clock_of(cells: list[Any]) -> str:
    """Beside 1:02:03, and only there, 59:30 is minutes and seconds."""
    colons = {cell.count(":") for cell in cells if isinstance(cell, str)}
    return "m:ss" if colons >= {1, 2} else "h:mm"

"""Dates as people write them. A time zone is dropped: the clock time as written is kept."""

import re
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from dateutil import parser

from bakeoff.tables.words import as_text, fold

EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_CLOCK = r"(?:(?:t|,? )(?P<clock>\d\d?:\d\d.{0,22}))?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_CLOCK}")
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_CLOCK}")
_NAMED = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:(?:{_DAY}[- /]?{_MONTH}|{_MONTH} {_DAY}),?[- /]?(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}[- ]\d{{4}}){_CLOCK}"
)
_TIME = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?:[.,]\d+)? ?([ap]m)?")


class Date(NamedTuple):
    """A cell's moment in seconds since 1970, read each way; `01/02/2024` has two readings."""

    day_first: float
    month_first: float
    proves: str | None = None  # "day" or "month", where only that can come first
    dotted: bool = False


def parse_date(cell: Any) -> Date | None:
    """Read one cell, or return None if it holds no date."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[s]").item()
    if isinstance(cell, date):
        cell = cell.isoformat()
    text = fold(as_text(cell))
    if match := _YEAR_FIRST.fullmatch(text):
        return _certain(_seconds(int(match[1]), int(match[2]), int(match[3]), match["clock"]))
    if match := _YEAR_MONTH.fullmatch(text):
        return _certain(_seconds(int(match[1]), int(match[2]), 1, None))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        year += 0 if year > 99 else 2000 if year < 50 else 1900
        by_day = _seconds(year, second, first, match["clock"])
        by_month = _seconds(year, first, second, match["clock"])
        if by_day is not None and by_month is not None:
            return Date(by_day, by_month, dotted=match[2] == ".")
        only = by_month if by_day is None else by_day
        return (
            None if only is None else Date(only, only, proves="month" if by_day is None else "day")
        )
    if _NAMED.fullmatch(text):
        try:
            moment = parser.parse(text, default=EPOCH, dayfirst=True, ignoretz=True)
        except parser.ParserError:
            return None
        return _certain((moment - EPOCH).total_seconds())
    return None


def parse_date_or_serial(cell: Any) -> Date | None:
    """In a column known to hold dates, also read 45322 (a spreadsheet's) and 20240131."""
    text = as_text(cell)
    if re.fullmatch(r"(19|20)\d{6}", text):
        return _certain(_seconds(int(text[:4]), int(text[4:6]), int(text[6:]), None))
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):
        moment = _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
        return _certain(round((moment - EPOCH).total_seconds()))
    return parse_date(cell)


def _certain(seconds: float | None) -> Date | None:
    return None if seconds is None else Date(seconds, seconds)


def _seconds(year: int, month: int, day: int, clock: str | None) -> float | None:
    hour = minute = second = 0
    if clock and (time := _TIME.match(clock)):
        hour, minute, second = int(time[1]), int(time[2]), int(time[3] or 0)
        if time[4]:
            hour = hour % 12 + 12 * (time[4] == "pm")
    try:
        return (datetime(year, month, day, hour, minute, second) - EPOCH).total_seconds()
    except ValueError:
        return None

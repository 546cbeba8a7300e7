"""Dates as people write them."""

import re
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bakeoff.tables.words import as_text, fold
from bakeoff.tables.zones import offset_of

EPOCH = datetime(1970, 1, 1)
DAY = 86_400.0
YEAR = 365.25 * DAY
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_MONTHS = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?"),
    *("aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = r"(?:(?:t|,? |:)(?P<clock>\d\d?(?::\d\d|\.\d\d\.\d\d).{0,50}))?"
_CERTAIN = [
    re.compile(pattern + _CLOCK)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"{_WEEKDAY}{_DAY}[- /]?{_MONTH},?[- /]?{_YEAR}",
        rf"{_WEEKDAY}{_MONTH} {_DAY},?[- /]{_YEAR}",
        rf"{_MONTH}[- ]{_YEAR}",
    )
]
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2{_YEAR}{_CLOCK}")
_COMPACT = re.compile(r"(?P<year>(?:19|20)?\d\d)(?P<month>\d\d)(?P<day>\d\d)(?P<clock>)")
COMPACT_MONTH = re.compile(r"(?P<year>(?:19|20)\d\d)(?P<month>0[1-9]|1[0-2])(?P<clock>)")
SHORT_PARTS = re.compile(rf"(?P<year>\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_CLOCK}")
SPELLINGS = {"yyyymm": COMPACT_MONTH, "yy/mm/dd": SHORT_PARTS}  # only a whole column can show these
HALF_OF_DAY = r"(?P<half>[ap])\.? ?m\b\.?"  # pm, p.m., and the Spanish p. m.
_TIME = re.compile(
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?(?:[.,:]\d+)?"
    rf" ?(?:{HALF_OF_DAY})? ?(?P<zone>.*)"
)


class Date(NamedTuple):
    """A cell's clock time in seconds since 1970, read each way; `01/02/2024` has two readings."""

    day_first: float
    month_first: float
    proves: str | None = None  # "day" or "month", where only that can come first
    dotted: bool = False
    offset: float | None = None  # seconds ahead of UTC, where the cell says
    short_year: bool = False  # the year has two digits


def parse_date(cell: Any, middle_year: int = 2000) -> Date | None:
    """Read one cell, or return None. A year of two digits is the nearest to `middle_year`."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[s]").item()
    if isinstance(cell, date):
        cell = cell.isoformat()
    text = fold(as_text(cell))
    for pattern in _CERTAIN:
        if found := pattern.fullmatch(text):
            return _date(found, found["month"], found.groupdict().get("day", "1"), middle_year)
    if found := _YEAR_LAST.fullmatch(text):
        by_day = _date(found, found[3], found[1], middle_year)
        by_month = _date(found, found[1], found[3], middle_year)
        if by_day and by_month:
            return by_day._replace(month_first=by_month.month_first, dotted=found[2] == ".")
        if only := by_day or by_month:
            return only._replace(proves="day" if by_day else "month")
    return None


def parse_date_or_serial(cell: Any, middle_year: int = 2000, spelling: str = "") -> Date | None:
    """In a column of dates, also read 20240131, 240131, a spreadsheet's 45322, and Unix time.

    A cell that fits the column's `spelling` is read by that.
    """
    text = as_text(cell)
    if spelling and (found := SPELLINGS[spelling].fullmatch(fold(text))):
        return _date(found, found["month"], found.groupdict().get("day", "1"), middle_year)
    if found := _COMPACT.fullmatch(text):
        return _date(found, found["month"], found["day"], middle_year)
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):
        moment = _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
        seconds = round((moment - EPOCH).total_seconds())
        return Date(seconds, seconds)
    if found := re.fullmatch(r"(1\d{9})(\d{3}|\.\d+)?", text):
        return Date(int(found[1]), int(found[1]), offset=0)
    return parse_date(cell, middle_year)


def middle_year_of(short_years: Collection[int]) -> int:
    """The middle of the shortest span that holds these two-digit years, as late as is credible."""
    years = np.unique(list(short_years))
    gaps = np.diff(years, prepend=years[-1] - 100)
    first = 2000 + int(years[gaps.argmax()])
    last, now = first + 100 - int(gaps.max()), date.today().year
    return (first + last) // 2 - 100 * (first > now + 10 or last > now + 50)


def seconds_of(day: date | str) -> float:
    return (pd.Timestamp(day) - EPOCH).total_seconds()


def _date(found: re.Match[str], month: str, day: str, middle_year: int) -> Date | None:
    year = int(found["year"])
    if short_year := len(found["year"]) == 2:
        year = middle_year - 50 + (year - middle_year + 50) % 100
    if not month.isdecimal():
        month = next(str(k) for k, name in enumerate(_MONTHS, start=1) if re.fullmatch(name, month))
    hour = minute = second = 0
    zone = ""
    if found["clock"] and (time := _TIME.match(found["clock"])):
        hour, minute, second = int(time["hour"]), int(time["minute"]), int(time["second"] or 0)
        if time["half"]:
            hour = hour % 12 + 12 * (time["half"] == "p")
        zone = time["zone"]
    try:
        moment = datetime(year, int(month), int(day), hour, minute, second)
    except ValueError:
        return None
    seconds = (moment - EPOCH).total_seconds()
    return Date(
        seconds, seconds, offset=offset_of(zone, moment) if zone else None, short_year=short_year
    )

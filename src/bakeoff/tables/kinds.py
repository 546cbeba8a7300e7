"""Which kind of values a column holds. A name settles only what its values leave open."""

import re
from collections import Counter
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.tables.cells import Readings, distinct
from bakeoff.tables.dates import (
    COMPACT_MONTH,
    SHORT_PARTS,
    SPELLINGS,
    YEAR,
    parse_date,
    parse_date_or_serial,
    seconds_of,
)
from bakeoff.tables.durations import parse_duration
from bakeoff.tables.numbers import Number, parse_number
from bakeoff.tables.words import BLANKS, YES_NO, as_text, fold, label_key, name_words

Sample = dict[Any, int]  # cells that hold a value, with their counts
FEW_VALUES = 10  # up to here, a word that recurs among numbers makes them all categories
_CODE_NAME = re.compile(r"\b(id|code|zip|zipcode|postcode|plz|pincode)$")
_DATE_NAME = re.compile(
    r"(?<!to )\b(date|datum|fecha|dt|dob|timestamp)\b|(?<!\bper )\b(day|at|on|time)$"
)
_CODE = re.compile(r"[a-z]{1,3}-?\d[\d.]*[a-z]?|\d[\d.]*-?(?![kmb]$)[a-z]\d*")


def holds_answers(sample: Sample, cells: pd.Series) -> bool:
    """Yes and no, and nothing else in any row."""
    if not sample or any(label_key(cell) not in YES_NO for cell in sample):
        return False
    keys = {label_key(cell) for cell in distinct(cells)[0]} - BLANKS - {"na"}
    # N and F together are more likely North and France than two ways of saying no.
    return keys <= YES_NO.keys() and not (keys & {"t", "f"} and keys & {"y", "n"})


def date_spelling(sample: Sample) -> str:
    """One of `dates.SPELLINGS`, where every cell fits it and the cells together show it."""
    first_cell = fold(as_text(next(iter(sample), "")))
    if not any(pattern.fullmatch(first_cell) for pattern in SPELLINGS.values()):
        return ""
    texts = [fold(as_text(cell)) for cell in sample]
    if all(map(COMPACT_MONTH.fullmatch, texts)) and len({text[4:] for text in texts}) >= 6:
        return "yyyymm"
    found = [match for text in texts if (match := SHORT_PARTS.fullmatch(text))]
    if len(found) < len(texts):
        return ""
    first, middle, last = ({int(each[part]) for each in found} for part in ("year", "month", "day"))
    # Read the usual way, they would be the same few days of the month over some thirty years.
    if len(last) >= 20 and max(last) <= 31 and max(middle) <= 12 and len(first) < len(last) / 2:
        return "yy/mm/dd"
    return ""


def holds_dates(name: str, sample: Sample) -> bool:
    total, dates, failed = sum(sample.values()), {}, 0
    for cell, count in sample.items():
        if found := parse_date_or_serial(cell):
            dates[cell] = found
        elif (failed := failed + count) > max(1, 0.1 * total):
            return False
    if 2 * failed >= total:
        return False
    if sum(sample[cell] for cell in dates if parse_date(cell)) > 0.1 * total:
        return True
    # They are bare numbers. One in thirty is a day like 930705 by chance; any could be a serial.
    if (
        sum(count for cell, count in sample.items() if cell not in dates and parse_number(cell))
        > 0.01 * total
    ):
        return False
    is_named = bool(_DATE_NAME.search(name_words(name)))
    texts = list(map(as_text, dates))
    if all(re.fullmatch(r"\d{6}|\d{8}", text) for text in texts):
        days, months = ({text[k:][:2] for text in texts} for k in (-2, -4))
        return is_named or len(days) >= 20 or (len(texts[0]) == 8 and len(months) >= 6)
    moments = [found.day_first for found in dates.values()]
    return is_named and max(moments) < seconds_of(date.today()) + 15 * YEAR


def holds_durations(sample: Sample) -> bool:
    """`5 min` in every cell is a number with a unit, and `5m` may be millions."""
    total, durations, failed = sum(sample.values()), [], 0
    for cell, count in sample.items():
        if parse_duration(cell) is not None:
            durations.append(cell)
        elif as_text(cell) != "0" and (failed := failed + count) > max(1, 0.1 * total):
            return False
    units = {re.sub(r"[\d.\s]|s$", "", as_text(cell).lower()) for cell in durations}
    return 2 * failed < total and (
        len(units) > 1 or any(re.search(r":|^p|[a-z] ?\d", as_text(c).lower()) for c in durations)
    )


def holds_numbers(name: str, sample: Sample, numbers: dict[Any, Number]) -> bool:
    units = Counter(number.measure for number in numbers.values() if number.measure)
    unit = units.most_common(1)[0][0] if units else ""
    strays = [
        cell for cell in sample if cell not in numbers or numbers[cell].measure not in ("", unit)
    ]
    total, stray = sum(sample.values()), sum(sample[cell] for cell in strays)
    # Leading zeros, and more digits than a float holds, mark a code.
    codes = sum(n for cell, n in sample.items() if re.fullmatch(r"0\d+|\d{16,}", as_text(cell)))
    if codes > max(1, 0.02 * total) or stray == total:
        return False
    if _CODE_NAME.search(name_words(name)) and all(n.with_point % 1 == 0 for n in numbers.values()):
        return False
    # `<30` and `>30` are two bands, not twice the number 30.
    if 2 * sum(number.bound for number in numbers.values()) >= len(numbers):
        return False
    kinds = len(sample) - len(strays)
    one_word = len(strays) == 1 and not re.search(r"\d", as_text(strays[0]))
    return (
        stray <= max(1, 0.02 * total)
        or (one_word and kinds > 2)
        or (kinds > FEW_VALUES and (stray <= 0.1 * total or len(strays) <= 3))
    )


def strays_are_values(cells: pd.Series, found: Readings) -> bool:
    """Whether the cells of a whole column that are no numbers show that its numbers are labels."""
    if not found.unreadable.any():
        return False
    strays = Counter(map(label_key, cells[found.unreadable]))
    numbers = pd.unique(found.values["."][~np.isnan(found.values["."])])
    if len(numbers) <= FEW_VALUES:
        return max(strays.values()) >= 3 or set(numbers) <= {0, 1}
    if len(numbers) > len(cells) / 2:
        return False  # as categories they would be nearly unique, and all be lost
    coded = sum(count for stray, count in strays.items() if _CODE.fullmatch(stray))
    return coded >= max(3, strays.total() / 2)

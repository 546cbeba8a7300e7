"""Deciding each column's type from its cells. No outcome is looked at."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.rows import evenly_spaced
from bakeoff.parameters import Data
from bakeoff.tables.cells import distinct
from bakeoff.tables.dates import parse_date, parse_date_or_serial
from bakeoff.tables.numbers import Number, parse_number
from bakeoff.tables.schema import Column, Schema, Typed
from bakeoff.tables.source import Source
from bakeoff.tables.words import (
    BLANKS,
    NO_VALUE,
    YES_NO,
    as_text,
    find_column,
    label_key,
    name_words,
)

SAMPLE = 500  # cells looked at per column, evenly spread over those that are filled
_CODE_NAME = re.compile(r"\b(id|code|zip|zipcode|postcode|plz|pincode)$")
_DATE_NAME = re.compile(r"(?<!to )\b(date|datum|fecha|dt|dob|timestamp|day|at|on)\b")


def infer_schema(table: pd.DataFrame, data: Data) -> tuple[Schema, Typed]:
    """Decide every column's type and conventions, and read the table by them."""
    forced = {find_column(name, table, "data.types"): kind for name, kind in data.types.items()}
    draft = Schema(tuple(_infer(name, cells, forced.get(name)) for name, cells in table.items()))
    typed = draft.read(table, decimal=data.decimal, day_first=data.day_first)

    columns = []
    for column in draft.columns:
        if column.kind != "category":
            values, signed = typed.values[column.name], typed.percent.get(column.name)
            sizes = np.abs(values[signed] if column.percent and signed is not None else values)
            largest = float(np.max(sizes, initial=0, where=~np.isnan(sizes)))
            column = replace(column, convention=typed.conventions[column.name], largest=largest)
        columns.append(column)
    schema = Schema(
        tuple(columns),
        conventions=tuple(sorted(typed.usual_conventions)),
        comma_separated=Source.of(table).separator == ",",
    )
    return schema, typed


def _infer(name: str, cells: pd.Series, forced: str | None) -> Column:
    sample = _sample(cells)
    valued = {cell: count for cell, count in sample.items() if label_key(cell) not in NO_VALUE}
    if forced == "date" or (forced is None and _holds_dates(name, valued)):
        return Column(name, "date")
    if forced is None and _holds_answers({label_key(cell) for cell in sample} - BLANKS - {"na"}):
        words = {YES_NO[label_key(c)]: as_text(c) for c in reversed(valued)}
        return Column(name, "flag", labels=(words.get(0, "no"), words.get(1, "yes")))
    parsed = {cell: number for cell in valued if (number := parse_number(cell))}
    if forced == "number" or (forced is None and _holds_numbers(name, valued, parsed)):
        numbers = list(parsed.values())
        signed = [abs(number.with_point) / 100 for number in numbers if number.percent]
        percent = 2 * len(signed) > len(numbers)
        unit = Counter(number.unit for number in numbers).most_common(1)[0][0] if numbers else ""
        # `largest` is provisional: it only has to tell 83.7 from 0.837 in a column of percents.
        largest = max(signed) if percent else max((abs(n.with_point) for n in numbers), default=0)
        return Column(name, "number", unit=unit, percent=percent, largest=largest)
    return Column(name, "category", labels=_labels(cells))


def _sample(cells: pd.Series) -> dict[Any, int]:
    """Some filled cells with their counts, the commonest first."""
    filled = np.flatnonzero(cells.notna() & (cells != ""))
    values, codes = distinct(cells.iloc[filled[evenly_spaced(len(filled), at_most=SAMPLE)]])
    return dict(Counter(dict(zip(values, np.bincount(codes).tolist(), strict=True))).most_common())


def _holds_answers(keys: set[str]) -> bool:
    # N and F together are more likely North and France than two ways of saying no.
    return bool(keys) and keys <= YES_NO.keys() and not (keys & {"t", "f"} and keys & {"y", "n"})


def _holds_dates(name: str, valued: dict[Any, int]) -> bool:
    parse = parse_date_or_serial if _DATE_NAME.search(name_words(name)) else parse_date
    allowed = max(1, 0.1 * sum(valued.values()))
    failed = 0
    for cell, count in valued.items():
        failed += count * (parse(cell) is None)
        if failed > allowed:
            return False
    return failed < sum(valued.values()) / 2


def _holds_numbers(name: str, valued: dict[Any, int], numbers: dict[Any, Number]) -> bool:
    if _CODE_NAME.search(name_words(name)):
        return False
    units = Counter(number.unit for number in numbers.values() if number.unit)
    unit = units.most_common(1)[0][0] if units else ""
    strays = [
        cell for cell in valued if cell not in numbers or numbers[cell].unit not in ("", unit)
    ]
    total, stray = sum(valued.values()), sum(valued[cell] for cell in strays)
    # Leading zeros, and more digits than a float holds, mark a code.
    codes = sum(n for cell, n in valued.items() if re.fullmatch(r"0\d+|\d{16,}", as_text(cell)))
    if codes > max(1, 0.02 * total) or stray == total:
        return False
    kinds = len(valued) - len(strays)
    one_word = len(strays) == 1 and not re.search(r"\d", as_text(strays[0]))
    return (
        stray <= max(1, 0.02 * total)
        or (one_word and kinds > 2)
        or (kinds > 10 and (stray <= 0.1 * total or len(strays) <= 3))
    )


def _labels(cells: pd.Series) -> tuple[str, ...]:
    """Each category under its commonest spelling, in an order that does not depend on the rows'."""
    values, codes = distinct(cells)
    spellings: dict[str, str] = {}
    for position in np.argsort(-np.bincount(codes), kind="stable").tolist():
        spellings.setdefault(label_key(values[position]), as_text(values[position]))
    return tuple(spellings[key] for key in sorted(spellings.keys() - BLANKS))

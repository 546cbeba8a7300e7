"""Deciding each column's type from its cells, and all that reading it again will need.

No outcome is looked at.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.parameters import Data
from bakeoff.tables import kinds
from bakeoff.tables.cells import Readings, distinct
from bakeoff.tables.conventions import (
    Told,
    decimals_of,
    first_convention,
    usual_conventions,
    zone_of,
)
from bakeoff.tables.dates import middle_year_of
from bakeoff.tables.durations import clock_of
from bakeoff.tables.numbers import parse_number
from bakeoff.tables.schema import Column, Schema, Typed
from bakeoff.tables.source import Source
from bakeoff.tables.words import BLANKS, NO_VALUE, YES_NO, as_text, find_column, label_key

SAMPLE = 500  # filled cells from which a column's type is drafted; all its cells then check it


def infer_schema(table: pd.DataFrame, data: Data) -> tuple[Schema, Typed]:
    """Decide every column's type and conventions, and read the table by them."""
    forced = {find_column(name, table, "data.types"): kind for name, kind in data.types.items()}
    told = Told(data.decimal, data.day_first, data.percent)
    by_commas = Source.of(table).writes_points
    columns, readings = {}, {}
    for name, cells in table.items():
        columns[name] = column = _draft(name, cells, forced.get(name))
        if column.kind == "category":
            continue
        found = column.readings(cells)
        if column.kind == "number" and name not in forced and kinds.strays_are_values(cells, found):
            columns[name] = _category(name, cells)
        elif column.kind == "date":
            columns[name], readings[name] = _with_century_and_zone(column, cells, found)
        else:
            readings[name] = found

    usual = usual_conventions(readings.values(), by_commas)
    for name, found in readings.items():
        column = replace(
            columns[name], convention=told.convention(found) or first_convention(found, usual)
        )
        columns[name] = column if column.kind == "date" else _with_scale(column, found, told)
    schema = Schema(tuple(columns.values()), comma_separated=by_commas)
    return schema, schema.settle(dict(table.items()), readings, told, by_commas)


def _draft(name: str, cells: pd.Series, forced: str | None) -> Column:
    if forced in ("category", "text"):  # the audit gives a text its score
        return _category(name, cells)
    sample = _sample(cells)
    if forced != "number" and (spelling := kinds.date_spelling(sample)):
        return Column(name, "date", spelling=spelling)
    if forced == "date" or (forced is None and kinds.holds_dates(name, sample)):
        return Column(name, "date")
    if forced is None and kinds.holds_answers(sample, cells):
        words = {YES_NO[label_key(cell)]: as_text(cell) for cell in reversed(sample)}
        return Column(name, "flag", labels=(words.get(0, "no"), words.get(1, "yes")))
    if kinds.holds_durations(sample):
        return Column(name, "number", clock=clock_of(list(distinct(cells)[0])))
    parsed = {cell: number for cell in sample if (number := parse_number(cell))}
    if forced == "number" or kinds.holds_numbers(name, sample, parsed):
        unit = Counter(number.measure for number in parsed.values()).most_common(1)
        currency = Counter(n.currency for n in parsed.values() if n.currency).most_common(1)
        return Column(
            name,
            "number",
            unit=unit[0][0] if unit else "",
            currency=currency[0][0] if currency else "",
            percent=2 * sum(number.percent for number in parsed.values()) > len(parsed),
        )
    return _category(name, cells)


def _sample(cells: pd.Series) -> kinds.Sample:
    """The commonest first. They are drawn at random, since a file's order may have a rhythm."""
    filled = np.flatnonzero(cells.notna())
    if cells.dtype.kind == "O":
        filled = filled[(cells.iloc[filled] != "").to_numpy()]
    drawn = np.random.default_rng(0).choice(filled, min(SAMPLE, len(filled)), replace=False)
    values, codes = distinct(cells.iloc[drawn])
    counts = Counter(dict(zip(values, np.bincount(codes).tolist(), strict=True)))
    return {cell: count for cell, count in counts.most_common() if label_key(cell) not in NO_VALUE}


def _category(name: str, cells: pd.Series) -> Column:
    """Each category under its commonest spelling, in an order that does not depend on the rows'."""
    values, codes = distinct(cells)
    spellings: dict[str, str] = {}
    for position in np.argsort(-np.bincount(codes), kind="stable").tolist():
        spellings.setdefault(label_key(values[position]), as_text(values[position]))
    blanks = BLANKS - {"-"} if "+" in spellings else BLANKS
    return Column(
        name, "category", tuple(spellings[key] for key in sorted(spellings.keys() - blanks))
    )


def _with_century_and_zone(
    column: Column, cells: pd.Series, found: Readings
) -> tuple[Column, Readings]:
    moments = found.values["day"][~np.isnan(found.values["day"])]
    years = moments.astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970
    middle_year = column.middle_year
    if found.has_short_years:
        middle_year = middle_year_of(set((years % 100).tolist()))
        found = replace(column, middle_year=middle_year).readings(cells)
    elif len(years):
        # Stand-ins such as 9999-12-31 must not move the century.
        credible = years[(years > 1900) & (years < 2100)]
        middle_year = int(credible.min() + credible.max()) // 2 if len(credible) else middle_year
    return replace(column, middle_year=middle_year, zone=zone_of(found.offsets)), found


def _with_scale(column: Column, found: Readings, told: Told) -> Column:
    values = found.values[column.convention or "."]
    filled = values[~np.isnan(values)]
    if column.kind == "flag":
        return replace(column, yes_share=float(filled.mean()))
    if not column.percent or found.percent is None:
        return replace(column, largest=float(np.abs(filled).max(initial=0)))
    points = values[found.percent]
    column = replace(
        column, largest=float(np.abs(points).max()) / 100, decimals=decimals_of(points)
    )
    return replace(column, bare=column.bare_scale(values, found, told))

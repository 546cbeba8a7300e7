"""Finding the table on a sheet: its header, and the rows and columns that hold no data."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.tables.cells import plain_cells
from bakeoff.tables.dates import parse_date
from bakeoff.tables.limits import check_size
from bakeoff.tables.numbers import parse_number
from bakeoff.tables.source import Request, Source
from bakeoff.tables.words import NO_VALUE, as_text, fold, label_key, name_key

TOP_ROWS = 100


def find_header(top: Sequence[Sequence[Any]], request: Request) -> int:
    """The position of the header among a sheet's first rows.

    A title, export details or a row of group names has far fewer distinct cells than the header.
    Under a row of codes, the header is the row that has the wanted names.
    """
    if (header_row := request.header_row) is not None:
        if header_row > len(top):
            raise InputError(f"data.header_row is {header_row}, but there are {len(top)} rows.")
        return header_row - 1
    distinct = [len({as_text(cell) for cell in row} - {""}) for row in top]
    widest = max(distinct, default=0)
    for position, (row, count) in enumerate(zip(top, distinct, strict=True)):
        unnamed_index = count > 0 and count == widest - 1 and not as_text(row[0])
        if count and (count >= 0.75 * widest or unnamed_index):
            # Numbers under a row of words are data: the header lacks a name, and is that row.
            above = position > 0 and distinct[position - 1] > widest / 2
            if above and any(parse_number(cell) for cell in row):
                position -= 1
            near = range(position, min(position + 3, len(top)))
            best = max(near, key=lambda k: wanted_in(top[k], request))
            is_data = any(parse_number(cell) for cell in top[best])
            return position if is_data or distinct[best] < 0.75 * widest else best
    raise InputError("The file is empty. Export it again.")


def wanted_in(row: Sequence[Any], request: Request) -> int:
    return len({name_key(as_text(cell)) for cell in row} & set(map(name_key, request.wanted)))


def check_is_header(rows: Sequence[Sequence[Any]], request: Request, name: str) -> None:
    """Refuse a first row that has a number above every column of numbers, as a row of data has."""
    first, *rest = rows
    above_numbers = [
        parse_number(cell)
        for cell, *below in zip(
            first, *(row for row in rest if len(row) == len(first)), strict=True
        )
        if as_text(cell) and sum(parse_number(each) is not None for each in below) > len(below) / 2
    ]
    values = [number.with_point for number in above_numbers if number]
    # Columns may be named 0, 1, 2 or 2022, 2023.
    is_series = len(values) > 1 and set(np.diff(values)) == {1}
    is_named = request.header_row or wanted_in(first, request)
    if values and len(values) == len(above_numbers) and not is_series and not is_named:
        raise InputError(
            f"{name} has no header: its first row ({listed(map(as_text, first), 4)}) is data. Add "
            "a row of column names or, if these are the names, set data.header_row."
        )


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Clean the names, and drop empty rows, unnamed empty columns, extra headers and totals.

    What was dropped, other than empty rows and columns, is told in the table's `Source`.
    """
    check_size("The table", rows=len(table), columns=table.shape[1])
    source = Source.of(table)
    notes = list(source.notes)
    columns: dict[str, pd.Series] = {}
    for position, (label, cells) in enumerate(table.reset_index(drop=True).items(), start=1):
        name, cells = as_text(label).strip("\ufeff"), plain_cells(cells)
        if not name and is_empty(cells).all():
            continue
        name = name or f"unnamed {position}"
        if name in columns and not columns[name].equals(cells):
            raise InputError(f"Two different columns are named '{name}'. Rename one of them.")
        columns[name] = cells
    table = pd.DataFrame(columns, copy=False)

    table = _without(table, lambda cells, name: is_empty(cells))
    rows, names = len(table), list(table)
    table = _without(table, lambda cells, name: _is_among(cells, [name]))
    reordered = table.index.difference(
        _without(table, lambda cells, _: _is_among(cells, names)).index
    )
    if len(reordered) and table.loc[reordered[0]].is_unique:
        raise InputError(
            f"Data row {reordered[0] + 1:,} is the header again, with its columns in another "
            "order. Put the columns of all parts in one order."
        )
    if len(table) < rows:
        notes.append(f"{rows - len(table):,} rows repeat the header, and are not data.")
    while _describes_columns(table):
        notes.append("The row under the header has words above numbers: a second header, not data.")
        table = table.iloc[1:]
    if len(table) > 2 and _is_total(table.iloc[-1]):
        notes.append("The last row holds totals, not data.")
        table = table.iloc[:-1]
    if table.empty:
        raise InputError("The table has no data rows. Export it again.")
    return source.attach(table.reset_index(drop=True), notes=tuple(notes))


def _without(table: pd.DataFrame, test: Callable[[pd.Series, str], np.ndarray]) -> pd.DataFrame:
    """Drop the rows in which every cell passes the test."""
    rows = np.arange(len(table))
    for name, cells in table.items():
        if len(rows):
            rows = rows[test(cells.iloc[rows], name)]
    return table.drop(index=table.index[rows]) if len(rows) else table


def is_empty(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "biufmM":
        return cells.isna().to_numpy()
    return (cells.isna() | (cells.astype("str").str.strip() == "")).to_numpy(dtype=bool)


def _is_among(cells: pd.Series, names: list[str]) -> np.ndarray:
    """Where the header stands again, as it does when exports are pasted together."""
    if cells.dtype.kind in "biufmM":
        return np.zeros(len(cells), dtype=bool)
    return cells.astype("str").str.strip().isin(names).to_numpy(dtype=bool)


def _describes_columns(table: pd.DataFrame) -> bool:
    """Whether the first row has words, and no value, above columns of numbers and dates."""

    def is_value(cell: Any) -> bool:
        return parse_number(cell) is not None or parse_date(cell) is not None

    if len(table) < 2:
        return False
    words = typed = 0
    for first, *rest in table.head(21).to_numpy(dtype=object).T:
        if is_value(first):
            return False
        typed += label_key(first) not in NO_VALUE
        filled = [cell for cell in rest if label_key(cell) not in NO_VALUE]
        if filled and sum(map(is_value, filled)) >= 0.9 * len(filled):
            words += label_key(first) not in NO_VALUE
    # One word may be a typo in a row of data, unless the row has nothing else.
    return words >= 2 or words == typed == 1


def _is_total(row: pd.Series) -> bool:
    """Whether a row starts with "Total" and has only numbers after it."""
    label, *rest = [cell for cell in row if as_text(cell)]
    is_label = fold(as_text(label)).rstrip(":") in {"total", "totals", "grand total", "sum"}
    return is_label and all(parse_number(cell) is not None for cell in rest)

"""Finding the table on a sheet: its header, and the rows and columns that hold no data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.tables.dates import parse_date
from bakeoff.tables.limits import check_size
from bakeoff.tables.numbers import parse_number
from bakeoff.tables.source import Source
from bakeoff.tables.words import NO_VALUE, as_text, fold, label_key

TOP_ROWS = 100


def find_header(top: Sequence[Sequence[Any]], header_row: int | None) -> int:
    """The position of the header among a sheet's first rows.

    A title, export details or a row of group names has far fewer distinct cells than the header.
    """
    if header_row is not None:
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
            return position - (above and any(parse_number(cell) for cell in row))
    raise InputError("The file is empty. Export it again.")


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Clean the names, and drop empty rows, unnamed empty columns, extra headers and totals.

    What was dropped, other than empty rows and columns, is told in the table's `Source`.
    """
    check_size("The table", rows=len(table), columns=table.shape[1])
    source = Source.of(table)
    notes = list(source.notes)
    columns: dict[str, pd.Series] = {}
    for position, (label, cells) in enumerate(table.reset_index(drop=True).items(), start=1):
        name = as_text(label).strip("\ufeff")
        if not name and is_empty(cells).all():
            continue
        name = name or f"unnamed {position}"
        if name in columns and not columns[name].equals(cells):
            raise InputError(f"Two different columns are named '{name}'. Rename one of them.")
        columns[name] = cells
    table = pd.DataFrame(columns, copy=False)

    for tests in (lambda cells, name: is_empty(cells), _repeats_name):
        rows = np.arange(len(table))
        for name, cells in table.items():
            rows = rows[tests(cells.iloc[rows], name)] if len(rows) else rows
        if len(rows):
            table = table.drop(index=table.index[rows])
    while _describes_columns(table):
        first = next(text for cell in table.iloc[0] if (text := as_text(cell)))
        notes.append(
            f"The row under the header ('{first[:40]}', ...) is a second header, not data."
        )
        table = table.iloc[1:]
    if len(table) > 2 and _is_total(table.iloc[-1]):
        notes.append("The last row holds totals, not data.")
        table = table.iloc[:-1]
    if table.empty:
        raise InputError("The table has no data rows. Export it again.")
    return source.attach(table.reset_index(drop=True), notes=tuple(notes))


def is_empty(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "biufmM":
        return cells.isna().to_numpy()
    return (cells.isna() | (cells.astype("str").str.strip() == "")).to_numpy(dtype=bool)


def _repeats_name(cells: pd.Series, name: str) -> np.ndarray:
    """Where the header stands again, as it does when exports are pasted together."""
    if cells.dtype.kind in "biufmM":
        return np.zeros(len(cells), dtype=bool)
    return (cells.astype("str").str.strip() == name).to_numpy(dtype=bool)


def _describes_columns(table: pd.DataFrame) -> bool:
    """Whether the first row has words, and no value, above columns of numbers and dates."""

    def is_value(cell: Any) -> bool:
        return parse_number(cell) is not None or parse_date(cell) is not None

    words = typed = 0
    for first, *rest in table.head(21).to_numpy(dtype=object).T if len(table) > 1 else ():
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

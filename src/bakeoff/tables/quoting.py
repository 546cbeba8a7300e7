"""Cutting separated text into cells, so that no stray quotation mark swallows a row."""

import re
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from bakeoff.core.errors import InputError

FENCE = "```"


class Shape(NamedTuple):
    name: str
    separator: str
    width: int
    first_line: int  # the file's line on which the rows start


def parse_rows(content: bytes, shape: Shape) -> pd.DataFrame:
    try:
        table = _parse(content, shape, quoted=True)
        if b'"' in content and not _is_a_row_a_line(table, content):
            _check_nothing_swallowed(table, content, shape)
        return table
    except InputError as fault:
        # Where every line is a whole row as it stands, its quotation marks are only text.
        try:
            table = _parse(content, shape, quoted=False)
        except InputError:
            raise fault from None
    return table.apply(lambda cells: cells.str.replace(r'^"([^"]*)"$', r"\1", regex=True))


def _parse(content: bytes, shape: Shape, *, quoted: bool, threads: bool = True) -> pd.DataFrame:
    names = [str(position) for position in range(shape.width)]
    ragged: list[arrow_csv.InvalidRow] = []

    def on_ragged_row(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f' \t"\0\x1a{shape.separator}') in ("", FENCE):
            return "skip"
        ragged.append(row)
        return "error"

    try:
        return arrow_csv.read_csv(
            pa.BufferReader(content or b"\n"),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 24, use_threads=threads),
            arrow_csv.ParseOptions(
                delimiter=shape.separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                invalid_row_handler=on_ragged_row,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).to_pandas()
    except pa.ArrowInvalid as error:
        if threads:  # which find any faulty row, and not its number
            return _parse(content, shape, quoted=quoted, threads=False)
        if not ragged:
            raise InputError(f"{shape.name} cannot be read as a table: {error}.") from error
        row = ragged[0]
        start = row.text.splitlines()[0]
        if "\n" in row.text:
            raise _unclosed(start, content, shape) from error
        raise InputError(
            f"Data row {row.number} of {shape.name} (line {_line_of(start, content, shape):,}: "
            f"'{start[:60]}') has {row.actual_columns} cells where the table has {shape.width}. "
            f"Correct or remove it, and quote values that contain '{shape.separator}'."
        ) from error


def _is_a_row_a_line(table: pd.DataFrame, content: bytes) -> bool:
    """Counting the line ends is far quicker than looking for one in every cell."""
    ends = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
    return (
        ends + (not content.endswith((b"\n", b"\r"))) == len(table) and content.count(b'"') % 2 == 0
    )


def _check_nothing_swallowed(table: pd.DataFrame, content: bytes, shape: Shape) -> None:
    """A cell may hold several lines, but not lines that are rows of this table."""
    broken = [cells[cells.str.contains(r"[\r\n]")] for _, cells in table.items()]
    if not any(map(len, broken)):
        return
    with_digits = table.head(1000).apply(lambda cells: cells.str.contains(r"\d")).mean().tolist()

    def is_row(line: str, column: int) -> bool:
        cells = re.sub(r'"[^"]*"', "", line).split(shape.separator)
        return len(cells) == shape.width and all(
            abs(bool(re.search(r"\d", cell)) - share) < 0.95
            for k, (cell, share) in enumerate(zip(cells, with_digits, strict=True))
            if cell.strip() and k != column
        )

    for column, cells in enumerate(broken):
        before, after = shape.separator * column, shape.separator * (shape.width - 1 - column)
        for row, cell in cells.items():
            lines = (before + cell.strip("\r\n") + after).splitlines()
            never_closed = (
                row == len(table) - 1 and not after and not content.rstrip().endswith(b'"')
            )
            if len(lines) > 1 and (
                never_closed or sum(is_row(line, column) for line in lines) > len(lines) / 2
            ):
                raise _unclosed('"' + cell.splitlines()[0], content, shape)


def _line_of(text: str, content: bytes, shape: Shape) -> int:
    return shape.first_line + content.count(b"\n", 0, max(content.find(text.encode()), 0))


def _unclosed(start: str, content: bytes, shape: Shape) -> InputError:
    return InputError(
        f"A quotation mark on line {_line_of(start, content, shape):,} of {shape.name} "
        f"('{start[:60]}') is never closed on that line, so the rows after it would be lost. "
        "Close or remove it."
    )

"""CSV and its relatives, as a table of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.tables.header import TOP_ROWS, check_is_header, find_header
from bakeoff.tables.limits import check_log_size, check_size
from bakeoff.tables.quoting import FENCE, Shape, parse_rows
from bakeoff.tables.source import Request
from bakeoff.tables.text import REMEDY, read_start, read_text

# In order of preference on a tie: commas also stand inside numbers.
SEPARATORS = "\t;|,"
_TOP_CHARACTERS = 4_000_000
_CELL_LINES = 1000  # a piece is cut after no more lines than these, even inside quotation marks


class _Head(NamedTuple):
    """What a file's first rows say of all its rows."""

    shape: Shape
    names: list[str]
    spaced: bool
    end: int  # the offset in the text at which the data start


def read_delimited(path: Path, request: Request) -> pd.DataFrame:
    """Read separated text."""
    _check_extent(path)
    text, source = read_text(path, request)
    head = _find_head(text[:_TOP_CHARACTERS], path, request)
    content = _as_bytes(text[head.end :], head)
    del text
    return source.attach(_parse(content, head), separator=head.shape.separator)


def delimited_pieces(path: Path, request: Request, size: int) -> Iterator[pd.DataFrame]:
    """A long file as tables of about `size` characters each."""
    check_log_size(_count_lines(path) - 1)
    encoding, source = read_start(path, request, size)
    try:
        with path.open(encoding=encoding, newline="") as file:
            text = file.read(size).removeprefix("\ufeff")
            head = _find_head(text[:_TOP_CHARACTERS], path, request)
            text = text[head.end :]
            while text.strip():
                text += file.readline()
                text += _rest_of_cell(file) if text.count('"') % 2 else ""
                table = _parse(_as_bytes(text, head), head)
                yield source.attach(table, separator=head.shape.separator)
                first_line = head.shape.first_line + text.count("\n")
                head = head._replace(shape=head.shape._replace(first_line=first_line))
                text = file.read(size)
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {encoding} throughout. Save it as CSV UTF-8, or {REMEDY}."
        ) from error


def _rest_of_cell(lines: Iterable[str]) -> str:
    rest = ""
    for line in islice(lines, _CELL_LINES):
        if (rest := rest + line).count('"') % 2:
            break
    return rest


def _find_head(text: str, path: Path, request: Request) -> _Head:
    separator = _find_separator(text)
    top, ends = _top_rows(text, separator)
    position = find_header(top, request)
    check_is_header(top[position:], request, path.name)
    width = _usual_width(top[position + 1 :] or [top[position]])[0]
    header = top[position]
    if len(header) == 1 and any(header[0].count(mark) > 1 for mark in SEPARATORS):
        raise InputError(
            f"Each line of {path.name} stands in quotation marks, and so is one cell. A "
            "spreadsheet does that to a file that it opened as one column: export it again."
        )
    if len([name for name in header if name.strip()]) > width:
        width = len(header)
    elif width > len(header) and any(any(row[len(header) :]) for row in top[position + 1 :]):
        raise InputError(
            f"The header of {path.name} has {len(header)} names, but its rows have {width} cells. "
            f"Name every column, and quote values that contain '{separator}'."
        )

    spaced = separator == " " or f'{separator} "' in text[: ends[-1]]
    first_line = text.count("\n", 0, ends[position]) + 1
    shape = Shape(path.name, separator, width, first_line)
    return _Head(shape, (header + [""] * width)[:width], spaced, ends[position])


def _as_bytes(text: str, head: _Head) -> bytes:
    return (_without_spaces(text, head.shape.separator) if head.spaced else text).encode()


def _parse(content: bytes, head: _Head) -> pd.DataFrame:
    return parse_rows(content, head.shape).set_axis(head.names, axis=1)


def _check_extent(path: Path) -> None:
    """Refuse a table past the limits from its bytes. Separators are the same in any encoding."""
    with path.open("rb") as file:
        top = file.read(1 << 18).replace(b"\0", b"").decode("latin-1")
    width = _usual_width(_top_rows(top, _find_separator(top))[0])[0]
    check_size(path.name, rows=_count_lines(path) - 1, columns=width)


def _count_lines(path: Path) -> int:
    feeds = returns = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            feeds += block.count(b"\n")
            returns += block.count(b"\r")
    return max(feeds, returns)


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    stripped = (line.strip(" \r\n") + "\n" for line in lines)
    return csv.reader(stripped, delimiter=separator, skipinitialspace=True)


def _top_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the offset in `text` at which each ends."""
    stream = io.StringIO(text, newline="")
    rows, ends = [], []
    for row in islice(_records(iter(stream.readline, ""), separator), TOP_ROWS):
        is_remark = re.match(rf"sep=|{FENCE}", separator.join(row))
        rows.append([] if is_remark else row)
        ends.append(stream.tell())
    return rows, ends


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row, the widest on a tie, and how many rows have it."""
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _find_separator(text: str) -> str:
    """The separator that cuts the most rows into the same, large number of cells."""
    shapes: dict[str, tuple[int, int]] = {}
    for separator in SEPARATORS + " ":
        rows = [row for row in _top_rows(text, separator)[0] if "".join(row).strip()]
        width, count = _usual_width([row for row in rows if len(row) > 1])
        if count > max(0.3 * len(rows), len(rows) > 1) and not (separator == " " and shapes):
            shapes[separator] = width, count
    widest = max((width for width, _ in shapes.values()), default=0)
    wide = [separator for separator, (width, _) in shapes.items() if width > widest / 2]
    return max(wide, key=lambda separator: shapes[separator][1], default=",")


def _without_spaces(text: str, separator: str) -> str:
    """Arrow takes a space after a separator literally, so such files are rewritten first."""
    rewritten, rows = io.StringIO(), _records(io.StringIO(text, newline=""), separator)
    csv.writer(rewritten, delimiter=separator).writerows(rows)
    return rewritten.getvalue()

"""CSV and its relatives, as a table of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from bakeoff.core.errors import InputError
from bakeoff.tables.header import TOP_ROWS, find_header
from bakeoff.tables.limits import check_size
from bakeoff.tables.source import Source

# In order of preference on a tie: commas also stand inside numbers.
SEPARATORS = "\t;|,"
# Left to choose among all encodings, the detector takes "São Paulo" for Romanian.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
ENCODINGS += ["cp1252", "cp1251", "cp932", "cp949", "gb18030"]
_TOP_CHARACTERS = 4_000_000
_FENCE = "```"


def read_delimited(path: Path, *, encoding: str | None, header_row: int | None) -> pd.DataFrame:
    """Read separated text."""
    lines = _count_lines(path)
    check_size(path.name, rows=lines - 1)
    text = _decode(path, encoding)
    separator = _find_separator(text[:_TOP_CHARACTERS])
    top, ends = _top_rows(text[:_TOP_CHARACTERS], separator)
    position = find_header(top, header_row)
    width = _usual_width(top[position + 1 :] or [top[position]])[0]
    header = top[position]
    if len([name for name in header if name.strip()]) > width:
        width = len(header)
    elif width > len(header) and any(any(row[len(header) :]) for row in top[position + 1 :]):
        raise InputError(
            f"The header of {path.name} has {len(header)} names, but its rows have {width} cells. "
            f"Name every column, and quote values that contain '{separator}'."
        )
    check_size(path.name, rows=lines - 1, columns=width)

    spaced = separator == " " or f'{separator} "' in text[: ends[-1]]
    text = text[ends[position] :]
    content = (_without_spaces(text, separator) if spaced else text).encode()
    del text
    table = _parse(content, separator, width, path.name)
    table.columns = (header + [""] * width)[:width]
    return Source(separator=separator).attach(table)


def _count_lines(path: Path) -> int:
    feeds = returns = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            feeds += block.count(b"\n")
            returns += block.count(b"\r")
    return max(feeds, returns)


def _decode(path: Path, encoding: str | None) -> str:
    found = charset_normalizer.from_path(
        path, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=1
    ).best()
    if found is None:
        raise InputError(
            f"{path.name} cannot be read as {encoding or 'text'}. Save it as CSV UTF-8, Excel or "
            "Parquet, or name its encoding with --encoding or data.encoding (for a batch, "
            "scoring.encoding)."
        )
    return str(found)


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    stripped = (line.strip(" \r\n") + "\n" for line in lines)
    return csv.reader(stripped, delimiter=separator, skipinitialspace=True)


def _top_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the offset in `text` at which each ends."""
    stream = io.StringIO(text, newline="")
    rows, ends = [], []
    for row in islice(_records(iter(stream.readline, ""), separator), TOP_ROWS):
        is_remark = re.match(rf"sep=|{_FENCE}", separator.join(row))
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


def _parse(content: bytes, separator: str, width: int, name: str) -> pd.DataFrame:
    names = [str(position) for position in range(width)]
    ragged: list[arrow_csv.InvalidRow] = []

    def on_ragged_row(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f' \t"\0\x1a{separator}') in ("", _FENCE):
            return "skip"
        ragged.append(row)
        return "error"

    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content or b"\n"),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 24, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged_row
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{name} cannot be read as a table: {error}.") from error
        row = ragged[0]
        raise InputError(
            f"Data row {row.number} of {name} ('{row.text[:60]}') has {row.actual_columns} cells "
            f"where the table has {width}. Mend or remove it, and quote values that contain "
            f"'{separator}'."
        ) from error
    last = table[-1][-1].as_py() if len(table) else ""
    if "\n" in last.rstrip() and not content.rstrip().endswith(b'"'):
        raise InputError(
            f"A quotation mark in data row {len(table)} of {name} is never closed, so the rows "
            "after it would be lost. Close or remove it."
        )
    return table.to_pandas()

"""Writing tables that a spreadsheet opens as data, never as formulas.

Rows are put together a column at a time: cell by cell, writing took longer than scoring.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from bakeoff.core.errors import InputError
from bakeoff.core.files import replacing

EXCEL_ROWS = 1_048_575
EXCEL_CHARACTERS = 32_767  # in a cell
BLOCK_ROWS = 100_000
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"
_SHEET = "xl/worksheets/sheet1.xml"
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# Excel writes what XML cannot hold as _x0001_, and so has to code text that looks like that.
_CODED = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_"
_matches = compute.match_substring_regex


def write_sheet(table: pd.DataFrame, path: Path) -> None:
    """Write Excel or CSV, as the path's suffix says."""
    if path.suffix.lower() == ".xlsx":
        write_excel(table, path)
    else:
        write_csv(table, path, encoding="utf-8-sig")  # without the mark, Excel garbles accents


def write_csv(table: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    header = _csv_cells(pd.Series(table.columns, dtype="str"))
    with replacing(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        file.write(",".join(header.to_pylist()) + "\r\n")
        for block in _blocks(table):
            file.write(_lines([_csv_cells(cells) for _, cells in block.items()], ",", "\r\n"))


def write_excel(table: pd.DataFrame, path: Path) -> None:
    """Write a workbook in which text, such as the id 00123, is stored as text."""
    if len(table) > EXCEL_ROWS:
        raise InputError(
            f"A sheet holds {EXCEL_ROWS:,} rows, not {len(table):,}. Write CSV instead."
        )
    empty = zipfile.ZipFile(_workbook_with_header(table))
    before, end, after = empty.read(_SHEET).partition(b"</sheetData>")
    with (
        replacing(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in (name for name in empty.namelist() if name != _SHEET):
            book.writestr(name, empty.read(name))
        with book.open(_SHEET, "w") as page:
            page.write(before)
            for block in _blocks(table):
                numbers = pd.Series(block.index + 2, block.index).astype("str")
                cells = [_xml_cells(k, each, numbers) for k, (_, each) in enumerate(block.items())]
                page.write(_lines(['<row r="' + numbers + '">', *cells], "", "</row>").encode())
            page.write(end + after)


def _workbook_with_header(table: pd.DataFrame) -> io.BytesIO:
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        page = book.add_worksheet("actions")
        page.freeze_panes(1, 0)
        for position, name in enumerate(table.columns):
            page.set_column(position, position, 44 if name.startswith("reason") else 15)
            page.write_string(0, position, name, book.add_format({"bold": True}))
        page.dim_rowmax = len(table)  # some readers stop at the extent that a sheet declares
    return file


def _blocks(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    table = table.reset_index(drop=True)
    return (table.iloc[start : start + BLOCK_ROWS] for start in range(0, len(table), BLOCK_ROWS))


def _lines(columns: Sequence[pd.Series | pa.Array], between: str, after: str) -> str:
    return after.join(_joined(*columns, between=between).to_pylist()) + after


def _joined(*parts: pd.Series | pa.Array | str, between: str = "") -> pa.Array:
    texts = (pa.array(each) if isinstance(each, pd.Series) else each for each in (*parts, between))
    return compute.binary_join_element_wise(
        *(compute.cast(each, pa.large_string()) for each in texts)
    )


def _number_cells(cells: pd.Series) -> pa.Array:
    text = compute.cast(pa.array(cells), pa.large_string())
    if cells.dtype.kind == "f":  # so that it is read back as a float
        text = compute.if_else(_matches(text, r"^-?\d+$"), _joined(text, ".0"), text)
    return text.fill_null("")


def _csv_cells(cells: pd.Series) -> pa.Array:
    if cells.dtype.kind in "iuf":
        return _number_cells(cells)
    codes, distinct = pd.factorize(cells.astype("str").fillna(""))
    text = pa.array(distinct, pa.large_string())
    would_run = compute.and_not(_matches(text, _FORMULA), _matches(text, _SIGNED_NUMBER))
    text = compute.if_else(would_run, _joined("'", text), text)
    quoted = _joined('"', compute.replace_substring(text, '"', '""'), '"')
    return compute.if_else(_matches(text, '[,"\r\n]'), quoted, text).take(codes)


def _xml_cells(column: int, cells: pd.Series, rows: pd.Series) -> pd.Series:
    from xlsxwriter.utility import xl_col_to_name

    start = f'<c r="{xl_col_to_name(column)}' + rows
    if cells.dtype.kind in "iuf":
        text = pd.Series(
            _number_cells(cells.replace([np.inf, -np.inf], np.nan)), cells.index, dtype="str"
        )
        return (start + '"><v>' + text + "</v></c>").mask(text == "", "")
    text = cells.astype("str").fillna("").str.slice(stop=EXCEL_CHARACTERS)
    odd = text[text.str.contains(_CODED)]
    text[odd.index] = odd.str.replace(_CODED, _as_code, regex=True)
    for character, escaped in _XML_ESCAPES.items():
        text = text.str.replace(character, escaped)
    inline = '" t="inlineStr"><is><t xml:space="preserve">' + text + "</t></is></c>"
    return (start + inline).mask(text == "", "")


def _as_code(found: re.Match[str]) -> str:
    return f"_x{ord(found[0][0]):04X}_{found[0][1:]}"

"""Writing tables that a spreadsheet opens as data, never as formulas."""

from pathlib import Path

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.core.files import replacing

EXCEL_ROWS = 1_048_575
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_SIGNED_NUMBER = r"[+-]\d+(?:\.\d+)?"


def write_sheet(table: pd.DataFrame, path: Path) -> None:
    """Write Excel or CSV, as the path's suffix says."""
    if path.suffix.lower() == ".xlsx":
        write_excel(table, path)
    else:
        write_csv(table, path, encoding="utf-8-sig")  # without the mark, Excel garbles accents


def write_csv(table: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    safe = pd.DataFrame({name: _defused(cells) for name, cells in table.items()})
    safe.columns = _defused(pd.Series(table.columns, dtype="str"))
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False, encoding=encoding, lineterminator="\r\n")


def write_excel(table: pd.DataFrame, path: Path, *, sheet: str = "actions") -> None:
    """Write a workbook in which text, such as the id 00123, is stored as text."""
    import xlsxwriter

    if len(table) > EXCEL_ROWS:
        raise InputError(
            f"A sheet holds {EXCEL_ROWS:,} rows, not {len(table):,}. Write CSV instead."
        )
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with replacing(path) as scratch, xlsxwriter.Workbook(scratch, options) as book:
        page = book.add_worksheet(sheet)
        page.freeze_panes(1, 0)
        for position, name in enumerate(table.columns):
            page.set_column(position, position, 44 if name.startswith("reason") else 15)
            page.write_string(0, position, name, book.add_format({"bold": True}))
        for number, row in enumerate(table.itertuples(index=False), start=1):
            for position, cell in enumerate(row):
                if isinstance(cell, str):
                    page.write_string(number, position, cell)
                elif not pd.isna(cell):
                    page.write_number(number, position, cell)


def _defused(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "biufmM":
        return cells
    text = cells.astype("str")
    runs = text.str.match(_FORMULA) & ~text.str.fullmatch(_SIGNED_NUMBER)
    return text.mask(runs, "'" + text) if runs.any() else text

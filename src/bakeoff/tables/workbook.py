"""A sheet of an Excel or OpenDocument workbook, as a table of cells."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bakeoff.core.errors import InputError, listed
from bakeoff.tables.header import TOP_ROWS, check_is_header, find_header, wanted_in
from bakeoff.tables.limits import check_size
from bakeoff.tables.source import Request, Source
from bakeoff.tables.words import as_text, fold

Corner = tuple[int, int]


def read_workbook(path: Path, request: Request, *, has_merged_cells: bool) -> pd.DataFrame:
    """Read the named sheet, or else the visible one with the wanted names, or the widest."""
    _check_extent(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=has_merged_cells)
                for name in _sheet_names(book, path, request.sheet)
            }
            grids = {name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()}
    except CalamineError as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it again, without a "
            "password."
        ) from error
    for name, grid in grids.items():
        if has_merged_cells:
            _fill_merged(grid, sheets[name].merged_cell_ranges or [])
        if request.header_row is None:
            del grid[: next((k for k, row in enumerate(grid) if any(map(as_text, row))), 0)]

    def fit(grid: list[list[Any]]) -> tuple[int, int]:
        if not any(as_text(cell) for row in grid[:TOP_ROWS] for cell in row):
            return 0, 0
        header = grid[find_header(grid[:TOP_ROWS], request)]
        found = wanted_in(header, request)
        return found, 0 if found else len({as_text(cell) for cell in header} - {""})

    fits = {name: fit(grid) for name, grid in grids.items()}
    best = [name for name in fits if fits[name] == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"Several sheets of {path.name} could be the table: {listed(best)}. Name one with "
            "--sheet, or in data.sheet (scoring.sheet for a batch or its outcomes)."
        )
    grid = grids[best[0]]
    position = find_header(grid[:TOP_ROWS], request)
    check_is_header(grid[position:TOP_ROWS], request, path.name)
    table = pd.DataFrame(grid[position + 1 :], columns=grid[position], dtype=object)
    if len(grids) > 1:
        note = f"Of the workbook's {len(grids)} visible sheets, '{best[0]}' was read."
        Source(notes=(note,)).attach(table)
    return table


def _sheet_names(book: CalamineWorkbook, path: Path, named: str | None) -> list[str]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if named:
        names = [each.name for each in sheets if fold(each.name) == fold(named)]
    else:
        names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if not names:
        what = f"sheet '{named}'" if named else "visible sheet"
        raise InputError(f"{path.name} has no {what}. It has {listed(book.sheet_names)}.")
    return names


def _fill_merged(grid: list[list[Any]], ranges: Sequence[tuple[Corner, Corner]]) -> None:
    """A merged value stands in every row of its range, and in every column where it is data.

    One with nothing else in its row is a title, and one above all data is a column's name.
    """
    filled_rows = (k for k, row in enumerate(grid) if sum(cell != "" for cell in row) > 1)
    first_row = next(filled_rows, 0)
    for (top, left), (bottom, right) in ranges:
        if top >= len(grid) or left >= len(grid[top]):
            continue
        is_data = top > first_row and sum(cell != "" for cell in grid[top]) > 1
        end = min(right + 1, len(grid[top])) if is_data else left + 1
        for row in grid[top : bottom + 1]:
            row[left:end] = [grid[top][left]] * (end - left)


def _check_extent(path: Path) -> None:
    """A small zipped workbook can unpack to any size, so its extent is checked first."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(f"{path.name}, unpacked,", size=sum(f.file_size for f in archive.infolist()))
        for member in archive.namelist():
            with archive.open(member) as part:
                stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            try:
                _check_cells(path, stated)
            except InputError:
                # The stated extent counts cells that are only formatted.
                with archive.open(member) as part:
                    _check_filled_cells(path, part)


def _check_filled_cells(path: Path, sheet: IO[bytes]) -> None:
    furthest: list[tuple[bytes, bytes]] = []
    while block := sheet.read(1 << 22):
        cells = furthest + re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[^/]', block)
        _check_cells(path, cells)
        furthest = cells and [max(cells, key=lambda cell: (len(cell[0]), cell[0]))]


def _check_cells(path: Path, cells: Sequence[tuple[bytes, bytes]]) -> None:
    """`cells` are column letters with a row number, in the order of the rows."""
    if cells:
        letters = max((cell[0] for cell in cells), key=lambda letters: (len(letters), letters))
        columns = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters)))
        check_size(path.name, rows=int(cells[-1][1]), columns=columns)

"""A sheet of an Excel or OpenDocument workbook, as a table of cells."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from bakeoff.core.errors import InputError, listed
from bakeoff.tables.header import TOP_ROWS, find_header
from bakeoff.tables.limits import check_size
from bakeoff.tables.source import Source
from bakeoff.tables.words import as_text, fold, name_key


def read_workbook(
    path: Path, *, sheet: str | None, header_row: int | None, wanted: Sequence[str]
) -> pd.DataFrame:
    """Read the named sheet, or else the one whose header has the `wanted` names, or the widest."""
    try:
        _check_extent(path)
        with CalamineWorkbook.from_path(path) as book:
            names = [name for name in book.sheet_names if not sheet or fold(name) == fold(sheet)]
            if not names:
                raise InputError(
                    f"{path.name} has no sheet '{sheet}'. It has {listed(book.sheet_names)}."
                )
            grids = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=header_row is None
                )
                for name in names
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it again, without a "
            "password."
        ) from error

    def fit(grid: list[list[Any]]) -> tuple[int, int]:
        if not any(as_text(cell) for row in grid[:TOP_ROWS] for cell in row):
            return 0, 0
        header = grid[find_header(grid[:TOP_ROWS], header_row)]
        keys = {name_key(as_text(cell)) for cell in header} - {""}
        found = len(keys & {name_key(name) for name in wanted})
        return found, 0 if found else len(keys)

    fits = {name: fit(grid) for name, grid in grids.items()}
    best = [name for name in fits if fits[name] == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"Several sheets of {path.name} could be the table: {listed(best)}. Name one with "
            "--sheet, or in data.sheet (scoring.sheet for a batch or its outcomes)."
        )
    grid = grids[best[0]]
    position = find_header(grid[:TOP_ROWS], header_row)
    table = pd.DataFrame(grid[position + 1 :], columns=grid[position], dtype=object)
    if len(grids) > 1:
        note = f"Of the workbook's {len(grids)} sheets, '{best[0]}' was read."
        Source(notes=(note,)).attach(table)
    return table


def _check_extent(path: Path) -> None:
    """A small zipped workbook can unpack to any size, so its stated extent is checked first."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(f"{path.name}, unpacked,", size=sum(f.file_size for f in archive.infolist()))
        for member in archive.namelist():
            with archive.open(member) as part:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if extent:
                columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                check_size(path.name, rows=int(extent[2]), columns=columns)

"""From a file to a tidy table of cells as they were typed. `schema` gives them their types."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import pandas as pd

from bakeoff.core.errors import InputError, first_line, listed
from bakeoff.core.files import local_path
from bakeoff.tables import stored
from bakeoff.tables.delimited import read_delimited
from bakeoff.tables.formats import format_of
from bakeoff.tables.header import tidy
from bakeoff.tables.limits import check_size
from bakeoff.tables.source import Request, Source
from bakeoff.tables.workbook import read_workbook


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    wanted: Sequence[str | None] = (),
    usual_encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table in any format that the manual lists. `Request` explains the options."""
    path = local_path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Put it there, or correct the path.")
    request = Request(sheet, encoding, header_row, tuple(filter(None, wanted)), usual_encoding)
    with unpacking(path):
        table = _read(path, request, may_be_packed=True)
    return tidy(Source.of(table).attach(table, file=path.name))


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
    ) as error:
        raise InputError(
            f"{path.name} cannot be unpacked ({first_line(error)}). Copy it again, or unpack it."
        ) from error


def _read(path: Path, request: Request, *, may_be_packed: bool) -> pd.DataFrame:
    check_size(path.name, size=path.stat().st_size)
    match kind := format_of(path):
        case "text":
            return read_delimited(path, request)
        case "workbook" | "OpenDocument":
            return read_workbook(path, request, has_merged_cells=kind == "workbook")
        case "Parquet":
            return stored.read_parquet(path)
        case "JSON":
            return stored.read_json(path)
        case "SAS" | "SAS transport" | "SPSS" | "Stata":
            return stored.read_statistical(path, kind, request.encoding)
        case "gzip" if may_be_packed:
            with gzip.open(path) as packed:
                return _read_packed(packed, path.stem, request)
        case "zip" if may_be_packed:
            with zipfile.ZipFile(path) as archive:
                member = _only_member(archive, path.name, request.sheet)
                inner = replace(request, sheet=None) if request.sheet == member else request
                with archive.open(member) as packed:
                    return _read_packed(packed, Path(member).name, inner)
        case "gzip" | "zip":
            kind = "an archive inside an archive"
    raise InputError(
        f"{path.name} is {kind}, which bakeoff does not read. Export the table as CSV, Excel "
        "(.xlsx) or Parquet."
    )


def _only_member(archive: zipfile.ZipFile, name: str, named: str | None) -> str:
    files = {
        each.filename: each
        for each in archive.infolist()
        if not each.is_dir() and not Path(each.filename).name.startswith(".")
    }
    if named not in files and len(files) != 1:
        raise InputError(
            f"{name} holds {listed(files) or 'no file'}. Unpack it, or name the table's file with "
            "--sheet or data.sheet (scoring.sheet for a batch)."
        )
    member = files[named] if named in files else next(iter(files.values()))
    if member.flag_bits & 1:
        raise InputError(f"{name} has a password. Unpack it first.")
    return member.filename


def _read_packed(packed: IO[bytes] | gzip.GzipFile, name: str, request: Request) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        with (unpacked := Path(folder) / name).open("wb") as file:
            while block := packed.read(1 << 24):
                check_size(f"{name}, unpacked,", size=file.tell() + len(block))
                file.write(block)
        return _read(unpacked, request, may_be_packed=False)

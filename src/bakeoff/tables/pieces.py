"""Reading a log, which may be far longer than a table, a piece at a time."""

import gzip
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from bakeoff.tables import stored
from bakeoff.tables.delimited import delimited_pieces
from bakeoff.tables.formats import format_of
from bakeoff.tables.header import tidy
from bakeoff.tables.read import read_table, unpacking
from bakeoff.tables.source import Request

PIECE_ROWS = 1_000_000
PIECE_BYTES = 48_000_000  # a text file of no more is read whole


def read_pieces(path: Path, request: Request, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Text, Parquet and gzip of any length; the other formats within a table's limits."""
    request = replace(request, wanted=tuple(wanted))
    kind = format_of(path) if path.is_file() else None
    if kind == "gzip":
        with tempfile.TemporaryDirectory() as folder:
            unpacked = Path(folder) / path.stem
            with unpacking(path), gzip.open(path) as packed, unpacked.open("wb") as file:
                shutil.copyfileobj(packed, file)
            yield from read_pieces(unpacked, request, wanted)
    elif kind == "Parquet":
        yield from map(tidy, stored.parquet_pieces(path, PIECE_ROWS))
    elif kind == "text" and path.stat().st_size > PIECE_BYTES:
        yield from map(tidy, delimited_pieces(path, request, PIECE_BYTES))
    else:
        yield read_table(path, **asdict(request))


def in_pieces(tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for table in map(stored.with_index_as_columns, tables):
        for start in range(0, len(table), PIECE_ROWS):
            yield tidy(table.iloc[start : start + PIECE_ROWS])

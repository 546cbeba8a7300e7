"""Where a log's lines come from: a file, a DataFrame, or a dataset such as a SQL query."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Self

import pandas as pd

from bakeoff.core.digests import file_digest
from bakeoff.core.errors import InputError
from bakeoff.core.files import local_path
from bakeoff.parameters import LogSettings
from bakeoff.tables.pieces import in_pieces, read_pieces
from bakeoff.tables.source import Request

Query = Callable[[], Iterable[pd.DataFrame]]


@dataclass(frozen=True)
class LogSource:
    """Nothing is read until the pieces are asked for."""

    place: str | PathLike[str] | pd.DataFrame | Query
    request: Request = Request()
    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def of(cls, settings: LogSettings, query: Query | None = None) -> Self:
        request = Request(settings.sheet, settings.encoding, settings.header_row)
        return cls(query or settings.file, request, settings.decimal, settings.day_first)

    def pieces(self, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        """Tidy tables of cells, none of them long."""
        if isinstance(self.place, pd.DataFrame):
            return in_pieces([self.place])
        if callable(self.place):
            return in_pieces(self.place())
        if not isinstance(self.place, str | PathLike):
            raise InputError(f"It is {type(self.place).__name__}. Give a DataFrame or a path.")
        return read_pieces(local_path(self.place), self.request, wanted)

    def checksum(self) -> str | None:
        """None where only reading it would tell."""
        if isinstance(self.place, str | PathLike) and local_path(self.place).is_file():
            return file_digest(local_path(self.place))
        return None

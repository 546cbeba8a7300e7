"""What is asked of a file, and what is known of it once it is a table of cells."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True)
class Request:
    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    wanted: tuple[str, ...] = ()  # columns that tell the table's sheet and header from others
    usual_encoding: str | None = None  # the training file's, for a batch that is not Unicode


@dataclass(frozen=True)
class Source:
    """It rides in the DataFrame's `attrs`, so that any dataset of DataFrames can be an input."""

    file: str | None = None
    checksum: str | None = None
    separator: str | None = None
    from_database: bool = False
    encoding: str | None = None  # only where it is not Unicode
    notes: tuple[str, ...] = ()  # what reading left out or had to choose
    remarks: tuple[str, ...] = ()  # notes that quote cells: for the terminal, never for a report

    @property
    def writes_points(self) -> bool:
        """Whether its decimal mark is a point, unless cells prove otherwise."""
        return self.separator == "," or self.from_database

    @classmethod
    def of(cls, table: object) -> Self:
        return cls(**table.attrs.get("bakeoff", {})) if isinstance(table, pd.DataFrame) else cls()

    def attach(self, table: pd.DataFrame, **changes: Any) -> pd.DataFrame:
        table.attrs = {"bakeoff": asdict(replace(self, **changes))}
        return table


def with_columns(
    rows: pd.DataFrame, columns: Mapping[str, Any], notes: Collection[str] = ()
) -> pd.DataFrame:
    """`columns` take the place of any that the rows have under those names."""
    source = Source.of(rows)
    own = {name: cells for name, cells in rows.items() if name not in columns}
    added = {
        name: pd.Series(cells, copy=False).set_axis(rows.index) for name, cells in columns.items()
    }
    return source.attach(pd.DataFrame(own | added, copy=False), notes=(*source.notes, *notes))

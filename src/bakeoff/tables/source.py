"""What is known of the file behind a table of cells."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True)
class Source:
    """It rides in the DataFrame's `attrs`, so that any dataset of DataFrames can be an input."""

    file: str | None = None
    checksum: str | None = None
    separator: str | None = None
    notes: tuple[str, ...] = ()  # what reading left out or had to choose

    @classmethod
    def of(cls, table: object) -> Self:
        return cls(**table.attrs.get("bakeoff", {})) if isinstance(table, pd.DataFrame) else cls()

    def attach(self, table: pd.DataFrame, **changes: Any) -> pd.DataFrame:
        table.attrs = {"bakeoff": asdict(replace(self, **changes))}
        return table

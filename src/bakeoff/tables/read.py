"""From a file to a tidy table of cells as they were typed. `schema` gives them their types."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bakeoff.core.errors import InputError
from bakeoff.core.files import local_path
from bakeoff.tables.delimited import read_delimited
from bakeoff.tables.header import tidy
from bakeoff.tables.limits import check_size
from bakeoff.tables.source import Source
from bakeoff.tables.workbook import read_workbook

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    wanted: Sequence[str | None] = (),
) -> pd.DataFrame:
    """Read CSV or similar text, a workbook, or Parquet. `wanted` columns tell sheets apart."""
    path = local_path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Put it there, or correct the path.")
    check_size(path.name, size=path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        table = read_workbook(
            path, sheet=sheet, header_row=header_row, wanted=[*filter(None, wanted)]
        )
    elif suffix in PARQUET:
        table = _read_parquet(path)
    else:
        table = read_delimited(path, encoding=encoding, header_row=header_row)
    return tidy(Source.of(table).attach(table, file=path.name))


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        shape = parquet.read_metadata(path)
        check_size(path.name, rows=shape.num_rows, columns=shape.num_columns)
        # Nullable integers keep every digit of a long id that has gaps.
        table = parquet.read_table(path).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path.name} cannot be read as Parquet ({error}). Export it again."
        ) from error
    return table.reset_index() if any(table.index.names) else table

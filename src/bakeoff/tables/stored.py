"""Formats that store their own names and types: Parquet, JSON, SAS, SPSS and Stata."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bakeoff.core.errors import InputError, first_line
from bakeoff.tables.limits import check_log_size, check_size

# Nullable integers keep every digit of a long id that has gaps.
_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
_READERS = {
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
    "SPSS": "read_sav",
    "Stata": "read_dta",
}


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        shape = parquet.read_metadata(path)
        check_size(path.name, rows=shape.num_rows, columns=shape.num_columns)
        return with_index_as_columns(parquet.read_table(path).to_pandas(types_mapper=_INTEGERS.get))
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, "Parquet", error) from error


def parquet_pieces(path: Path, rows: int) -> Iterator[pd.DataFrame]:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            check_log_size(file.metadata.num_rows)
            for batch in file.iter_batches(rows):
                yield with_index_as_columns(batch.to_pandas(types_mapper=_INTEGERS.get))
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, "Parquet", error) from error


def with_index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """A named index is a column, most often the id, unless the table has that column already."""
    names = [name for name in table.index.names if name is not None and name not in table]
    return table.reset_index(names) if names else table


def read_json(path: Path) -> pd.DataFrame:
    """A list of records, a record on each line, or an object of columns."""
    content = path.read_bytes().strip()
    by_line = content.partition(b"\n")[0].rstrip().endswith(b"}") and b"\n{" in content
    try:
        if by_line:
            check_size(path.name, rows=content.count(b"\n{") + 1)
            content = b"[%b]" % b",".join(line for line in content.splitlines() if line.strip())
        parsed = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, "JSON", error) from error
    if isinstance(parsed, dict) and not any(
        isinstance(part, dict | list) for part in parsed.values()
    ):
        parsed = [parsed]
    parts = list(parsed.values()) if isinstance(parsed, dict) else parsed
    kinds = set(map(type, parts))
    is_table = kinds <= {dict} or (
        isinstance(parsed, dict) and kinds == {list} and len(set(map(len, parts))) == 1
    )
    if is_table:
        table = pd.DataFrame(parsed, dtype=object)
        if not any({dict, list} & set(map(type, cells)) for _, cells in table.items()):
            return table
    raise InputError(
        f"{path.name} is nested JSON, not a flat table. Flatten it to a list of records with plain "
        "values, as pandas.json_normalize does."
    )


def read_statistical(path: Path, kind: str, encoding: str | None) -> pd.DataFrame:
    """A column whose values all have labels is read as those labels."""
    import pyreadstat

    read = getattr(pyreadstat, _READERS[kind])
    try:
        _, about = read(str(path), metadataonly=True, encoding=encoding)
        check_size(path.name, rows=about.number_rows or 0, columns=about.number_columns)
        table, about = read(str(path), encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(path, kind, error) from error
    for name, labels in about.variable_value_labels.items():
        if table[name].dropna().isin(labels).all():
            table[name] = table[name].map(labels)
    return table


def _unreadable(path: Path, kind: str, error: Exception) -> InputError:
    return InputError(
        f"{path.name} cannot be read as {kind} ({first_line(error)}). Export it again."
    )

"""Keeping what Kedro's SQL datasets return exact."""

from typing import Any

DATASETS = ("SQLQueryDataset", "SQLTableDataset")


def with_exact_values(entry: Any) -> Any:
    """Left to itself, pandas turns a query's decimals, and its integers with gaps, into floats."""
    kind = str(entry.get("type")) if isinstance(entry, dict) else ""
    if "pandas." not in kind or not kind.endswith(DATASETS):
        return entry
    exact = {"coerce_float": False, "dtype_backend": "numpy_nullable"}
    return entry | {"load_args": exact | (entry.get("load_args") or {})}


def as_queried(dataset: Any, table: Any) -> Any:
    """Decimals then arrive as text: 701.125 is no thousand, and the id 7.000000000 is 7."""
    if type(dataset).__name__ not in DATASETS:
        return table
    # Imported here so that `kedro --help` does not wait for pandas.
    from bakeoff.tables.source import Source

    for name, cells in table.select_dtypes("string").items():
        table[name] = cells.str.replace(r"^(-?\d+)\.0+$|^(0)E-\d+$", r"\1\2", regex=True)
    return Source(from_database=True).attach(table)

"""Each row's features, from the lines of its key that were known when it was decided."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from bakeoff.features.history.lines import Lines
from bakeoff.features.history.recipe import Aggregate
from bakeoff.features.layout import hash_keys
from bakeoff.tables.dates import DAY

BLOCK_CELLS = 5_000_000  # rows times features in one query, which bounds its memory
DIGITS = 9  # beyond them, a sum would show the order in which it was added up
OTHER = "(another)"
# A line with only a date may have been written at any hour of that day.
_IS_DATE = f"time::BIGINT % {DAY:.0f} = 0"
IS_KNOWN = f"time + CASE WHEN {_IS_DATE} THEN {DAY - 1:.0f} ELSE 0 END < decided - $3::DOUBLE"
AGE = f"(decided - CASE WHEN {_IS_DATE} THEN decided % {DAY} ELSE 0 END - time) / {DAY}"


def aggregate(lines: Lines, keys: np.ndarray, moments: np.ndarray) -> dict[str, pd.Series]:
    """A column for each of the log's aggregates. `keys` are hashes, and `moments` seconds."""
    aggregates = lines.recipe.aggregates
    if not aggregates:
        return {}
    found = np.full((len(aggregates), len(keys)), np.nan)
    found[[each.how in ("count", "total", "change") for each in aggregates]] = 0
    select = ", ".join(f"({_sql(each, lines)})::DOUBLE" for each in aggregates)
    for rows in _blocks(keys, BLOCK_CELLS // len(aggregates)):
        block = {"row": rows, "key": keys[rows], "decided": moments[rows]}
        lines.connection.register("block", pa.table(block))
        result = lines.query(
            f"SELECT row, {select} FROM (SELECT *, {AGE} AS age "
            f"FROM {lines.table} JOIN block USING (key) "
            f"WHERE key BETWEEN $1::UBIGINT AND $2::UBIGINT AND {IS_KNOWN}) GROUP BY row",
            *keys[rows[[0, -1]]].tolist(),
            lines.recipe.delay_days * DAY,
        )
        for values, column in zip(found, result.columns[1:], strict=True):
            values[result[0].to_numpy()] = _rounded(column.to_numpy())
    return {
        each.name: _as_cells(each, values) for each, values in zip(aggregates, found, strict=True)
    }


def _blocks(keys: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Rows in the order of their keys, so that each block needs only a range of the lines."""
    order = np.argsort(keys, kind="stable")
    return (order[start : start + size] for start in range(0, len(keys), size))


def _sql(aggregate: Aggregate, lines: Lines) -> str:
    value = lines.column(aggregate.column) if aggregate.column else "1"
    days, hashes = int(aggregate.days), hash_keys(aggregate.labels).tolist()
    recent = f"CASE WHEN age <= {days} THEN {value} END" if days else value
    earlier = f"CASE WHEN age > {days} AND age <= {2 * days} THEN {value} END"
    if aggregate.is_category:
        cases = " ".join(f"WHEN {value} = {each} THEN {k}" for k, each in enumerate(hashes))
        value = f"CASE {cases} WHEN {value} IS NOT NULL THEN {len(hashes)} END"
    match aggregate.how:
        case "count":
            return f"count({recent})"
        case "since first":
            return "round(max(age), 2)"
        case "since last":
            return "round(min(age), 2)"
        case "total":
            return f"round(coalesce(fsum({recent}), 0), 12)"
        case "change":
            return f"round(coalesce(fsum({recent}), 0) - coalesce(fsum({earlier}), 0), 8)"
        case "mean":
            return f"round(favg({recent}), 12)"
        case "highest":
            return f"max({recent})"
        case "lowest":
            return f"min({recent})"
        case "share":
            return f"avg(({recent} = {hashes[0]})::INTEGER)"
    # Of several lines at the latest moment the largest value counts, whatever their order.
    return (
        f"max(CASE WHEN ({value}) IS NOT NULL THEN {{'at': time, 'value': {value}}} END)['value']"
    )


def _rounded(values: np.ndarray) -> np.ndarray:
    size = np.log10(np.abs(values), out=np.zeros(len(values)), where=np.abs(values) > 0)
    scale = 10.0 ** np.clip(DIGITS - 1 - np.floor(size), 0, 22)
    return np.round(values * scale) / scale + 0.0


def _as_cells(aggregate: Aggregate, values: np.ndarray) -> pd.Series:
    if not aggregate.is_category:
        return pd.Series(values, copy=False)
    labels = pd.Series([*aggregate.labels, OTHER, ""], dtype="str")
    return labels.take(np.nan_to_num(values, nan=-1).astype(int)).reset_index(drop=True)

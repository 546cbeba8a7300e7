"""Derived columns: SQL expressions over one row, which ship in the model. DuckDB computes them."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from bakeoff.core.errors import InputError, suggestion
from bakeoff.features.encoding import level_of
from bakeoff.tables.cells import Cells, map_cells
from bakeoff.tables.conventions import Told
from bakeoff.tables.schema import UNSEEN, Column, Kind, Schema, Typed, pick_columns
from bakeoff.tables.source import with_columns
from bakeoff.tables.words import BLANKS, as_text, label_key, match_column

logger = logging.getLogger(__name__)
Table: TypeAlias = pd.DataFrame | Mapping[str, Cells]


@dataclass(frozen=True)
class Formula:
    name: str
    text: str  # as the user wrote it
    sql: str  # over `c0`, `c1`, ...
    sources: tuple[str, ...]
    kind: Kind


@dataclass(frozen=True)
class Derived:
    """A formula may use those before it. `sources` are the table's own columns behind them."""

    formulas: tuple[Formula, ...] = ()
    sources: Schema = Schema(())

    @property
    def names(self) -> list[str]:
        return [formula.name for formula in self.formulas]

    def behind(self, names: Iterable[str]) -> set[str]:
        """These columns, and all that they are derived from."""
        found = set(names)
        for formula in reversed(self.formulas):
            found |= set(formula.sources) if formula.name in found else set()
        return found

    def only(self, names: Iterable[str]) -> Self:
        if not self.formulas:
            return self
        needed = self.behind(names)
        formulas = tuple(each for each in self.formulas if each.name in needed)
        sources = {name for each in formulas for name in each.sources}
        return replace(self, formulas=formulas, sources=self.sources.only(sources))

    def compute(self, rows: Table, told: Told | None = None) -> tuple[dict[str, pd.Series], Typed]:
        """The derived columns' cells, and their sources as they were read."""
        typed = self.sources.read(rows, told)
        return self.from_typed(typed.values, rows), typed

    def from_typed(self, values: Mapping[str, np.ndarray], rows: Table) -> dict[str, pd.Series]:
        """Categories are taken from the `rows`, and all else from the typed `values`."""
        cells = pick_columns(rows, self.sources.names)
        arrays = {
            column.name: _as_array(column, values[column.name], cells[column.name])
            for column in self.sources.columns
        }
        count = len(rows[next(iter(rows))])
        for each in self.formulas:
            arrays[each.name] = _evaluate(
                each.sql, [arrays[n] for n in each.sources], count, f"'{each.name}'"
            )
        return {name: arrays[name].to_pandas() for name in self.names}

    def add_to(self, rows: Table, told: Told | None = None) -> tuple[Table, Typed]:
        """The rows with the derived columns, in place of any of those names that they have."""
        if not self.formulas:
            return rows, Typed({})
        cells, typed = self.compute(rows, told)
        if isinstance(rows, pd.DataFrame):
            return with_columns(rows, cells), typed
        return {**rows, **{name: each.tolist() for name, each in cells.items()}}, typed

    def with_formula(
        self, name: str, text: str, setting: str, table: Schema, *, barred: Collection[str]
    ) -> Self:
        """Add an expression over the `table` and the formulas so far."""
        # Imported here so that a run without expressions does not wait for sqlglot.
        from bakeoff.features import expressions

        known: dict[str, Kind] = dict.fromkeys(barred, "category")
        known |= {each.name: each.kind for each in table.columns}
        known |= {each.name: each.kind for each in self.formulas}
        if name != text and (taken := match_column(name, known)):
            raise InputError(
                f"{setting}: there is a column '{taken}' already. Choose another name."
            )
        tree = expressions.parse(text, setting)
        kinds = {each: known[each] for each in expressions.columns_of(tree, known, setting)}
        if outcome := [each for each in kinds if each in barred]:
            raise InputError(
                f"{setting} reads '{outcome[0]}', which is the outcome. Use only what is known "
                "at the moment of deciding."
            )
        for written, value in expressions.compared_values(tree):
            column = table.only([str(match_column(written, kinds))]).columns
            if column and column[0].kind == "category" and column[0].code(value) == UNSEEN:
                hint = suggestion(value, column[0].labels)
                logger.warning("Note: %s tests for '%s', which no row has.%s", setting, value, hint)
        sql = expressions.rewrite(tree, kinds, setting)
        gaps = [pa.nulls(1, _TYPES[kind]) for kind in kinds.values()]
        kind = _kind_of(_run(sql, gaps, 1, setting).type, setting)
        # A category's values are left out: they may name people, and the formula needs none.
        sources = [
            replace(each, labels=()) if each.kind == "category" else each
            for each in table.only([*self.sources.names, *kinds]).columns
        ]
        formula = Formula(name, text, sql, tuple(kinds), kind)
        return replace(
            self, formulas=(*self.formulas, formula), sources=replace(table, columns=tuple(sources))
        )


_TYPES = {
    "number": pa.float64(),
    "flag": pa.float64(),
    "category": pa.string(),
    "date": pa.timestamp("s"),
}


def as_cells(column: Column, values: np.ndarray) -> np.ndarray:
    """Typed values, with a category's codes back as its labels."""
    if column.kind != "category":
        return values
    return np.array([None, None, *column.labels], dtype=object)[level_of(values)]


def _as_array(column: Column, values: np.ndarray, cells: Cells) -> pa.Array:
    if column.kind == "category":
        return pa.array(map_cells(cells, _tidy_text, object), pa.string())
    if column.kind == "date":
        return pa.array(np.nan_to_num(values).astype("datetime64[s]"), mask=np.isnan(values))
    return pa.array(values, from_pandas=True)


def _tidy_text(cell: Any) -> str | None:
    return None if label_key(cell) in BLANKS else " ".join(as_text(cell).split())


def _kind_of(result: pa.DataType, setting: str) -> Kind:
    if pa.types.is_interval(result):
        raise InputError(f"{setting} gives a span of time. Write date_diff('day', start, end).")
    if pa.types.is_temporal(result):
        return "date"
    if pa.types.is_boolean(result):
        return "flag"
    return "category" if pa.types.is_string(result) else "number"


def _evaluate(sql: str, sources: list[pa.Array], rows: int, what: str) -> pa.Array:
    result = _run(sql, sources, rows, what)
    kind = _kind_of(result.type, what)
    result = result.cast(_TYPES[kind], safe=False)
    if kind != "number":
        return result
    values = result.to_numpy(zero_copy_only=False)
    return pa.array(values, mask=~np.isfinite(values))


def _run(sql: str, sources: list[pa.Array], rows: int, what: str) -> pa.Array:
    import duckdb

    table = pa.table(
        {"row": pa.nulls(rows, pa.int8())} | {f"c{k}": each for k, each in enumerate(sources)}
    )
    try:
        with _database().cursor() as cursor:
            return cursor.from_arrow(table).select(sql).to_arrow_table()[0].combine_chunks()
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].partition("Error: ")[2].partition(". ")[0][:200]
        raise InputError(
            f"{what} cannot be computed: {cause}. Check which of its columns hold numbers and "
            "which text, and that names stand in double quotes and values in single ones."
        ) from error


@cache
def _database() -> Any:
    """One that reaches no file, whatever a model's formula says, and compares text in any case."""
    import duckdb

    database = duckdb.connect(
        config={"threads": 1, "enable_external_access": False, "ieee_floating_point_ops": False}
    )
    database.execute(
        "SET GLOBAL default_collation = 'nocase'; SET GLOBAL lock_configuration = true"
    )
    return database

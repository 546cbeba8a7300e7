"""Logs in DuckDB: typed a piece at a time, and held on disk where memory would not do.

A log's table has the columns `key` (a hash), `time` (seconds since 1970), and `v0`, `v1`, ... for
its other columns, with a category as its hash. So no text of the user's is ever in a query.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import cpu_count

from bakeoff.core.errors import InputError
from bakeoff.features.history.extent import Extent
from bakeoff.features.history.recipe import LogRecipe
from bakeoff.features.layout import hash_keys
from bakeoff.tables.cells import Cells, plain_cells, texts
from bakeoff.tables.conventions import Told
from bakeoff.tables.dates import DAY
from bakeoff.tables.ids import check_ids
from bakeoff.tables.limits import check_log_size
from bakeoff.tables.schema import pick_columns
from bakeoff.tables.source import Source
from bakeoff.tables.words import BLANKS, match_column

MEMORY = "1200MB"
MOST_THREADS = 8  # each needs memory of its own
UNUSABLE = 0.05  # the largest share of lines that may lack a key or a time
NAMED_SHARE = 0.002  # of a piece's lines; no rarer category can become a feature


@contextmanager
def database() -> Iterator[Any]:
    # Imported here so that a run without logs does not wait for it.
    import duckdb

    with tempfile.TemporaryDirectory() as folder:
        config: dict[str, Any] = {"memory_limit": MEMORY, "temp_directory": folder}
        config |= {"threads": min(cpu_count(), MOST_THREADS), "preserve_insertion_order": False}
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection


@contextmanager
def about_log(name: str) -> Iterator[None]:
    """Errors of the table reader say which log they are about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In the log '{name}': {error}") from error


@dataclass(frozen=True)
class Keys:
    """A column's distinct values as typed, their hashes, and each row's position among them."""

    spellings: pd.Series
    distinct: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Cells) -> "Keys":
        codes, values = pd.factorize(plain_cells(pd.Series(cells)), use_na_sentinel=False)
        spellings = texts(pd.Series(values))
        return cls(spellings, hash_keys(spellings), codes)

    @property
    def hashes(self) -> np.ndarray:
        return self.distinct[self.codes]

    @property
    def is_blank(self) -> np.ndarray:
        return np.isin(self.distinct, hash_keys(list(BLANKS)))[self.codes]


@dataclass
class Lines:
    """One log in the database."""

    connection: Any
    table: str
    recipe: LogRecipe
    count: int = 0
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # notes that quote cells
    ids: pd.Series = field(
        default_factory=lambda: pd.Series(index=np.zeros(0, np.uint64), dtype="str")
    )
    labels: dict[str, dict[int, str]] = field(default_factory=dict)  # by column, then by hash

    def column(self, name: str) -> str:
        """Its name in the database."""
        return f"v{self.recipe.schema.names.index(name)}"

    def query(self, sql: str, *parameters: Any) -> pa.Table:
        return self.connection.sql(sql, params=parameters).to_arrow_table()

    @cached_property
    def extent(self) -> Extent:
        days = self.query(
            f"SELECT floor(time / {DAY}) AS day, count(*), count(*) FILTER (time % {DAY} != 0) "
            f"FROM {self.table} GROUP BY day ORDER BY day"
        )
        return Extent.of(*(column.to_numpy() for column in days.columns))

    def known_until(self, moments: np.ndarray) -> np.ndarray:
        """Only lines strictly before these moments count for decisions made at `moments`."""
        return self.on_its_clock(moments - self.recipe.delay_days * DAY)

    def on_its_clock(self, moments: np.ndarray) -> np.ndarray:
        """A line with only a date may have been written at any hour of that day."""
        return np.floor(moments / DAY) * DAY if self.extent.by_day else moments


def load_lines(
    connection: Any,
    number: int,
    recipe: LogRecipe,
    pieces: Iterable[pd.DataFrame],
    told: Told,
    *,
    keep_ids: bool,
) -> Lines:
    """`keep_ids` also gathers each key as it was typed."""
    lines, unusable = Lines(connection, f"log{number}", recipe), 0
    unreadable: dict[str, int] = {}
    for piece in pieces:
        check_log_size(lines.count + len(piece))
        _check_columns(piece, recipe)
        columns, keys, odd = _typed(piece, lines, told)
        usable = ~keys.is_blank & columns["time"].is_valid().to_numpy(zero_copy_only=False)
        connection.register("piece", pa.table(columns).filter(usable))
        verb = f"INSERT INTO {lines.table}" if lines.count else f"CREATE TABLE {lines.table} AS"
        connection.execute(f"{verb} SELECT * FROM piece")
        connection.unregister("piece")

        lines.count, unusable = lines.count + len(piece), unusable + int(np.sum(~usable))
        unreadable |= {name: unreadable.get(name, 0) + count for name, count in odd.items()}
        lines.notes += [note for note in Source.of(piece).notes if note not in lines.notes]
        lines.remarks += [note for note in Source.of(piece).remarks if note not in lines.remarks]
        if keep_ids:
            new = keys.spellings.set_axis(keys.distinct)[
                ~pd.Index(keys.distinct).isin(lines.ids.index)
            ]
            lines.ids = pd.concat([lines.ids, new[~new.index.duplicated()]])
    lack = (
        f"{unusable:,} of {lines.count:,} lines have no '{recipe.key}' or no readable "
        f"'{recipe.time}'"
    )
    if unusable > UNUSABLE * lines.count or not lines.count:
        raise InputError(f"{lack}. Correct them, or name other columns as its key and time.")
    lines.notes += [f"{lack}, and are left out."] if unusable else []
    lines.notes += [
        f"'{name}' has {count:,} unreadable cells, taken as missing."
        for name, count in unreadable.items()
        if name != recipe.time
    ]
    return lines


def _check_columns(piece: pd.DataFrame, recipe: LogRecipe) -> None:
    for name in (recipe.key, *recipe.schema.names):
        if match_column(name, piece) is None:
            raise InputError(f"It lacks the column '{name}', which the model needs. Add it.")


def _typed(
    piece: pd.DataFrame, lines: Lines, told: Told
) -> tuple[dict[str, pa.Array], Keys, dict[str, int]]:
    """The piece's columns for the database, its keys, and the counts of unreadable cells."""
    recipe = lines.recipe
    cells = pick_columns(piece, [recipe.key, *recipe.schema.names])
    check_ids(recipe.key, cells[recipe.key])
    keys = Keys.of(cells[recipe.key])
    categories = [each.name for each in recipe.schema.columns if each.kind == "category"]
    typed = recipe.schema.only(set(recipe.schema.names) - set(categories)).read(piece, told)
    columns = {"key": pa.array(keys.hashes)}
    for name, values in typed.values.items():
        columns["time" if name == recipe.time else lines.column(name)] = pa.array(
            values, from_pandas=True
        )
    for name in categories:
        found = Keys.of(cells[name])
        columns[lines.column(name)] = pa.array(found.hashes, mask=found.is_blank)
        sizes, labels = np.bincount(found.codes), lines.labels.setdefault(name, {})
        for k in np.argsort(-sizes, kind="stable")[: np.sum(sizes >= NAMED_SHARE * len(piece))]:
            labels.setdefault(int(found.distinct[k]), found.spellings[k])
    return columns, keys, typed.unreadable

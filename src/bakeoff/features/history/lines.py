"""Logs in DuckDB: typed a piece at a time, and held on disk where memory would not do.

A log's table has the columns `key` (a hash), `time` (seconds since 1970), and `v0`, `v1`, ... for
its other columns, with a category as its hash. So no text of the user's is ever in a query.
"""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import cpu_count

from bakeoff.core.errors import InputError, listed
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
# The largest shares of lines that may lack a key, as the orders of guests do, or a time.
KEYLESS, TIMELESS = 0.5, 0.05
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


def keys_of_rows(cells: Cells, id_: str, moments: np.ndarray | float = 0.0) -> np.ndarray:
    """The hashes by which rows find their lines. Two ids of one date must not share a hash."""
    keys = Keys.of(cells)
    if blank := keys.is_blank.sum():
        raise InputError(
            f"'{id_}' is empty in {blank:,} rows, which then match no line. Fill it in."
        )
    if pd.Index(keys.distinct).has_duplicates:
        rows = pd.DataFrame(
            {"key": keys.hashes, "moment": moments, "id": keys.spellings.take(keys.codes).array}
        )
        rows = rows.drop_duplicates()
        if (alike := rows.duplicated(["key", "moment"], keep=False)).any():
            raise InputError(
                f"'{id_}' has {listed(rows[alike].sort_values('key')['id'], 2)}, which differ only "
                "in letter case or leading zeros, and so would share their lines. Write them alike "
                "if they are one; if not, give them ids that differ by more."
            )
    return keys.hashes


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
            f"SELECT floor(time / {DAY}) AS day, count(*) FROM {self.table} GROUP BY "
            "day ORDER BY day"
        )
        return Extent.of(days[0].to_numpy(), days[1].to_numpy(), self.recipe.quiet_days)

    def known_until(self, moment: float) -> float:
        """Only lines strictly before this count for a decision at that moment."""
        return float(moment - self.recipe.delay_days * DAY)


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
    lines, keyless = Lines(connection, f"log{number}", recipe), 0
    values = "".join(
        f", {lines.column(name)} "
        + ("UBIGINT" if recipe.schema[name].kind == "category" else "DOUBLE")
        for name in recipe.columns
    )
    connection.execute(f"CREATE TABLE {lines.table} (key UBIGINT, time DOUBLE{values})")
    timeless, unreadable = 0, Counter[str]()
    for piece in pieces:
        check_log_size(lines.count + len(piece))
        _check_columns(piece, recipe)
        columns, keys, odd = _typed(piece, lines, told)
        no_key, no_time = keys.is_blank, np.asarray(columns["time"].is_null())
        connection.register("piece", pa.table(columns).filter(~no_key & ~no_time))
        connection.execute(f"INSERT INTO {lines.table} BY NAME SELECT * FROM piece")
        connection.unregister("piece")

        lines.count += len(piece)
        keyless, timeless = keyless + no_key.sum(), timeless + np.sum(no_time & ~no_key)
        unreadable.update(odd)
        lines.notes += [note for note in Source.of(piece).notes if note not in lines.notes]
        lines.remarks += [note for note in Source.of(piece).remarks if note not in lines.remarks]
        if keep_ids:
            new = keys.spellings.set_axis(keys.distinct)
            new = new[~new.index.isin(lines.ids.index)]
            lines.ids = pd.concat([lines.ids, new[~new.index.duplicated()]])
    for count, most, what in (
        (keyless, KEYLESS, f"'{recipe.key}'"),
        (timeless, TIMELESS, f"readable '{recipe.time}'"),
    ):
        lack = f"{count:,} of {lines.count:,} lines have no {what}"
        if count > most * lines.count:
            raise InputError(f"{lack}. Correct or remove them, or name another column.")
        if count:
            lines.notes.append(f"{lack}, and are left out.")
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

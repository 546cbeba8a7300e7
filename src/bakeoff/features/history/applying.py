"""A shipped recipe on fresh logs."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.features.history import checks, snapshots
from bakeoff.features.history.aggregating import aggregate
from bakeoff.features.history.lines import Keys, Lines, about_log, database, load_lines
from bakeoff.features.history.recipe import AS_OF, LogRecipe, Recipe
from bakeoff.features.history.sources import LogSource
from bakeoff.tables.conventions import Told
from bakeoff.tables.dates import seconds_of
from bakeoff.tables.schema import Schema, pick_columns
from bakeoff.tables.source import Source, with_columns
from bakeoff.tables.words import match_column, name_key


def with_history(
    recipe: Recipe,
    rows: pd.DataFrame | None,
    sources: Mapping[str, LogSource],
    date: str,
    told: Told,
    allow_empty: Collection[str] = (),
) -> pd.DataFrame:
    """The rows with their features as of `date`. With no rows, all who are active then."""
    if rows is None and recipe.outcome is None:
        raise InputError("No batch is named. Add --params batch=FILE, or give the rows to score.")
    excused, moment = set(map(name_key, allow_empty)), seconds_of(date)
    with database() as connection:
        logs = {
            log.name: open_log(connection, number, log, sources, told, keep_ids=rows is None)
            for number, log in enumerate(recipe.logs)
        }
        notes = [
            f"In the log '{name}': {note}"
            for name, lines in logs.items()
            for note in (*lines.notes, *lines.remarks)
        ]
        if recipe.outcome:
            active = snapshots.active_keys(logs[recipe.outcome.log], recipe.outcome, moment)
        if rows is None:
            assert recipe.outcome is not None
            rows = pd.DataFrame({recipe.id: snapshots.ids_of(logs[recipe.outcome.log], active)[1]})
            rows = Source(file=recipe.outcome.log).attach(rows)
        keys = Keys.of(pick_columns(rows, [recipe.id])[recipe.id]).hashes
        moments = _moments(recipe.time, rows, moment, told)
        columns: dict[str, Any] = {} if recipe.time else {AS_OF: as_dates(moments)}
        for name, lines in logs.items():
            with about_log(name):
                dates = moments if len(rows) else np.array([moment])
                checks.check_for_scoring(
                    lines, keys, dates, recipe.id, may_be_empty=name_key(name) in excused
                )
            columns |= aggregate(lines, keys, moments)
    if not len(rows):
        raise InputError(f"Nobody has a line in the days before {date}. Check the date.")
    if recipe.outcome and (idle := np.count_nonzero(~np.isin(keys, active))):
        notes.append(
            f"{idle:,} rows have no line in '{recipe.outcome.log}' in the last "
            f"{recipe.outcome.active_days} days. The model learnt from no such row."
        )
    return with_columns(rows, columns, notes)


def open_log(
    connection: Any,
    number: int,
    log: LogRecipe,
    sources: Mapping[str, LogSource],
    told: Told,
    *,
    keep_ids: bool = False,
) -> Lines:
    name = match_column(log.name, sources)
    if name is None:
        raise InputError(
            f"The model needs the log '{log.name}', and was given {listed(sources) or 'none'}. "
            f"Name it in history.logs, with --history {log.name}=FILE, or in logs=."
        )
    source = sources[name]
    day_first = told.day_first if source.day_first is None else source.day_first
    told = replace(told, decimal=source.decimal or told.decimal, day_first=day_first)
    with about_log(log.name):
        pieces = source.pieces([log.key, log.time])
        return load_lines(connection, number, log, pieces, told, keep_ids=keep_ids)


def as_dates(moments: np.ndarray) -> np.ndarray:
    return moments.astype("datetime64[s]")


def _moments(time: Schema | None, rows: pd.DataFrame, otherwise: float, told: Told) -> np.ndarray:
    """Each row's own decision date, where the model and the rows have a column for it."""
    if time is None or match_column(time.names[0], map(str, rows)) is None:
        return np.full(len(rows), otherwise)
    moments = time.read(rows, told).values[time.names[0]]
    if gaps := np.isnan(moments).sum():
        raise InputError(
            f"'{time.names[0]}' is empty or unreadable in {gaps:,} rows, so nothing says which "
            "lines were known when they were decided. Fill it in."
        )
    return moments

"""A shipped recipe on fresh logs."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.features.history import checks, snapshots
from bakeoff.features.history.aggregating import aggregate
from bakeoff.features.history.lines import Lines, about_log, database, keys_of_rows, load_lines
from bakeoff.features.history.recipe import AS_OF, IS_ACTIVE, LogRecipe, Recipe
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
    accept_logs: Collection[str] = (),
) -> pd.DataFrame:
    """The rows with their features as of `date`. With no rows, all who are active then."""
    if rows is None and recipe.outcome is None:
        raise InputError("Give the rows to score: only a model of snapshots finds its own.")
    vouched_for, moment = set(map(name_key, accept_logs)), seconds_of(date)
    with database() as connection:
        logs = {
            log.name: open_log(connection, number, log, sources, told, keep_ids=rows is None)
            for number, log in enumerate(recipe.logs)
        }
        if recipe.outcome:
            own = logs[recipe.outcome.log]
            active = snapshots.active_keys(own, recipe.outcome, moment)
            if rows is None:
                rows = Source(file=recipe.outcome.log).attach(
                    pd.DataFrame({recipe.id: snapshots.ids_of(own, active)[1]})
                )
        assert rows is not None
        moments = _moments(recipe.time, rows, moment, told)
        keys = keys_of_rows(pick_columns(rows, [recipe.id])[recipe.id], recipe.id, moments)
        latest = moments.max() if len(rows) else moment
        is_dated = recipe.time and (recipe.time.names != [AS_OF] or AS_OF in rows)
        columns: dict[str, Any] = {} if is_dated else {AS_OF: as_dates(moments)}
        for name, lines in logs.items():
            with about_log(name):
                checks.check_for_scoring(
                    lines, keys, latest, recipe.id, is_vouched_for=name_key(name) in vouched_for
                )
            columns |= aggregate(lines, keys, moments)
    if not len(rows):
        raise InputError(f"Nobody has a line in the days before {date}. Check the date.")
    notes = [
        f"In the log '{name}': {note}"
        for name, lines in logs.items()
        for note in (*lines.notes, *lines.remarks)
    ]
    if recipe.outcome:
        columns[IS_ACTIVE] = np.isin(keys, active)
        if idle := np.count_nonzero(~columns[IS_ACTIVE]):
            notes.append(
                f"{idle:,} rows have no line in '{recipe.outcome.log}' in the last "
                f"{recipe.outcome.active_days} days. The model learnt from no such row, so they "
                "stand last, with no action."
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

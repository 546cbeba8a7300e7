"""Joining a client's logs to the table, or making the table of them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.features.history import checks, planning
from bakeoff.features.history.aggregating import aggregate
from bakeoff.features.history.applying import as_dates
from bakeoff.features.history.extent import day_of
from bakeoff.features.history.lines import Lines, about_log, database, keys_of_rows, load_lines
from bakeoff.features.history.recipe import AS_OF, LogOutcome, Recipe
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import Data, History
from bakeoff.pipelines.data_engineering.snapshots import check_settings, take_snapshots
from bakeoff.tables.conventions import Told
from bakeoff.tables.dates import DAY, seconds_of
from bakeoff.tables.header import tidy
from bakeoff.tables.inference import infer_schema
from bakeoff.tables.schema import Schema
from bakeoff.tables.source import with_columns
from bakeoff.tables.words import find_column, match_column

logger = logging.getLogger(__name__)
NO_TABLE = "No table is named. Set data.file in the client's parameters.yml."
BEFORE_ANY_LINE = -1e10  # seconds since 1970: the year 1653


@dataclass(frozen=True)
class _Decisions:
    """The rows, each with whom it is about and when it was decided."""

    table: pd.DataFrame
    id: str
    keys: np.ndarray
    moments: np.ndarray
    everyone: np.ndarray  # the keys of all whom the lines may be about, active or not
    time: Schema | None = None


@dataclass(frozen=True)
class _Reader:
    connection: Any
    sources: Mapping[str, LogSource]
    data: Data
    history: History

    def open(self, name: str, today: float, zone: str = "none", *, keep_ids: bool = False) -> Lines:
        """Lines from `today` on have no say in the types. `zone` is that of the rows' own dates."""
        settings, number = self.history.logs[name], list(self.history.logs).index(name)
        with about_log(name):
            pieces = self.sources[name].pieces([settings.key, settings.time])
            if (first := next(pieces, None)) is None:
                raise InputError("It has no lines. Export it again.")
            before = today - settings.delay_days * DAY
            recipe, notes = planning.plan_columns(name, settings, first, self.data, before)
            clock, *others = recipe.schema.columns
            if "none" not in (zone, clock.zone):
                schema = replace(recipe.schema, columns=(replace(clock, zone=zone), *others))
                recipe = replace(recipe, schema=schema)
            pieces, told = chain([first], pieces), Told(percent=self.data.percent)
            lines = load_lines(self.connection, number, recipe, pieces, told, keep_ids=keep_ids)
        days = day_of(lines.extent.start), day_of(lines.extent.end - DAY)
        logger.info("Log '%s': %s lines, %s to %s", name, f"{lines.count:,}", *days)
        for remark in lines.remarks:
            logger.warning("Note: %s", remark)
        lines.notes += notes
        return lines


def join_logs(
    raw: pd.DataFrame, logs: Mapping[str, LogSource], data: Data, history: History
) -> tuple[pd.DataFrame, Recipe]:
    """The table with a column for each feature of the logs, and the recipe that made them."""
    if raw.columns.empty and history.outcome is None:
        raise InputError(NO_TABLE)
    if not history.logs:
        return raw, Recipe()
    table = None if raw.columns.empty else tidy(raw)
    with database() as connection:
        reader = _Reader(connection, logs, data, history)
        if outcome := _outcome(history):
            rows, opened = _snapshots(table, outcome, reader)
        else:
            assert table is not None
            rows = _own_decisions(table, data, history)
            zone = rows.time.columns[0].zone if rows.time else "none"
            opened = {name: reader.open(name, rows.moments.max(), zone) for name in history.logs}
        for name, lines in opened.items():
            with about_log(name):
                is_partial = history.logs[name].partial or bool(data.weight or data.event_rate)
                _plan(lines, rows, history, is_partial=is_partial)
        recipe = Recipe(
            rows.id,
            tuple(each.recipe for each in opened.values()),
            rows.time,
            history.as_of,
            outcome,
        )
        planning.check_count(len(recipe.names))
        _check_names_are_free(rows.table, recipe)
        columns: dict[str, Any] = {} if rows.time else {AS_OF: as_dates(rows.moments)}
        for lines in opened.values():
            columns |= aggregate(lines, rows.keys, rows.moments)
    notes = [
        f"In the log '{name}': {note}" for name, lines in opened.items() for note in lines.notes
    ]
    return with_columns(rows.table, columns, notes), recipe


def _outcome(history: History) -> LogOutcome | None:
    if (told := history.outcome) is None:
        return None
    line, some = planning.nouns(told.log)[1], "no" if told.when == "none" else "any"
    name = f"{some} {line} in {told.within_days} days"
    return LogOutcome(
        name, told.log, told.when, told.within_days, told.active_days or max(history.windows)
    )


def _id_column(table: pd.DataFrame, data: Data) -> str:
    if data.id is None:
        raise InputError(
            "Logs are joined to the table by its id. Name that column in data.id (--id)."
        )
    return find_column(data.id, table, "data.id")


def _own_decisions(table: pd.DataFrame, data: Data, history: History) -> _Decisions:
    id_ = _id_column(table, data)
    keys = keys_of_rows(table[id_], id_, np.arange(len(table)) if data.time else 0.0)
    if data.time:
        time = find_column(data.time, table, "data.time")
        types = {name: kind for name, kind in data.types.items() if match_column(name, [time])}
        schema, typed = infer_schema(table[[time]], data.model_copy(update={"types": types}))
        if schema[time].kind == "date":
            # A row without a date gets no lines. If it has an outcome, the split refuses it.
            moments = np.nan_to_num(typed.values[time], nan=BEFORE_ANY_LINE)
            return _Decisions(table, id_, keys, moments, keys, schema)
    if history.as_of is None:
        raise InputError(
            "Nothing says when the rows were decided, so lines from after their outcome could "
            "become features. Set history.as_of (--as-of) to the day on which the outcome's period "
            "began, or name a column of such dates in data.time."
        )
    return _Decisions(table, id_, keys, np.full(len(table), seconds_of(history.as_of)), keys)


def _snapshots(
    table: pd.DataFrame | None, outcome: LogOutcome, reader: _Reader
) -> tuple[_Decisions, dict[str, Lines]]:
    data, history = reader.data, reader.history
    check_settings(data)
    today = seconds_of(history.as_of) if history.as_of else np.inf
    opened = {
        name: reader.open(name, today, keep_ids=table is None and name == outcome.log)
        for name in history.logs
    }
    lines = opened[outcome.log]
    if table is None:
        id_, everyone = data.id or lines.recipe.key, lines.ids.index.to_numpy()
    else:
        id_ = _id_column(table, data)
        everyone = keys_of_rows(table[id_], id_)
    made, keys, moments = take_snapshots(table, id_, lines, outcome, history, today)
    return _Decisions(made, id_, keys, moments, everyone), opened


def _plan(lines: Lines, rows: _Decisions, history: History, *, is_partial: bool) -> None:
    latest, reach = rows.moments.max(), (np.median(rows.moments) - lines.extent.start) / DAY
    lines.recipe = replace(
        lines.recipe,
        profile=checks.check_for_training(
            lines, rows.everyone, latest, rows.id, is_partial=is_partial
        ),
        aggregates=planning.plan_aggregates(
            lines, history.windows, lines.known_until(latest), reach
        ),
    )


def _check_names_are_free(table: pd.DataFrame, recipe: Recipe) -> None:
    added = [*recipe.names, *([] if recipe.time else [AS_OF])]
    if taken := [found for name in added if (found := match_column(name, table))]:
        raise InputError(
            f"The table has {listed(taken)}, which the logs give too. Rename that column or, if it "
            "holds each row's decision date, name it in data.time."
        )

"""Running a query in an embedded database on synthetic records, against the model's answers."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, first_line
from bakeoff.features.feature import decision_day
from bakeoff.policy.allocation import best_of
from bakeoff.shipped.model import Contents
from bakeoff.shipped.sql.query import Target, columns_read, write_query
from bakeoff.tables.conventions import Told
from bakeoff.tables.schema import Column

RECORDS, TOLERANCE = 500, 1e-5
GAPS = 0.05
KEY = "record of the check"


def check_query(contents: Contents, target: Target) -> tuple[str, float]:
    """The database that it ran in, and the largest gap in a probability."""
    records = _records(contents)
    dialect = "sqlite" if target.dialect.lower() == "sqlite" else "duckdb"
    query = write_query(contents, Target(dialect, "records", KEY))
    try:
        found = _run(
            query, records[columns_read(contents)].assign(**{KEY: range(RECORDS)}), dialect
        ).sort_values(KEY)
    except (sqlite3.Error, duckdb.Error) as error:
        raise InputError(
            f"The query does not run in {dialect} ({first_line(error)}), so nothing is written."
        ) from error
    layout, told = contents.layout, Told(percent="fractions")
    schema = replace(layout.schema, columns=tuple(map(_on_its_own_clock, layout.schema.columns)))
    sources = layout.derived.sources
    derived = replace(
        layout.derived,
        sources=replace(sources, columns=tuple(map(_on_its_own_clock, sources.columns))),
    )
    typed = schema.read(derived.add_to(records, told)[0], told).values
    risk = contents.fitted.risk(layout.matrix(typed, decision_day(str(np.datetime64("today")))))
    gap = float(np.max(np.abs(found["probability"].to_numpy(dtype=float) - risk)))
    if contents.policy and gap <= TOLERANCE:
        amounts = contents.policy.amounts(typed, strict=False)
        gain = best_of(np.atleast_2d(amounts.gain(risk)), -np.inf)[1]
        written = found["expected_gain"].to_numpy(dtype=float, na_value=-np.inf)
        stake = np.nanmax(np.abs(amounts.event_cost + amounts.false_alarm_cost))
        gap = gap if np.allclose(written, gain, atol=TOLERANCE * stake) else np.inf
    if not gap <= TOLERANCE:
        raise InputError(
            f"In {dialect} the query's answers differ from the model's, by up to {gap:.2g}, so "
            "nothing is written. If the model has derived columns, make them columns of the table "
            "instead."
        )
    return dialect, gap


def _on_its_own_clock(column: Column) -> Column:
    """The table holds times as training's clock showed them."""
    return replace(column, zone="")


def _run(query: str, records: pd.DataFrame, dialect: str) -> pd.DataFrame:
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            records.to_sql("records", connection, index=False)
            return pd.read_sql(query, connection)
    with duckdb.connect(config={"enable_external_access": False}) as database:
        # Its optimiser takes far longer on a large model than these few records do.
        database.execute("PRAGMA disable_optimizer")
        database.register("records", records)
        return database.sql(query).df()


def _records(contents: Contents) -> pd.DataFrame:
    """Each cell is drawn on its own, with gaps, new categories, and values at the cuts."""
    layout, rng = contents.layout, np.random.default_rng(0)
    known = layout.columns
    profiles = {f.name: (f, p) for f, p in zip(layout.features, contents.profiles, strict=True)}
    written = " ".join(each.text for each in layout.derived.formulas)
    cells = {}
    for name in layout.own(layout.schema.names):
        column, values = known[name], list[object]()
        if column.kind == "date":
            moments = np.datetime64("2024-01-01T00:00:00") + rng.integers(
                -400_000_000, 40_000_000, RECORDS
            ) // rng.choice([1, 50], RECORDS)
            cells[name] = pd.Series(moments).mask(rng.random(RECORDS) < GAPS)
            continue
        if column.kind == "category":
            values = [*column.labels, *re.findall(r"'([^']*)'", written), "a new one"]
        elif column.kind == "flag":
            values = [0.0, 1.0]
        else:
            marks = np.array([0, *map(float, re.findall(r"\d+(?:\.\d+)?", written))])
            marks = np.append(marks, (column.largest or 1) * rng.random(10))
            if name in profiles:
                feature, seen = profiles[name]
                marks = np.array([*seen.cuts, seen.low, seen.high]) + feature.offset
            values = [
                float(f"{each:.7g}")
                for each in (*marks, *np.outer(marks, rng.uniform(0.7, 1.3, 3)).ravel())
            ]
        drawn = [values[k] for k in rng.integers(len(values), size=RECORDS)]
        cells[name] = pd.Series(drawn).mask(rng.random(RECORDS) < GAPS)
    return pd.DataFrame(cells)

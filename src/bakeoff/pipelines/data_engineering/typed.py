"""From a table of cells to typed columns, with the derived ones added and the outcome found."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.core.errors import listed
from bakeoff.core.weights import Weights
from bakeoff.features.derived import Derived
from bakeoff.features.feature import decision_day
from bakeoff.features.history.recipe import AS_OF, Recipe
from bakeoff.parameters import Data, Economics, History
from bakeoff.pipelines.data_engineering.arms import Arms, read_arms
from bakeoff.pipelines.data_engineering.deriving import plan_derived
from bakeoff.pipelines.data_engineering.sampling import sampling_weights
from bakeoff.tables.conventions import Told
from bakeoff.tables.header import tidy
from bakeoff.tables.inference import infer_schema
from bakeoff.tables.schema import Schema, Typed
from bakeoff.tables.source import Source, with_columns
from bakeoff.tables.target import Target, find_target
from bakeoff.tables.words import match_column


@dataclass(frozen=True)
class TypedTable:
    """The rows that have an outcome, as typed and as read."""

    cells: pd.DataFrame
    positions: np.ndarray
    schema: Schema
    values: dict[str, np.ndarray]
    target: Target
    y: np.ndarray
    without_outcome: int
    notes: list[str]
    unreadable: dict[str, str]  # a note on each column that has such cells
    remarks: list[str]  # notes that quote cells: for the terminal, never for a report
    day: float  # when the rows were decided
    encoding: str | None
    weights: Weights
    derived: Derived
    recipe: Recipe
    arms: Arms | None


def type_columns(
    raw: pd.DataFrame,
    data: Data,
    history: History = History(),
    economics: Economics = Economics(),
    recipe: Recipe = Recipe(),
) -> TypedTable:
    """Find the outcome, leave out rows that lack it, and give every other column a type."""
    table, data = tidy(raw), with_snapshots(data, recipe)
    target = find_target(table, data)
    outcome = target.read(table[target.name])
    positions = np.flatnonzero(~np.isnan(outcome))
    arms = read_arms(table, ~np.isnan(outcome), data)
    cells = table.drop(columns=target.name)
    source = Source.of(table)
    notes = list(source.notes)
    if left_out := len(table) - len(positions):
        cells = cells.iloc[positions]
        notes.append(f"{left_out:,} rows have no outcome, or one in data.ignore, and are left out.")
    if len(target.others) > 1:
        notes.append(
            f"These values of '{target.name}' all count as no event: {listed(target.others)}."
        )
    types = {
        name: kind for name, kind in data.types.items() if not match_column(name, data.derived)
    }
    types |= {each.name: "category" if each.is_category else "number" for each in recipe.aggregates}
    schema, typed = infer_schema(cells, data.model_copy(update={"types": types}))
    derived = plan_derived(schema, target.name, data, economics, snapshots=bool(recipe.outcome))
    if derived.formulas:
        cells, schema = _with_derived(cells, schema, typed, derived, data)
    unreadable = {
        name: f"{typed.unreadable_note(name)} Correct them, or set the column's type in data.types."
        for name in typed.unreadable
    }
    y, values = outcome[positions].astype(np.int64), typed.values
    weights = sampling_weights(schema, values, y, data)
    if weights is not None and not (counts := weights > 0).all():
        notes.append(f"{np.sum(~counts):,} rows have a weight of 0, and are left out.")
        cells, positions, y, weights = cells[counts], positions[counts], y[counts], weights[counts]
        values = {name: each[counts] for name, each in values.items()}
        arms = arms and arms.take(counts)
    return TypedTable(
        cells=cells,
        positions=positions,
        schema=schema,
        values=values,
        target=target,
        y=y,
        without_outcome=left_out,
        notes=notes,
        unreadable=unreadable,
        remarks=list(source.remarks),
        day=decision_day(history.as_of),
        encoding=source.encoding,
        weights=weights,
        derived=derived,
        recipe=recipe,
        arms=arms,
    )


def with_snapshots(data: Data, recipe: Recipe) -> Data:
    """The settings that a table of snapshots brings with it. Its keys return at later dates."""
    if recipe.outcome is None:
        return data
    return data.model_copy(
        update={"target": recipe.outcome.name, "id": recipe.id, "time": AS_OF, "group": False}
    )


def _with_derived(
    cells: pd.DataFrame, schema: Schema, typed: Typed, derived: Derived, data: Data
) -> tuple[pd.DataFrame, Schema]:
    """Their values are added to `typed`."""
    columns, _ = derived.compute(cells, Told(data.decimal, data.day_first, data.percent))
    types = {each.name: each.kind for each in derived.formulas if each.kind != "flag"}
    told = {match_column(name, data.derived): kind for name, kind in data.types.items()}
    types |= {name: kind for name, kind in told.items() if name}
    added, found = infer_schema(pd.DataFrame(columns), data.model_copy(update={"types": types}))
    typed.values.update(found.values)
    return with_columns(cells, columns), replace(schema, columns=(*schema.columns, *added.columns))

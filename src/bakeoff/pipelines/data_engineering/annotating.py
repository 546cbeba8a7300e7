"""Putting the user's directions, codes and labels on the features."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.features.derived import as_cells
from bakeoff.features.feature import Feature, feature_name
from bakeoff.features.layout import Layout
from bakeoff.parameters import Data, Label
from bakeoff.tables.schema import Schema
from bakeoff.tables.words import find_column, match_column, meaning

SIGNS = {"up": 1, "down": -1}
TRIAL_ROWS, TRIAL_VALUES = 300, 25  # on which an expression's way is found


def annotated(
    layout: Layout, table: Schema, values: Mapping[str, np.ndarray], data: Data
) -> Layout:
    """`table` and `values` have all columns, used or not."""
    directions = _directions(layout, table, values, data)
    codes = {_number_column(name, table, "data.special"): own for name, own in data.special.items()}
    labels = column_labels(table, data)
    features = tuple(
        replace(
            _labelled(replace(each, codes=codes.get(each.name, ())), labels),
            direction=directions.get(each.name, 0),
        )
        for each in layout.features
    )
    return replace(layout, features=features)


def column_labels(table: Schema, data: Data) -> dict[str, Label]:
    """By column. A key that is no column but a category labels that value wherever it stands."""
    found: dict[str, Label] = {}
    loose = {}
    for key, label in data.labels.items():
        if name := match_column(key, table.names):
            found[name] = label
            codes = [
                f"{code:.15g}"
                for k, own in data.special.items()
                if match_column(k, [name])
                for code in own
            ]
            known = set(map(meaning, (*table[name].labels, *codes)))
            if label.values and not known & set(map(meaning, label.values)):
                raise InputError(
                    f"data.labels gives '{name}' the values {listed(label.values)}, but it has "
                    f"{listed(table[name].labels) or 'no categories'}. Codes among numbers "
                    "go in data.special."
                )
        else:
            loose[key] = label.name or key
    for key, text in loose.items():
        owners = [each for each in table.columns if meaning(key) in map(meaning, each.labels)]
        if not owners and not match_column(key, [str(data.target)]):
            hint = suggestion(key, table.names)
            raise InputError(
                f"data.labels names '{key}', which is no column and no category.{hint}"
            )
        for column in owners:
            own = found.get(column.name, Label())
            found[column.name] = Label(name=own.name, values={key: text} | own.values)
    return found


def _labelled(feature: Feature, labels: Mapping[str, Label]) -> Feature:
    names = [labels.get(column, Label()).name or column for column in feature.columns]
    title = feature_name(names, feature.part)
    own = {meaning(key): text for key, text in labels.get(feature.name, Label()).values.items()}
    values = (
        tuple(own.get(meaning(each), each) for each in feature.sources[0].labels) if own else ()
    )
    codes = tuple(
        (code, own[key]) for code in feature.codes if (key := meaning(f"{code:.15g}")) in own
    )
    label = "" if title == feature.name else title
    return replace(feature, label=label, value_labels=values, code_labels=codes)


def _number_column(name: str, table: Schema, setting: str) -> str:
    column = table[find_column(name, table.names, setting)]
    if column.kind not in ("number", "flag"):
        raise InputError(
            f"{setting} names '{column.name}', which holds no numbers. Give it a number in "
            "data.derived and name that, with the column itself in data.exclude and the number in "
            "data.keep."
        )
    return column.name


def _directions(
    layout: Layout, table: Schema, values: Mapping[str, np.ndarray], data: Data
) -> dict[str, int]:
    """A column's direction has to hold through every expression that reads it."""
    told = {
        _number_column(name, table, "data.monotone"): SIGNS[way]
        for name, way in data.monotone.items()
    }
    found = dict(told)
    for column, sign in told.items():
        for feature in layout.features:
            if feature.name != column and column in layout.reads(feature):
                way = _way_of(feature, column, layout, table, values)
                if way is None or (
                    way and found.setdefault(feature.name, way * sign) != way * sign
                ):
                    raise InputError(
                        f"'{feature.name}' is derived from '{column}', and could move the risk "
                        "against a direction in data.monotone. Remove it from data.derived, or "
                        "remove that direction."
                    )
    return found


def _way_of(
    feature: Feature, column: str, layout: Layout, table: Schema, values: Mapping[str, np.ndarray]
) -> int | None:
    """Whether it rises or falls as the column is varied on real rows. None if it does both."""
    if feature.labels or feature.part:
        return None
    derived, filled = layout.derived.only([feature.name]), values[column][~np.isnan(values[column])]
    if column in derived.names:  # it is varied itself, so its own formula is set aside
        formulas = tuple(each for each in derived.formulas if each.name != column)
        derived = replace(
            derived, formulas=formulas, sources=table.only([*derived.sources.names, column])
        )
    grid = (
        np.unique(np.quantile(filled, np.linspace(0, 1, TRIAL_VALUES), method="nearest"))
        if len(filled)
        else filled
    )
    rows = np.linspace(0, len(values[column]) - 1, TRIAL_ROWS).astype(int).repeat(len(grid))
    varied = {name: values[name][rows] for name in derived.sources.names} | {
        column: np.tile(grid, TRIAL_ROWS)
    }
    cells = pd.DataFrame({name: as_cells(table[name], own) for name, own in varied.items()})
    results = derived.from_typed(varied, cells)[feature.name].to_numpy(dtype=float)
    steps = np.diff(results.reshape(TRIAL_ROWS, -1), axis=1)
    rises, falls = (steps > 0).any(), (steps < 0).any()
    return None if rises and falls else int(rises) - int(falls)

"""The columns that expressions add to a table: `data.derived`, amounts, and days since a date."""

import re

from bakeoff.features.derived import Derived
from bakeoff.features.history.recipe import AS_OF
from bakeoff.parameters import Data, Economics
from bakeoff.tables.schema import Schema
from bakeoff.tables.words import match_column


def plan_derived(
    schema: Schema, target: str, data: Data, economics: Economics, *, snapshots: bool
) -> Derived:
    """An amount that is no column's name is an expression, and gives a column of that name."""
    derived = Derived()
    dates = dates_of_snapshots(schema) if snapshots else []
    for name in dates:
        # The table is as it is today. A date that still lay ahead at a snapshot was not known then.
        column = '"{}"'.format(name.replace('"', '""'))
        text = f"CASE WHEN {column} < {AS_OF} THEN {AS_OF} - {column} END"
        derived = derived.with_formula(
            days_since(name), text, f"The date '{name}'", schema, barred=[target]
        )
    for name, text in data.derived.items():
        derived = derived.with_formula(name, text, f"data.derived.{name}", schema, barred=[target])
    for amount, text in economics.columns.items():
        if _is_expression(text, [*schema.names, *derived.names]):
            derived = derived.with_formula(
                text, text, f"economics.{amount}", schema, barred=[target]
            )
    return derived


def dates_of_snapshots(schema: Schema) -> list[str]:
    return [each.name for each in schema.columns if each.kind == "date" and each.name != AS_OF]


def days_since(name: str) -> str:
    return f"days since {name}"


def _is_expression(text: str, columns: list[str]) -> bool:
    """Words alone are a column's name, even a mistyped one. `a - b` is not the column `a_b`."""
    if text in columns or (
        re.fullmatch(r"(?!\d+$)[\w ]+", text) and not re.match(r"(?i)case\b", text)
    ):
        return False
    return " - " in text or match_column(text, columns) is None

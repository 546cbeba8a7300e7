"""Which columns cannot be features, by the settings, names and values. No outcome is seen."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.features.feature import is_constant
from bakeoff.parameters import Data, Split
from bakeoff.tables.schema import Column, Schema
from bakeoff.tables.words import find_column, name_key, name_words

_ENTITY = (
    "patient|customer|cust|client|account|acct|user|member|employee|person|subject|household"
    "|subscriber|borrower|applicant|student|policy|loan|contract|card|visitor|player|case"
)
_ENTITY_KEY = re.compile(
    rf"(?:{_ENTITY})(?:u?id|no|nr|nbr|num|number|key|code|ref|#)$|^(?:mrn|ssn|iban|msisdn)$"
)
_KEY_WORD = re.compile(
    r"\b(?:u?u?id|guid|no|nr|nbr|num|number|key|ref|index|phone)$|^id\b|^unnamed"
)
_PERSONAL = re.compile(
    rf"^(?:{_ENTITY}|first|last|full|family|given|middle|sur|fore|nick|vor|nach)?name$"
    r"|e?mail(?:address)?$|phone(?:no|number)?$"
)
_KEY_SHAPE = re.compile(r"[a-z]{1,8}[-_ ]?\d{4,}|[0-9a-f-]{16,}", re.IGNORECASE)
MANY = 20  # with fewer values a column is a category, whatever it is called


class Ruling(NamedTuple):
    """`decision` is `used`, or a word or two on why not; `reason` is a full sentence."""

    decision: str
    reason: str


ROW_COUNTER = Ruling("identifier", "A row counter.")


@dataclass(frozen=True)
class Roles:
    out: dict[str, Ruling]
    kept: frozenset[str]
    id: str | None
    group: str | None
    time: str | None
    incumbent: str | None
    protected: tuple[str, ...]
    test_column: str | None


def assign_roles(
    schema: Schema, values: dict[str, np.ndarray], target: str, data: Data, split: Split
) -> Roles:
    def find(name: str, setting: str) -> str:
        column = find_column(name, [*schema.names, target], setting)
        if column == target:
            raise InputError(f"{setting} names the target, '{target}'. Name another column.")
        return column

    def optional(name: str | None, setting: str) -> str | None:
        return find(name, setting) if name else None

    kept = frozenset(find(name, "data.keep") for name in data.keep)
    id_, time = optional(data.id, "data.id"), optional(data.time, "data.time")
    group = optional(data.group or None, "data.group")
    incumbent = optional(data.incumbent, "data.incumbent")
    test_column = optional(split.test_column, "split.test_column")
    protected = tuple(find(name, "data.protected") for name in data.protected)
    for name, setting in ((time, "data.time"), (incumbent, "data.incumbent")):
        if name and schema[name].kind == "category":
            raise InputError(
                f"{setting} names '{name}', whose values ({', '.join(schema[name].labels[:3])}) "
                "have no order. Name a column of numbers or dates, or set its type in data.types."
            )

    told = {
        find(name, "data.exclude"): Ruling("excluded", "Listed in data.exclude.")
        for name in data.exclude
    }
    told |= dict.fromkeys(protected, Ruling("protected", "Results are broken down by it."))
    for name, ruling in (
        (
            time if time and schema[time].kind != "date" else None,
            Ruling("time", "Orders the splits."),
        ),
        (incumbent, Ruling("incumbent", "The present score, tested beside the finalists.")),
        (test_column, Ruling("holdout", "Marks the client's own test rows.")),
        (group, Ruling("group", "Rows that share it stay on one side of every split.")),
        (id_, Ruling("identifier", "Carried to the outputs as the id.")),
    ):
        told |= {name: ruling} if name else {}
    if clash := sorted(kept & told.keys()):
        raise InputError(
            f"'{clash[0]}' is in data.keep, but another setting makes it no feature "
            f"({told[clash[0]].decision}). Remove it from one of them."
        )

    out, keys = {}, {}
    for column in schema.columns:
        filled = values[column.name][~np.isnan(values[column.name])]
        unique = len(pd.unique(filled))
        if (
            column.name not in kept
            and unique < len(filled)
            and _is_key(column, unique, len(filled), id_)
        ):
            keys[column.name] = unique
        if is_constant(values[column.name]):
            what = "The same in every row." if len(filled) else "Empty in every row."
            out[column.name] = Ruling("constant", what)
        elif column.name not in kept and (
            found := _unusable(column, filled, unique, column.name in keys)
        ):
            out[column.name] = found
    if data.group is None and keys:
        # The coarsest key that names a person or an account holds the finer ones together.
        group = min(keys, key=lambda name: (not _ENTITY_KEY.search(name_key(name)), keys[name]))
        out[group] = Ruling(
            "group",
            f"A key that repeats ({keys[group]:,} values): rows that share it stay on one side "
            "of every split.",
        )
    return Roles(out | told, kept, id_, group, time, incumbent, protected, test_column)


def _is_key(column: Column, unique: int, filled: int, id_: str | None) -> bool:
    """Whether a column stands for the person, account or thing that a row is about."""
    if column.name == id_:
        return True
    if column.kind == "date" or unique < MANY or _PERSONAL.search(name_key(column.name)):
        return False
    if _ENTITY_KEY.search(name_key(column.name)):
        return True
    if re.fullmatch(_ENTITY, name_key(column.name)):
        return column.kind == "category" or unique > filled / 50
    words = name_words(column.name)
    sample = column.labels[:: len(column.labels) // 200 + 1]
    shaped = bool(sample) and all(map(_KEY_SHAPE.fullmatch, sample)) and not words.endswith("code")
    # A store or product id with many rows to each value is a category worth learning from.
    return words == "id" or (unique > filled / 10 and (shaped or words.endswith((" id", "uuid"))))


def _unusable(column: Column, filled: np.ndarray, unique: int, is_key: bool) -> Ruling | None:
    if is_key:
        return Ruling("identifier", f"A key, with {unique:,} values.")
    if column.kind == "number" and unique > MANY and (filled % 1 == 0).all():
        return _identifying_number(column, filled, unique)
    if column.kind != "category" or unique <= min(MANY, len(filled) - 1):
        return None
    sample = column.labels[:: len(column.labels) // 200 + 1]
    words = np.mean([len(label.split()) for label in sample])
    mostly_unique = unique > len(filled) / 2
    if _PERSONAL.search(name_key(column.name)):
        return Ruling("identifier", f"Names or contact details, with {unique:,} values.")
    if (words >= 4 and mostly_unique) or (words >= 6 and unique > 50):
        return Ruling("free text", "Free text is not modelled.")
    if mostly_unique and unique > MANY / 2:
        return Ruling("identifier", f"Nearly unique: {unique:,} values in {len(filled):,} rows.")
    return None


def _identifying_number(column: Column, filled: np.ndarray, unique: int) -> Ruling | None:
    if unique < 0.95 * len(filled):
        return None
    steps = np.diff(filled)
    in_order = (steps > 0).all() or (steps < 0).all()
    span = filled.max() - filled.min() + 1
    if unique == len(filled) and span <= (3 if in_order else 1.5) * unique:
        return ROW_COUNTER
    named = _KEY_WORD.search(name_words(column.name)) or _ENTITY_KEY.search(name_key(column.name))
    digits = {len(str(int(end))) for end in (filled.min(), filled.max())}
    if named or (unique == len(filled) and len(digits) == 1 and digits.pop() >= 8):
        return Ruling("identifier", "A number that names a row rather than measures it.")
    return None

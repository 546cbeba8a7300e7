"""What a request may hold, as a check and as a JSON Schema."""

import json
import re
from typing import Any

from bakeoff.parameters import Scoring
from bakeoff.shipped.model import Model
from bakeoff.tables.numbers import parse_number
from bakeoff.tables.schema import Column
from bakeoff.tables.words import name_key

MOST_BYTES, MOST_RECORDS, MOST_CHARACTERS = 1_000_000, 1000, 10_000
NAMED_CATEGORIES = 30
_DAY_OR_MONTH = re.compile(r"\s*(0?[1-9]|1[0-2])[-./ ](0?[1-9]|1[0-2])[-./ ]")
_HALF_PAIR = re.compile("[\\ud800-\\udfff]")


class Refusal(Exception):
    """A request that cannot be answered. `where` is a record's position, and a field."""

    def __init__(self, status: int, message: str, *where: str | int) -> None:
        super().__init__(message)
        self.status, self.where = status, where


def own_columns(model: Model) -> list[Column]:
    """Those that a record has to bring."""
    layout = model.contents.layout
    known = layout.columns
    return [known[name] for name in layout.own(layout.schema.names)]


def parse_records(body: bytes) -> list[dict[str, Any]]:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is not JSON: {str(error)[:100]}") from error
    records = [found] if isinstance(found, dict) else found
    if not isinstance(records, list) or not records:
        raise Refusal(422, "Send one record as an object, or a list of at least one.")
    if len(records) > MOST_RECORDS:
        raise Refusal(
            413, f"A request takes up to {MOST_RECORDS:,} records, and this has {len(records):,}."
        )
    for position, record in enumerate(records):
        if not isinstance(record, dict):
            raise Refusal(422, "A record is an object, with a field for each column.", position)
    return records


def as_columns(
    records: list[dict[str, Any]], needed: list[Column], keys: list[str], scoring: Scoring
) -> dict[str, list[Any]]:
    """Field names may be spaced or cased otherwise. Other fields are ignored."""
    cells: dict[str, list[Any]] = {}
    for name, column in (dict.fromkeys(keys) | {c.name: c for c in needed}).items():
        own = cells[name] = []
        for position, record in enumerate(records):
            key = name if name in record else _spelt_otherwise(name, record, position)
            if key is None:
                message = f"The field '{name}' is missing. For an unknown value, send null."
                raise Refusal(422, message, position, name)
            own.append(cell := record[key])
            fault = _fault(cell, column.kind if column else "key")
            if fault := fault or (_doubt(cell, column, scoring) if column else ""):
                raise Refusal(422, f"The field '{name}' {fault}.", position, name)
    for position in range(len(records)):
        if all(cells[each.name][position] in (None, "") for each in needed):
            raise Refusal(422, "The record has no value in any field of the model.", position)
    return cells


def _doubt(cell: Any, column: Column, scoring: Scoring) -> str:
    """In a file, other rows can settle how a cell is meant. Here no record may rest on another."""
    is_text = isinstance(cell, str)
    if column.kind == "number" and (is_text or column.percent) and (number := parse_number(cell)):
        if column.percent and not (number.percent or scoring.percent):
            return 'has no % sign. Send it as "12.5%", or set scoring.percent for the client'
        if number.with_point != number.with_comma and not scoring.decimal:
            return "can be read with either decimal mark. Send it as a JSON number"
    if (
        column.kind == "date"
        and is_text
        and scoring.day_first is None
        and _DAY_OR_MONTH.match(cell)
    ):
        return "can be read day first or month first. Send it as 2026-01-31"
    return ""


def _spelt_otherwise(name: str, record: dict[str, Any], position: int) -> str | None:
    keys = [key for key in record if name_key(key) == name_key(name)]
    if len(keys) > 1:
        raise Refusal(422, f"The field '{name}' stands more than once.", position, name)
    return next(iter(keys), None)


def _fault(cell: Any, kind: str) -> str:
    if isinstance(cell, str):
        if len(cell) > MOST_CHARACTERS:
            return f"is longer than {MOST_CHARACTERS:,} characters"
        return "" if cell.isascii() or not _HALF_PAIR.search(cell) else "is not valid Unicode"
    if isinstance(cell, list | dict):
        return "has to be one value, not a list or an object"
    if isinstance(cell, bool):
        return f"has to be a {kind}, not true or false" if kind in ("number", "date") else ""
    return "" if cell is None or abs(cell) < 1e300 else "has to be a finite number, or null"


def record_schema(model: Model) -> dict[str, Any]:
    layout, needed = model.contents.layout, own_columns(model)
    titles = {each.name: each.title for each in layout.features}
    fields = {
        each.name: {"title": titles.get(each.name, each.name)} | _field(each) for each in needed
    }
    for name in filter(None, (layout.id, layout.group)):
        fields.setdefault(
            name,
            {
                "title": name,
                "type": ["string", "integer", "null"],
                "description": "Joins the decision to its outcome.",
            },
        )
    return {"type": "object", "properties": fields, "required": list(fields)}


def example_record(model: Model) -> dict[str, Any]:
    """Typical values, of no real row."""
    layout, record = model.contents.layout, dict[str, Any]()
    pairs = zip(layout.features, model.contents.profiles, strict=True)
    middles = {
        f.name: (p.cuts[len(p.cuts) // 2] if len(p.cuts) else p.low) + f.offset for f, p in pairs
    }
    for column in own_columns(model):
        middle = float(f"{middles.get(column.name, 1):.6g}")
        usual = {
            "number": f"{100 * middle:g}%" if column.percent else middle,
            "flag": 0,
            "date": "2026-01-31",
        }
        record[column.name] = usual.get(column.kind, column.labels[0] if column.labels else "text")
    return dict.fromkeys(filter(None, (layout.id, layout.group)), "A-1") | record


def _field(column: Column) -> dict[str, Any]:
    if column.kind == "number" and column.percent:
        return {
            "type": ["string", "number", "null"],
            "description": 'A percentage, with its sign: "12.5%".',
        }
    if column.kind == "number":
        return {
            "type": ["number", "null"],
            "description": "Seconds." if column.clock else "A number.",
        }
    if column.kind == "flag":
        return {"type": ["boolean", "integer", "string", "null"], "description": "Yes or no."}
    if column.kind == "date":
        return {
            "type": ["string", "null"],
            "description": "A date or a time, as 2026-01-31 or 2026-01-31T09:30:00.",
        }
    if column.kind == "text":
        return {"type": ["string", "null"], "description": "Free text."}
    examples = list(column.labels[:NAMED_CATEGORIES])
    return {
        "type": ["string", "number", "null"],
        "description": "A category. A new one counts as average.",
        "examples": examples,
    }

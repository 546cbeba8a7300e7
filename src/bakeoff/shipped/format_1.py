"""Bringing a model file of format 1 to format 2, in memory.

Format 1 stored each part as an object under its class's path, and the provenance among them.
"""

import io
import json
import zipfile
from typing import Any

SCHEMA = "schema.json"  # skops' description of the stored objects
DROPPED_FIELDS = {"Schema": {"habits"}}  # each column has its own convention


def provenance(archive: zipfile.ZipFile) -> dict[str, Any]:
    return _json_value(json.loads(archive.read(SCHEMA))["content"]["content"]["provenance"])


def migrate(archive: zipfile.ZipFile) -> bytes:
    """The archive with a dict of named parts in place of its objects."""
    old = json.loads(archive.read(SCHEMA))
    new = _with_named_parts(old["content"])
    new |= {key: old[key] for key in ("protocol", "_skops_version")}
    migrated = io.BytesIO()
    with zipfile.ZipFile(migrated, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, json.dumps(new) if name == SCHEMA else archive.read(name))
    return migrated.getvalue()


def _with_named_parts(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_named_parts(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _with_named_parts(item) for key, item in node.items()}
    if node.get("__loader__") != "ObjectNode" or not node["__module__"].startswith("bakeoff."):
        return node
    fields, dropped = node["content"], DROPPED_FIELDS.get(node["__class__"], set())
    fields["content"] = {key: item for key, item in fields["content"].items() if key not in dropped}
    name = _node("str", "JsonNode", json.dumps(f"bakeoff:{node['__class__'].lower()}"))
    return _node("tuple", "TupleNode", [name, fields])


def _node(kind: str, loader: str, content: Any) -> dict[str, Any]:
    return {"__class__": kind, "__module__": "builtins", "__loader__": loader, "content": content}


def _json_value(node: dict[str, Any]) -> Any:
    if node["__loader__"] == "DictNode":
        return {key: _json_value(item) for key, item in node["content"].items()}
    if node["__loader__"] == "ListNode":
        return [_json_value(item) for item in node["content"]]
    return json.loads(node["content"])

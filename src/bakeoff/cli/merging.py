"""Merging a user's edits to a YAML file with a release's own, key by key and with comments kept."""

import re
from typing import Any

import yaml

_KEY = re.compile(r"( *)(\w[\w.-]*):(?:\s|$)")


def merge(released: str, edited: str, current: str) -> str:
    """`edited` with the changes from `released` to `current`. In a conflict, the edit stays."""
    if released in (edited, current):
        return current if edited == released else edited
    old, mine, new = blocks(released), blocks(edited), blocks(current)
    merged = []
    for key in [*new, *(key for key in mine if key not in new)]:
        if key in old and key in mine and key in new:
            merged.append(_merge_block(old[key], mine[key], new[key]))
        elif key in mine and mine[key] != old.get(key):
            merged.append(mine[key])
        elif key in new and key not in old:
            merged.append(new[key])
    return "".join(merged)


def blocks(text: str) -> dict[str, str]:
    """Each outermost key's text, with the comments above it. Comments at the end are under ""."""
    found: dict[str, str] = {}
    key, indent, waiting = "", None, ""
    for line in text.splitlines():
        waiting += line + "\n"
        if (start := _KEY.match(line)) and indent in (None, start[1]):
            indent, key = start.groups()
        if line.strip() and not line.lstrip().startswith("#") and key:
            found[key] = found.get(key, "") + waiting
            waiting = ""
    return found | ({"": waiting} if waiting else {})


def lost_edits(released: str, edited: str, merged: str) -> list[str]:
    """The values that the user changed, and that the merged text does not have."""
    old, mine, result = (dotted(yaml.safe_load(text) or {}) for text in (released, edited, merged))
    return [
        key for key, value in mine.items() if old.get(key) != value and result.get(key) != value
    ]


def _merge_block(released: str, edited: str, current: str) -> str:
    if released in (edited, current):
        return current if edited == released else edited
    (old_head, old), (my_head, mine), (new_head, new) = map(
        _head_and_body, (released, edited, current)
    )
    indents = {start[1] if (start := _KEY.search(body)) else None for body in (old, mine, new)}
    if len(indents) > 1 or None in indents:
        return edited
    return (new_head if my_head == old_head else my_head) + merge(old, mine, new)


def _head_and_body(block: str) -> tuple[str, str]:
    lines = block.splitlines(keepends=True)
    end = next((k + 1 for k, line in enumerate(lines) if _KEY.match(line)), len(lines))
    return "".join(lines[:end]), "".join(lines[end:])


def dotted(content: Any, path: str = "") -> dict[str, Any]:
    """The values of nested dicts, each under a name such as `data.target`."""
    if not isinstance(content, dict):
        return {path.lstrip("."): content}
    return {k: v for key, item in content.items() for k, v in dotted(item, f"{path}.{key}").items()}

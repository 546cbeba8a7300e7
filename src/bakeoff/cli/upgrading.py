"""`bakeoff upgrade`: an earlier release's workspace, brought up to date with its edits kept.

`released/N` is `conf/base` as layout N was released. Models, the ledger and logs are not touched:
they are read in the format in which they were written.
"""

import json
from datetime import datetime
from pathlib import Path

import yaml

from bakeoff.cli.creating import workspace_template
from bakeoff.cli.merging import blocks, lost_edits, merge
from bakeoff.core.errors import InputError, first_line, listed
from bakeoff.core.files import shown, write_bytes
from bakeoff.workspace import FOLLOWERS, LAYOUT, layout_of

RELEASED = Path(__file__).parent / "released"


def upgrade_workspace(workspace: Path) -> list[str]:
    """Returns lines to print. Nothing is written unless every file can be merged."""
    conf, template = workspace / "conf", workspace_template() / "conf" / "base"
    layout, planned = layout_of(conf), {}
    if layout < LAYOUT:
        for file in sorted(template.glob("*.yml")):
            path = conf / "base" / file.name
            planned[path] = _merged(path, _text(RELEASED / str(layout) / file.name), _text(file))
    current = blocks(_text(template / "catalog.yml"))
    for path in sorted(conf.glob("*/catalog*.yml")):
        planned[path] = _with_followers(path, planned.get(path) or _text(path), current)

    changed = {path: text for path, text in planned.items() if text != _text(path)}
    if not changed:
        return ["The workspace is up to date."]
    backup = workspace / f"conf-before-upgrade-{datetime.now():%Y%m%d-%H%M%S}"
    # The base catalog states the layout, so it goes last.
    for path in sorted(changed, key=lambda path: path == conf / "base" / "catalog.yml"):
        if path.exists():
            write_bytes(backup / path.relative_to(conf), path.read_bytes())
        write_bytes(path, changed[path].encode())
    return [
        *(f"Updated {shown(path)}" for path in changed),
        f"Your edits are kept, and the earlier files are in {shown(backup)}.",
    ]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.exists() else ""


def _merged(path: Path, released: str, current: str) -> str:
    edited = _text(path) if path.exists() else released
    merged = merge(released, edited, current)
    try:
        lost = lost_edits(released, edited, merged)
    except yaml.YAMLError as error:
        lost = [first_line(error)]
    if lost:
        raise InputError(
            f"Your edits to {shown(path)} cannot be merged ({listed(lost)}), so nothing is "
            "changed. Move that file away, upgrade, and make the edits again."
        )
    return merged


def _with_followers(path: Path, text: str, current: dict[str, str]) -> str:
    try:
        entries = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise InputError(
            f"{shown(path)} cannot be read ({first_line(error)}). Correct it."
        ) from error
    parts, defaults = blocks(text), yaml.safe_load("".join(current.values()))
    for name in sorted(FOLLOWERS.keys() & entries.keys()):
        for follower, place in FOLLOWERS[name].items():
            wanted = f"{entries[name]['filepath'].rstrip('/')}/{place}".rstrip("/")
            if (
                entries.get(follower, defaults[follower])["filepath"]
                == defaults[follower]["filepath"]
                != wanted
            ):
                line = f"filepath: {json.dumps(wanted, ensure_ascii=False)}"
                parts[follower] = current[follower].replace(
                    f"filepath: {defaults[follower]['filepath']}", line
                )
    return text if parts == blocks(text) else "".join(parts.values())

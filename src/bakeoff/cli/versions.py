"""`bakeoff versions`: a client's models, and how each differs from the one before."""

from collections.abc import Iterator
from typing import Any

from bakeoff.cli.merging import dotted
from bakeoff.shipped.provenance import Provenance
from bakeoff.shipped.store import Store


def list_versions(store: Store) -> Iterator[str]:
    index, live = store.index(), store.live()
    if not index.versions:
        yield "This client has no trained model. Train one with `kedro run`."
        return
    yield f"{'version':<9}{'trained':<12}{'test AUC':<10}champion"
    previous = None
    for each in index.versions:
        marks = [
            mark for mark, n in (("live", live), ("latest", index.latest)) if n == each.version
        ]
        line = f"{each.version:<9}{each.created[:10]:<12}{each.test_roc_auc:<10.3f}{each.champion}"
        yield line + (f" ({', '.join(marks)})" if marks else "")
        about = store.provenance(each.version)
        if about is None:
            yield f"{'':<9}its file is damaged or gone"
        elif previous is not None:
            yield from (f"{'':<9}{change}" for change in _changes(previous, about))
        previous = about or previous


def _changes(before: Provenance, after: Provenance) -> list[str]:
    changes = ["other data"] if before.data_checksum != after.data_checksum else []
    old, new = (dotted(each.settings | each.libraries) for each in (before, after))
    # A setting that only one release has is no change of the user's.
    sections = before.settings.keys() & after.settings.keys()
    for name in old | new:
        is_entry = name.count(".") > 1 and name.split(".")[0] in sections
        if old.get(name) != new.get(name) and (is_entry or (name in old and name in new)):
            changes.append(f"{name}: {_shown(old.get(name))} -> {_shown(new.get(name))}")
    return changes or ["the same data and settings"]


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        return f"{value:.10g}"
    return "unset" if value is None else str(value)

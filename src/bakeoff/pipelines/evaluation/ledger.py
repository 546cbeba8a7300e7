"""The record of which champions and policies have met which test rows."""

import json
from pathlib import Path
from typing import Any

from bakeoff.files import write_json


def record_look(folder: Path, test_rows: str, champion: str, policy: str | None) -> tuple[int, int]:
    """Add this look, by fingerprints. Counts the champions and policies those rows have met."""
    path = folder / "test_ledger.json"
    ledger: Any = json.loads(path.read_bytes()) if path.exists() else {"format": 1, "looks": {}}
    looks = ledger["looks"].setdefault(test_rows, [])
    if [champion, policy] not in looks:
        looks.append([champion, policy])
        write_json(path, ledger)
    return len({look[0] for look in looks}), len({look[1] for look in looks} - {None})

"""The decisions of the service, which join the log one request at a time.

served/DATE-vN-RANDOM.jsonl   a first line on the model, then a line for each decision

A request's lines are written in one call before it is answered, so a killed service has lost none
that it acknowledged. To monitoring, all of one day and version is one batch.
"""

import io
import json
import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import json as arrow_json

from bakeoff.shipped.profile import Profile

FOLDER, FILE = "served", "the service"


class Journal:
    """One process's file for one day and version."""

    def __init__(self, log: Path, day: str, version: int, header: dict[str, Any]) -> None:
        (log / FOLDER).mkdir(parents=True, exist_ok=True)
        self.of = day, version
        path = log / FOLDER / f"{day}-v{version}-{secrets.token_hex(4)}.jsonl"
        self._file = path.open("xb", buffering=0)
        self.add([header])

    def add(self, lines: Sequence[dict[str, Any]]) -> None:
        content = "".join(json.dumps(each) + "\n" for each in lines).encode()
        start = self._file.tell()
        try:
            if self._file.write(content) != len(content):
                raise OSError("the disk is full")
        except OSError:
            self._file.truncate(self._file.seek(start))  # half a line would spoil the next one
            raise

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self.sync()
        self._file.close()


def read_journal(path: Path) -> tuple[dict[str, Any], pd.DataFrame] | None:
    """None if it holds no decision. A last line that was cut short was never acknowledged."""
    header, _, lines = path.read_bytes().partition(b"\n")
    if not (lines := lines[: lines.rfind(b"\n") + 1]):
        return None
    rows = arrow_json.read_json(io.BytesIO(lines))
    facts, values = json.loads(header), rows["values"].combine_chunks().flatten()
    table = rows.drop_columns("values").to_pandas()
    for name in table.columns.intersection(["id", "person"]):
        table[name] = table[name].to_numpy(dtype="int64").view("uint64")
    X = values.to_numpy(zero_copy_only=False).astype(float).reshape(len(table), -1)
    bands = {
        f"band_{k}": Profile(np.array(cuts), is_category, np.zeros(0)).bands(own).astype(np.uint8)
        for k, ((cuts, is_category), own) in enumerate(zip(facts.pop("cuts"), X.T, strict=True))
    }
    return facts, pd.concat([table, pd.DataFrame(bands)], axis=1)

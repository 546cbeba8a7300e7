"""The log of scored batches and of their outcomes, in a client's `07_model_output/log` folder.

batches/KEY-vN.parquet   a batch's ids, risks, decisions and amounts; its facts are in the metadata
outcomes/KEY.parquet     the rows of one outcomes file, each with the batch that it was joined to
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from bakeoff.files import plain, replacing


@dataclass(frozen=True)
class Log:
    folder: Path

    def add_batch(self, rows: pd.DataFrame, facts: dict[str, Any], date: str | None) -> None:
        """Scoring a batch again replaces its entry for that version, and keeps its first date."""
        # A key comes from the rows as one version reads them; a file's bytes outlast versions.
        same = [
            batch
            for batch in self.batches()
            if batch["key"] == facts["key"] or (facts["bytes"] and batch["bytes"] == facts["bytes"])
        ]
        earlier = same[0] if same else None
        facts = facts | {"key": (earlier or facts)["key"]}
        date = date or (earlier["date"] if earlier else datetime.now().date().isoformat())
        self._write(self._batch_path(facts), rows, facts | {"date": date})

    def batches(self) -> list[dict[str, Any]]:
        """The facts of each distinct batch, as last scored, oldest first."""
        latest = {facts["key"]: facts for facts, _ in self._entries("batches")}
        return sorted(latest.values(), key=lambda facts: (facts["date"], facts["logged"]))

    def rows(self, facts: dict[str, Any]) -> pd.DataFrame:
        return pd.read_parquet(self._batch_path(facts))

    def add_outcomes(self, key: str, outcomes: pd.DataFrame) -> None:
        self._write(self.folder / "outcomes" / f"{key}.parquet", outcomes, {})

    def outcomes(self) -> pd.DataFrame:
        """Columns `batch`, `key` and `outcome`. A later file corrects an earlier one."""
        parts = [pd.read_parquet(path) for _, path in self._entries("outcomes")]
        if not parts:
            return pd.DataFrame({"batch": [], "key": [], "outcome": []})
        return pd.concat(parts).drop_duplicates(["batch", "key"], keep="last")

    def _batch_path(self, facts: dict[str, Any]) -> Path:
        return self.folder / "batches" / f"{facts['key']}-v{facts['version']}.parquet"

    def _entries(self, kind: str) -> list[tuple[dict[str, Any], Path]]:
        entries = [
            (json.loads(parquet.read_schema(path).metadata[b"bakeoff"]), path)
            for path in (self.folder / kind).glob("*.parquet")
        ]
        return sorted(entries, key=lambda entry: entry[0]["logged"])

    def _write(self, path: Path, rows: pd.DataFrame, facts: dict[str, Any]) -> None:
        facts = facts | {
            "format": 1,
            "logged": datetime.now(UTC).isoformat(timespec="microseconds"),
        }
        table = pa.Table.from_pandas(rows, preserve_index=False)
        with replacing(path) as scratch:
            parquet.write_table(
                table.replace_schema_metadata({"bakeoff": json.dumps(plain(facts))}), scratch
            )


def row_keys(id_hashes: Any) -> Any:
    """What joins a row to its outcome: its id, and which occurrence of that id it is."""
    hashes = pd.Series(id_hashes)
    return hashes.to_numpy() + hashes.groupby(hashes).cumcount().to_numpy(dtype="uint64")

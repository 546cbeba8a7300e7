"""The decision log, in a client's `07_model_output/log` folder.

batches/KEY-vN.parquet   a batch's ids, risks, decisions and amounts; its facts are in the metadata.
                         A batch that is decided otherwise later gets a further, numbered file.
outcomes/KEY.parquet     the rows of one outcomes file, each with the batch that it was joined to
"""

import json
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from bakeoff.core.files import plain, replacing, shown
from bakeoff.stats.intervals import Estimate

FORMAT = 1
_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, TypeError)


@dataclass(frozen=True)
class Bands:
    """How many rows fell in each band of a feature, or of the score, in training and now."""

    name: str
    columns: list[str]
    reference: list[int]
    counts: list[int]


@dataclass(frozen=True)
class Batch:
    key: str  # of its rows, in any order
    file: str | None
    file_checksum: str | None
    version: int
    rows: int
    units: int  # its groups, or without any its rows
    currency: str
    shipped: dict[str, Estimate]  # the version's test results
    bands: list[Bands]  # the score's first
    issues: dict[str, dict[str, int]]
    date: str = ""
    logged: str = ""
    entry: str = ""  # the name of its file in the log

    @classmethod
    def from_json(cls, stored: dict[str, Any], entry: str) -> Self:
        same = ("key", "file", "version", "rows", "units", "currency", "issues", "date", "logged")
        return cls(
            **{name: stored[name] for name in same},
            file_checksum=stored["bytes"],
            shipped={name: Estimate.from_json(each) for name, each in stored["shipped"].items()},
            bands=[Bands(**each) for each in stored["bands"]],
            entry=entry,
        )

    def as_json(self) -> dict[str, Any]:
        stored = plain(self)
        del stored["entry"]
        stored["bytes"] = stored.pop("file_checksum")
        return stored


@dataclass(frozen=True)
class Decisions:
    """A scored batch, on its way into the log."""

    batch: Batch
    rows: pd.DataFrame


@dataclass(frozen=True)
class Outcomes:
    """Columns `batch`, `key` and `outcome`, on their way into the log. They may be empty."""

    key: str
    rows: pd.DataFrame


@dataclass(frozen=True)
class Log:
    """A damaged file is left where it is, passed over, and named in `notes`."""

    folder: Path
    _damaged: set[Path] = field(default_factory=set)

    @property
    def notes(self) -> list[str]:
        """On the damaged files that reading has met so far."""
        return [
            f"{shown(path)} is damaged, so what it held is left out. Restore it from a backup."
            for path in sorted(self._damaged)
        ]

    def add_decisions(self, decisions: Decisions) -> None:
        """A batch that is scored again keeps its key and first date, and its earlier entries."""
        batch = decisions.batch
        # A key comes from the rows as one version reads them; a file's bytes outlast versions.
        earlier = [
            each
            for each in self.batches()
            if each.key == batch.key
            or (batch.file_checksum and each.file_checksum == batch.file_checksum)
        ]
        if earlier:
            batch = replace(batch, key=earlier[0].key, date=batch.date or earlier[0].date)
            rows = self.rows(earlier[0])
            unchanged = (earlier[0].version, earlier[0].date) == (batch.version, batch.date)
            if unchanged and rows is not None and rows.equals(decisions.rows):
                return
        batch = replace(batch, date=batch.date or datetime.now().date().isoformat())
        names = (f"{batch.key}-v{batch.version}{f'-{n}' if n > 1 else ''}" for n in count(1))
        paths = (self.folder / "batches" / f"{name}.parquet" for name in names)
        _write(next(path for path in paths if not path.exists()), decisions.rows, batch.as_json())

    def batches(self) -> list[Batch]:
        """Each distinct batch, as last scored, oldest first."""
        latest = {}
        for facts, path in self._entries("batches"):
            try:
                latest[facts["key"]] = Batch.from_json(facts, path.name)
            except _DAMAGE:
                self._damaged.add(path)
        return sorted(latest.values(), key=lambda batch: (batch.date, batch.logged))

    def rows(self, batch: Batch) -> pd.DataFrame | None:
        return self._read(self.folder / "batches" / batch.entry)

    def add_outcomes(self, outcomes: Outcomes) -> None:
        if len(outcomes.rows):
            _write(self.folder / "outcomes" / f"{outcomes.key}.parquet", outcomes.rows, {})

    def outcomes(self) -> pd.DataFrame:
        """Columns `batch`, `key` and `outcome`. A later file corrects an earlier one."""
        read = (self._read(path) for _, path in self._entries("outcomes"))
        if not (parts := [part for part in read if part is not None]):
            return pd.DataFrame({"batch": [], "key": [], "outcome": []})
        return pd.concat(parts).drop_duplicates(["batch", "key"], keep="last")

    def _entries(self, kind: str) -> list[tuple[dict[str, Any], Path]]:
        """Each file's facts, in the order of logging."""
        entries = {}
        for path in (self.folder / kind).glob("*.parquet"):
            try:
                facts = json.loads(parquet.read_schema(path).metadata[b"bakeoff"])
                entries[facts["logged"], path] = facts
            except _DAMAGE:
                self._damaged.add(path)
        return [(entries[logged, path], path) for logged, path in sorted(entries)]

    def _read(self, path: Path) -> pd.DataFrame | None:
        try:
            return parquet.read_table(path, page_checksum_verification=True).to_pandas()
        except _DAMAGE:
            self._damaged.add(path)
            return None


def _write(path: Path, rows: pd.DataFrame, facts: dict[str, Any]) -> None:
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    metadata = {"bakeoff": json.dumps(facts | {"format": FORMAT, "logged": now})}
    table = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata(metadata)
    with replacing(path) as scratch:
        parquet.write_table(table, scratch, write_page_checksum=True)


def row_keys(id_hashes: Any) -> Any:
    """What joins a row to its outcome: its id, and which occurrence of that id it is."""
    hashes = pd.Series(id_hashes)
    return hashes.to_numpy() + hashes.groupby(hashes).cumcount().to_numpy(dtype="uint64")

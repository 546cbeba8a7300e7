"""The decision log, in a client's `07_model_output/log` folder.

It only grows: no file in it is ever changed.

batches/KEY-vN.parquet   a batch's id hashes, risks, decisions, amounts and bands, with its facts in
                         the metadata. Further, numbered files add rows to it or replace it.
outcomes/KEY.parquet     the rows of one outcomes file, each with the batch that it was joined to
served/*.jsonl           the decisions of the service: see `journal.py`
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from bakeoff.core.errors import InputError
from bakeoff.core.files import plain, replacing, shown
from bakeoff.shipped import journal
from bakeoff.stats.intervals import Estimate

FORMAT = 2
# A batch with controls also keeps the model's inputs, and which rows could have been flagged.
INPUT, TOOK_PART = "input:", "took_part"
_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, TypeError)


@dataclass(frozen=True)
class Bands:
    """How many rows fell in each band of a feature, or of the score, in training and now."""

    name: str
    columns: list[str]
    reference: list[int]
    counts: list[int]
    labels: list[str] = field(default_factory=list)  # format 1 has none, nor any of the following
    is_category: bool | None = None
    middles: list[str] = field(default_factory=list)  # its median in training and now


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
    control_share: float = 0
    event_rate: float | None = None  # that the version assumes
    event_is_wanted: bool = False
    date: str = ""
    logged: str = ""
    role: str = "first"  # "served", or for an earlier entry "adds", "replaces" or "reorders"
    entries: tuple[str, ...] = ()  # the files in the log that hold its rows
    was_reordered: bool = False

    @property
    def was_served(self) -> bool:
        return self.role == "served"

    @property
    def name(self) -> str:
        return f"{self.file or 'the batch'} of {self.date}"

    @classmethod
    def from_json(cls, stored: dict[str, Any], entry: str) -> Self:
        same = ("key", "file", "version", "rows", "units", "currency", "issues", "date", "logged")
        return cls(
            **{name: stored[name] for name in same},
            file_checksum=stored["bytes"],
            shipped={name: Estimate.from_json(each) for name, each in stored["shipped"].items()},
            bands=[Bands(**each) for each in stored["bands"]],
            control_share=stored.get("control_share", 0),
            event_rate=stored.get("event_rate"),
            event_is_wanted=stored.get("event_is_wanted", False),
            role=stored.get("role", "first"),
            entries=(entry,),
        )

    def as_json(self) -> dict[str, Any]:
        stored = plain(self)
        del stored["entries"], stored["was_reordered"]
        stored["bytes"] = stored.pop("file_checksum")
        return stored


@dataclass(frozen=True)
class Decisions:
    """A scored batch, on its way into the log. With no rows, the log has them all already."""

    batch: Batch
    rows: pd.DataFrame


@dataclass(frozen=True)
class Outcomes:
    """Columns `batch`, `key`, `outcome` and `assumed`, on their way into the log. May be empty."""

    key: str
    rows: pd.DataFrame
    as_of: str = ""  # the day on which they were known


@dataclass(frozen=True)
class Log:
    """A damaged file is left where it is, passed over, and named in `notes`."""

    folder: Path
    _damaged: set[Path] = field(default_factory=set)
    _journals: dict[tuple[tuple[Path, int], ...], Decisions | None] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """On the damaged files that reading has met so far."""
        return [
            f"{shown(path)} is damaged, so what it held is left out. Restore it from a backup."
            for path in sorted(self._damaged)
        ]

    def add_decisions(self, decisions: Decisions) -> None:
        batch = decisions.batch
        if len(decisions.rows) or batch.role == "reorders":
            path = self._new_file("batches", f"{batch.key}-v{batch.version}")
            _write(path, decisions.rows, batch.as_json())

    def batches(self) -> list[Batch]:
        """Each batch as it was first decided, unless the user replaced that. Oldest first."""
        standing: dict[str, Batch] = {}
        for facts, path in self._entries("batches"):
            try:
                entry = Batch.from_json(facts, path.name)
            except _DAMAGE:
                self._damaged.add(path)
                continue
            first = standing.get(entry.key)
            if first is None:
                if entry.role in ("first", "replaces"):
                    standing[entry.key] = entry
            elif entry.role == "replaces":
                standing[entry.key] = replace(entry, logged=first.logged)
            elif entry.role == "adds":
                entries, rows = first.entries + entry.entries, first.rows + entry.rows
                standing[entry.key] = replace(first, entries=entries, rows=rows)
            elif entry.role == "reorders":
                standing[entry.key] = replace(first, was_reordered=True)
        standing |= {key: each.batch for key, each in self._served().items()}
        return sorted(standing.values(), key=lambda batch: (batch.date, batch.logged))

    def rows(
        self, batch: Batch, columns: Sequence[str] | None = None, *, inputs: bool = False
    ) -> pd.DataFrame | None:
        """None where its first file is damaged. Of `columns`, those that it has."""
        if batch.was_served:
            rows = self._served()[batch.key].rows
            return rows if columns is None else rows.filter(columns)
        paths = [self.folder / "batches" / entry for entry in batch.entries]
        first, *added = (self._read(path, columns, inputs=inputs) for path in paths)
        if first is None:
            return None
        unset = [name for name in first if name != "action" and not name.startswith(INPUT)]
        alike = [
            each.assign(**{name: 0 for name in unset if name not in each}).filter(first.columns)
            for each in added
            if each is not None
        ]
        return pd.concat([first, *alike], ignore_index=True) if alike else first

    def add_outcomes(self, outcomes: Outcomes) -> None:
        if len(outcomes.rows):
            _write(
                self._new_file("outcomes", outcomes.key), outcomes.rows, {"as_of": outcomes.as_of}
            )

    def outcomes(self) -> dict[str, pd.DataFrame]:
        """By batch: `key`, `outcome`, and `as_of`, the last day on which a file spoke of the row.

        A later file corrects an earlier one, but an assumed outcome never corrects a stated one.
        """
        parts: dict[str, list[pd.DataFrame]] = {}
        for facts, path in self._entries("outcomes"):
            if (rows := self._read(path)) is not None:
                day = np.datetime64(facts.get("as_of") or facts["logged"][:10])
                rows = rows.assign(as_of=day, assumed=rows.get("assumed", False))
                for batch, own in rows.groupby("batch"):
                    parts.setdefault(str(batch), []).append(own.drop(columns="batch"))
        return {batch: _latest(files) for batch, files in parts.items()}

    def _served(self) -> dict[str, Decisions]:
        """By key. Files are read again only if they have grown."""
        days: dict[str, list[tuple[Path, int]]] = {}
        for path in sorted((self.folder / journal.FOLDER).glob("*.jsonl")):
            days.setdefault(path.stem.rpartition("-")[0], []).append((path, path.stat().st_size))
        for files in map(tuple, days.values()):
            if files not in self._journals:
                self._journals[files] = self._as_batch([path for path, _ in files])
        found = (self._journals[tuple(files)] for files in days.values())
        return {each.batch.key: each for each in found if each}

    def _as_batch(self, paths: list[Path]) -> Decisions | None:
        """Where an id was asked about again, the answer that the caller had last is the one."""
        parts = []
        for path in paths:
            try:
                if found := journal.read_journal(path):
                    parts.append((Batch.from_json(found[0], path.name), found[1]))
            except _DAMAGE:
                self._damaged.add(path)
        if not parts:
            return None
        rows = pd.concat([rows for _, rows in parts]).sort_values("time", kind="stable")
        rows = rows.drop_duplicates("id", keep="last").reset_index(drop=True)
        rows["key"] = rows["id"]
        if "control" in rows:
            rows["control"] = rows["control"].fillna(0)
        batch = min((batch for batch, _ in parts), key=lambda batch: batch.logged)
        bands = [
            replace(
                each, counts=np.bincount(rows[f"band_{k}"], minlength=len(each.reference)).tolist()
            )
            for k, each in enumerate(batch.bands)
        ]
        units = rows["person"].nunique() if "person" in rows else len(rows)
        return Decisions(replace(batch, rows=len(rows), units=units, bands=bands), rows)

    def _new_file(self, kind: str, stem: str) -> Path:
        paths = (self.folder / kind / f"{stem}{f'-{n}' if n > 1 else ''}.parquet" for n in count(1))
        return next(path for path in paths if not path.exists())

    def _entries(self, kind: str) -> list[tuple[dict[str, Any], Path]]:
        """Each file's facts, in the order of logging."""
        entries = {}
        for path in (self.folder / kind).glob("*.parquet"):
            try:
                facts = json.loads(parquet.read_schema(path).metadata[b"bakeoff"])
                entries[facts["logged"], path] = facts
            except _DAMAGE:
                self._damaged.add(path)
        if any(facts["format"] > FORMAT for facts in entries.values()):
            raise InputError(f"{shown(self.folder)} is from a newer bakeoff. Upgrade bakeoff.")
        return [(entries[logged, path], path) for logged, path in sorted(entries)]

    def _read(
        self, path: Path, columns: Sequence[str] | None = None, *, inputs: bool = False
    ) -> pd.DataFrame | None:
        try:
            with parquet.ParquetFile(path, page_checksum_verification=True) as file:
                usual = [n for n in file.schema_arrow.names if inputs or not n.startswith(INPUT)]
                return file.read(columns or usual).to_pandas()
        except _DAMAGE:
            self._damaged.add(path)
            return None


def matured(known: pd.DataFrame, batch: Batch, outcome_days: int) -> pd.DataFrame:
    """Of a batch's outcomes, those that were given at least so many days after it."""
    if not outcome_days:
        return known
    return known[known["as_of"] >= np.datetime64(batch.date) + outcome_days]


def _latest(files: list[pd.DataFrame]) -> pd.DataFrame:
    if len(files) == 1:
        return files[0]
    rows = pd.concat(files, ignore_index=True)
    rows["as_of"] = rows.groupby("key")["as_of"].transform("max")
    return rows.sort_values("assumed", ascending=False, kind="stable").drop_duplicates(
        "key", keep="last"
    )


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

"""A client's `06_models` folder: every version, and which of them is live.

model.skops                the live model, a copy of one version
versions/N/                version N, written once: its model, settings, summary and reports
versions/N/trained_on.npz  hashes of its training rows, kept apart so that the model holds none
versions/N/trust.json      the types of its own estimator, which this workspace fitted
versions.json              the versions, the latest one, and whether the live one is in use
"""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from bakeoff.core.errors import InputError, listed
from bakeoff.core.files import set_aside, shown, write_bytes, write_json
from bakeoff.shipped.header import read_header
from bakeoff.shipped.provenance import Provenance

if TYPE_CHECKING:
    from bakeoff.shipped.model import Model

logger = logging.getLogger(__name__)
FORMAT = 2
MODEL, TRAINED_ON, TRUST = "model.skops", "trained_on.npz", "trust.json"


@dataclass(frozen=True)
class Listed:
    """A version's line in the index."""

    version: int
    champion: str
    created: str
    fingerprint: str
    test_roc_auc: float


@dataclass(frozen=True)
class Index:
    versions: tuple[Listed, ...] = ()
    latest: int | None = None  # the last run's version; None if that run shipped no model
    in_use: bool = False  # from then on, only `bakeoff promote` changes the live model


@dataclass(frozen=True)
class Version:
    """A run's files, by name. With no `number`, the run shipped no model."""

    number: int | None
    files: Mapping[str, bytes]


@dataclass(frozen=True)
class Store:
    folder: Path

    @classmethod
    def of_live_file(cls, path: Path) -> "Store | None":
        """The store whose live model that file is, if any."""
        path = path.resolve()
        return (
            cls(path.parent) if path.name == MODEL and (path.parent / "versions").is_dir() else None
        )

    @property
    def live_path(self) -> Path:
        return self.folder / MODEL

    def folder_of(self, version: int) -> Path:
        return self.folder / "versions" / str(version)

    def index(self) -> Index:
        """The stored index, completed from the versions' own files."""
        index = self._stored_index()
        if index is None:
            # Whether the live model was in use is lost, so it is taken to be.
            latest = max(self._numbers(), default=None)
            index = Index((), latest, in_use=latest is not None or self.live_path.exists())
        known = {each.version: each for each in index.versions}
        for place in (*(self._numbers() - known.keys()), None):
            about = self.provenance(place)
            if about and (number := about.version) and number not in known:
                auc = about.test["roc_auc"].value
                known[number] = Listed(
                    number, about.champion, about.created, about.fingerprint, auc
                )
        return replace(index, versions=tuple(known[number] for number in sorted(known)))

    def provenance(self, version: int | None) -> Provenance | None:
        """That version's, or with None the live model's. None where the file is gone or damaged."""
        try:
            return read_header(self._path(version)).provenance
        except InputError:
            return None

    def live(self) -> int | None:
        about = self.provenance(None)
        return about.version if about else None

    def next_number(self) -> int:
        listed_numbers = [each.version for each in self.index().versions]  # the live one too
        return 1 + max([0, *self._numbers(), *listed_numbers])

    def live_after(self, version: int | None) -> int | None:
        """The live version once a run has published that one."""
        return self.live() if self.index().in_use else version

    def load(self, version: int | None, trust: Sequence[str]) -> "Model":
        """That version, or with None the live one."""
        # Imported here so that listing the versions does not wait for scikit-learn.
        from bakeoff.shipped.artifact import load_model

        return load_model(self._path(version), trust=[*trust, *self._own_types(version)])

    def trained_on(self, version: int) -> dict[str, np.ndarray]:
        path = self.folder_of(version) / TRAINED_ON
        try:
            with path.open("rb") as file, np.load(file) as hashes:
                return dict(hashes)
        except Exception as error:
            raise InputError(
                f"Version {version}'s record of its training rows is gone or damaged."
            ) from error

    def keep(self, version: Version) -> None:
        """Add a version whole or not at all. One that exists only gains the files that it lacks."""
        index = self.index()
        if version.number is not None:
            self._update()  # a version never stands without an index, which would count as lost
            final = self.folder_of(version.number)
            scratch = final.with_name(f".{final.name}.{os.getpid()}.partial")
            folder = final if final.exists() else scratch
            for name, content in version.files.items():
                if not (folder / name).exists():
                    write_bytes(folder / name, content)
            folder.rename(final)
        if version.number is not None or index.versions:
            self._update(latest=version.number)

    def make_live(self, version: int | None) -> None:
        """Replace the live model, or with None withdraw it."""
        self._rescue_live_version()
        if version is None:
            self.live_path.unlink(missing_ok=True)
        else:
            write_bytes(self.live_path, self._path(version).read_bytes())

    def mark_in_use(self) -> None:
        stored = self._stored_index()
        if stored is None or not stored.in_use:
            self._update(in_use=True)

    def promote(self, version: int | None) -> int:
        """Make that version live, or with None the latest trained, once it is known to load."""
        from bakeoff.shipped.artifact import UntrustedTypes

        self._rescue_live_version()
        index = self.index()
        known = sorted(self._numbers() | {each.version for each in index.versions})
        if not known:
            raise InputError("This client has no trained model. Train one with `kedro run`.")
        if version is None and index.latest is None:
            raise InputError(f"The latest run shipped no model. Name a version: {listed(known)}.")
        number = index.latest if version is None else version
        if number is None or number not in known:
            raise InputError(f"There is no version {number}. Name one of {listed(known, 20)}.")
        # Its checksums hold by then, and scoring takes further types from the client's settings.
        with suppress(UntrustedTypes):
            self.load(number, ())
        self.mark_in_use()
        self.make_live(number)
        return number

    def _path(self, version: int | None) -> Path:
        return self.live_path if version is None else self.folder_of(version) / MODEL

    def _numbers(self) -> set[int]:
        return {int(path.name) for path in self.folder.glob("versions/*") if path.name.isdecimal()}

    def _own_types(self, version: int | None) -> list[str]:
        try:
            return list(
                json.loads((self.folder_of(version or self.live() or 0) / TRUST).read_bytes())
            )
        except (OSError, ValueError, TypeError):
            return []  # loading then names any type that has to be trusted

    def _rescue_live_version(self) -> None:
        """Where the live file is the only sound copy of its version, put it back among them."""
        if (version := self.live()) and self.provenance(version) is None:
            if self._path(version).exists():
                set_aside(self._path(version))
            write_bytes(self._path(version), self.live_path.read_bytes())

    def _stored_index(self) -> Index | None:
        """None where `versions.json` is gone or damaged."""
        try:
            stored = json.loads((self.folder / "versions.json").read_bytes())
            if stored["format"] <= FORMAT:
                versions = tuple(Listed(**each) for each in stored["versions"])
                # Format 1 did not record `bakeoff score`, so any live model may be in use.
                in_use = stored["in_use"] or (stored["format"] == 1 and self.live_path.exists())
                return Index(versions, stored["latest"], in_use)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        raise InputError(f"{shown(self.folder)} is from a newer bakeoff. Upgrade bakeoff.")

    def _update(self, **changes: Any) -> None:
        path = self.folder / "versions.json"
        # `bakeoff score` marks the model while a run may hold the client's own lock.
        with FileLock(self.folder / ".versions.lock"):
            if path.exists() and self._stored_index() is None:
                logger.warning("%s was damaged, and is rebuilt from the versions.", shown(path))
            write_json(path, {"format": FORMAT, **asdict(replace(self.index(), **changes))})

"""A client's `06_models` folder: every version, and which of them is live.

model.skops               the live model, a copy of one version
versions/N/model.skops    version N
versions/N/trained_on.npz hashes of its training rows, kept apart so that the model holds none
versions.json             the list of versions, the latest one, and whether a batch was scored
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bakeoff.errors import InputError
from bakeoff.files import replacing, write_bytes, write_json
from bakeoff.shipped.artifact import load_model, read_header, save_model
from bakeoff.shipped.model import Contents, Model


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def live_path(self) -> Path:
        return self.folder / "model.skops"

    def path_of(self, version: int) -> Path:
        return self.folder / "versions" / str(version) / "model.skops"

    def index(self) -> dict[str, Any]:
        path = self.folder / "versions.json"
        if not path.exists():
            return {"format": 1, "versions": [], "latest": None, "in_use": False}
        return json.loads(path.read_bytes())

    def _update(self, **changes: Any) -> None:
        write_json(self.folder / "versions.json", self.index() | changes)

    def live(self) -> int | None:
        """None also where the file is damaged: retraining has to be able to replace it."""
        try:
            return read_header(self.live_path)["version"]
        except InputError:
            return None

    def load(self, version: int | None, trust: Sequence[str]) -> Model:
        """That version, or with None the live one."""
        return load_model(self.path_of(version) if version else self.live_path, trust=trust)

    def trained_on(self, version: int) -> dict[str, np.ndarray]:
        with np.load(self.path_of(version).with_name("trained_on.npz")) as hashes:
            return dict(hashes)

    def add(self, contents: Contents, trained_on: dict[str, Any]) -> dict[str, Any]:
        """Keep a model unless it is kept already, and return its entry in the list.

        It goes live by itself only until a batch has been scored.
        """
        index, about = self.index(), contents.provenance
        kept = index["versions"]
        entry = next((e for e in kept if e["fingerprint"] == about["fingerprint"]), None)
        is_new = entry is None
        if entry is None:
            entry = {"version": len(kept) + 1, "test_roc_auc": about["test"]["roc_auc"]["value"]}
            entry |= {key: about[key] for key in ("champion", "created", "fingerprint")}
            kept.append(entry)
        path = self.path_of(entry["version"])
        if is_new or not path.exists():
            with replacing(path.with_name("trained_on.npz")) as scratch, scratch.open("wb") as file:
                np.savez(file, **trained_on)
            save_model(replace(contents, provenance=about | {"version": entry["version"]}), path)
        self._update(versions=kept, latest=entry["version"])
        if not index["in_use"]:
            self.promote(entry["version"])
        return entry

    def withdraw(self) -> None:
        """No model is fit to ship. An earlier run's stays live only if it is already in use."""
        index = self.index()
        if index["versions"]:
            self._update(latest=None)
            if not index["in_use"]:
                self.live_path.unlink(missing_ok=True)

    def mark_in_use(self) -> None:
        self._update(in_use=True)

    def resolve(self, version: int | None) -> int:
        """That version if it exists, or with None the latest trained."""
        index = self.index()
        known = [entry["version"] for entry in index["versions"]]
        if not known:
            raise InputError("This client has no trained model. Train one with `kedro run`.")
        if (version := index["latest"] if version is None else version) not in known:
            cause = (
                f"There is no version {version}"
                if version is not None
                else "The latest run shipped no model"
            )
            raise InputError(f"{cause}. Name one of the versions 1 to {len(known)}.")
        return version

    def promote(self, version: int) -> None:
        write_bytes(self.live_path, self.path_of(version).read_bytes())

"""Results stored under a digest of all they depend on: data, folds, settings, code, libraries."""

import hashlib
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from bakeoff.core.digests import code_digest, digest
from bakeoff.core.files import write_bytes
from bakeoff.parameters import Compute

Result = TypeVar("Result")
CHECKSUM_BYTES = 32  # a SHA-256 of the pickle stands before it


@dataclass(frozen=True)
class Cache:
    folder: Path
    megabytes: float

    @classmethod
    def of(cls, folder: Path | None, compute: Compute) -> Self | None:
        return cls(folder, compute.cache_mb) if folder is not None and compute.cache else None

    def get(self, key: str) -> Any:
        """The stored result, or None where there is none or it is damaged."""
        path = self.folder / f"{key}.pickle"
        try:
            stored = path.read_bytes()
        except FileNotFoundError:
            return None
        checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(content).digest():
            return None
        path.touch()
        return pickle.loads(content)

    def put(self, key: str, result: Any) -> None:
        content = pickle.dumps(result)
        write_bytes(self.folder / f"{key}.pickle", hashlib.sha256(content).digest() + content)

    def trim(self) -> None:
        """Delete what was used longest ago, until the rest fits the cap."""
        files = [(path.stat(), path) for path in self.folder.glob("*.pickle")]
        room = self.megabytes * 1e6
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            room -= status.st_size
            if room < 0:
                path.unlink()


def remembered(cache: Cache | None, make: Callable[[], Result], *depends_on: Any) -> Result:
    """The result of `make`, which has to follow from `depends_on` and bakeoff's code alone."""
    if cache is None:
        return make()
    key = digest(code_digest(), *depends_on)
    if (result := cache.get(key)) is None:
        cache.put(key, result := make())
    return result

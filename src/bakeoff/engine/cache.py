"""Results stored under a digest of all they depend on: data, folds, settings, code, libraries."""

import hashlib
import pickle
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn
import xgboost

from bakeoff.files import write_bytes

_PACKAGE = Path(__file__).parents[1]


def digest(*parts: Any) -> str:
    """Arrays count by their content, anything else by its repr."""
    summary = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            summary.update(repr((part.shape, part.dtype.str)).encode())
            summary.update(np.ascontiguousarray(part.T).data)
        else:
            summary.update(repr(part).encode())
    return summary.hexdigest()[:32]


@cache
def code_digest() -> str:
    """Changes with the code that fits models, and with the libraries under it."""
    sources = sorted(
        p for part in ("engine", "models", "stats") for p in _PACKAGE.glob(f"{part}/*.py")
    )
    versions = [library.__version__ for library in (np, scipy, sklearn, xgboost)]
    return digest(versions, *(source.read_bytes() for source in sources))


@dataclass(frozen=True)
class Cache:
    folder: Path
    megabytes: float

    def get(self, key: str) -> Any:
        """The stored result, or None where there is none or it is damaged."""
        path = self.folder / f"{key}.pickle"
        try:
            result = pickle.loads(path.read_bytes())
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):
            return None
        path.touch()
        return result

    def put(self, key: str, result: Any) -> None:
        write_bytes(self.folder / f"{key}.pickle", pickle.dumps(result))

    def trim(self) -> None:
        """Delete what was used longest ago, until the rest fits the cap."""
        files = [(path.stat(), path) for path in self.folder.glob("*.pickle")]
        room = self.megabytes * 1e6
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            room -= status.st_size
            if room < 0:
                path.unlink()

"""Short names for content, the same in every process."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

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


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest() -> str:
    """Changes with any of bakeoff's code."""
    return digest(*(source.read_bytes() for source in sorted(_PACKAGE.rglob("*.py"))))


def hash_rows(columns: list[np.ndarray]) -> np.ndarray:
    """A number for each row, from its values in these columns."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for values in columns:
        # Adding 0 makes -0.0 and 0.0 alike, and NaN has many bit patterns.
        hashes = hashes * np.uint64(1_000_003) ^ pd.util.hash_array(
            np.nan_to_num(values + np.float64(0), nan=-1e300)
        )
    return hashes

"""The record of which champions and policies have met which test rows."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from bakeoff.core.digests import digest
from bakeoff.core.errors import InputError
from bakeoff.core.files import set_aside, shown, write_json

logger = logging.getLogger(__name__)
FORMAT = 2
SAMPLE_ROWS = 400  # enough to tell the share of rows in common to within five points
SAME_ROWS = 0.5  # another seed shares about a fifth; the same rows with a few changed, nearly all
LOOK = "test_look.json"  # in a version's folder: its own look, from which a ledger is rebuilt


@dataclass(frozen=True)
class RowSet:
    """Knows a set of test rows again: by their places in the file, or else by their content."""

    key: str
    sample: tuple[int, ...] = ()  # the smallest hashes of the rows; format 1 has none

    @classmethod
    def of(cls, positions: np.ndarray, y: np.ndarray, hashes: np.ndarray) -> Self:
        # JSON's numbers are exact up to 53 bits.
        return cls(digest(positions, y), tuple(np.unique(hashes >> 11)[:SAMPLE_ROWS].tolist()))

    def is_mostly_in(self, other: "RowSet") -> bool:
        if self.key == other.key or not other.sample:
            return self.key == other.key
        # Up to its largest hash, a sample holds every row of its set.
        limit = other.sample[-1] if len(other.sample) == SAMPLE_ROWS else np.inf
        comparable = {value for value in self.sample if value <= limit}
        return len(comparable & set(other.sample)) > SAME_ROWS * len(comparable)


@dataclass(frozen=True)
class Look:
    """A champion and its policy, by their fingerprints, on a set of test rows."""

    rows: RowSet
    champion: str
    policy: str | None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        rows = RowSet(stored["rows"]["key"], tuple(stored["rows"]["sample"]))
        return cls(rows, stored["champion"], stored["policy"])


class Met(NamedTuple):
    champions: int
    policies: int


@dataclass(frozen=True)
class Ledger:
    looks: tuple[Look, ...] = ()
    is_whole: bool = True  # False once it has been rebuilt: looks that shipped nothing are lost

    def with_look(self, look: Look) -> "Ledger":
        return Ledger(tuple(dict.fromkeys([*self.looks, look])), self.is_whole)

    def met_by(self, rows: RowSet) -> Met:
        keys = {look.rows.key for look in self.looks if rows.is_mostly_in(look.rows)}
        looks = [look for look in self.looks if look.rows.key in keys]
        policies = {look.policy for look in looks} - {None}
        return Met(len({look.champion for look in looks}), len(policies))


def read_ledger(path: Path) -> Ledger:
    """A ledger that is gone or damaged is rebuilt from the versions beside it."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] <= FORMAT:
            samples = stored.get("samples", {})
            looks = [
                Look(RowSet(key, tuple(samples.get(key, ()))), champion, policy)
                for key, pairs in stored["looks"].items()
                for champion, policy in pairs
            ]
            return Ledger(tuple(looks), stored.get("is_whole", True))
    except FileNotFoundError:
        return _rebuilt(path.parent, is_whole=not (path.parent / "versions").exists())
    except (ValueError, KeyError, TypeError, AttributeError):
        kept = set_aside(path)
        logger.warning(
            "The test ledger was damaged, and is rebuilt. The old one is %s.", shown(kept)
        )
        write_ledger(path, ledger := _rebuilt(path.parent, is_whole=False))
        return ledger
    raise InputError(f"{shown(path)} is from a newer bakeoff. Upgrade bakeoff.")


def write_ledger(path: Path, ledger: Ledger) -> None:
    looks: dict[str, dict[tuple[str, str | None], None]] = {}
    for look in ledger.looks:
        looks.setdefault(look.rows.key, {})[look.champion, look.policy] = None
    stored = {
        "format": FORMAT,
        "is_whole": ledger.is_whole,
        "looks": {key: list(pairs) for key, pairs in looks.items()},
        "samples": {look.rows.key: look.rows.sample for look in ledger.looks if look.rows.sample},
    }
    write_json(path, stored)


def _rebuilt(folder: Path, *, is_whole: bool) -> Ledger:
    looks = []
    for path in sorted(folder.glob(f"versions/*/{LOOK}")):
        with suppress(ValueError, KeyError, TypeError):
            looks.append(Look.from_json(json.loads(path.read_bytes())))
    return Ledger(tuple(looks), is_whole)

"""Counts by which a log can be held against the table, and against the log of training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bakeoff.features.history.lines import Lines
from bakeoff.tables.dates import DAY

RECENT = 45 * DAY  # long enough for a monthly line to come again
STEP, STEPS = 5 * DAY, 64  # a bit for each, in one whole number
ENOUGH_KEYS = 50
COMPARED_LINES = 2_000_000  # of a longer log, those of a share of its keys


class Share(NamedTuple):
    some: int
    of: int

    @property
    def value(self) -> float:
        return self.some / max(self.of, 1)


class Match(NamedTuple):
    """Counts of distinct keys."""

    in_rows: int
    in_log: int
    in_both: int


def match(lines: Lines, keys: np.ndarray) -> Match:
    own = np.unique(keys)
    lines.connection.register("own", pa.table({"key": own}))
    query = (
        f"SELECT count(*), count(own.key) FROM (SELECT DISTINCT key FROM {lines.table}) AS theirs "
        "LEFT JOIN own ON own.key = theirs.key"
    )
    return Match(len(own), *_numbers(lines, query))


def least_returning(lines: Lines, until: float) -> tuple[Share, float]:
    """Of the keys with a line in the span before a moment, those with one in the span after it.

    Gives the lowest such share in the ten months to `until`, and its moment.
    """
    found = lines.query(
        f"SELECT key, bit_or(1::UBIGINT << step::UBIGINT) AS steps FROM (SELECT key, "
        f"floor(($1 - time - 1) / {STEP}) AS step FROM {lines.table} "
        f"WHERE time < $1 AND step < {STEPS} AND {_some_keys(lines)}) GROUP BY key",
        until,
    )
    steps, span = found[1].to_numpy(), round(RECENT / STEP)
    spans = [steps >> np.uint64(k) & np.uint64(2**span - 1) != 0 for k in range(STEPS - span + 1)]
    shares = {
        until - (k + span) * STEP: Share(int(np.sum(after & before)), int(before.sum()))
        for k, (after, before) in enumerate(zip(spans, spans[span:], strict=False))
        if before.sum() >= ENOUGH_KEYS
    }
    moment = min(shares, key=lambda each: shares[each].value, default=until)
    return shares.get(moment, Share(0, 0)), moment


def repeated(lines: Lines, until: float, columns: Sequence[str]) -> Share:
    """The lines that equal another in key, time and these columns."""
    compared = ", ".join(["key", "time", *map(lines.column, columns)])
    query = (
        "SELECT coalesce(sum(copies - 1), 0)::BIGINT, coalesce(sum(copies), 0)::BIGINT "
        f"FROM (SELECT {compared}, count(*) AS copies FROM {lines.table} "
        f"WHERE time < ? AND {_some_keys(lines)} GROUP BY ALL)"
    )
    return Share(*_numbers(lines, query, until))


def filled(lines: Lines, name: str, until: float) -> Share:
    """The recent lines that have a value in that column."""
    value = lines.column(name)
    query = f"SELECT count({value}), count(*) FROM {lines.table} WHERE time >= ? AND time < ?"
    return Share(*_numbers(lines, query, until - RECENT, until))


def _some_keys(lines: Lines) -> str:
    return f"key % {1 + lines.count // COMPARED_LINES} = 0"


def _numbers(lines: Lines, query: str, *moments: float) -> list[int]:
    return [column[0].as_py() for column in lines.query(query, *map(float, moments)).columns]

"""Settling cells that can be read in two ways. Cells may prove a convention; no statistic does."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.tables.cells import Readings
from bakeoff.tables.dates import DAY

TYPOS = 0.1  # the share of proofs that may go against a convention and not unsettle it
BEYOND_TRAINING = 1.5  # a share this many times training's largest is not a fraction
REMEDIES = {
    ".": "Say which mark is the decimal one, point or comma, with data.decimal (for a batch, "
    "scoring.decimal) or --decimal.",
    "day": "Say whether the day comes first, true or false, with data.day_first (for a batch, "
    "scoring.day_first) or --day-first / --month-first.",
    "percent": "Write the % sign, or say whether 5 or 0.05 means 5%: points or fractions, with "
    "data.percent (for a batch, scoring.percent) or --percent.",
}
MARKS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class Told:
    """What the user has said about a table. It overrules the cells, and training."""

    decimal: str | None = None
    day_first: bool | None = None
    percent: str | None = None  # "points" or "fractions"
    zone: str | None = None  # that of training's times, where they named none

    def __post_init__(self) -> None:
        for name, allowed in (
            ("decimal", [*MARKS, *MARKS.values()]),
            ("percent", ["points", "fractions"]),
        ):
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} has to be {allowed[0]} or {allowed[1]}.")

    def convention(self, found: Readings) -> str | None:
        if "." in found.values:
            return MARKS.get(self.decimal or "", self.decimal)
        return None if self.day_first is None else "day" if self.day_first else "month"


def usual_conventions(columns: Iterable[Readings], comma_separated: bool) -> set[str]:
    """The decimal mark and date order that a table's telling cells have, typing errors aside."""
    marks: Counter[str] = Counter()
    orders: Counter[str] = Counter()
    for found in columns:
        if found.proofs:
            (marks if "." in found.values else orders).update(found.proofs)
    mark = _leader(marks) or ("." if comma_separated else None)
    return {common for common in (mark, _leader(orders)) if common}


def first_convention(found: Readings, usual: set[str]) -> str | None:
    """For a column that training settled nothing about."""
    common = next((common for common in usual if common in found.values), None)
    return _leader(found.proofs) or (None if found.proofs.total() else common or found.customary)


def later_convention(
    name: str,
    readings: Mapping[str, Readings],
    trained: Mapping[str, str | None],
    now_by_commas: bool,
) -> str | None:
    """Training's convention, unless all telling cells show the other. None if they are at odds."""
    found, convention = readings[name], str(trained[name])
    (other,) = found.values.keys() - {convention}
    if found.proofs[convention]:
        return convention if found.proofs[other] <= TYPOS * found.proofs.total() else None
    alike = [readings[each].proofs for each in readings if trained[each] == convention]
    agreeing, against = (sum(proofs[side] for proofs in alike) for side in (convention, other))
    if against and not agreeing:
        return other
    if found.proofs[other] or against > TYPOS * (against + agreeing):
        return None
    # Commas that now part the cells make it doubtful that they are still the decimal mark.
    return None if now_by_commas and convention == "," and not agreeing else convention


def bare_percents(values: np.ndarray, largest: float, decimals: int | None) -> set[str]:
    """What numbers without a % sign prove about a column whose training cells had one.

    One that is too large for a fraction is in points. One with more decimals than training's
    points ever had is a fraction.
    """
    too_large = np.abs(values) > BEYOND_TRAINING * largest
    proofs = {"points"} if too_large.any() else set()
    if decimals is not None and decimals_of(values[~too_large]) > decimals:
        proofs.add("fractions")
    return proofs


def decimals_of(values: np.ndarray) -> int:
    exact = (k for k in range(6) if np.allclose(values, values.round(k), rtol=1e-7, atol=1e-9))
    return next(exact, 6)


def in_zone(name: str, clock: np.ndarray, offsets: np.ndarray, zone: str, told: Told) -> np.ndarray:
    """Each instant as training's clocks showed it. A cell with no offset is taken to show that."""
    zoned = ~np.isnan(offsets)
    if zone == "none":
        # Midnight is how a plain date is exported, whatever zone the export adds.
        zoned &= clock % DAY != 0
        if zoned.any() and not told.zone:
            raise InputError(
                f"Column '{name}' has times with a zone, and training's had none. Say in which "
                "zone those were, such as UTC or Europe/Paris, with scoring.zone or --zone."
            )
        zone = told.zone or "UTC"
    instants = pd.to_datetime(clock[zoned] - offsets[zoned], unit="s", utc=True)
    try:
        local = instants.tz_convert(zone).tz_localize(None)
    except (KeyError, ValueError) as error:
        raise InputError(
            f"There is no time zone '{zone}'. Name one such as Europe/Paris."
        ) from error
    clock = clock.copy()
    clock[zoned] = local.as_unit("s").asi8
    return clock


def zone_of(offsets: np.ndarray | None) -> str:
    """The commonest offset, in its summer time so that no midnight slips into the day before."""
    if offsets is None or np.isnan(offsets).all():
        return "none"
    seen, counts = np.unique(offsets[~np.isnan(offsets)], return_counts=True)
    minutes = int(seen[seen <= seen[counts.argmax()] + 3600].max()) // 60
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02d}:{abs(minutes) % 60:02d}"


def _leader(proofs: Counter[str]) -> str | None:
    leader = max(proofs, key=proofs.__getitem__, default=None)
    return leader if leader and proofs[leader] >= max((1 - TYPOS) * proofs.total(), 1) else None

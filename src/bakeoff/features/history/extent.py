"""Which days a log covers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bakeoff.tables.dates import DAY

QUIET_DAYS = 14  # any log may be silent for so long
QUIET_GAPS = 1.5  # or for so many times its own long gaps, as a monthly one is
STRAYS = 0.005  # the share of lines that mistyped dates may put far outside the rest


@dataclass(frozen=True)
class Extent:
    """Moments are seconds since 1970. Stray lines, far before or after all others, do not count."""

    start: float  # of its first day
    end: float  # of its last day
    quiet: float  # the longest silence that is no sign of missing lines
    by_day: bool  # its times are dates, with no time of day
    later_strays: int

    @classmethod
    def of(cls, days: np.ndarray, lines: np.ndarray, timed: np.ndarray) -> Self:
        """From each day that has lines, in order: their number, and how many have a time of day."""
        gaps, before = np.diff(days), np.cumsum(lines)[:-1] / lines.sum()
        inner = gaps[(before > STRAYS) & (before < 1 - STRAYS)]
        quiet = max(QUIET_DAYS, QUIET_GAPS * np.quantile(inner, 0.98) if len(inner) else 0)
        first = np.flatnonzero((gaps > quiet) & (before <= STRAYS)).max(initial=-1) + 1
        last = np.flatnonzero((gaps > quiet) & (before >= 1 - STRAYS)).min(initial=len(gaps))
        return cls(
            start=days[first] * DAY,
            end=(days[last] + 1) * DAY,
            quiet=quiet * DAY,
            by_day=not timed.any(),
            later_strays=int(lines[last + 1 :].sum()),
        )


def day_of(moment: float) -> str:
    return str(np.datetime64(int(moment // DAY), "D"))

"""Which days a log covers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bakeoff.tables.dates import DAY

QUIET_DAYS = 14  # any log may be silent for so long
QUIET_GAPS = 1.5  # or for so many times its own long gaps, as a monthly one is
EARLY_STRAYS = 0.005  # the share of lines that mistyped dates may put far before the rest
EDGE = 0.05  # of the lines at either end, which say nothing of a log's usual pace
TRICKLE = 0.2  # of that pace. Lines that come more slowly at the end were dated ahead
MISSED = 50  # lines that a silence would have had at that pace, for it to be a hole


@dataclass(frozen=True)
class Extent:
    """Moments are seconds since 1970. Stray lines, before or after all others, do not count."""

    start: float  # of its first day
    end: float  # of its last day
    usual_gap: float  # between days with lines; nearly all gaps are no longer
    quiet: float  # the longest silence that is no sign of missing lines
    holes: list[tuple[float, float]]  # the longer silences inside it
    later_strays: int

    @classmethod
    def of(cls, days: np.ndarray, lines: np.ndarray, quiet_days: float | None) -> Self:
        """From each day that has lines, in order, and their number."""
        gaps, share = np.diff(days), np.cumsum(lines) / lines.sum()
        inner = gaps[(share[:-1] > EDGE) & (share[:-1] < 1 - EDGE)]
        # The longest gap may be the very hole that is looked for.
        usual = np.quantile(np.sort(inner)[:-1], 0.98) if len(inner) > 1 else inner.max(initial=1)
        quiet = quiet_days or max(QUIET_DAYS, QUIET_GAPS * usual)
        first = np.flatnonzero((gaps > quiet) & (share[:-1] <= EARLY_STRAYS)).max(initial=-1) + 1

        early, late, edge = np.searchsorted(share, [EDGE, 1 - 4 * EDGE, 1 - EDGE])
        pace = min(
            lines[k : edge + 1].sum() / (days[edge] - days[k] + usual) for k in (early, late)
        )
        last = edge + np.argmax((np.cumsum(lines) - TRICKLE * pace * days)[edge:])
        is_hole = (gaps > quiet) & (gaps * pace >= MISSED) & (share[:-1] > EDGE)
        return cls(
            start=days[first] * DAY,
            end=(days[last] + 1) * DAY,
            usual_gap=usual * DAY,
            quiet=quiet * DAY,
            holes=[
                ((days[k] + 1) * DAY, days[k + 1] * DAY) for k in np.flatnonzero(is_hole[:last])
            ],
            later_strays=int(lines[last + 1 :].sum()),
        )


def day_of(moment: float) -> str:
    return str(np.datetime64(int(moment // DAY), "D"))

"""Which protected groups fare otherwise, by the intervals in the table of segments."""

from collections.abc import Iterator

import pandas as pd

from bakeoff.pipelines.reporting.summary import Gap
from bakeoff.stats.intervals import Estimate

FOUR_FIFTHS = 0.8
FEWEST_ROWS = 20
NOTICEABLE = 0.05  # a gap in an error rate, or between the observed and the predicted rate
SURE = 2.6  # standard errors for those two, since each group is asked about both


def find_gaps(segments: pd.DataFrame | None) -> list[Gap]:
    if segments is None:
        return []
    by_column = segments[segments["protected"]].groupby("column", sort=False)
    return [gap for _, table in by_column for gap in _gaps(table)]


def _gaps(table: pd.DataFrame) -> Iterator[Gap]:
    has_policy = "favourable_rate" in table
    among = table[table["favourable_ratio"] == 1] if has_policy else table
    best = (among if len(among) else table).sort_values("rows").iloc[-1]
    for _, row in table.iterrows():

        def gap(
            measure: str, rates: tuple[float, float], is_clear: bool, row: pd.Series = row
        ) -> Gap:
            return Gap(
                row["column"],
                row["level"],
                best["level"],
                measure,
                _estimate(row, measure),
                rates,
                is_clear,
            )

        if has_policy and (ratio := _estimate(row, "favourable_ratio")).value < FOUR_FIFTHS:
            is_clear = ratio.high < 1 and row["rows"] >= FEWEST_ROWS
            if is_clear or not row["small"]:
                yield gap(
                    "favourable_ratio", (row["favourable_rate"], best["favourable_rate"]), is_clear
                )
        if row["small"]:
            continue
        if has_policy and _is_off(_estimate(row, "false_alarm_gap")):
            yield gap("false_alarm_gap", (row["false_alarm_rate"], best["false_alarm_rate"]), True)
        if _is_off(_estimate(row, "calibration_gap")):
            yield gap("calibration_gap", (row["observed"], row["predicted"]), True)


def _estimate(row: pd.Series, measure: str) -> Estimate:
    return Estimate(row[measure], row[f"{measure}_low"], row[f"{measure}_high"])


def _is_off(gap: Estimate) -> bool:
    return abs(gap.value) > max(NOTICEABLE, SURE * gap.error)

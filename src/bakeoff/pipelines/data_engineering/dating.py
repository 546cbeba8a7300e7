"""What places the rows in time."""

import numpy as np

from bakeoff.core.rows import Rows
from bakeoff.features.history.recipe import AS_OF
from bakeoff.pipelines.data_engineering.trend import usable_dates
from bakeoff.pipelines.data_engineering.typed import TypedTable
from bakeoff.pipelines.handoffs import Snapshots


def dating_column(dates: dict[str, np.ndarray]) -> str | None:
    """Without `data.time`: of the dates that vary and are mostly filled in, the latest."""
    varied = {
        n: each for n, each in usable_dates(dates).items() if np.nanmin(each) < np.nanmax(each)
    }
    return max(sorted(varied), key=lambda name: np.nanmedian(varied[name]), default=None)


def snapshot_facts(table: TypedTable, rows: Rows) -> Snapshots | None:
    if (outcome := table.recipe.outcome) is None:
        return None
    dates = [table.schema[AS_OF].show(date) for date in np.unique(table.values[AS_OF])]
    return Snapshots(
        dates, outcome.log, outcome.within_days, outcome.active_days, rows.times is not None
    )

"""The champion period by period: out of fold on development rows, and then on the test rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.pipelines.handoffs import Decision, Development, Periods, SealedRows, Shortlist
from bakeoff.stats.drift import stability_index
from bakeoff.stats.influence import on_roc_auc, standard_error
from bakeoff.stats.intervals import Z, mean_estimate, rate_estimate
from bakeoff.stats.metrics import roc_auc
from bakeoff.tables.schema import Column

MOST_PERIODS = 12
PERIOD_ROWS = 150  # about the fewest that a period should have
FEWEST_EVENTS = 5  # of either outcome, for an AUC
_CALENDAR = ("D", "W", "M", "Q", "Y")


class Stage(NamedTuple):
    times: np.ndarray
    rows: Rows
    risk: np.ndarray
    gain: np.ndarray | None  # what the policy earned on each row


def by_period(
    development: Development,
    shortlist: Shortlist,
    decision: Decision,
    test: SealedRows,
    risk: np.ndarray,
    gain: np.ndarray | None,
) -> tuple[Periods | None, dict[str, pd.DataFrame]]:
    """`risk` and `gain` are the champion's on the test rows. Without dates, there is nothing."""
    if development.dated_by is None:
        return None, {}
    column, held = development.dated_by.columns[0], shortlist.held_out
    own, tested = (
        development.extra_columns[column.name],
        development.dated_by.read(test.cells).values[column.name],
    )
    if np.isnan(tested).all():
        return None, {}
    spans = [
        (column.show(np.nanmin(each), 10), column.show(np.nanmax(each), 10))
        for each in (own, tested)
    ]
    if not shortlist.has_model:
        return Periods(column.name, spans[0], spans[1], None), {}
    rows, out_of_fold, earned = development.rows.take(held), shortlist.winner.risk, None
    if policy := decision.policies.get(shortlist.champion):
        amounts = policy.amounts(development.extra_columns).take(held)
        choice = policy.choose(out_of_fold, amounts, decision.batch_size, weights=rows.weights)
        earned = amounts.earned(choice, rows.y)
    stages = {
        "out of fold": Stage(own[held], rows, out_of_fold, earned),
        "test": Stage(tested, test.rows, risk, gain),
    }
    table = period_table(column, stages)
    aucs = table["roc_auc"].dropna()
    extremes = (aucs.min(), aucs.max()) if len(aucs) > 1 else None
    return Periods(column.name, spans[0], spans[1], extremes), {"periods": table}


def period_table(column: Column, stages: Mapping[str, Stage]) -> pd.DataFrame:
    """A row per stage and period, earliest first. Rows without a date are left out."""
    times = np.concatenate([stage.times for stage in stages.values()])
    period, labels = _periods(column, times)
    first = next(iter(stages.values()))
    ends, records = np.cumsum([len(stage.times) for stage in stages.values()]), []
    for (name, stage), own in zip(stages.items(), np.split(period, ends[:-1]), strict=True):
        for k in np.unique(own[own >= 0]):
            record = {"stage": name, "period": labels[k], "order": k, **_measure(stage, own == k)}
            weights = first.rows.weights, stage.rows.take(own == k).weights
            index = stability_index(first.risk, stage.risk[own == k], *weights)
            records.append(record | {"stability_index": index})
    return pd.DataFrame(records)


def _periods(column: Column, times: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each row's period, -1 for none, and the periods' names."""
    most = int(np.clip(len(times) // PERIOD_ROWS, 2, MOST_PERIODS))
    codes, seen = pd.factorize(times, sort=True)
    if column.kind == "date":
        moments = pd.DatetimeIndex(seen.astype("datetime64[s]"))
        for unit in _CALENDAR:
            band, periods = pd.factorize(moments.to_period(unit), sort=True)
            if len(periods) <= most:
                return np.append(band, -1)[codes], [str(each).partition("/")[0] for each in periods]
    counts = np.bincount(codes[codes >= 0])
    rows_before = np.cumsum(counts) - counts
    band = (
        np.arange(len(seen))
        if len(seen) <= most
        else pd.factorize(rows_before * most // counts.sum())[0]
    )
    spans = (
        dict.fromkeys(column.show(t, 10) for t in seen[band == k][[0, -1]])
        for k in range(band.max() + 1)
    )
    return np.append(band, -1)[codes], [" to ".join(span) for span in spans]


def _measure(stage: Stage, inside: np.ndarray) -> dict[str, float]:
    rows, risk = stage.rows.take(inside), stage.risk[inside]
    found = {
        "rows": len(rows),
        "events": int(rows.y.sum()),
        "predicted": np.average(risk, weights=rows.weights),
    }
    estimates: dict[str, tuple[float, float, float]] = {
        "observed": rate_estimate(rows.y, rows.weights),
        "roc_auc": (np.nan, np.nan, np.nan),
    }
    if rows.rarer_outcome_count >= FEWEST_EVENTS:
        auc, influence = roc_auc(rows.y, risk, rows.weights), on_roc_auc(rows.y, risk, rows.weights)
        reach = Z * standard_error(influence, rows.groups)
        estimates["roc_auc"] = auc, max(auc - reach, 0), min(auc + reach, 1)
    if stage.gain is not None:
        estimates["profit_per_1000"] = mean_estimate(
            1000 * stage.gain[inside], rows.groups, rows.weights
        )
    for name, (value, low, high) in estimates.items():
        found |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return found

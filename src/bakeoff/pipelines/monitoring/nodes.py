"""Watching the logged batches. Nothing here retrains or changes the live model."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.core.files import plain
from bakeoff.core.pages import render
from bakeoff.parameters import Monitoring, Shipping
from bakeoff.pipelines.handoffs import Message
from bakeoff.pipelines.monitoring import assessment, verdict
from bakeoff.pipelines.monitoring.joining import join_outcomes
from bakeoff.pipelines.monitoring.status import BatchFacts, Realised, Status, TrendPoint
from bakeoff.shipped.log import Batch, Log, Outcomes
from bakeoff.shipped.store import Store
from bakeoff.tables.header import tidy


def record_outcomes(
    outcomes: pd.DataFrame, log: Log, monitoring: Monitoring, shipping: Shipping, models: Path
) -> tuple[Outcomes, list[str]]:
    """Join a table of outcomes, which may be empty, to the logged batches. Also returns notes."""
    if not (batches := log.batches()):
        raise _nothing_to_monitor(log)
    if outcomes.columns.empty:
        return Outcomes("", pd.DataFrame()), []
    layout = Store(models).load(batches[-1].version, shipping.trust).contents.layout
    return join_outcomes(tidy(outcomes), layout, log, monitoring.outcomes_for)


def assess_batches(log: Log, outcome_log: Log, notes: list[str], monitoring: Monitoring) -> Status:
    """The verdict on the latest batch, and the trend.

    Outcomes come late, so the verdict also takes in the latest ones known for the same version.
    """
    outcomes = outcome_log.outcomes()
    latest_of_version: dict[int, Status] = {}
    trend = []
    for batch in log.batches():
        if (rows := log.rows(batch)) is None:
            continue
        realised = None
        if len(known := outcomes[outcomes["batch"] == batch.key]):
            realised = assessment.realised(batch, rows.merge(known, on="key"), monitoring.acted)
        status = _assess(batch, rows, realised, latest_of_version.get(batch.version))
        latest_of_version[batch.version] = status
        trend.append(_trend_point(status, realised))
    if not trend:
        raise _nothing_to_monitor(log)
    if orphans := int((~outcomes["batch"].isin([batch.key for batch in log.batches()])).sum()):
        notes = [
            *notes,
            f"{orphans:,} outcomes belong to a batch that is gone from the log. Restore "
            "its file from a backup.",
        ]
    return replace(status, notes=[*notes, *log.notes, *outcome_log.notes], trend=trend)


def write_page(status: Status) -> tuple[dict[str, Any], str, Message]:
    """`monitoring.json`, the page, and the run's last lines."""
    batch = f"Latest batch: {status.batch.file or 'unnamed'} ({status.batch.date})"
    lines = (
        *status.notes,
        batch,
        f"Verdict: {status.verdict}",
        *(f"  {r}" for r in status.reasons),
    )
    return plain(status), render("monitoring.html", status=status), Message(lines)


def _assess(
    batch: Batch, rows: pd.DataFrame, realised: Realised | None, before: Status | None
) -> Status:
    """`before` is the status of the same version's previous batch."""
    drift = assessment.drift(batch)
    reasons = list(verdict.drift_reasons(drift, before is not None and before.drift[0].drifted))
    latest = realised or (before.realised if before else None)
    if latest:
        source = "" if latest is realised else f"Batch of {latest.date}: "
        reasons += [(level, source + text) for level, text in verdict.outcome_reasons(latest)]
    reasons.sort(key=lambda reason: -verdict.LEVELS.index(reason[0]))
    return Status(
        verdict=verdict.overall(reasons),
        reasons=[text for _, text in reasons],
        drifted=list(
            dict.fromkeys(name for each in drift if each.drifted for name in each.columns)
        ),
        batch=BatchFacts(*(getattr(batch, field.name) for field in fields(BatchFacts))),
        drift=drift,
        expected=assessment.expected(rows),
        realised=latest,
        notes=[],
        trend=[],
    )


def _trend_point(status: Status, own: Realised | None) -> TrendPoint:
    return TrendPoint(
        date=status.batch.date,
        file=status.batch.file,
        version=status.batch.version,
        rows=status.batch.rows,
        verdict=status.verdict,
        drifted=status.drifted,
        mean_risk=status.expected.mean_risk,
        acted=status.expected.acted,
        score_shift=status.drift[0].size,
        outcomes=own.rows if own else 0,
        event_rate=own.events / own.rows if own else None,
    )


def _nothing_to_monitor(log: Log) -> InputError:
    if log.notes:
        return InputError(f"No logged batch can be read. {' '.join(log.notes)}")
    return InputError(
        "No batch has been scored for this client, so there is nothing to monitor. Run "
        "`kedro run --pipeline scoring --params batch=FILE` with its --env first."
    )

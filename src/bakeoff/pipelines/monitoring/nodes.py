"""Watching the logged batches. Nothing here retrains or changes the live model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.core.files import plain
from bakeoff.core.pages import render
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import History, Monitoring, Report, Scoring, Shipping
from bakeoff.pipelines.handoffs import Message
from bakeoff.pipelines.monitoring.charts import chart
from bakeoff.pipelines.monitoring.from_logs import outcomes_in_log
from bakeoff.pipelines.monitoring.history import Seen, read_history, status_of
from bakeoff.pipelines.monitoring.joining import join_outcomes
from bakeoff.pipelines.monitoring.status import Status
from bakeoff.shipped.log import Log, Outcomes
from bakeoff.shipped.store import Store
from bakeoff.tables.header import tidy


def record_outcomes(
    outcomes: pd.DataFrame,
    log: Log,
    logs: Mapping[str, LogSource],
    monitoring: Monitoring,
    scoring: Scoring,
    shipping: Shipping,
    models: Path,
) -> tuple[Outcomes, list[str]]:
    """Join a table of outcomes, which may be empty, to the logged batches. Also returns notes.

    With no table, a model whose outcome is in one of the client's `logs` has them read from there.
    """
    if not (batches := log.batches()):
        raise _nothing_to_monitor(log)
    if outcomes.columns.empty:
        recipes = {
            version: Store(models).load(version, shipping.trust).contents.layout.history
            for version in ({batch.version for batch in batches} if logs else ())
        }
        if recipes := {version: each for version, each in recipes.items() if each.outcome}:
            return outcomes_in_log(recipes, logs, log, monitoring, scoring)
        return Outcomes("", pd.DataFrame()), []
    layout = Store(models).load(batches[-1].version, shipping.trust).contents.layout
    return join_outcomes(tidy(outcomes), layout, log, monitoring)


def assess_batches(
    log: Log,
    outcome_log: Log,
    notes: list[str],
    monitoring: Monitoring,
    report: Report,
    settings: History,
    models: Path,
) -> Status:
    """The verdict on the latest batch's version, from all that the log knows of it."""
    outcomes = outcome_log.outcomes()
    if not (history := read_history(log, outcomes, monitoring)):
        raise _nothing_to_monitor(log)
    status = status_of(history, monitoring, report)
    logged = {batch.key for batch in log.batches()}
    if orphans := sum(len(rows) for key, rows in outcomes.items() if key not in logged):
        notes = [*notes, f"{orphans:,} outcomes belong to a batch that is gone from the log."]
    live, judged = Store(models).live(), status.batch.version
    if is_replaced := bool(live and live != judged):
        notes = [*notes, f"Version {live} is live now. The verdict is on version {judged}."]
    notes = [*notes, *status.notes, *log.notes, *outcome_log.notes]
    client = models.parent.name
    commands = _next_batch(history, client, settings)
    if status.effect:
        purpose = "Learn from the controls whom acting helps"
        commands[purpose] = f"bakeoff experiment {client}"
    if status.verdict == "retrain" and not is_replaced:
        commands = _retraining(status, client, settings) | commands
    return replace(status, notes=notes, commands=commands)


def write_page(status: Status, report: Report) -> tuple[dict[str, Any], str, Message]:
    """`monitoring.json`, the page, and the run's last lines."""
    lines = (
        *status.notes,
        f"Latest batch: {status.batch.file or 'the batch'} of {status.batch.date}",
        f"Verdict: {status.headline}",
        *(f"  {reason}" for reason in status.reasons),
        *(f"{purpose}: {command}" for purpose, command in status.commands.items()),
    )
    charts = {
        "roc_auc": chart(status.trend, "roc_auc", "{:.2f}".format),
        "event_rate": chart(status.trend, "event_rate", lambda rate: f"{100 * rate:.3g}%"),
        "profit_per_1000": chart(status.trend, "profit_per_1000", "{:,.0f}".format),
    }
    page = render("monitoring.html", status=status, words=report, charts=charts)
    return plain(status), page, Message(lines)


def _retraining(status: Status, client: str, settings: History) -> dict[str, str]:
    purpose = "Retrain on newer rows"
    if status.realised and status.realised.touched:
        purpose += ", without those acted on, whose outcomes the action changed"
    return {
        purpose: f"kedro run --env {client}"
        + ("" if settings.outcome else " --params data.file=NEWER_FILE"),
        "If its report bears the new version out, make it live": f"bakeoff promote {client}",
    }


def _next_batch(history: list[Seen], client: str, settings: History) -> dict[str, str]:
    run, commands = f"kedro run --env {client}", {}
    if waiting := [seen.batch.date for seen in history if seen.evidence is None]:
        commands[f"Add the outcomes of {waiting[-1]}"] = f"{run} --pipeline monitoring" + (
            ""
            if settings.outcome
            else f" --params outcomes=FILE,monitoring.outcomes_for={waiting[-1]}"
        )
    share = history[-1].batch.control_share
    controls = f",scoring.control_share={share:g}" if share else ""
    batch = ["batch=FILE"] * (not settings.outcome) + ["history.as_of=DATE"] * bool(settings.logs)
    scoring = f"{run} --pipeline scoring --params {','.join(batch)}{controls}"
    return commands | {"Score the next batch": scoring}


def _nothing_to_monitor(log: Log) -> InputError:
    if log.notes:
        return InputError(f"No logged batch can be read. {' '.join(log.notes)}")
    return InputError(
        "No batch has been scored for this client, so there is nothing to monitor. Run "
        "`kedro run --pipeline scoring --params batch=FILE` with its --env first."
    )

"""From a batch to a list of actions, and its entry in the decision log."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import pandas as pd

from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import Economics, History, Scoring
from bakeoff.pipelines.handoffs import Message
from bakeoff.shipped.history import batch_with_history
from bakeoff.shipped.log import Decisions, Log
from bakeoff.shipped.model import Model
from bakeoff.shipped.recording import score_for_log
from bakeoff.shipped.store import Store
from bakeoff.tables.header import tidy
from bakeoff.tables.source import Source

EXCEL_ROWS = 100_000  # a workbook is for reading, and writing one is slow


def score_batch(
    model: Model,
    batch: pd.DataFrame,
    logs: Mapping[str, LogSource],
    scoring: Scoring,
    history: History,
    models: Path,
    log: Path,
    economics: Economics = Economics(),
) -> tuple[Decisions, pd.DataFrame, pd.DataFrame, pd.DataFrame, Message]:
    """Decide on every row. From now on only `bakeoff promote` changes the live model.

    Returns the log's entry, the actions, those for the workbook, those with their date and
    version, and the run's last lines. The entry comes first, so that no list of actions exists
    that the log does not know. Of `economics`, only `rest_days` counts: the amounts and limits are
    those that were tested.
    """
    given, store = None if batch.columns.empty else tidy(batch), Store(models)
    batch, scoring = batch_with_history(model, given, logs, scoring, history.as_of)
    recorded = score_for_log(model, batch, scoring, Log(log), store, economics.rest_days)
    scored, source = recorded.scored, Source.of(batch)
    lines = [*source.notes, *source.remarks, *recorded.notes, *scored.notes(model)]
    if (latest := store.index().latest) and latest > model.version:
        lines.append(f"Version {latest} is waiting; `bakeoff promote` would make it live.")
    if len(batch) > EXCEL_ROWS:
        lines.append(f"The workbook holds the first {EXCEL_ROWS:,} rows; the CSV holds them all.")
    dated = scored.actions.assign(
        batch_date=date.fromisoformat(recorded.entry.batch.date), model_version=model.version
    )
    return (
        recorded.entry,
        scored.actions,
        scored.actions.head(EXCEL_ROWS),
        dated,
        Message(tuple(lines)),
    )

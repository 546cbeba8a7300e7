"""`bakeoff score`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import Scoring, check_parameters
from bakeoff.shipped.artifact import load_model
from bakeoff.shipped.header import reading_hints
from bakeoff.shipped.history import batch_with_history
from bakeoff.shipped.log import Log
from bakeoff.shipped.model import Model
from bakeoff.shipped.recording import READING, Recorded, resting_in, score_for_log
from bakeoff.shipped.store import Store
from bakeoff.tables.read import read_table
from bakeoff.tables.source import Request, Source
from bakeoff.tables.write import write_sheet
from bakeoff.workspace import LOG_FOLDER, locked


def score_file(
    path: Path,
    file: Path | None,
    logs: Mapping[str, Path],
    output: Path,
    *,
    trust: Sequence[str],
    log: bool,
    header_row: int | None,
    **settings: Any,
) -> list[str]:
    """Returns lines to print."""
    scoring, store = check_parameters({"scoring": settings}).scoring, Store.of_live_file(path)
    if log and store is None:
        raise InputError("--log needs a workspace's live model: data/CLIENT/06_models/model.skops.")
    model = load_model(path, trust=trust)
    request, batch = Request(scoring.sheet, scoring.encoding, header_row), None
    if file:
        batch = read_table(file, **asdict(request) | reading_hints(path))
    sources = {name: LogSource(each, Request() if file else request) for name, each in logs.items()}
    table, scoring = batch_with_history(model, batch, sources, scoring)
    lines = [*Source.of(table).notes, *Source.of(table).remarks]
    if log and store:
        recorded = _score_and_log(model, table, scoring, store)
        scored, lines = recorded.scored, [*lines, *recorded.notes]
    else:
        options = scoring.model_dump(include={"control_share", "date", *READING})
        resting = resting_in(model, _log_of(store), scoring) if store else None
        scored = model.assess(table, resting=resting, **options)
        lines += _mark_in_use(store) if store else []
    write_sheet(scored.actions, output)
    return [*lines, *scored.notes(model), f"Actions: {output}"]


def _log_of(store: Store) -> Log:
    return Log(store.folder.parent / LOG_FOLDER)


def _score_and_log(model: Model, table: pd.DataFrame, scoring: Scoring, store: Store) -> Recorded:
    log = _log_of(store)
    with locked(store.folder.parent):
        recorded = score_for_log(model, table, scoring, log, store)
        log.add_decisions(recorded.entry)
    return recorded


def _mark_in_use(store: Store) -> list[str]:
    try:
        store.mark_in_use()
    except OSError as error:  # whoever scores may have no right to write there
        return [f"The model cannot be marked as in use, so a later run may replace it: {error}"]
    return ["The batch is not logged for monitoring; --log would do that."]

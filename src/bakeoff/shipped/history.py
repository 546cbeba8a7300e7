"""A batch for the pipeline or the command: with its features from the logs, and its date."""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import Scoring
from bakeoff.shipped.model import Model
from bakeoff.shipped.recording import READING
from bakeoff.tables.source import Source
from bakeoff.tables.words import match_column


def batch_with_history(
    model: Model,
    batch: pd.DataFrame | None,
    logs: Mapping[str, LogSource],
    scoring: Scoring,
    as_of: str | None = None,
) -> tuple[pd.DataFrame, Scoring]:
    """`as_of` is the date in the client's settings. The one of training is never taken unasked."""
    layout, recipe = model.contents.layout, model.contents.layout.history
    if batch is None and (recipe.outcome is None or layout.own(layout.schema.names) != [recipe.id]):
        raise InputError(
            "No batch is named. Add --params batch=FILE or, to `bakeoff score`, the FILE."
        )
    if batch is not None and not recipe:
        return batch, scoring
    # With an outcome in a log, training's date was the day on which its lines ended.
    is_old = bool(
        as_of
        and recipe.as_of
        and (as_of < recipe.as_of if recipe.outcome else as_of <= recipe.as_of)
    )
    if scoring.date is None and is_old and not recipe.time:
        raise InputError(
            f"history.as_of is still {as_of}, no later than in training. Name the day of "
            "deciding with --params history.as_of=DATE."
        )
    day = scoring.date or (None if is_old else as_of) or date.today().isoformat()
    table = model.with_history(
        batch,
        logs,
        date=day,
        **scoring.model_dump(include={*READING, "accept_logs"} - {"allow_empty"}),
    )
    has_dates = recipe.time and batch is not None and match_column(recipe.time.names[0], batch)
    when = f"each row's '{has_dates}'" if has_dates else day
    Source.of(table).attach(
        table, notes=(*Source.of(table).notes, f"Only lines before {when} count.")
    )
    return table, scoring.model_copy(update={"date": day})

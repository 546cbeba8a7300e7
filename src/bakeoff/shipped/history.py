"""A batch for the pipeline or the command: with its features from the logs, and its date."""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import Scoring
from bakeoff.shipped.model import Model
from bakeoff.shipped.recording import READING


def batch_with_history(
    model: Model,
    batch: pd.DataFrame | None,
    logs: Mapping[str, LogSource],
    scoring: Scoring,
    as_of: str | None = None,
) -> tuple[pd.DataFrame, Scoring]:
    """`as_of` is the date in the client's settings. The one of training is never taken unasked."""
    recipe = model.contents.layout.history
    if not recipe.logs:
        if batch is None:
            raise InputError("No batch is named. Add --params batch=FILE.")
        return batch, scoring
    if scoring.date is None and as_of and as_of == recipe.as_of and not recipe.time:
        raise InputError(
            f"history.as_of is still {as_of}, as in training. Name the day of deciding with "
            "--params history.as_of=DATE."
        )
    day = scoring.date or (as_of if as_of != recipe.as_of else None) or date.today().isoformat()
    table = model.with_history(batch, logs, date=day, **scoring.model_dump(include=READING))
    return table, scoring.model_copy(update={"date": day})

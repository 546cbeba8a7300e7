"""From a batch to a list of actions, and its entry in the decision log."""

from pathlib import Path

import numpy as np
import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.features.layout import hash_keys
from bakeoff.parameters import Scoring
from bakeoff.pipelines.handoffs import Message
from bakeoff.shipped.log import Bands, Batch, Decisions, row_keys
from bakeoff.shipped.model import Model, Scored
from bakeoff.shipped.profile import Profile
from bakeoff.shipped.store import Store
from bakeoff.tables.header import tidy
from bakeoff.tables.source import Source
from bakeoff.tables.words import match_column

EXCEL_ROWS = 100_000  # a workbook is for reading, and writing one is slow


def score_batch(
    model: Model, batch: pd.DataFrame, scoring: Scoring, models: Path
) -> tuple[Decisions, pd.DataFrame, pd.DataFrame, Message]:
    """Decide on every row. From now on only `bakeoff promote` changes the live model.

    Returns the log's entry, the actions, those for the workbook, and the run's last lines. The
    entry comes first, so that no list of actions exists that the log does not know.
    """
    batch, store = tidy(batch), Store(models)
    scored = model.assess(batch, **scoring.model_dump(exclude={"sheet", "encoding"}))
    store.mark_in_use()
    lines = [*Source.of(batch).notes, *Source.of(batch).remarks, *scored.notes(model)]
    if (latest := store.index().latest) and latest > model.version:
        lines.append(f"Version {latest} is waiting; `bakeoff promote` would make it live.")
    if len(batch) > EXCEL_ROWS:
        lines.append(f"The workbook holds the first {EXCEL_ROWS:,} rows; the CSV holds them all.")
    entry = _log_entry(model, batch, scored, scoring.date)
    return entry, scored.actions, scored.actions.head(EXCEL_ROWS), Message(tuple(lines))


def _log_entry(model: Model, table: pd.DataFrame, scored: Scored, date: str | None) -> Decisions:
    contents, layout, source = model.contents, model.contents.layout, Source.of(table)
    actions = scored.actions.set_axis(scored.order).sort_index()
    ids = hash_keys(actions[layout.id_name])
    rows = actions.filter(["probability", "act", "control"]).assign(key=row_keys(ids), id=ids)
    if scored.amounts:
        # An undecided row was not acted on, so nothing rests on the amount that it lacks.
        rows = rows.assign(
            **{name: np.nan_to_num(each) for name, each in vars(scored.amounts).items()}
        )
    if layout.group and (group := match_column(layout.group, table)):
        rows["group"] = pd.factorize(hash_keys(table[group]))[0]

    watched: list[tuple[str, tuple[str, ...], Profile, np.ndarray]] = [
        ("the score", (), contents.score_profile, rows["probability"].to_numpy())
    ]
    for feature, profile, values in zip(
        layout.features, contents.profiles, scored.X.T, strict=True
    ):
        # Calendar parts move with the calendar; that is no drift.
        if not feature.is_calendar:
            watched.append((feature.name, feature.columns, profile, values))
    batch = Batch(
        key=digest(scored.checksum, np.sort(ids))[:16],
        file=source.file,
        file_checksum=source.checksum,
        version=model.version,
        rows=len(rows),
        units=rows["group"].nunique() if "group" in rows else len(rows),
        currency=model.policy.currency if model.policy else "",
        shipped=contents.provenance.test,
        bands=[
            Bands(name, list(columns), profile.counts.tolist(), profile.count(values).tolist())
            for name, columns, profile, values in watched
        ],
        issues=scored.issues,
        date=date or "",
    )
    return Decisions(batch, rows)

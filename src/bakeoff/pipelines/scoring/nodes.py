"""From a batch to a list of actions, and its entry in the log."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.engine.cache import digest
from bakeoff.parameters import Scoring, Shipping
from bakeoff.shipped.log import Log, row_keys
from bakeoff.shipped.model import Model, Scored
from bakeoff.shipped.store import Store
from bakeoff.tables.header import tidy
from bakeoff.tables.layout import hash_keys
from bakeoff.tables.words import match_column

EXCEL_ROWS = 100_000  # a workbook is for reading, and writing one is slow


def load_live_model(store: Path, shipping: Shipping) -> Model:
    return Store(store).load(None, shipping.trust)


def score_batch(
    model: Model, batch: pd.DataFrame, scoring: Scoring, store: Path, log: Path
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Decide on every row, and log the batch. From now on only `bakeoff promote` changes the model.

    Returns the actions, those for the workbook, and the run's last lines.
    """
    batch = tidy(batch)
    scored = model.assess(
        batch,
        control_share=scoring.control_share,
        decimal=scoring.decimal,
        day_first=scoring.day_first,
    )
    Store(store).mark_in_use()
    Log(log).add_batch(*_log_entry(model, batch, scored), scoring.date)
    lines = [*batch.attrs["notes"], *scored.notes(model)]
    if (latest := Store(store).index()["latest"]) and latest > model.provenance["version"]:
        lines.append(f"Version {latest} is waiting; `bakeoff promote` would make it live.")
    if len(batch) > EXCEL_ROWS:
        lines.append(f"The workbook holds the first {EXCEL_ROWS:,} rows; the CSV holds them all.")
    return scored.actions, scored.actions.head(EXCEL_ROWS), lines


def _log_entry(
    model: Model, batch: pd.DataFrame, scored: Scored
) -> tuple[pd.DataFrame, dict[str, Any]]:
    contents, layout = model.contents, model.contents.layout
    actions = scored.actions.set_axis(scored.order).sort_index()
    ids = hash_keys(actions[layout.id_name])
    rows = actions.filter(["probability", "act", "control"]).assign(key=row_keys(ids), id=ids)
    if scored.amounts:
        rows = rows.assign(**vars(scored.amounts))
    if layout.group and (group := match_column(layout.group, batch)):
        rows["group"] = pd.factorize(hash_keys(batch[group]))[0]

    # Calendar parts move with the calendar; that is no drift.
    watched = [
        {"name": f.name, "columns": f.columns, "reference": p.counts, "counts": p.count(values)}
        for f, p, values in zip(layout.features, contents.profiles, scored.X.T, strict=True)
        if not f.is_calendar
    ]
    score = {
        "name": "the score",
        "columns": [],
        "reference": contents.score_profile.counts,
        "counts": contents.score_profile.count(rows["probability"].to_numpy()),
    }
    return rows, {
        "key": digest(scored.checksum, np.sort(ids))[:16],
        "file": batch.attrs.get("file"),
        "bytes": batch.attrs.get("checksum"),
        "version": model.provenance["version"],
        "rows": len(rows),
        "units": rows["group"].nunique() if "group" in rows else len(rows),
        "currency": model.policy.currency if model.policy else "",
        "shipped": model.provenance["test"],
        "bands": [score, *watched],
        "issues": scored.issues,
    }

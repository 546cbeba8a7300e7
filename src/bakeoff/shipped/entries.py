"""A scored batch as an entry of the decision log."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.core.pages import percent
from bakeoff.core.rows import evenly_spaced
from bakeoff.features.layout import hash_keys
from bakeoff.parameters import Scoring
from bakeoff.shipped.deciding import named
from bakeoff.shipped.log import INPUT, TOOK_PART, Bands, Batch, Decisions, row_keys
from bakeoff.shipped.model import BEYOND_REACH, Contents, Model, Scored
from bakeoff.shipped.profile import USUAL, Profile
from bakeoff.tables.cells import texts
from bakeoff.tables.conventions import Told
from bakeoff.tables.schema import Column, pick_columns
from bakeoff.tables.source import Source

SCORE = "the score"
SEGMENT_FEATURES = 60  # whose band is logged for each row, the leading ones first
MEDIAN_ROWS = 100_000


def entry_of(
    model: Model, table: pd.DataFrame, scored: Scored, date: str, scoring: Scoring
) -> Decisions:
    contents, layout, source = model.contents, model.contents.layout, Source.of(table)
    logged_columns = scored.actions.filter([layout.id_name, "probability", "act", "control"])
    actions = logged_columns.set_axis(scored.order).sort_index()
    ids = hash_keys(actions[layout.id_name])
    rows = actions.filter(["probability", "act", "control"]).assign(key=row_keys(ids), id=ids)
    if scored.plan.amounts:
        # An undecided row was not acted on, so nothing rests on the amount that it lacks.
        rows = rows.assign(
            **{k: np.nan_to_num(each) for k, each in vars(scored.plan.amounts).items()}
        )
        # A control has the action that it was spared.
        rows["action"] = named(scored.plan.choice, model.action_names).series()
    if layout.group:
        people = model.people(table) if scored.people is None else scored.people
        if people is not None:
            rows["person"] = people

    risk = rows["probability"].to_numpy()
    watched = watched_features(contents)
    bands = bands_of(contents, risk, scored.X)
    logged = [
        (k, contents.profiles[own], scored.X[:, own]) for k, own in enumerate(watched, start=1)
    ]
    logged = sorted(logged, key=lambda each: not each[1].is_leading)[:SEGMENT_FEATURES]
    by_row: dict[str, Any] = {
        f"band_{k}": p.bands(values).astype(np.uint8)
        for k, p, values in [(0, contents.score_profile, risk), *logged]
    }
    batch = replace(
        empty_batch(model, date, scoring.control_share),
        key=digest(date, np.sort(ids), np.sort(risk))[:16],
        file=scoring.name or source.file or ("the query" if source.from_database else "the table"),
        file_checksum=source.checksum,
        rows=len(rows),
        units=rows["person"].nunique() if "person" in rows else len(rows),
        bands=bands,
        issues=scored.issues,
    )
    if "control" in rows:
        by_row |= _inputs(model, table, scored, scoring)
    return Decisions(batch, pd.concat([rows, pd.DataFrame(by_row)], axis=1))


def empty_batch(model: Model, date: str, control_share: float) -> Batch:
    """What any batch of that model and day has in common."""
    contents, policy = model.contents, model.policy
    return Batch(
        key="",
        file=None,
        file_checksum=None,
        version=model.version,
        rows=0,
        units=0,
        currency=policy.currency if policy else "",
        shipped=contents.provenance.test,
        bands=[],
        issues={},
        # Snapshots of a log are no sample.
        event_rate=None if contents.layout.history.outcome else contents.provenance.event_rate,
        date=date,
        control_share=control_share,
        event_is_wanted=bool(policy and policy.event_is_wanted),
    )


def watched_features(contents: Contents) -> list[int]:
    """Calendar parts move with the calendar, and totals so far with the log; that is no drift."""
    features, growing = contents.layout.features, contents.layout.history.growing
    return [
        k for k, each in enumerate(features) if not each.is_calendar and each.name not in growing
    ]


def bands_of(contents: Contents, risk: np.ndarray, X: np.ndarray) -> list[Bands]:
    """The score's, then each watched feature's."""
    found = [_bands(SCORE, (), contents.score_profile, risk, lambda value: percent(value, 1))]
    for k in watched_features(contents):
        feature = contents.layout.features[k]
        found.append(
            _bands(feature.name, feature.columns, contents.profiles[k], X[:, k], feature.show)
        )
    return found


def _inputs(model: Model, table: pd.DataFrame, scored: Scored, scoring: Scoring) -> dict[str, Any]:
    """The columns that the model read, as they stood: `bakeoff experiment` learns from them.

    Plain numbers and dates are kept as values, since batches may write them in different ways.
    """
    layout = model.contents.layout
    timed_by = layout.history.time.only(map(str, table)).columns if layout.history.time else ()
    own = {*layout.own(layout.schema.names), *(each.name for each in timed_by)} - {layout.id}
    columns = {each.name: each for each in timed_by} | layout.columns
    schema = replace(
        layout.schema, columns=tuple(each for each in columns.values() if each.name in own)
    )
    plain = schema.only(each.name for each in schema.columns if _is_plain(each))
    told = Told(**scoring.model_dump(include={"decimal", "day_first", "percent", "zone"}))
    values, cells = plain.read(table, told).values, pick_columns(table, schema.names)
    found: dict[str, Any] = {}
    for column in schema.columns:
        if column.name not in values:
            kept = texts(cells[column.name]).reset_index(drop=True)
        elif column.kind == "date":
            kept = pd.to_datetime(values[column.name], unit="s")
        else:
            kept = values[column.name]
        found[INPUT + column.name] = kept
    # A row that could have had no action, whatever its risk, is no part of the trial.
    is_out = np.any(
        [these for why, these in scored.passed_over.items() if why != BEYOND_REACH], axis=0
    )
    return found | {TOOK_PART: ~is_out}


def _is_plain(column: Column) -> bool:
    if column.kind == "date":
        return column.zone in ("", "none")
    marks = column.unit, column.currency, column.percent, column.clock
    return column.kind == "number" and not any(marks)


def _bands(
    name: str,
    columns: tuple[str, ...],
    profile: Profile,
    values: np.ndarray,
    show: Callable[[float], str],
) -> Bands:
    return Bands(
        name,
        list(columns),
        profile.counts.tolist(),
        profile.count(values).tolist(),
        profile.labels(show),
        profile.is_category,
        [] if profile.is_category else [show(middle) for middle in _middles(profile, values)],
    )


def _middles(profile: Profile, values: np.ndarray) -> list[float]:
    """The median in training and now. Where one band holds most rows, that of the others."""
    values = values[evenly_spaced(len(values), at_most=MEDIAN_ROWS)]
    counts = profile.counts[2:].copy()
    kept = ~np.isnan(values)
    if len(counts) > 2 and counts.max() > USUAL * profile.counts.sum():
        kept &= profile.bands(values) != 2 + counts.argmax()
        counts[counts.argmax()] = 0
    if not kept.any() or len(counts) <= 2:
        return []
    # Bands end at quantiles, so one of their upper ends is the median.
    band = np.abs(np.cumsum(counts) / counts.sum() - 0.5).argmin()
    return [float(np.append(profile.cuts, profile.high)[band]), float(np.median(values[kept]))]

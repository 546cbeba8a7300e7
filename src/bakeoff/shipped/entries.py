"""A scored batch as an entry of the decision log."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.core.pages import percent
from bakeoff.core.rows import evenly_spaced
from bakeoff.features.layout import hash_keys
from bakeoff.parameters import Scoring
from bakeoff.shipped.log import Bands, Batch, Decisions, row_keys
from bakeoff.shipped.model import Model, Scored
from bakeoff.shipped.profile import USUAL, Profile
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
    if scored.amounts:
        # An undecided row was not acted on, so nothing rests on the amount that it lacks.
        rows = rows.assign(**{k: np.nan_to_num(each) for k, each in vars(scored.amounts).items()})
    if (
        layout.group
        and (people := model.people(table) if scored.people is None else scored.people) is not None
    ):
        rows["person"] = people

    risk = rows["probability"].to_numpy()
    bands = [_bands(SCORE, (), contents.score_profile, risk, lambda value: percent(value, 1))]
    logged = []
    for feature, profile, values in zip(
        layout.features, contents.profiles, scored.X.T, strict=True
    ):
        # Calendar parts move with the calendar, and totals so far with the log; that is no drift.
        if not feature.is_calendar and feature.name not in layout.history.growing:
            logged.append((len(bands), profile, values))
            bands.append(_bands(feature.name, feature.columns, profile, values, feature.show))
    logged = sorted(logged, key=lambda each: not each[1].is_leading)[:SEGMENT_FEATURES]
    by_row = {
        f"band_{k}": p.bands(values).astype(np.uint8)
        for k, p, values in [(0, contents.score_profile, risk), *logged]
    }
    batch = Batch(
        key=digest(date, np.sort(ids), np.sort(risk))[:16],
        file=scoring.name or source.file or ("the query" if source.from_database else "the table"),
        file_checksum=source.checksum,
        version=model.version,
        rows=len(rows),
        units=rows["person"].nunique() if "person" in rows else len(rows),
        currency=model.policy.currency if model.policy else "",
        shipped=contents.provenance.test,
        bands=bands,
        issues=scored.issues,
        # Snapshots of a log are no sample.
        event_rate=None if layout.history.outcome else contents.provenance.event_rate,
        date=date,
        control_share=scoring.control_share,
    )
    return Decisions(batch, pd.concat([rows, pd.DataFrame(by_row)], axis=1))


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
    values, counts = (
        values[evenly_spaced(len(values), at_most=MEDIAN_ROWS)],
        profile.counts[2:].copy(),
    )
    kept = ~np.isnan(values)
    if len(counts) > 2 and counts.max() > USUAL * profile.counts.sum():
        kept &= profile.bands(values) != 2 + counts.argmax()
        counts[counts.argmax()] = 0
    if not kept.any() or len(counts) <= 2:
        return []
    # Bands end at quantiles, so one of their upper ends is the median.
    band = np.abs(np.cumsum(counts) / counts.sum() - 0.5).argmin()
    return [float(np.append(profile.cuts, profile.high)[band]), float(np.median(values[kept]))]

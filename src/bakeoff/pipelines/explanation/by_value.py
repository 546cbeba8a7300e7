"""What the champion does along each leading feature.

All is measured on the rows that are in a band. No row is given a value that it does not have, so
nothing rests on a combination that never occurs.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from bakeoff.core.rows import Rows, evenly_spaced
from bakeoff.features.feature import Feature
from bakeoff.models.fitted import Fitted
from bakeoff.pipelines.explanation.alike import alike_sets
from bakeoff.stats.bands import equal_bands
from bakeoff.stats.intervals import mean_estimate, rate_estimate

BANDS, ROWS_PER_BAND = 10, 40
LEADING, LEAST_SHARE = 6, 0.02  # a share is of the variance of the score (Pratt, 1987)
CLEAR = 4  # standard errors: enough for the twenty looks at each of many features
NAMED_ROWS = 10  # a rarer value could stand for one person
TYPICAL_ROWS, BAND_ROWS = 800, 15  # that are explained: of all, and at least of each band


class Band(NamedTuple):
    label: str
    in_order: bool  # false for a category, a code and a gap
    inside: np.ndarray


class _Leading(NamedTuple):
    share: float
    name: str
    members: list[int]  # the feature, and those that move with it
    bands: list[Band]


def risk_by_value(
    model: Fitted,
    features: Sequence[Feature],
    tested: Collection[int],
    X: np.ndarray,
    rows: Rows,
    risk: np.ndarray,
) -> pd.DataFrame:
    """For the leading features, on rows with their out-of-fold `risk`.

    The test has few rows, so a feature that is not among those that it bore out, the `tested`,
    still counts if these rows show that it tells.

    `risk` and `observed` are a band's mean risk and its event rate. `alone` is the mean risk if
    every row had the contribution that the feature makes in that band.
    """
    typical = X[rows.typical(TYPICAL_ROWS)]
    scores, parts, records = model.scores(typical), model.contributions(typical), []
    log_odds = logit(risk.clip(1e-6, 1 - 1e-6))
    moves = (scores - scores.mean()) @ parts / max(len(scores) * scores.var(), 1e-300)
    # Columns that move together count as one, under the name of the one that shows most.
    sets = alike_sets(features, X, model.positions.tolist())
    sets += tuple((k,) for k in sorted(set(model.positions.tolist()).difference(*sets)))
    found = []
    for members in sorted(sets, key=lambda own: -moves[list(own)].sum())[: 3 * LEADING]:
        bands = {k: _bands(features[k], X[:, k], rows.y) for k in members}
        shown, k = max((_share_between(bands[k], log_odds, rows), k) for k in members)
        share = min(moves[list(members)].sum(), shown)
        if share >= LEAST_SHARE and (k in tested or tells_alone(features[k], X[:, k], rows)):
            found.append(_Leading(share, features[k].name, list(members), bands[k]))
    leading = sorted(found, key=lambda each: -each.share)[:LEADING]
    for each, band, own in _own_parts(model, leading, X, rows):
        weights = rows.all_weights[band.inside]
        records.append(
            (
                *(each.name, each.share, band.label, band.in_order, len(weights)),
                np.average(risk[band.inside], weights=weights),
                model.calibration.risk(scores - parts[:, each.members].sum(axis=1) + own).mean(),
                *rate_estimate(rows.y[band.inside], weights),
            )
        )
    columns = ["feature", "share", "label", "in_order", "rows", "risk", "alone", "observed"]
    return pd.DataFrame(records, columns=[*columns, "low", "high"])


def effect_by_value(
    effects: np.ndarray, features: Mapping[int, Feature], X: np.ndarray, rows: Rows
) -> pd.DataFrame:
    """Each band's mean predicted `effect`, and the shares of its rows with one below 0 or above."""
    records, measures = [], np.column_stack([effects, effects < 0, effects > 0])
    for k, feature in features.items():
        bands = _bands(feature, X[:, k], rows.y)
        share = _share_between(bands, effects, rows)
        for band in bands:
            means = np.average(measures, axis=0, weights=rows.all_weights * band.inside)
            records.append((feature.name, share, *band[:2], band.inside.sum(), *means))
    columns = ["feature", "share", "label", "in_order", "rows"]
    return pd.DataFrame(records, columns=[*columns, "effect", "share_lowered", "share_raised"])


def tells_alone(feature: Feature, values: np.ndarray, rows: Rows) -> bool:
    """Whether the event rate of a band, or of all bands up to one, is clearly not the usual one."""
    bands = [band.inside for band in _bands(feature, values, rows.y)]
    surprise = rows.y - rows.event_rate
    for inside in (*bands, *accumulate(bands, np.logical_or)):
        share = np.average(inside, weights=rows.weights)
        found = mean_estimate(surprise * (inside - share), rows.groups, rows.weights)
        # A small band with no event has a small error by its own rows, and not by chance's.
        by_chance = np.sqrt(np.sum((rows.all_weights * surprise) ** 2) * share * (1 - share))
        if abs(found.value) > CLEAR * max(found.error, by_chance / rows.all_weights.sum()):
            return True
    return False


def _share_between(bands: list[Band], values: np.ndarray, rows: Rows) -> float:
    """The part of the values' variance that lies between the bands."""
    weights = rows.all_weights
    spread = values - np.average(values, weights=weights)
    between = sum(((weights * spread) @ b.inside) ** 2 / (weights @ b.inside) for b in bands)
    return float(between / max(weights @ spread**2, 1e-300))


def _own_parts(
    model: Fitted, leading: list[_Leading], X: np.ndarray, rows: Rows
) -> Iterator[tuple[_Leading, Band, float]]:
    """The mean contribution in each band."""
    bands = [(each, band) for each in leading for band in each.bands]
    explained = np.zeros(len(X), dtype=bool)
    explained[evenly_spaced(len(X), at_most=TYPICAL_ROWS)] = True
    for _, band in bands:
        if (band.inside & explained).sum() < BAND_ROWS:
            own = np.flatnonzero(band.inside)
            explained[own[evenly_spaced(len(own), at_most=BAND_ROWS)]] = True
    parts, weights = model.contributions(X[explained]), rows.all_weights[explained]
    for each, band in bands:
        part = parts[:, each.members].sum(axis=1)
        yield each, band, float(np.average(part, weights=weights * band.inside[explained]))


def _bands(feature: Feature, values: np.ndarray, y: np.ndarray) -> list[Band]:
    codes = np.array(feature.codes, dtype=np.float32) - np.float32(feature.offset)
    measured = ~np.isnan(values) & ~np.isin(values, codes)
    seen, level, counts = np.unique(values[measured], return_inverse=True, return_counts=True)
    is_category = bool(feature.labels) or len(seen) <= 2
    if is_category or len(seen) <= BANDS:
        # Of many categories, those whose event rate stands out most clearly.
        telling = np.bincount(level, y[measured] - y.mean()) ** 2 / counts * (counts >= NAMED_ROWS)
        shown = np.sort(seen[np.argsort(-telling, kind="stable")[:BANDS]])
        bands = [Band(feature.show(each), not is_category, values == each) for each in shown]
    else:
        bands = _named_by_middle(feature, values, measured)
    bands += [Band(feature.show(code), False, values == code) for code in codes]
    bands.append(Band(feature.show(np.nan), False, np.isnan(values)))
    return [band for band in bands if band.inside.sum() >= NAMED_ROWS]


def _named_by_middle(feature: Feature, values: np.ndarray, measured: np.ndarray) -> list[Band]:
    """Each is named by its middle value, in as few digits as tell the bands apart."""
    members = equal_bands(values, measured, np.clip(measured.sum() // ROWS_PER_BAND, 3, BANDS))
    middles = [np.quantile(values[inside], 0.5, method="lower") for inside in members]
    for digits in (2, 4, 12):
        if len(set(labels := [feature.show(each, digits) for each in middles])) == len(middles):
            break
    return [Band(label, True, inside) for label, inside in zip(labels, members, strict=True)]

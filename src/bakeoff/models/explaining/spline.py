"""The spline model's curves and surfaces, as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bakeoff.features.encoding import Encoded
from bakeoff.features.feature import Feature
from bakeoff.models.explaining.subject import Subject
from bakeoff.models.surfaces import Surface

VISIBLE = 0.05  # log-odds; a flatter surface would be shown as all zeros
BANDS, CURVE_BANDS, CELL_ROWS = 4, 10, 10
MOST_DIGITS = 10  # in a band's name


def effect_curves(main_effects: np.ndarray, subject: Subject) -> pd.DataFrame:
    """Each feature's own part in the log-odds, as a mean over the rows in each of its bands."""
    records = [
        (feature.name, band, inside.sum(), main_effects[inside, k].mean())
        for k, feature in enumerate(subject.features)
        for band, inside in _bands(feature, subject.X[:, k], CURVE_BANDS).items()
    ]
    return pd.DataFrame(records, columns=["feature", "band", "rows", "log_odds"])


def interactions(surfaces: Sequence[Surface], subject: Subject) -> pd.DataFrame:
    """What each surface adds to the log-odds, as a mean over the rows in each pair of bands.

    The model has a value where there are no rows too, but that means nothing, and is left empty.
    """
    rows = Encoded(subject.encoder, subject.X)
    tables = [_surface_table(each, each.interaction(rows), subject) for each in surfaces]
    visible = [table for table in tables if table["log_odds"].abs().max() >= VISIBLE]
    return pd.concat(visible, ignore_index=True) if visible else pd.DataFrame()


def _surface_table(surface: Surface, added: np.ndarray, subject: Subject) -> pd.DataFrame:
    first, second = (subject.features[k] for k in surface.features)
    down, across = (_bands(subject.features[k], subject.X[:, k], BANDS) for k in surface.features)
    records = []
    for first_value, in_first in down.items():
        for second_value, in_second in across.items():
            own = added[in_first & in_second]
            mean = own.mean() if len(own) >= CELL_ROWS else np.nan
            records.append((mean, len(own), first.name, first_value, second.name, second_value))
    columns = ["log_odds", "rows", "first", "first_value", "second", "second_value"]
    return pd.DataFrame(records, columns=columns)


def _bands(feature: Feature, values: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """The commonest categories, each of a few values, or so many bands of equal size."""
    filled = ~np.isnan(values)
    seen, counts = np.unique(values[filled], return_counts=True)
    if feature.labels or len(seen) <= count + 1:
        common = np.argsort(-counts, kind="stable")[: count + 1]
        shown = np.sort(seen[common[counts[common] >= CELL_ROWS]])
        return _named(feature, values, [values == each for each in shown], digits=4)
    edges = np.quantile(values[filled], np.arange(1, count) / count, method="lower")
    band = np.searchsorted(edges, values)
    bands = [filled & (band == each) for each in np.unique(band[filled])]
    return _named(feature, values, bands, digits=3)


def _named(
    feature: Feature, values: np.ndarray, bands: list[np.ndarray], digits: int
) -> dict[str, np.ndarray]:
    """Each band's rows by its range, with further digits where that tells two bands apart.

    Bands that still read alike are joined, so that no rows are lost.
    """
    for shown in range(digits, MOST_DIGITS + 1):
        names = [_range(feature, values[inside], shown) for inside in bands]
        if len(set(names)) == len(names):
            break
    named: dict[str, np.ndarray] = {}
    for name, inside in zip(names, bands, strict=True):
        named[name] = named[name] | inside if name in named else inside
    return named


def _range(feature: Feature, values: np.ndarray, digits: int) -> str:
    low, high = feature.show(values.min(), digits), feature.show(values.max(), digits)
    return low if low == high else f"{low} to {high}"

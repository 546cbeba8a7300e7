"""The spline model's curves and surfaces, as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bakeoff.features.encoding import Encoded
from bakeoff.features.feature import Feature
from bakeoff.models.explaining.subject import Subject
from bakeoff.models.surfaces import Surface
from bakeoff.stats.bands import by_span, equal_bands

VISIBLE = 0.05  # log-odds; a flatter surface would be shown as all zeros
BANDS, CURVE_BANDS, CELL_ROWS = 4, 10, 10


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
        return by_span([values == each for each in shown], values, feature.show, digits=4)
    return by_span(equal_bands(values, filled, count), values, feature.show, digits=3)

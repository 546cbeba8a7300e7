"""What each finalist does with a feature, on development rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.features.feature import Feature
from bakeoff.models.fitted import Fitted, risks
from bakeoff.stats.intervals import rate_estimate

GRID_POINTS = 33
BANDS = 12
NAMED_ROWS = 10  # a rarer category could stand for one person
BACKGROUND_ROWS = 80
POOL_ROWS = 4000  # the background rows are picked from this many


def partial_dependence(
    models: Mapping[str, Fitted],
    features: Mapping[int, Feature],
    X: np.ndarray,
    rows: Rows,
) -> tuple[pd.DataFrame, dict[int, pd.DataFrame]]:
    """Each model's mean risk along each feature, beside the observed event rate.

    Also returns the grid of values that each feature was tried at, by its position in `X`.
    """
    # Rows evenly spaced in risk stand for the whole table far better than random ones.
    pool = X[rows.typical(POOL_ROWS)]
    by_risk = np.argsort(next(iter(models.values())).scores(pool))
    places = (np.arange(BACKGROUND_ROWS) + 0.5) / BACKGROUND_ROWS * len(pool)
    background = pool[by_risk[places.astype(int)]]

    parts, grids = [], {}
    for k, feature in features.items():
        values, observed = _bands(feature, X[:, k], rows)
        parts.append(observed)
        grids[k] = pd.DataFrame(
            {
                "feature": feature.name,
                "value": values,
                "label": [feature.show(value) for value in values],
                "is_category": observed["is_category"].iloc[0],
            }
        )
        varied = np.tile(background, (len(values), 1))
        varied[:, k] = np.repeat(values, len(background))
        for name, risk in risks(models, varied).items():
            mean = risk.reshape(len(values), -1).mean(axis=1)
            parts.append(grids[k].assign(series=name, risk=mean))
    return pd.concat(parts, ignore_index=True), grids


def _bands(feature: Feature, values: np.ndarray, rows: Rows) -> tuple[np.ndarray, pd.DataFrame]:
    """The values to try for a feature, and the event rate observed by band or category."""
    y, filled = rows.y, ~np.isnan(values)
    seen, level, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    is_category = bool(feature.labels) or len(seen) <= 2
    if is_category or len(seen) <= BANDS:
        # Of many categories, those whose event rate stands out most clearly.
        telling = np.bincount(level, y[filled] - y.mean()) ** 2 / counts
        if len(seen) > BANDS and counts.max() >= NAMED_ROWS:
            seen, telling = seen[counts >= NAMED_ROWS], telling[counts >= NAMED_ROWS]
        grid = np.sort(seen[np.argsort(-telling, kind="stable")[:BANDS]])
        members = [values == value for value in grid]
    else:
        grid = np.unique(
            np.quantile(values[filled], np.linspace(0.01, 0.99, GRID_POINTS), method="nearest")
        )
        bands = max(3, min(BANDS, len(y) // 40))
        band = np.searchsorted(
            np.quantile(values[filled], np.linspace(0, 1, bands + 1)[1:-1]), values
        )
        members = [filled & (band == k) for k in np.unique(band[filled])]
    places = [float(np.median(values[inside])) for inside in members]
    if not filled.all():
        members, places = [*members, ~filled], [*places, np.nan]
        grid = np.append(grid, np.float32("nan"))
    counts = np.array([inside.sum() for inside in members])
    rate, low, high = np.transpose(
        [rate_estimate(y[each], rows.all_weights[each]) for each in members]
    )
    observed = {"series": "observed", "feature": feature.name, "is_category": is_category}
    observed |= {"value": places, "label": [feature.show(value) for value in places]}
    return grid, pd.DataFrame(observed | {"risk": rate, "low": low, "high": high, "rows": counts})

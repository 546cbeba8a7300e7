"""The spline model's curves and surfaces, as tables."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from bakeoff.features.encoding import Encoded
from bakeoff.features.feature import Feature
from bakeoff.models.explaining.subject import Subject
from bakeoff.models.surfaces import Surface

VISIBLE = 0.05  # log-odds; a flatter surface would be shown as all zeros


def effect_curves(main_effects: Callable[[Encoded], np.ndarray], subject: Subject) -> pd.DataFrame:
    """Each leading feature's own part in the log-odds, along its grid."""
    curves = []
    for k, grid in subject.grids.items():
        X = np.tile(subject.X[0], (len(grid), 1))
        X[:, k] = grid["value"]
        effect = main_effects(Encoded(subject.encoder, X))[:, k]
        curves.append(pd.DataFrame({"model": subject.name, **grid, "log_odds": effect}))
    return pd.concat(curves, ignore_index=True)


def interactions(surfaces: Sequence[Surface], subject: Subject) -> pd.DataFrame:
    """Each surface's log-odds, on top of the curves, on a small grid of its two features."""
    tables = [_surface_table(surface, subject) for surface in surfaces]
    visible = [table for table in tables if table["log_odds"].abs().max() >= VISIBLE]
    return pd.concat(visible, ignore_index=True) if visible else pd.DataFrame()


def _surface_table(surface: Surface, subject: Subject) -> pd.DataFrame:
    X, features = subject.X, subject.features
    first, second = surface.features
    down, across = (_few_values(features[k], X[:, k]) for k in (first, second))
    grid = np.tile(X[0], (len(down) * len(across), 1))
    grid[:, first], grid[:, second] = np.repeat(down, len(across)), np.tile(across, len(down))
    cell = _nearest(features[first], X[:, first], down) * len(across)
    cell += _nearest(features[second], X[:, second], across)
    return pd.DataFrame(
        {
            "log_odds": surface.interaction(Encoded(subject.encoder, grid)),
            "rows": np.bincount(cell[cell >= 0].astype(int), minlength=len(grid)),
            "first": features[first].name,
            "first_value": list(map(features[first].show, grid[:, first])),
            "second": features[second].name,
            "second_value": list(map(features[second].show, grid[:, second])),
        }
    )


def _few_values(feature: Feature, values: np.ndarray) -> np.ndarray:
    filled = values[~np.isnan(values)]
    seen, counts = np.unique(filled, return_counts=True)
    if feature.labels or len(seen) <= 5:
        return np.sort(seen[np.argsort(-counts, kind="stable")[:5]])
    return np.unique(np.quantile(filled, [0.05, 0.25, 0.5, 0.75, 0.95], method="nearest"))


def _nearest(feature: Feature, values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Each value's closest place on the grid; NaN for a gap, or a category that is not on it."""
    place = np.searchsorted((grid[1:] + grid[:-1]) / 2, values)
    return np.where(np.isin(values, grid) if feature.labels else ~np.isnan(values), place, np.nan)

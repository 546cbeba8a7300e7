"""What each finalist does with a feature, on development rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.handoffs import Development
from bakeoff.models.encoding import Encoded, Encoder
from bakeoff.models.fitted import Fitted
from bakeoff.models.linear import Linear
from bakeoff.models.spline import Spline
from bakeoff.stats.intervals import wilson
from bakeoff.tables.features import Feature

GRID_POINTS = 33
BANDS = 12
VISIBLE = 0.05  # log-odds; a flatter surface would be shown as all zeros
BACKGROUND_ROWS = 80
SAMPLE_ROWS = 50_000


def odds_ratios(
    name: str, model: Linear, encoder: Encoder, features: Sequence[Feature]
) -> pd.DataFrame:
    """Per standard deviation of a number, for a gap, and for each category against the average."""
    owners, numbers = encoder.owners, len(encoder.numbers)
    first_slot = len(owners) - len(encoder.shares)
    levels = encoder.slot_levels[1]
    records = []
    for column, (k, coef) in enumerate(zip(owners, model.coef, strict=True)):
        feature = features[k]
        if column >= first_slot:
            siblings = owners[first_slot:] == k
            coef -= model.coef[first_slot:][siblings] @ encoder.shares[siblings]
            level = levels[column - first_slot]
            change = f"= {feature.show(level - 2 if level else np.nan)}"
        elif column >= numbers:
            change = "missing"
        elif feature.labels:
            change = "(a riskier category, by one deviation)"
        elif feature.sources[0].kind == "flag":
            coef, change = coef / encoder.scale[k], f"= {feature.show(1)}"
        else:
            change = f"+{feature.show(encoder.scale[k], 3)}"
        records.append((name, feature.name, change, np.exp(coef)))
    table = pd.DataFrame(records, columns=["model", "feature", "change", "odds_ratio"])
    return table.sort_values("odds_ratio", key=lambda odds: -np.abs(np.log(odds)))


def dependence(
    models: Mapping[str, Fitted], leading: Sequence[int], development: Development
) -> dict[str, pd.DataFrame]:
    """Partial dependence beside the observed event rate, and the spline model's effect curves."""
    stride = -(-len(development.X) // SAMPLE_ROWS)
    X, y = development.X[::stride], development.y[::stride]
    # Rows evenly spaced in risk stand for the whole table far better than random ones.
    pool = X[:: -(-len(X) // 4000)]
    by_risk = np.argsort(next(iter(models.values())).scores(pool))
    background = pool[
        by_risk[((np.arange(BACKGROUND_ROWS) + 0.5) / BACKGROUND_ROWS * len(pool)).astype(int)]
    ]

    partial, curves = [], []
    for k in leading:
        feature = development.layout.features[k]
        grid, observed = _bands(feature, X[:, k], y)
        partial.append(observed)
        points = {"feature": feature.name, "value": grid, "label": [feature.show(v) for v in grid]}
        points["is_category"] = observed["is_category"].iloc[0]
        rows = np.tile(background, (len(grid), 1))
        rows[:, k] = np.repeat(grid, len(background))
        for name, fitted in models.items():
            risk = fitted.risk(rows).reshape(len(grid), -1).mean(axis=1)
            partial.append(pd.DataFrame({"series": name, **points, "risk": risk}))
            spline = fitted.members[0].predictor
            if len(fitted.members) == 1 and isinstance(spline, Spline):
                effect = spline.main_effects(Encoded(fitted.encoder, rows[:: len(background)]))[
                    :, k
                ]
                curves.append(pd.DataFrame({"model": name, **points, "log_odds": effect}))
    tables = {"partial_dependence": partial, "effect_curves": curves}
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items() if parts}


def _bands(feature: Feature, values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """The values to try for a feature, and the event rate observed by band or category."""
    filled = ~np.isnan(values)
    seen, level, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    is_category = bool(feature.labels) or len(seen) <= 2
    if is_category or len(seen) <= BANDS:
        # Of many categories, those whose event rate stands out most clearly.
        telling = np.bincount(level, y[filled] - y.mean()) ** 2 / counts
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
    rows = np.array([inside.sum() for inside in members])
    events = np.array([y[inside].sum() for inside in members])
    low, high = wilson(events, rows)
    observed = {"series": "observed", "feature": feature.name, "is_category": is_category}
    observed |= {"value": places, "label": [feature.show(value) for value in places]}
    return grid, pd.DataFrame(
        observed | {"risk": events / rows, "low": low, "high": high, "rows": rows}
    )


def interactions(model: Spline, encoder: Encoder, development: Development) -> list[pd.DataFrame]:
    """Each surface's log-odds, on top of the curves, on a small grid of its two features."""
    X, features = (
        development.X[:: -(-len(development.X) // SAMPLE_ROWS)],
        development.layout.features,
    )
    tables = []
    for surface in model.surfaces:
        first, second = surface.features
        down, across = (_few_values(features[k], X[:, k]) for k in (first, second))
        rows = np.tile(X[0], (len(down) * len(across), 1))
        rows[:, first], rows[:, second] = np.repeat(down, len(across)), np.tile(across, len(down))
        table: dict[str, Any] = {"log_odds": surface.interaction(Encoded(encoder, rows))}
        cell = _nearest(features[first], X[:, first], down) * len(across) + _nearest(
            features[second], X[:, second], across
        )
        table["rows"] = np.bincount(cell[cell >= 0].astype(int), minlength=len(rows))
        for side, k in (("first", first), ("second", second)):
            table |= {
                side: features[k].name,
                f"{side}_value": list(map(features[k].show, rows[:, k])),
            }
        tables.append(pd.DataFrame(table))
    return [table for table in tables if table["log_odds"].abs().max() >= VISIBLE]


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

"""From a learner's shape to effects of the right size: a straight map for each arm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bakeoff.core.rows import Rows
from bakeoff.stats.effects import mean_among
from bakeoff.stats.intervals import Estimate

# What is believed of a slope before the rows speak. Learners tend to overstate differences.
USUAL_SLOPE, SLOPE_DOUBT, STEEPEST = 0.9, 0.35, 2.0


class Line(NamedTuple):
    average: Estimate  # the effect
    slope: float  # of the observed effect on the shape
    varies: bool  # the slope is clearly above 0

    @property
    def shows_an_effect(self) -> bool:
        return self.varies or self.average.low > 0 or self.average.high < 0


def centred(shapes: Sequence[np.ndarray], folds: Sequence[Rows]) -> np.ndarray:
    """The folds' shapes side by side, each less its own mean, which other rows' outcomes set."""
    parts = []
    for shape, rows in zip(shapes, folds, strict=True):
        weights = rows.comparable * rows.all_weights + 1e-300
        parts.append(shape - np.average(shape, axis=1, weights=weights)[:, None])
    return np.hstack(parts)


def fit_lines(shape: np.ndarray, observed: np.ndarray, rows: Rows, *, free: bool) -> list[Line]:
    """On out-of-fold rows, with a `centred` shape. Unless the slope is `free`, it is 1."""
    lines = []
    for own, found, among in zip(shape, observed, rows.comparable, strict=True):
        average, spread = mean_among(found, rows, among), mean_among(own**2, rows, among).value
        if not spread > 1e-18:
            lines.append(Line(average, 0.0, False))
            continue
        slope = mean_among(own * (found - average.value) / spread, rows, among)
        precisions = [1 / max(slope.error, 1e-9) ** 2, 1 / SLOPE_DOUBT**2]
        shrunk = np.clip(np.average([slope.value, USUAL_SLOPE], weights=precisions), 0, STEEPEST)
        lines.append(Line(average, float(shrunk) if free else 1.0, slope.low > 0))
    return lines


def as_arrays(lines: Sequence[Line]) -> tuple[np.ndarray, np.ndarray]:
    """The averages and the slopes. Both are 0 for an arm that shows no effect."""
    kept = [(each.average.value, each.slope) if each.shows_an_effect else (0, 0) for each in lines]
    averages, slopes = np.array(kept, dtype=float).T
    return averages, slopes

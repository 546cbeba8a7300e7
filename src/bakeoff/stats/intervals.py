"""95% intervals: a bootstrap over rows or whole groups, and closed forms for means and shares."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import special

from bakeoff.core.weights import Weights, as_evidence, or_ones
from bakeoff.stats.influence import on_mean
from bakeoff.stats.metrics import ratio

Z = 1.959964
Key = TypeVar("Key", bound=Hashable)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def from_json(cls, stored: Mapping[str, float | None]) -> "Estimate":
        value, low, high = np.array([stored[name] for name in cls._fields], dtype=float).tolist()
        return cls(value, low, high)

    @property
    def error(self) -> float:
        """The standard error that the interval implies."""
        return (self.high - self.low) / (2 * Z)


class Draws(NamedTuple):
    """A figure on the rows themselves and on each resample. Differences of two are paired."""

    value: float
    resampled: np.ndarray
    units: int

    def minus(self, other: "Draws") -> "Draws":
        return Draws(self.value - other.value, self.resampled - other.resampled, self.units)

    def estimate(self) -> Estimate:
        """The percentile interval, widened as Student's t is where the units are few."""
        finite = self.resampled[np.isfinite(self.resampled)]
        if not len(finite) or self.units < 2:
            return Estimate(self.value, np.nan, np.nan)
        reach = special.stdtrit(self.units - 1, 0.975) * np.sqrt(self.units / (self.units - 1))
        tail = special.ndtr(-reach)
        return Estimate(self.value, *np.quantile(finite, [tail, 1 - tail]).tolist())


def bootstrap(
    figures: Callable[[np.ndarray], Mapping[Key, np.ndarray]],
    rows: int,
    groups: np.ndarray | None = None,
    *,
    weights: Weights = None,
    seed: int = 0,
    resamples: int = 1000,
) -> dict[Key, Draws]:
    """Evaluate `figures(weights)` on the same resamples; `weights` is resamples by rows.

    With `groups`, whole groups are drawn. A row with one of `weights` is drawn like any other, and
    brings its weight along. Large tables get fewer resamples, never under 200.
    """
    unit = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    units = int(unit.max()) + 1
    resamples = min(resamples, max(200, 10_000_000 // rows))
    block = max(1, 2_000_000 // rows)
    rng = np.random.default_rng(seed)
    own = np.ones(rows, dtype=np.float32) if weights is None else weights / weights.mean()
    parts = [figures(own[None])]
    for start in range(0, resamples, block):
        drawn = rng.integers(units, size=(min(block, resamples - start), units))
        counts = np.array([np.bincount(draw, minlength=units) for draw in drawn], dtype=np.float32)
        parts.append(figures(own * (counts if groups is None else counts[:, unit])))
    joined = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    return {key: Draws(float(values[0]), values[1:], units) for key, values in joined.items()}


def weighted_means(
    values: Mapping[Key, np.ndarray],
) -> Callable[[np.ndarray], dict[Key, np.ndarray]]:
    """A function of the weights that gives each array's mean in each resample."""
    stacked = np.array(list(values.values()), dtype=float)

    def means(weights: np.ndarray) -> dict[Key, np.ndarray]:
        totals = weights.sum(axis=1, dtype=float)
        return dict(zip(values, ratio(stacked @ weights.T, totals), strict=True))

    return means


def mean_estimate(
    values: np.ndarray, groups: np.ndarray | None = None, weights: Weights = None
) -> Estimate:
    """A mean with its normal interval; rows of one group count as one piece of evidence."""
    mean, spread = float(np.average(values, weights=weights)), on_mean(values, weights)
    if groups is not None:
        spread = np.bincount(groups, spread)[np.bincount(groups) > 0]
    error = np.sqrt(spread @ spread * len(spread) / max(len(spread) - 1, 1))
    return Estimate(mean, mean - Z * float(error), mean + Z * float(error))


def rate_estimate(y: np.ndarray, weights: Weights = None) -> Estimate:
    """Wilson's interval, on as many equal rows as would give the rate the same variance."""
    weights = or_ones(weights, len(y))
    rate, variance = np.average(y, weights=weights), np.sum(on_mean(y, weights) ** 2)
    rows = rate * (1 - rate) / variance if y.min() < y.max() else as_evidence(weights).sum()
    return Estimate(float(rate), *map(float, wilson(rate * rows, rows)))


def wilson(events: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of a share."""
    centre = (events + Z**2 / 2) / (rows + Z**2)
    reach = Z * np.sqrt(events * (rows - events) / np.maximum(rows, 1) + Z**2 / 4) / (rows + Z**2)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)

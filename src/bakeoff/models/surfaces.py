"""Interactions for the spline model: a coarse surface over each pair of features that needs one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bakeoff.models.encoding import Encoded

KNOTS = 5
SEARCHED = 30  # features among which pairs are sought
FALSE_PAIRS = 0.1  # how many pairs chance alone lets through; their penalty then flattens them


def locate(values: np.ndarray, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knot at or before each value, and how far it is towards the next, from 0 to 1."""
    place = np.interp(values, knots, np.arange(len(knots)))
    left = np.minimum(place.astype(int), len(knots) - 2)
    return left, place - left


@dataclass(frozen=True)
class Axis:
    feature: int
    knots: np.ndarray  # on the ordinal view
    shares: np.ndarray  # of the training rows, by knot

    def locate(self, rows: Encoded) -> tuple[np.ndarray, np.ndarray]:
        values = rows.ordinal[:, self.feature]
        return locate(
            np.where(np.isnan(values), rows.encoder.median[self.feature], values), self.knots
        )

    def hats(self, rows: Encoded, kept: slice) -> np.ndarray:
        """Each row's weight on each knot, centred so that a product of two has no main effect."""
        left, onward = (part[kept] for part in self.locate(rows))
        return (
            np.maximum(1 - np.abs((left + onward)[:, None] - np.arange(len(self.knots))), 0).astype(
                np.float32
            )
            - self.shares
        )


@dataclass(frozen=True)
class Surface:
    down: Axis
    across: Axis
    heights: np.ndarray  # log-odds at each pair of knots; between them it is bilinear

    def __call__(self, rows: Encoded) -> np.ndarray:
        (i, u), (j, v), heights = self.down.locate(rows), self.across.locate(rows), self.heights
        near = heights[i, j] + v * (heights[i, j + 1] - heights[i, j])
        far = heights[i + 1, j] + v * (heights[i + 1, j + 1] - heights[i + 1, j])
        return near + u * (far - near)

    def design(self, rows: Encoded, kept: slice) -> np.ndarray:
        down, across = self.down.hats(rows, kept), self.across.hats(rows, kept)
        return (down[:, :, None] * across[:, None, :]).reshape(len(down), -1)

    def with_coefficients(self, coef: np.ndarray) -> "Surface":
        down, across = (np.eye(len(axis.knots)) - axis.shares for axis in (self.down, self.across))
        return replace(self, heights=down @ coef.reshape(self.heights.shape) @ across.T)


def find_surfaces(
    train: Encoded,
    kept: slice,
    risk: np.ndarray,
    weights: np.ndarray,
    features: Sequence[int],
    most: int,
) -> list[Surface]:
    """Flat surfaces for the pairs that best explain what an additive model's `risk` leaves over.

    All pairs get a score test from two matrix products. `kept` is the rows that `risk` is for.
    """
    residual, variance = weights * (train.y[kept] - risk), weights**2 * risk * (1 - risk)
    axes, bases = [], []
    for feature in features[:SEARCHED]:
        axis = Axis(feature, _knots(train.ordinal[kept, feature]), np.zeros(1, dtype=np.float32))
        if len(axis.knots) > 1:
            hats = axis.hats(train, kept)
            axes.append(replace(axis, shares=hats.mean(axis=0)))
            centred = hats - np.average(hats, axis=0, weights=variance + 1e-9)
            # Uncorrelated columns make each pair's statistic a plain sum of squares.
            bases.append(centred @ np.linalg.eigh((centred.T * variance) @ centred)[1][:, 1:])
    if len(axes) < 2:
        return []
    basis = np.hstack(bases)
    basis /= basis.std(axis=0) + 1e-9
    squares = (basis.T @ (basis * residual[:, None])) ** 2 / (
        (basis.T**2 * variance) @ basis**2 + 1
    )
    sizes = np.array([part.shape[1] for part in bases])
    starts = np.cumsum(sizes) - sizes
    statistic = np.add.reduceat(np.add.reduceat(squares, starts, axis=0), starts, axis=1)
    first, second = np.triu_indices(len(axes), 1)
    p_values = special.chdtrc(sizes[first] * sizes[second], statistic[first, second])
    best = [
        k
        for k in np.argsort(p_values, kind="stable")[:most]
        if p_values[k] * len(first) < FALSE_PAIRS
    ]
    pairs = [(axes[first[k]], axes[second[k]]) for k in best]
    return [Surface(a, b, np.zeros((len(a.knots), len(b.knots)))) for a, b in pairs]


def _knots(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values[~np.isnan(values)]).astype(float)
    seen = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(seen) <= KNOTS:
        return seen
    return np.unique(ordered[(np.linspace(0.02, 0.98, KNOTS) * len(ordered)).astype(int)])

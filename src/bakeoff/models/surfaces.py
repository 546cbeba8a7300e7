"""Interactions for the spline model: a coarse surface over each pair of features that needs one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bakeoff.features.encoding import Encoded

KNOTS = 5
SEARCHED = 100  # features among which pairs are sought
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

    def locate(self, rows: Encoded, kept: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        values, median = rows.ordinal[kept, self.feature], rows.encoder.median[self.feature]
        return locate(np.where(np.isnan(values), median, values), self.knots)

    def hats(self, rows: Encoded, kept: slice) -> np.ndarray:
        """Each row's weight on each knot, less the training rows' mean weight."""
        place = np.add(*self.locate(rows, kept), dtype=np.float32)
        away = np.abs(place[:, None] - np.arange(len(self.knots), dtype=np.float32))
        return np.maximum(1 - away, 0) - self.shares


@dataclass(frozen=True)
class Surface:
    down: Axis
    across: Axis
    heights: np.ndarray  # log-odds at each pair of knots; between them it is bilinear
    margins: tuple[np.ndarray, ...] = ()  # by knot: what each feature alone explains of it

    def __call__(self, rows: Encoded, kept: slice = slice(None)) -> np.ndarray:
        (i, u), (j, v) = self.down.locate(rows, kept), self.across.locate(rows, kept)
        near = self.heights[i, j] + v * (self.heights[i, j + 1] - self.heights[i, j])
        far = self.heights[i + 1, j] + v * (self.heights[i + 1, j + 1] - self.heights[i + 1, j])
        return near + u * (far - near)

    @property
    def features(self) -> list[int]:
        return [self.down.feature, self.across.feature]

    def main_effects(self, rows: Encoded) -> np.ndarray:
        """The part of the surface that belongs to each of its two features alone."""
        sides = zip((self.down, self.across), self.margins, strict=True)
        return np.column_stack([axis.hats(rows, slice(None)) @ margin for axis, margin in sides])

    def interaction(self, rows: Encoded) -> np.ndarray:
        return self(rows) - self.main_effects(rows).sum(axis=1)

    def design(self, rows: Encoded, kept: slice) -> np.ndarray:
        down, across = self.down.hats(rows, kept), self.across.hats(rows, kept)
        return (down[:, :, None] * across[:, None, :]).reshape(len(down), -1)

    def fitted(self, coef: np.ndarray, train: Encoded, kept: slice) -> "Surface":
        """Where the two features go together, a surface holds main effects, found here."""
        down, across = (np.eye(len(axis.knots)) - axis.shares for axis in (self.down, self.across))
        surface = replace(self, heights=down @ coef.reshape(self.heights.shape) @ across.T)
        hats = np.hstack([self.down.hats(train, kept), self.across.hats(train, kept)], dtype=float)
        margins = np.linalg.solve(
            hats.T @ hats + np.eye(hats.shape[1]), hats.T @ surface(train, kept)
        )
        return replace(surface, margins=tuple(np.split(margins, [len(down)])))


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

"""What the user has laid down about each feature, as a model is given it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rules:
    """By feature. One beyond their end, such as a made feature, has none."""

    directions: tuple[int, ...] = ()  # 1 where the risk may only rise with it, -1 only fall
    codes: tuple[tuple[float, ...], ...] = ()  # numbers that measure nothing

    @property
    def has_directions(self) -> bool:
        return any(self.directions)

    def direction(self, feature: int) -> int:
        return self.directions[feature] if feature < len(self.directions) else 0

    def directions_of(self, features: Iterable[int]) -> np.ndarray:
        return np.array([self.direction(k) for k in features], dtype=int)

    def codes_of(self, feature: int) -> tuple[float, ...]:
        return self.codes[feature] if feature < len(self.codes) else ()

    def without_codes(self, X: np.ndarray) -> np.ndarray:
        """With gaps in their place."""
        if any(self.codes):
            X = X.copy()
            for column, own in zip(X.T, self.codes, strict=False):
                column[np.isin(column, np.array(own, dtype=X.dtype))] = np.nan
        return X

    def take(self, features: np.ndarray) -> "Rules":
        return Rules(tuple(map(self.direction, features)), tuple(map(self.codes_of, features)))

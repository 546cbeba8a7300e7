"""Whether rows that share something are alike in their outcomes."""

from typing import NamedTuple

import numpy as np


class Likeness(NamedTuple):
    correlation: float  # between two rows of one group
    z: float  # against none


def likeness(residuals: np.ndarray, groups: np.ndarray) -> Likeness:
    """From all pairs within each group. A group of -1 holds rows that share nothing."""
    inside = groups >= 0
    group, residuals = groups[inside], residuals[inside]
    sizes, sums, squares, fourths = (np.bincount(group, residuals**power) for power in (0, 1, 2, 4))
    # Each group counts by its rows, not by its pairs, so that one large group does not decide.
    weight = (sizes > 1) / np.maximum(sizes - 1, 1)
    products = weight @ (sums**2 - squares)
    spread = np.sqrt(2 * weight**2 @ np.maximum(squares**2 - fourths, 0))
    if not spread > 0 or not squares[sizes > 1].any():
        return Likeness(0.0, 0.0)
    return Likeness(float(products / squares[sizes > 1].sum()), float(products / spread))

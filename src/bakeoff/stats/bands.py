"""Bands of a number, as masks over the rows."""

from collections.abc import Callable

import numpy as np


def equal_bands(values: np.ndarray, among: np.ndarray, count: int) -> list[np.ndarray]:
    """Up to `count` bands of about equal size, the lowest first. Equal values stay together."""
    edges = np.quantile(values[among], np.arange(1, count) / count, method="lower")
    band = np.searchsorted(edges, values)
    return [among & (band == each) for each in np.unique(band[among])]


def span(values: np.ndarray, show: Callable[[float], str]) -> str:
    """As in "3 to 7", or "3" where the ends read alike."""
    return " to ".join(dict.fromkeys(map(show, (values.min(), values.max()))))

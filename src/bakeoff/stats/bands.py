"""Bands of a number, as masks over the rows."""

from collections.abc import Callable

import numpy as np

MOST_DIGITS = 10  # in a band's name
Show = Callable[[float, int], str]  # a value in so many digits


def equal_bands(values: np.ndarray, among: np.ndarray, count: int) -> list[np.ndarray]:
    """Up to `count` bands of about equal size, the lowest first. Equal values stay together."""
    edges = np.quantile(values[among], np.arange(1, count) / count, method="lower")
    band = np.searchsorted(edges, values)
    return [among & (band == each) for each in np.unique(band[among])]


def by_span(
    bands: list[np.ndarray], values: np.ndarray, show: Show, digits: int = 4
) -> dict[str, np.ndarray]:
    """Each band under a name such as "3 to 7", with further digits where that tells two apart.

    Bands that still read alike are joined, so that no rows are lost.
    """
    for shown in range(digits, MOST_DIGITS + 1):
        names = [_span(values[inside], show, shown) for inside in bands]
        if len(set(names)) == len(names):
            break
    named: dict[str, np.ndarray] = {}
    for name, inside in zip(names, bands, strict=True):
        named[name] = named[name] | inside if name in named else inside
    return named


def _span(values: np.ndarray, show: Show, digits: int) -> str:
    low, high = show(values.min(), digits), show(values.max(), digits)
    return low if low == high else f"{low} to {high}"

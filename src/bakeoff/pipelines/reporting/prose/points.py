"""A point of the recommendation."""

from typing import NamedTuple

MUST, SHOULD, MAY = 0, 1, 2


class Point(NamedTuple):
    """Where words run short, points of the highest `rank` go first; the page keeps them all."""

    text: str
    rank: int = MUST

"""Where the marks of a chart by batch go. The page draws them as SVG."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bakeoff.pipelines.monitoring.status import TrendPoint

LEFT, RIGHT, TOP, BOTTOM = 66, 345, 10, 150
LAST_BATCHES = 24


class Mark(NamedTuple):
    x: float
    value: float
    low: float
    high: float
    expected: float
    worse: bool


class Chart(NamedTuple):
    marks: list[Mark]
    ticks: list[tuple[float, str]]
    dates: list[tuple[float, str]]


def chart(trend: list[TrendPoint], measure: str, show: Callable[[float], str]) -> Chart | None:
    trend = trend[-LAST_BATCHES:]
    xs = LEFT + (np.arange(len(trend)) + 0.5) * (RIGHT - LEFT) / len(trend)
    points = [
        (x, p.figures[measure]) for x, p in zip(xs, trend, strict=True) if measure in p.figures
    ]
    if not points:
        return None
    values = np.array([(each.value, each.low, each.high, each.expected) for _, each in points])
    ticks = _round_ticks(values.min(), values.max())

    def height(value: np.ndarray) -> np.ndarray:
        return np.interp(value, ticks[[0, -1]], [BOTTOM, TOP]).round(1)

    labelled = range(len(trend) - 1, -1, -(1 + (len(trend) - 1) // 4))
    return Chart(
        [
            Mark._make([round(x, 1), *height(row), each.worse])
            for (x, each), row in zip(points, values, strict=True)
        ],
        list(zip(height(ticks).tolist(), map(show, ticks), strict=True)),
        [(round(xs[k], 1), trend[k].date[:7]) for k in labelled],
    )


def _round_ticks(low: float, high: float) -> np.ndarray:
    rough = max(high - low, 1e-3) / 4
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough][0]
    return step * np.arange(np.floor(low / step), np.floor(high / step) + 2)

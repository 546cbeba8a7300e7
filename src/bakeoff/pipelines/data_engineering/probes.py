"""A feature on the audited rows, and what it tells of the outcome alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.features.encoding import cross_fitted_rates, level_of
from bakeoff.features.feature import LARGEST, Feature
from bakeoff.stats.comparison import beyond_luck
from bakeoff.stats.metrics import roc_auc

GIVES_AWAY = 0.985  # an AUC that honest columns do not reach
MIN_EVENTS = 15  # below this, chance alone finds a perfect pair
BANDS = 20


@dataclass
class Probe:
    """One feature's values on the audited rows."""

    feature: Feature
    values: np.ndarray
    rows: Rows

    @property
    def y(self) -> np.ndarray:
        return self.rows.y

    def bands(self, count: int = BANDS) -> np.ndarray:
        """A small whole number per row: its category, its value, or its band of values."""
        if self.feature.labels:
            return level_of(self.values)
        gaps = np.isnan(self.values)
        edges = np.unique(self.values[~gaps])
        if len(edges) > count:
            edges = np.unique(np.quantile(self.values[~gaps], np.linspace(0, 1, count + 1)[:-1]))
        return np.where(gaps, 0, 1 + np.searchsorted(edges, self.values))

    @cached_property
    def filled(self) -> np.ndarray:
        gaps = np.isnan(self.values)
        return np.where(gaps, 0 if gaps.all() else np.median(self.values[~gaps]), self.values)

    @cached_property
    def auc(self) -> float:
        """What it reaches alone: as an order, or by the event rates of its bands."""
        banded = roc_auc(self.y, cross_fitted_rates(self.bands(), self.rows))
        return max(banded, 0.5 if self.feature.labels else either_way(self.y, self.filled))

    @cached_property
    def ranks_within_outcome(self) -> np.ndarray:
        ranks = pd.Series(self.filled).groupby(self.y).rank(pct=True)
        return (ranks - ranks.groupby(self.y).transform("mean")).to_numpy()

    @property
    def is_telling(self) -> bool:
        """Whether its AUC is three standard errors above chance."""
        return beyond_luck(self.auc, self.y)

    def take(self, rows: np.ndarray) -> "Probe":
        return Probe(self.feature, self.values[rows], self.rows.take(rows))


def as_matrix(probes: Sequence[Probe], most: int) -> tuple[np.ndarray, Rows, np.ndarray]:
    """A sample as a model takes it: the matrix, its rows, and each feature's count of levels."""
    sample = sample_rows(probes[0].y, most)
    X = np.column_stack([probe.values[sample] for probe in probes]).clip(-LARGEST, LARGEST)
    levels = np.array([len(probe.feature.labels) for probe in probes])
    return X.astype(np.float32), probes[0].rows.take(sample), levels


def has_rarer_outcome(y: np.ndarray) -> np.ndarray:
    return y == (1 if y.mean() < 0.5 else 0)


def sample_rows(y: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` rows, half of them from the rarer class where it has that many."""
    order = np.random.default_rng(0).permutation(len(y))
    rare = has_rarer_outcome(y)[order]
    first = order[rare][: most // 2]
    return np.sort(np.append(first, order[~rare][: most - len(first)]))


def either_way(y: np.ndarray, values: np.ndarray) -> float:
    auc = roc_auc(y, values)
    return max(auc, 1 - auc)

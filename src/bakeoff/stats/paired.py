"""A test on rows of the differences between candidates that were scored on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from bakeoff.stats.intervals import Estimate

ALPHA = 0.05
DRAWS = 20_000  # of the largest difference that chance gives
# Each row also trained the other folds' models, which its own influence does not show. Repeats
# average most of that noise out. Errors are widened by what simulations, also of deep trees, need.
WITH_REPEATS, WITHOUT_REPEATS = 1.03, 1.2
DISAGREEING = 2  # times the variance that rows explain; folds seldom reach it by chance
ROUNDING = 1e-24  # a variance below this is none


@dataclass(frozen=True)
class PairedScores:
    """Scores of which more is better, and how noisy a difference between two of them is."""

    names: list[str]
    scores: np.ndarray  # folds by candidates
    repeats: int
    covariance: np.ndarray  # of the candidates' means, from the rows
    units: float  # how many rows or groups of equal size the evidence is worth
    least: np.ndarray | None = None  # a covariance below which no difference's variance may fall

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        scores: np.ndarray,
        influences: Sequence[np.ndarray],
        units: Sequence[np.ndarray],
        repeats: int,
    ) -> Self:
        """For each fold: its rows' `influences` by candidate, and their `units` (row or group)."""
        size = len(scores) // repeats
        covariance = np.zeros((len(names), len(names)))
        for start in range(0, len(scores), size):
            unit = np.concatenate(units[start : start + size])
            columns = np.vstack(influences[start : start + size]).T / size
            sums = np.array([np.bincount(unit, column) for column in columns])
            covariance += sums @ sums.T / repeats
        rows = np.bincount(unit).astype(float)
        return cls(list(names), scores, repeats, covariance, rows.sum() ** 2 / (rows @ rows))

    def by_fold(self, name: str) -> np.ndarray:
        return self.scores[:, self.names.index(name)]

    def difference(self, name: str, other: str) -> Estimate:
        """With a 95% interval for this pair alone."""
        return self._interval(name, other, ALPHA)

    def among_all(self, name: str, other: str) -> tuple[Estimate, float]:
        """The difference and its p-value, allowing for `other` having been picked as the best."""
        tail = 2 * special.ndtr(-np.quantile(self._largest_by_chance, 1 - ALPHA))
        estimate = self._interval(name, other, float(tail))
        error, freedom = self._error(name, other)
        if not error:
            return estimate, float(estimate.value == 0)
        z = -special.ndtri(special.stdtr(freedom, -abs(estimate.value) / error))
        return estimate, float(max(np.mean(self._largest_by_chance >= z), 2 * special.ndtr(-z)))

    def _interval(self, name: str, other: str, alpha: float) -> Estimate:
        mean = float(np.mean(self.by_fold(name) - self.by_fold(other)))
        error, freedom = self._error(name, other)
        reach = error * float(special.stdtrit(freedom, 1 - alpha / 2))
        return Estimate(mean, mean - reach, mean + reach)

    def _error(self, name: str, other: str) -> tuple[float, float]:
        """The standard error of a difference, and its degrees of freedom.

        Where the folds disagree by far more than their rows explain, their spread counts instead: a
        learner may be unstable, periods may differ, or groups be too few to show their own spread.
        """
        contrast = np.zeros(len(self.names))
        contrast[self.names.index(name)] += 1
        contrast[self.names.index(other)] -= 1
        floors = [self.covariance] if self.least is None else [self.covariance, self.least]
        by_rows = max(0.0, *(float(contrast @ each @ contrast) for each in floors))
        folds = len(self.scores) // self.repeats
        by_folds = float(np.var(self.scores @ contrast, ddof=1)) / folds
        variance = by_folds if by_folds > DISAGREEING * by_rows else by_rows
        widening = WITH_REPEATS if self.repeats > 1 else WITHOUT_REPEATS
        error = widening * float(np.sqrt(variance)) if variance > ROUNDING else 0.0
        return error, max(self.units - folds, folds - 1)

    @cached_property
    def _largest_by_chance(self) -> np.ndarray:
        """Draws of the largest standardised difference between equally good models.

        The baseline cannot be picked as the best by luck, so it is one of them only if it must be.
        """
        models = [k for k, name in enumerate(self.names) if name != "baseline"]
        models = models if len(models) > 1 else list(range(len(self.names)))
        covariance = self.covariance[np.ix_(models, models)]
        draws = np.random.default_rng(0).standard_normal((len(models), DRAWS))
        variances, directions = np.linalg.eigh(covariance)
        # Scaled by the root of the covariance, which unlike its eigenvectors has no sign to choose.
        means = (directions * np.sqrt(np.maximum(variances, 0))) @ directions.T @ draws
        largest = np.zeros(DRAWS)
        for first, second in zip(*np.triu_indices(len(models), 1), strict=True):
            gaps = means[first] - means[second]
            if (spread := gaps.std()) > 1e-6 * means.std():
                largest = np.maximum(largest, np.abs(gaps) / spread)
        return largest if largest.any() else np.abs(draws[0])

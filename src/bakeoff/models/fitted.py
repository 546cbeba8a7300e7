"""A fitted model: one encoder, one or several weighted predictors, and a calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bakeoff.features.encoding import Encoded, Encoder
from bakeoff.models.calibration import Calibration
from bakeoff.models.family import Predictor

BLOCK_CELLS = 1_000_000  # rows are encoded a block at a time, which bounds memory


@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    predictor: Predictor


@dataclass(frozen=True)
class Fitted:
    name: str
    encoder: Encoder
    members: tuple[Member, ...]
    intercept: float
    calibration: Calibration
    kept: np.ndarray | None = None  # of a screened table: the features that the members see

    @property
    def positions(self) -> np.ndarray:
        """Of the features that the members see."""
        return np.arange(len(self.encoder.median)) if self.kept is None else self.kept

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Log-odds before calibration, for rows of the feature matrix."""
        return self.intercept + self._weighted(X, lambda predictor, rows: predictor.scores(rows))

    def risk(self, X: np.ndarray) -> np.ndarray:
        return self.calibration.risk(self.scores(X))

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """Each feature's part in each row's score, in log-odds, measured from a typical row.

        For linear, spline and boosted models they add up to the score less one constant.
        """
        parts = self._weighted(X, lambda predictor, rows: predictor.contributions(rows))
        if self.kept is None:
            return parts
        of_all = np.zeros(X.shape)
        of_all[:, self.kept] = parts
        return of_all

    def _weighted(
        self, X: np.ndarray, part: Callable[[Predictor, Encoded], np.ndarray]
    ) -> np.ndarray:
        X = X if self.kept is None else X[:, self.kept]
        size = max(BLOCK_CELLS // X.shape[1], 1)
        blocks = (
            Encoded(self.encoder, X[start : start + size]) for start in range(0, len(X), size)
        )
        return np.concatenate(
            [sum(m.weight * part(m.predictor, rows) for m in self.members) for rows in blocks]
        )

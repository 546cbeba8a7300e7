"""A fitted model: one encoder, one or several weighted predictors, and a calibration."""

from collections.abc import Iterator, Mapping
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
    arm: int | None = None  # of an experiment: it stands in a further feature, after the others

    @property
    def positions(self) -> np.ndarray:
        """Of the features that the members see."""
        return np.arange(len(self.encoder.median)) if self.kept is None else self.kept

    @property
    def read(self) -> np.ndarray:
        """Of those among them that can count: a scorecard keeps only a few."""
        own = [each.predictor.features_read() for each in self.members]
        if None in own:
            return self.positions
        return self.positions[sorted({k for each in own for k in each or ()})]

    def seen(self, X: np.ndarray) -> np.ndarray:
        """The columns of the feature matrix that the members see."""
        if self.arm is not None:
            X = with_arm(X, self.arm)
        return X if self.kept is None else X[:, self.kept]

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Log-odds before calibration, for rows of the feature matrix."""
        return _scores({self.name: self}, X)[self.name]

    def risk(self, X: np.ndarray) -> np.ndarray:
        return self.calibration.risk(self.scores(X))

    def card_points(self, X: np.ndarray) -> np.ndarray | None:
        """Where the model is a scorecard and nothing else."""
        if len(self.members) > 1 or self.arm is not None:
            return None
        parts = []
        for _, rows in self.blocks(X):
            if (points := self.members[0].predictor.card_points(rows)) is None:
                return None
            parts.append(points)
        return np.concatenate(parts)

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """Each feature's part in each row's score, in log-odds, measured from a typical row.

        For linear, spline and boosted models they add up to the score less one constant.
        """
        parts = np.zeros((len(X), X.shape[1] + (self.arm is not None)))
        for block, rows in self.blocks(X):
            seen = sum(each.weight * each.predictor.contributions(rows) for each in self.members)
            parts[block, slice(None) if self.kept is None else self.kept] = seen
        return parts[:, : X.shape[1]]

    def is_sound(self) -> bool:
        return all(each.predictor.is_sound(len(self.encoder.median)) for each in self.members)

    def blocks(self, X: np.ndarray) -> Iterator[tuple[slice, Encoded]]:
        size = max(BLOCK_CELLS // len(self.encoder.median), 1)
        for start in range(0, len(X), size):
            block = slice(start, start + size)
            yield block, Encoded(self.encoder, self.seen(X[block]))


def with_arm(X: np.ndarray, arm: int | np.ndarray) -> np.ndarray:
    return np.column_stack([X, np.broadcast_to(arm, len(X)).astype(X.dtype)])


def risks(finalists: Mapping[str, Fitted], X: np.ndarray) -> dict[str, np.ndarray]:
    """By each finalist of one run. They share an encoder, and a member of several scores once."""
    scores = _scores(finalists, X)
    return {name: fitted.calibration.risk(scores[name]) for name, fitted in finalists.items()}


def _scores(models: Mapping[str, Fitted], X: np.ndarray) -> dict[str, np.ndarray]:
    members = {each.name: each.predictor for model in models.values() for each in model.members}
    scores = {name: np.empty(len(X)) for name in models}
    for block, rows in next(iter(models.values())).blocks(X):
        own = {name: predictor.scores(rows) for name, predictor in members.items()}
        for name, model in models.items():
            scores[name][block] = model.intercept + sum(
                m.weight * own[m.name] for m in model.members
            )
    return scores

"""Fitted estimates of what each arm of an experiment does to each row's risk.

Arrays are arms by rows, without the control. `risk` is always that of a row left alone.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from bakeoff.features.encoding import Encoded, Encoder
from bakeoff.models.booster import Trees
from bakeoff.models.fitted import BLOCK_CELLS, Fitted

WITHIN_REACH = 0.3  # the least chance that a row like this one was in an arm's trial


class Shape(ABC):
    """How the effect differs from row to row, before its level and spread are calibrated."""

    follows_risk: ClassVar[bool] = False  # then the reasons for the risk are those for the effect

    @abstractmethod
    def effects(self, X: np.ndarray, risk: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def contributions(self, X: np.ndarray, left_alone: Fitted, arm: int) -> np.ndarray:
        """Each feature's part in one arm's effects, from a typical row."""

    def is_sound(self) -> bool:
        return True


@dataclass(frozen=True)
class OfRisk(Shape):
    """So many times the risk. With rates of 0, the effect is the same for all."""

    follows_risk: ClassVar[bool] = True
    rates: np.ndarray

    def effects(self, X: np.ndarray, risk: np.ndarray) -> np.ndarray:
        return np.outer(self.rates, risk)

    def contributions(self, X: np.ndarray, left_alone: Fitted, arm: int) -> np.ndarray:
        return self.rates[arm] * _in_risk(left_alone, X)


@dataclass(frozen=True)
class Contrast(Shape):
    """The risk under each arm, less that under the control."""

    control: Fitted | None  # None where it is the model of the risk itself
    treated: tuple[Fitted, ...]

    def effects(self, X: np.ndarray, risk: np.ndarray) -> np.ndarray:
        without = self.control.risk(X) if self.control else risk
        return np.array([model.risk(X) - without for model in self.treated])

    def contributions(self, X: np.ndarray, left_alone: Fitted, arm: int) -> np.ndarray:
        return _in_risk(self.treated[arm], X) - _in_risk(self.control or left_alone, X)

    def is_sound(self) -> bool:
        return all(model.is_sound() for model in (self.control, *self.treated) if model)


@dataclass(frozen=True)
class Residuals(Trees):
    """Boosted trees on what a straight line leaves of the effects."""

    def scores(self, rows: Encoded) -> np.ndarray:
        return self.margins(rows)


@dataclass(frozen=True)
class Regressed(Shape):
    """A regression on doubly robust scores: a line in the features and the risk, then trees."""

    encoder: Encoder
    features: np.ndarray  # the positions of those that it sees
    coef: np.ndarray  # arms by: the intercept, the dense view, and the risk
    trees: tuple[Residuals | None, ...]

    def effects(self, X: np.ndarray, risk: np.ndarray) -> np.ndarray:
        found = self.coef[:, :1] + np.outer(self.coef[:, -1], risk)
        size = max(BLOCK_CELLS // len(self.features), 1)
        for start in range(0, len(X), size):
            block = slice(start, start + size)
            rows = Encoded(self.encoder, X[block, self.features])
            found[:, block] += np.einsum("rc,ac->ar", rows.dense, self.coef[:, 1:-1])
            for own, trees in zip(found, self.trees, strict=True):
                own[block] += trees.scores(rows) if trees else 0
        return found

    def contributions(self, X: np.ndarray, left_alone: Fitted, arm: int) -> np.ndarray:
        rows, parts = Encoded(self.encoder, X[:, self.features]), np.zeros(X.shape)
        for column, feature in enumerate(self.features[self.encoder.owners]):
            parts[:, feature] += rows.dense[:, column] * self.coef[arm, 1 + column]
        if trees := self.trees[arm]:
            parts[:, self.features] += trees.shares(rows, shapley=False)
        return parts + self.coef[arm, -1] * _in_risk(left_alone, X)

    def is_sound(self) -> bool:
        return all(trees.is_sound(len(self.features)) for trees in self.trees if trees)


@dataclass(frozen=True)
class Averaged(Shape):
    """The mean of several estimates, whose errors partly cancel."""

    shapes: tuple[Shape, ...]

    def effects(self, X: np.ndarray, risk: np.ndarray) -> np.ndarray:
        return np.mean([shape.effects(X, risk) for shape in self.shapes], axis=0)

    def contributions(self, X: np.ndarray, left_alone: Fitted, arm: int) -> np.ndarray:
        return np.mean([shape.contributions(X, left_alone, arm) for shape in self.shapes], axis=0)

    def is_sound(self) -> bool:
        return all(shape.is_sound() for shape in self.shapes)


@dataclass(frozen=True)
class EffectModel:
    arms: tuple[str, ...]
    shape: Shape
    intercepts: np.ndarray  # by arm: with the slopes, a straight map of the shape
    slopes: np.ndarray
    averages: np.ndarray  # 0 for an arm that showed no effect
    # By arm: the chance that a row like this one was in its trial. None where all rows were.
    reach: tuple[Fitted | None, ...]

    @property
    def usual_sign(self) -> int:
        """Whether the strongest arm raises the risk or lowers it."""
        return -1 if self.averages[np.abs(self.averages).argmax()] < 0 else 1

    def effects(self, X: np.ndarray, risk: np.ndarray) -> np.ndarray:
        """NaN where the experiment says nothing of a row like this one."""
        found = self.intercepts[:, None] + self.slopes[:, None] * self.shape.effects(X, risk)
        for own, reach in zip(found, self.reach, strict=True):
            if reach:
                own[reach.risk(X) < WITHIN_REACH] = np.nan
        return possible(found, risk)

    def coverage(self, X: np.ndarray, comparable: np.ndarray) -> np.ndarray:
        """For how many rows each counts in measuring an arm; 0 if it was not in that arm's trial.

        Where rows like it were in the trial only at times, it stands in for those that were not.
        """
        weights = comparable.astype(float)
        for own, reach in zip(weights, self.reach, strict=True):
            if not reach:
                continue
            chance = reach.risk(X)
            inside = chance >= WITHIN_REACH
            if own[inside].any():
                own[inside] /= chance[inside]
                own[inside] /= own[inside].mean()
        return weights

    def contributions(self, X: np.ndarray, left_alone: Fitted, arm: int) -> np.ndarray:
        return self.slopes[arm] * self.shape.contributions(X, left_alone, arm)

    def is_sound(self) -> bool:
        return self.shape.is_sound() and all(each.is_sound() for each in self.reach if each)


def possible(effects: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """No action takes a risk below 0 or above 1."""
    return np.clip(effects, -risk, 1 - risk)


def _in_risk(model: Fitted, X: np.ndarray) -> np.ndarray:
    """Contributions in log-odds, scaled to add up to the change that they make in the risk."""
    parts, scores = model.contributions(X), model.scores(X)
    moved = np.where(np.abs(parts.sum(axis=1)) < 1e-6, 1e-6, parts.sum(axis=1))
    return parts * ((expit(scores) - expit(scores - moved)) / moved)[:, None]

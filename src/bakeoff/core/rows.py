"""What travels with every row besides its features."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bakeoff.core.weights import Weights, as_evidence, or_ones, stand_ins


@dataclass(frozen=True)
class Rows:
    """Arrays with one value per row. A new field is taken, joined and hashed with the others."""

    y: np.ndarray  # 1 for an event, 0 for none
    groups: np.ndarray | None = None  # rows that share a code stay on one side of every split
    times: np.ndarray | None = None
    weights: Weights = None  # how many rows of the population each stands for
    fit_weights: Weights = None  # what is left of them within each outcome
    # Of an experiment, in which the control is arm 0:
    arms: np.ndarray | None = None
    blocks: np.ndarray | None = None  # within which the arms were drawn
    chances: np.ndarray | None = None  # rows by arms; 0 where too few of its block had that arm

    def __len__(self) -> int:
        return len(self.y)

    @property
    def arrays(self) -> list[np.ndarray | None]:
        return list(vars(self).values())

    @property
    def rarer_outcome_count(self) -> int:
        events = int(self.y.sum())
        return min(events, len(self) - events)

    @property
    def event_rate(self) -> float:
        return float(np.average(self.y, weights=self.weights))

    @property
    def all_weights(self) -> np.ndarray:
        return or_ones(self.weights, len(self))

    @property
    def comparable(self) -> np.ndarray:
        """Arms but the control, by rows: where a row could have had that arm or the control."""
        assert self.chances is not None
        return (self.chances[:, 1:] > 0).T & (self.chances[:, 0] > 0)

    def had(self, arm: int) -> np.ndarray:
        assert self.arms is not None
        return self.arms == arm

    def weighted(self, weights: Weights) -> "Rows":
        """These rows as a sample with those weights.

        Weighting up the outcome that was thinned would only add noise to a fit. So models learn
        with `fit_weights`, and `sampling_shift` then takes their log-odds to the population's.
        """
        if weights is None:
            return self
        within = np.empty(len(self))
        for outcome in (0, 1):
            within[self.y == outcome] = as_evidence(weights[self.y == outcome])
        return replace(self, weights=weights, fit_weights=within.round(12))

    @property
    def sampling_shift(self) -> float:
        if self.weights is None or self.fit_weights is None:
            return 0.0
        scale = self.weights / self.fit_weights
        return float(np.log(scale[self.y.argmax()] / scale[self.y.argmin()]))

    def typical(self, at_most: int) -> np.ndarray | slice:
        """Some of the rows, which without weights look like the population."""
        if self.weights is None:
            return evenly_spaced(len(self), at_most=at_most)
        return stand_ins(self.weights, min(len(self), at_most))

    def luck(self, risk: np.ndarray) -> np.ndarray:
        """Each row's part in the standard error of the event rate, as its risk implies it."""
        weights = self.all_weights
        rarer = weights[self.y == (self.event_rate < 0.5)].mean()
        return np.sqrt(weights * rarer * risk * (1 - risk)) / weights.sum()

    def may_teach(self, part: np.ndarray, held: int) -> np.ndarray:
        """The rows that part `held` may learn from: the others, or in time order the earlier."""
        return part != held if self.times is None else part < held

    def take(self, positions: np.ndarray | slice) -> "Rows":
        known = {name: values for name, values in vars(self).items() if values is not None}
        return Rows(**{name: values[positions] for name, values in known.items()})

    def followed_by(self, other: "Rows") -> "Rows":
        """These rows, then others of the same table."""
        known = {name: values for name, values in vars(self).items() if values is not None}
        return Rows(**{n: np.concatenate([known[n], getattr(other, n)]) for n in known})


def evenly_spaced(count: int, *, at_most: int) -> slice:
    """Every n-th of `count` rows, with n as small as the limit allows."""
    return slice(None, None, max(math.ceil(count / at_most), 1))

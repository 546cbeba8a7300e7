"""What a model family has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import logit

from bakeoff.features.encoding import Encoded, Encoder
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.tables.schema import UNSEEN

Setting = dict[str, Any]


class Predictor(ABC):
    """A fitted model."""

    @abstractmethod
    def scores(self, rows: Encoded) -> np.ndarray:
        """The log-odds of the event."""

    def contributions(self, rows: Encoded) -> np.ndarray:
        """Each feature's part in each score: by default, the change when it is made typical."""
        scores, parts = self.scores(rows), np.empty(rows.X.shape)
        for feature, value in enumerate(self.typical_row(rows.encoder)):
            X = rows.X.copy()
            X[:, feature] = value
            parts[:, feature] = scores - self.scores(Encoded(rows.encoder, X))
        return parts

    def typical_row(self, encoder: Encoder) -> np.ndarray:
        typical = encoder.median.copy()
        typical[encoder.categories] = UNSEEN  # which the encoder makes the average category
        return typical

    def card_points(self, rows: Encoded) -> np.ndarray | None:
        """Of a scorecard: the whole numbers that its scores follow from."""
        return None

    def features_read(self) -> list[int] | None:
        """None where any of them may count."""
        return None

    def explain(self, subject: Subject) -> Tables:
        """Tables of its own workings, by name. The report draws those that it has a figure for."""
        return {}

    def is_sound(self, features: int) -> bool:
        """Whether every stored index that compiled code follows unchecked stays in bounds."""
        return True


class Trial(NamedTuple):
    """One setting's scores on validation rows, and any count that it learnt from them."""

    scores: np.ndarray
    learnt: Mapping[str, int] = {}


# Training rows, validation rows, their outcomes (for early stopping), and the settings to try.
Path = Callable[[Encoded, Encoded, np.ndarray, Sequence[Setting]], list[Trial]]


def as_tuned(setting: Setting, growth: float) -> Setting:
    return setting


@dataclass(frozen=True)
class Supports:
    """What a family can do. The conformance tests hold each family to what it declares."""

    # How `contributions` splits a score. Exact ones add up to it, less one constant.
    reasons: Literal["exact", "along paths", "by substitution"] = "by substitution"
    reading: bool = False  # a person can read the fitted model
    directions: bool = False  # its score keeps to the encoder's directions, exactly
    sql: bool = False  # `shipped/sql` can write it
    points: bool = False  # it has whole `points`, and takes its calibration into them
    blending: bool = True  # it adds something of its own to a blend
    caching: bool = True  # the cache's key covers all the code that a fit runs
    forking: bool = True  # it starts no threads, which can hang in a forked process


@dataclass(frozen=True)
class Family:
    title: str
    complexity: int  # ties go to the lowest
    fit: Callable[[Encoded, Setting], Predictor]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    other_settings: Sequence[str] = ()  # what a user's grid may name beyond `grid`
    # The setting to try next where this one leads at the edge of the search, or None.
    deeper: Callable[[Setting], Setting | None] | None = None
    path: Path | None = None  # a faster way through a grid than one fit per setting
    rough: Callable[[Setting], Setting] = dict  # a cheaper stand-in for the inner folds
    smooth: Callable[[Setting], Setting] = dict  # for an outer fold, once counts have been learnt
    # The setting for the fit that ships, given how many times more rows it has than tuning had.
    final: Callable[[Setting, float], Setting] = as_tuned
    supports: Supports = field(default_factory=Supports)
    holds_rows: bool = False
    needs: str | None = None  # the extra that provides its library

    @property
    def explainability(self) -> float:
        """1 if a person can read the model, 0.5 if its reasons are exact, else 0."""
        if self.supports.reading:
            return 1.0
        return 0.5 if self.supports.reasons == "exact" else 0.0

    def trials(
        self, train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting]
    ) -> list[Trial]:
        if self.path is not None:
            return self.path(train, valid, y, settings)
        return [Trial(self.fit(train, setting).scores(valid)) for setting in settings]


def expand(grid: Mapping[str, Sequence[Any]]) -> list[Setting]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def runs(settings: Sequence[Setting], along: str) -> Iterator[list[int]]:
    """The positions of settings that differ only in `along`, and so can share their work."""
    shared: dict[str, list[int]] = {}
    for position, setting in enumerate(settings):
        shared.setdefault(repr({**setting, along: None}), []).append(position)
    yield from shared.values()


def prefix_path(fit: Callable[[Encoded, Setting], Any]) -> Path:
    """For boosters whose `scores` take a number of rounds: every `n_estimators` from one fit."""

    def path(
        train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting]
    ) -> list[Trial]:
        trials: dict[int, Trial] = {}
        for run in runs(settings, "n_estimators"):
            rounds = {k: int(positive(settings[k], "n_estimators")) for k in run}
            model = fit(train, settings[run[0]] | {"n_estimators": max(rounds.values())})
            trials |= {k: Trial(model.scores(valid, rounds[k])) for k in run}
        return [trials[k] for k in range(len(settings))]

    return path


def log_odds(risk: np.ndarray, floor: float = 1e-7) -> np.ndarray:
    """Squeezed off 0 and 1 rather than clipped, so that no two risks become tied."""
    return logit(floor + (1 - 2 * floor) * np.clip(risk.astype(float), 0, 1))


def positive(setting: Setting, name: str) -> float:
    value = setting[name]
    if isinstance(value, bool) or not isinstance(value, int | float) or not value > 0:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")
    return value


def is_sound_tree(left: np.ndarray, right: np.ndarray, feature: np.ndarray, features: int) -> bool:
    """Whether each split names a feature and two later nodes. A leaf's left child is -1."""
    if not len(left) == len(right) == len(feature) > 0:
        return False
    splits = np.flatnonzero(left != -1)
    children = np.array([left[splits], right[splits]])
    return bool(
        np.all((children > splits) & (children < len(left)))
        and np.all((feature[splits] >= 0) & (feature[splits] < features))
    )

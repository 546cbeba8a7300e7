"""What a model family has to provide."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import logit

from bakeoff.models.encoding import Encoded

Setting = dict[str, Any]


class Predictor(Protocol):
    """A fitted model. One that can split a score among features also has `contributions(rows)`."""

    def scores(self, rows: Encoded) -> np.ndarray:
        """The log-odds of the event."""


class Trial(NamedTuple):
    """One setting's scores on validation rows, and any count that it learnt from them."""

    scores: np.ndarray
    learnt: Mapping[str, int] = {}


# Training rows, validation rows, their outcomes (for early stopping), and the settings to try.
Path = Callable[[Encoded, Encoded, np.ndarray, Sequence[Setting]], list[Trial]]


def as_tuned(setting: Setting, growth: float) -> Setting:
    return setting


@dataclass(frozen=True)
class Family:
    title: str
    complexity: int  # ties go to the lowest
    fit: Callable[[Encoded, Setting], Predictor]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    other_settings: Sequence[str] = ()  # what a user's grid may name beyond `grid`
    path: Path | None = None  # a faster way through a grid than one fit per setting
    rough: Callable[[Setting], Setting] = dict  # a cheaper stand-in for the inner folds
    # The setting for the fit that ships, given how many times more rows it has than tuning had.
    final: Callable[[Setting, float], Setting] = as_tuned
    explainability: float = 0.0  # 1: a person can read the model; 0.5: exact reasons per row
    holds_rows: bool = False
    blends: bool = True
    needs: str | None = None  # the extra that provides its library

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

"""The tasks: tuning and fitting one candidate on one fold. They see development rows only."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from timeit import repeat
from typing import Any

import numpy as np
from scipy.special import expit

from bakeoff.core.errors import first_line
from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold
from bakeoff.features.encoding import Encoded, Encoder, encode_training
from bakeoff.models.catalogue import Candidate
from bakeoff.models.family import Predictor, Setting, Trial, expand
from bakeoff.stats.intervals import mean_estimate
from bakeoff.stats.metrics import METRICS, log_losses

RACE_ERRORS = 1.5  # a setting this many standard errors behind the leader is dropped


class FamilyError(RuntimeError):
    """A built-in family failed on its own settings."""


@dataclass
class Problem:
    """All that a worker needs. Folds hold positions among the development rows."""

    X: np.ndarray
    rows: Rows
    levels: np.ndarray
    outer: Sequence[Fold] = ()
    inner: Sequence[Sequence[Fold]] = ()
    metric: str = "roc_auc"
    _encoded: dict[tuple[int, int], tuple[Encoded, Encoded]] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_encoded": {}}

    def training(self, positions: np.ndarray | slice) -> Encoded:
        return encode_training(self.X[positions], self.rows.take(positions), self.levels)

    def encoded(self, outer: int, inner: int = -1) -> tuple[Encoded, Encoded]:
        """A fold's training and held-out rows, kept for the other families of this outer fold."""
        kept = {key: pair for key, pair in self._encoded.items() if key[0] == outer}
        if (outer, inner) not in kept:
            fold = self.outer[outer] if inner < 0 else self.inner[outer][inner]
            train = self.training(fold.train)
            kept[outer, inner] = train, Encoded(train.encoder, self.X[fold.test])
        self._encoded = kept
        return kept[outer, inner]

    def merit(self, y: np.ndarray, scores: np.ndarray) -> float:
        metric = METRICS[self.metric]
        return metric.sign * metric.compute(y, expit(scores))


def _nothing() -> np.ndarray:
    return np.zeros(0)


@dataclass
class FoldResult:
    """One candidate on one outer fold. Without `scores`, no setting could be fitted."""

    errors: dict[int, str]  # by position in the candidate's settings
    scores: np.ndarray = field(default_factory=_nothing)
    chosen: int = 0
    learnt: Mapping[str, int] = field(default_factory=dict)
    inner_scores: np.ndarray = field(default_factory=_nothing)  # inner fold after inner fold
    fit_seconds: float = 0.0
    predict_seconds: float = np.nan


@dataclass
class GridScores:
    """Every setting of one candidate on one fold, for a single level of cross-validation."""

    errors: dict[int, str]
    trials: dict[int, Trial]
    seconds: float


@dataclass
class Refit:
    """A fit on all development rows."""

    errors: dict[int, str]
    encoder: Encoder | None = None
    predictor: Predictor | None = None
    record_ms: float = np.nan


def nested_fold(candidate: Candidate, outer: int, problem: Problem) -> FoldResult:
    """Race the settings through the inner folds, then fit the winner on the outer fold."""
    result = FoldResult({})
    alive: dict[int, Setting] = dict(enumerate(candidate.settings))
    history: dict[int, list[Trial]] = {k: [] for k in alive}
    merits = dict.fromkeys(alive, 0.0)
    outcomes = []
    for inner, fold in enumerate(problem.inner[outer]):
        y = problem.rows.y[fold.test]
        outcomes.append(y)
        trials = _try(
            candidate, *problem.encoded(outer, inner), y, alive, result.errors, rough=True
        )
        if not trials:
            return result
        for k, trial in trials.items():
            history[k].append(trial)
            merits[k] += problem.merit(y, trial.scores) if len(trials) > 1 else 0
        result.chosen = max(trials, key=merits.__getitem__)
        pooled = {k: np.concatenate([trial.scores for trial in history[k]]) for k in trials}
        alive = {k: alive[k] for k in _contenders(pooled, np.concatenate(outcomes), result.chosen)}

    result.inner_scores = pooled[result.chosen].astype(np.float32)
    result.learnt = mean_learnt([trial.learnt for trial in history[result.chosen]])
    fitted = plain_fold(candidate, result.chosen, result.learnt, outer, problem)
    result.errors |= fitted.errors
    result.scores = fitted.scores
    result.fit_seconds, result.predict_seconds = fitted.fit_seconds, fitted.predict_seconds
    return result


def plain_fold(
    candidate: Candidate, chosen: int, learnt: Mapping[str, int], outer: int, problem: Problem
) -> FoldResult:
    """Fit one setting on an outer fold and score its held-out rows."""
    train, test = problem.encoded(outer)
    started = time.perf_counter()
    try:
        predictor = candidate.family.fit(train, {**candidate.settings[chosen], **learnt})
        fitted = time.perf_counter()
        scores = _finite(predictor.scores(test))
    except Exception as error:
        return FoldResult({chosen: _users_fault(candidate, error, train, test)})
    seconds = {"fit_seconds": fitted - started, "predict_seconds": time.perf_counter() - fitted}
    return FoldResult({}, scores, chosen, learnt, _nothing(), **seconds)


def grid_fold(candidate: Candidate, outer: int, problem: Problem) -> GridScores:
    errors: dict[int, str] = {}
    y, settings = problem.rows.y[problem.outer[outer].test], dict(enumerate(candidate.settings))
    train, test = problem.encoded(outer)
    started = time.perf_counter()
    trials = _try(candidate, train, test, y, settings, errors, rough=False)
    return GridScores(errors, trials, (time.perf_counter() - started) / len(settings))


def refit(candidate: Candidate, setting: Setting, problem: Problem) -> Refit:
    """Fit on every row of the problem, and time the scoring of one record."""
    train = problem.training(slice(None))
    try:
        predictor = candidate.family.fit(train, setting)
        _finite(predictor.scores(Encoded(train.encoder, problem.X[:50])))
    except Exception as error:
        return Refit({0: _users_fault(candidate, error, train, train)})
    seconds = repeat(
        lambda: predictor.scores(Encoded(train.encoder, problem.X[:1])), number=1, repeat=9
    )
    return Refit({}, train.encoder, predictor, 1000 * min(seconds))


def mean_learnt(learnt: Sequence[Mapping[str, int]]) -> dict[str, int]:
    return {name: round(np.mean([each[name] for each in learnt])) for name in learnt[0]}


def _try(
    candidate: Candidate,
    train: Encoded,
    valid: Encoded,
    y: np.ndarray,
    settings: dict[int, Setting],
    errors: dict[int, str],
    *,
    rough: bool,
) -> dict[int, Trial]:
    """Trials of the settings that work. Why any other fails is added to `errors`."""
    family = candidate.family
    try:
        tried = [family.rough(setting) if rough else setting for setting in settings.values()]
        trials = family.trials(train, valid, y, tried)
        for trial in trials:
            _finite(trial.scores)
        return dict(zip(settings, trials, strict=True))
    except Exception as error:
        if len(settings) == 1 or candidate.is_as_supplied:
            errors[next(iter(settings))] = _users_fault(candidate, error, train, valid)
            return {}
    working: dict[int, Trial] = {}
    for k, setting in settings.items():
        working |= _try(candidate, train, valid, y, {k: setting}, errors, rough=rough)
    return working


def _contenders(scores: dict[int, np.ndarray], y: np.ndarray, leader: int) -> list[int]:
    """The leader, and the settings whose log loss is not clearly above its own."""
    if len(scores) == 1:
        return [leader]
    losses = {k: log_losses(y, expit(values)) for k, values in scores.items()}
    gaps = {k: mean_estimate(loss - losses[leader]) for k, loss in losses.items()}
    return [k for k, gap in gaps.items() if gap.value <= RACE_ERRORS * gap.error]


def _finite(scores: np.ndarray) -> np.ndarray:
    if not np.isfinite(scores).all():
        raise ValueError("it gave scores that are not finite numbers")
    return scores


def _users_fault(candidate: Candidate, error: Exception, train: Encoded, valid: Encoded) -> str:
    """The cause of a failure in a user's estimator or grid. Any other failure stops the run.

    The grid is at fault only if the family works on the same rows with a setting of its own.
    """
    if candidate.is_as_supplied:
        raise _broken(candidate, error) from error
    if candidate.own is None:
        family = candidate.family
        try:
            _finite(family.fit(train, family.rough(expand(family.grid)[0])).scores(valid))
        except Exception as own_error:
            raise _broken(candidate, own_error) from own_error
    return first_line(error)


def _broken(candidate: Candidate, error: Exception) -> FamilyError:
    return FamilyError(
        f"The built-in family '{candidate.name}' failed ({first_line(error)}). The fault is "
        "bakeoff's, so the run stops. To go on without it, take it out of selection.candidates."
    )

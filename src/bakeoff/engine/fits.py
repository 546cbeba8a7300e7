"""The tasks: tuning and fitting one candidate on one fold. They see development rows only."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from timeit import repeat

import numpy as np
from scipy.special import expit

from bakeoff.core.errors import first_line
from bakeoff.core.rows import Rows
from bakeoff.engine.problem import OUTER, Problem
from bakeoff.features.encoding import Encoded, Encoder
from bakeoff.models.catalogue import Candidate
from bakeoff.models.family import Predictor, Setting, Trial, expand
from bakeoff.stats.intervals import mean_estimate
from bakeoff.stats.metrics import log_losses

RACE_ERRORS = 1.5  # a setting this many standard errors behind the leader is dropped
WORTHWHILE = 0.002  # in the metric: after a smaller gain, the search goes no deeper
QUICK_SETTINGS = 2  # that a quick run takes from the fold it climbed on to the others


class FamilyError(RuntimeError):
    """A built-in family failed on its own settings."""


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
    kept: np.ndarray | None = None  # the features that the screen kept


class _Race:
    """Settings of one candidate, tried fold after fold until they fall clearly behind."""

    def __init__(
        self, candidate: Candidate, folds: Sequence[tuple[int, int]], problem: Problem
    ) -> None:
        """`folds` are outer and inner numbers."""
        self._candidate, self._folds, self._problem = candidate, folds, problem
        self.errors: dict[int, str] = {}
        self.trials: dict[int, list[Trial]] = {k: [] for k in range(len(candidate.settings))}

    def run(self) -> list[int]:
        """The settings that last, the best first. The search goes deeper while that pays."""
        lasting, _ = self._heat(list(range(len(self._candidate.grid))))
        deeper = self._candidate.deeper
        # While a plainer setting keeps up, the lead may be luck.
        pays = bool(lasting) and all(k in deeper for k in lasting)
        while pays and lasting[0] in deeper:
            leader, further = lasting[0], deeper[lasting[0]]
            lasting, merits = self._heat([leader, further])
            pays = (
                lasting[0] == further
                and fmean(merits[further]) - fmean(merits[leader]) >= WORTHWHILE
            )
        return lasting

    def _heat(self, alive: list[int]) -> tuple[list[int], dict[int, list[float]]]:
        """Also gives each one's merit in the folds in which it had a rival."""
        problem, held_out = self._problem, []
        merits: dict[int, list[float]] = {k: [] for k in alive}
        for number, (outer, inner) in enumerate(self._folds):
            fold = problem.fold(outer, inner)
            rows, (train, valid) = problem.rows.take(fold.test), problem.encoded(outer, inner)
            held_out.append(fold.test)
            due = {k: self._candidate.settings[k] for k in alive if len(self.trials[k]) == number}
            tried = _try(
                self._candidate, train, valid, rows.y, due, self.errors, rough=inner != OUTER
            )
            for k, trial in tried.items():
                self.trials[k].append(trial)
            alive = [k for k in alive if k not in self.errors]
            if len(alive) > 1:
                scores = {k: self._untilted(k, number, train) for k in alive}
                for k in alive:
                    merits[k].append(problem.merit(rows, scores[k][-len(rows) :]))
                alive.sort(key=lambda k: (-sum(merits[k]), k))
                alive = _contenders(scores, problem.rows.take(np.concatenate(held_out)), alive)
        return alive, merits

    def _untilted(self, k: int, last: int, train: Encoded) -> np.ndarray:
        """Its scores so far. What class weights add to all of them is not held against it."""
        scores = np.concatenate([trial.scores for trial in self.trials[k][: last + 1]])
        if self._candidate.own or "class_weight" not in self._candidate.family.grid:
            return scores
        return scores - train.tilt(self._candidate.settings[k]["class_weight"])


def nested_fold(candidate: Candidate, outer: int, problem: Problem) -> FoldResult:
    """Race the settings through the inner folds, then fit the winner on the outer fold."""
    race = _Race(candidate, [(outer, k) for k in range(len(problem.inner[outer]))], problem)
    if not (lasting := race.run()):
        return FoldResult(race.errors)
    trials = race.trials[lasting[0]]
    learnt = mean_learnt([trial.learnt for trial in trials])
    result = plain_fold(candidate, lasting[0], learnt, outer, problem)
    result.errors |= race.errors
    result.inner_scores = np.concatenate([trial.scores for trial in trials]).astype(np.float32)
    return result


def plain_fold(
    candidate: Candidate, chosen: int, learnt: Mapping[str, int], outer: int, problem: Problem
) -> FoldResult:
    """Fit one setting on an outer fold and score its held-out rows."""
    train, test = problem.encoded(outer)
    started = time.perf_counter()
    try:
        setting = candidate.family.smooth({**candidate.settings[chosen], **learnt})
        predictor = candidate.family.fit(train, setting)
        fitted = time.perf_counter()
        scores = _finite(predictor.scores(test))
    except Exception as error:
        return FoldResult({chosen: _users_fault(candidate, error, train, test)})
    return FoldResult(
        {},
        scores,
        chosen,
        learnt,
        fit_seconds=fitted - started,
        predict_seconds=time.perf_counter() - fitted,
    )


def climb_fold(candidate: Candidate, outer: int, problem: Problem) -> GridScores:
    """For a single level of cross-validation: the settings worth trying on the other folds."""
    race, started = _Race(candidate, [(outer, OUTER)], problem), time.perf_counter()
    trials = {k: race.trials[k][0] for k in race.run()[:QUICK_SETTINGS]}
    tried = sum(map(len, race.trials.values()))
    return GridScores(race.errors, trials, (time.perf_counter() - started) / max(tried, 1))


def grid_fold(
    candidate: Candidate, chosen: Sequence[int], outer: int, problem: Problem
) -> GridScores:
    errors: dict[int, str] = {}
    y = problem.rows.y[problem.outer[outer].test]
    train, test = problem.encoded(outer)
    started = time.perf_counter()
    settings = {k: candidate.settings[k] for k in chosen}
    trials = _try(candidate, train, test, y, settings, errors, rough=False)
    return GridScores(errors, trials, (time.perf_counter() - started) / max(len(settings), 1))


def refit(candidate: Candidate, setting: Setting, problem: Problem) -> Refit:
    """Fit on every row of the problem, and time the scoring of one record."""
    train, kept = problem.whole()
    try:
        predictor = candidate.family.fit(train, setting)
        _finite(predictor.scores(Encoded(train.encoder, train.X[:50])))
    except Exception as error:
        return Refit({0: _users_fault(candidate, error, train, train)})
    seconds = repeat(
        lambda: predictor.scores(Encoded(train.encoder, train.X[:1])), number=1, repeat=9
    )
    return Refit({}, train.encoder, predictor, 1000 * min(seconds), kept)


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
    if not settings:
        return {}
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


def _contenders(scores: dict[int, np.ndarray], rows: Rows, best_first: list[int]) -> list[int]:
    """The leader, and the settings whose log loss is not clearly above its own."""
    losses = {k: log_losses(rows.y, expit(values)) for k, values in scores.items()}
    gaps = {
        k: mean_estimate(losses[k] - losses[best_first[0]], weights=rows.fit_weights)
        for k in best_first
    }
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

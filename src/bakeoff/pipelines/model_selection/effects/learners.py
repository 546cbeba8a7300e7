"""The ways to estimate each row's effect, on the shared folds and then on all development rows."""

import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold
from bakeoff.engine.pool import one_thread, run_tasks
from bakeoff.features.encoding import encode_training
from bakeoff.features.rules import Rules
from bakeoff.models.catalogue import BLEND, Candidate, make_candidates
from bakeoff.models.effect_regression import fit_regression
from bakeoff.models.effects import Averaged, Contrast, OfRisk, Regressed, Shape
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import Selection
from bakeoff.pipelines.model_selection.effects.outcomes import ALL_ARMS, Outcome, OutcomeFitter
from bakeoff.stats.effects import doubly_robust

NO_EFFECT, CONSTANT, PROPORTIONAL = "baseline", "constant", "proportional"
ONE_MODEL, PER_ARM, DOUBLY_ROBUST = "one_model", "per_arm", "doubly_robust"
BY_ROW = (DOUBLY_ROBUST, ONE_MODEL, PER_ARM)  # the members of the blend
FAMILIES = {
    "standard": ("logistic_l2", "spline_logistic", "xgboost"),
    "quick": ("logistic_l2", "xgboost"),
}
LEAST_VARIANCE = 0.25  # of an outcome, as a share of the mean one, so that no row weighs too much


@dataclass(frozen=True)
class Learner:
    """Has what the leaderboard asks of a candidate."""

    title: str
    complexity: int  # ties go to the lowest
    explainability: float
    shapes: list[np.ndarray] = field(default_factory=list)  # by fold: arms by held-out rows
    seconds: list[float] = field(default_factory=list)
    problems: str = ""
    choices: tuple[str, ...] = ()
    stability: float = np.nan

    @property
    def failed(self) -> bool:
        return not self.shapes


LEARNERS = {
    CONSTANT: Learner("one effect for all", 1, 1.0),
    NO_EFFECT: Learner("no effect", 0, 1.0),
    PROPORTIONAL: Learner("an effect in proportion to risk", 2, 1.0),
    # The rest are all opaque, so the steadiest of them comes first.
    BLEND: Learner("a blend of the estimates by row", 3, 0.0),
    DOUBLY_ROBUST: Learner("a doubly robust learner", 4, 0.0),
    ONE_MODEL: Learner("one model with the arm among its features", 5, 0.0),
    PER_ARM: Learner("a model for each arm", 6, 0.0),
}


class Evidence(NamedTuple):
    """For all development rows. Outcomes are all arms by rows, out of fold where there is one."""

    X: np.ndarray
    rows: Rows
    levels: np.ndarray
    features: np.ndarray  # the positions that a regression may use
    predicted: np.ndarray
    observed: np.ndarray  # doubly robust

    @property
    def effects(self) -> np.ndarray:
        return self.observed[1:] - self.observed[0]


@dataclass(frozen=True)
class Trials:
    learners: dict[str, Learner]
    outcomes: dict[int, Outcome]
    left_alone: Fitted  # the model of all arms, fitted on all development rows
    evidence: Evidence

    @property
    def blended(self) -> list[str]:
        return [name for name in BY_ROW if name in self.learners and self.learners[name].shapes]


def try_learners(fitter: OutcomeFitter, selection: Selection) -> Trials:
    names, plan = _learner_names(selection), fitter.plan
    per_arm = range(fitter.arm_count) if PER_ARM in names else ()
    outcomes, problems = fitter.cross_validate(
        _families(selection, fitter.development.layout.rules), [ALL_ARMS, *per_arm]
    )
    joint = outcomes[ALL_ARMS]
    left_alone = fitter.refit(joint, ALL_ARMS)
    evidence = _evidence(fitter, joint, left_alone)

    folds = range(len(plan.outer))
    seconds = {name: [joint.seconds(k) for k in folds] for name in names}
    shapes = {name: [0 * risks[1:] for risks in joint.risks] for name in (NO_EFFECT, CONSTANT)}
    shapes[PROPORTIONAL] = [
        _in_proportion(evidence, fold.train).effects(evidence.X, risks[0])
        for fold, risks in zip(plan.outer, joint.risks, strict=True)
    ]
    shapes[ONE_MODEL] = [risks[1:] - risks[0] for risks in joint.risks]
    if per_arm and all(arm in outcomes for arm in per_arm):
        own = [np.vstack([outcomes[arm].risks[k] for arm in per_arm]) for k in folds]
        shapes[PER_ARM] = [risks[1:] - risks[0] for risks in own]
        seconds[PER_ARM] = [sum(outcomes[arm].seconds(k) for arm in per_arm) for k in folds]
    if DOUBLY_ROBUST in names:
        tasks = [partial(_regress_fold, plan.outer[k], joint.risks[k][0]) for k in folds]
        found = dict(run_tasks(tasks, evidence, fitter.compute))
        shapes[DOUBLY_ROBUST] = [found[k][0] for k in folds]
        seconds[DOUBLY_ROBUST] = [joint.seconds(k) + found[k][1] for k in folds]
    if len(members := [name for name in BY_ROW if name in names and name in shapes]) > 1:
        shapes[BLEND] = [np.mean([shapes[name][k] for name in members], axis=0) for k in folds]
        seconds[BLEND] = np.sum([seconds[name] for name in members], axis=0).tolist()
    elif BLEND in names:
        names.remove(BLEND)

    learners = {
        name: replace(LEARNERS[name], shapes=shapes[name], seconds=seconds[name])
        if name in shapes
        else replace(LEARNERS[name], problems="An arm has too few events for a model of its own.")
        for name in names
    }
    learners[CONSTANT] = replace(learners[CONSTANT], problems=problems)
    return Trials(learners, outcomes, left_alone, evidence)


def fit_shapes(names: list[str], trials: Trials, fitter: OutcomeFitter) -> dict[str, Shape]:
    """On all development rows."""
    needed = dict.fromkeys([*names, *(trials.blended if BLEND in names else ())])
    shapes = {name: _fit_shape(name, trials, fitter) for name in needed if name != BLEND}
    if BLEND in names:
        shapes[BLEND] = Averaged(tuple(shapes[name] for name in trials.blended))
    return shapes


def _fit_shape(name: str, trials: Trials, fitter: OutcomeFitter) -> Shape:
    evidence, treated = trials.evidence, range(1, fitter.arm_count)
    everyone = np.arange(len(evidence.X))
    if name == PROPORTIONAL:
        return _in_proportion(evidence, everyone)
    if name == ONE_MODEL:
        return Contrast(None, tuple(replace(trials.left_alone, arm=arm) for arm in treated))
    if name == PER_ARM:
        control, *others = (fitter.refit(trials.outcomes[arm], arm) for arm in (0, *treated))
        return Contrast(control, tuple(others))
    if name == DOUBLY_ROBUST:
        with one_thread():
            return _regress(evidence, everyone)
    return OfRisk(np.zeros(len(treated)))


def _learner_names(selection: Selection) -> list[str]:
    """All, unless the candidates name some. The three simplest cost nothing, and always run."""
    named = set(selection.candidates) & LEARNERS.keys() - {NO_EFFECT, BLEND}
    if named and BLEND in selection.candidates:
        named.add(BLEND)
    if selection.explainable:
        named = {CONSTANT}
    return [n for n, each in LEARNERS.items() if not named or n in named or each.explainability]


def _families(selection: Selection, rules: Rules) -> list[Candidate]:
    named = [name for name in selection.candidates if name not in LEARNERS]
    if not named or selection.candidates == Selection().candidates:
        named = list(FAMILIES[selection.effort])
    found = make_candidates(selection.model_copy(update={"candidates": tuple(named)}))
    found = [each for each in found if each.name != NO_EFFECT]
    if selection.explainable and not (found := [c for c in found if c.family.supports.reading]):
        raise InputError("selection.explainable rules out every family in selection.candidates.")
    if rules.has_directions and not (found := [c for c in found if c.family.supports.directions]):
        raise InputError("No family in selection.candidates can keep to data.monotone.")
    return found


def _evidence(fitter: OutcomeFitter, joint: Outcome, left_alone: Fitted) -> Evidence:
    development, plan = fitter.development, fitter.plan
    X, predicted = development.X, np.full((fitter.arm_count, len(development.X)), np.nan)
    predicted[:, plan.held_out] = np.hstack(joint.risks[: len(plan.first_repeat)])
    # Only a very long table has rows outside the folds, and one row hardly moves a fit on all.
    if (rest := np.isnan(predicted[0])).any():
        predicted[:, rest] = [
            replace(left_alone, arm=a).risk(X[rest]) for a in range(len(predicted))
        ]
    features = left_alone.positions[left_alone.positions < X.shape[1]]
    observed = doubly_robust(development.rows, predicted)
    return Evidence(X, development.rows, development.layout.levels, features, predicted, observed)


def _in_proportion(evidence: Evidence, among: np.ndarray) -> OfRisk:
    weights = evidence.rows.comparable[:, among] * evidence.rows.all_weights[among]
    at_risk = np.maximum(weights @ evidence.predicted[0, among], 1e-300)
    return OfRisk(np.sum(weights * evidence.effects[:, among], axis=1) / at_risk)


def _regress(evidence: Evidence, among: np.ndarray) -> Regressed:
    rows, predicted, features = (
        evidence.rows.take(among),
        evidence.predicted[:, among],
        evidence.features,
    )
    assert rows.chances is not None
    spread = predicted * (1 - predicted)
    spread = (spread + LEAST_VARIANCE * spread.mean()) / np.maximum(rows.chances.T, 1e-9)
    noise = np.where(rows.comparable, spread[1:] + spread[0], np.inf)
    train = encode_training(evidence.X[np.ix_(among, features)], rows, evidence.levels[features])
    return fit_regression(train, features, predicted[0], evidence.effects[:, among], noise)


def _regress_fold(fold: Fold, risk: np.ndarray, evidence: Evidence) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    shape = _regress(evidence, fold.train).effects(evidence.X[fold.test], risk)
    return shape, time.perf_counter() - started

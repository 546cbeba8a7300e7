"""Choosing the champion among the learners, and fitting the finalists."""

import logging
from dataclasses import replace
from timeit import repeat

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.core.digests import digest
from bakeoff.engine.pool import one_thread
from bakeoff.models.catalogue import BLEND
from bakeoff.models.effects import EffectModel, Shape, possible
from bakeoff.pipelines.handoffs import Finalist, FoldPlan, Shortlist
from bakeoff.pipelines.model_selection import leaderboard
from bakeoff.pipelines.model_selection.effects.calibrating import as_arrays, centred, fit_lines
from bakeoff.pipelines.model_selection.effects.learners import (
    BY_ROW,
    CONSTANT,
    NO_EFFECT,
    ONE_MODEL,
    PROPORTIONAL,
    Trials,
    fit_shapes,
)
from bakeoff.pipelines.model_selection.effects.outcomes import ALL_ARMS, OutcomeFitter
from bakeoff.pipelines.model_selection.ranking import ON_NOISE, Standings
from bakeoff.stats.effects import mean_among

logger = logging.getLogger(__name__)
# Of the reach of a lead's interval. With no average effect, a lead is all that speaks for acting at
# all, and several learners get a try at one.
ALONE = 1.4
FALSE_AVERAGE = 0.025  # the chance that any arm's average passes for an effect, where none has one


def choose_learner(
    trials: Trials, fold_scores: pd.DataFrame, standings: Standings, fitter: OutcomeFitter
) -> tuple[Shortlist, pd.DataFrame]:
    """An effect by row has to beat one for all, as a model of risk has to beat the baseline."""
    plan, evidence = fitter.plan, trials.evidence
    ranked = [name for name in standings.best_first if name != NO_EFFECT]
    has_average = _has_an_average_effect(trials)
    if varying := _proven(ranked, standings, ON_NOISE if has_average else ALONE):
        tied = standings.tied_among([name for name in ranked if name != CONSTANT])
        champion = min(
            [n for n in tied if n in varying] or varying[:1],
            key=lambda n: trials.learners[n].complexity,
        )
        reason = "simplest" if champion in tied else "unproven"
        if champion in BY_ROW and BLEND in varying and not _is_worse(BLEND, ranked[0], standings):
            champion, reason = BLEND, "steadier"
    elif has_average:
        champion, reason = CONSTANT, "unproven"
    else:
        champion, reason = NO_EFFECT, "no model"
    best = standings.best_first[0]
    reason = "best" if champion == best != NO_EFFECT else reason

    reach, recipes = fitter.reach(), fitter.recipes(trials.outcomes[ALL_ARMS], ALL_ARMS)
    risk, fitted_risk = evidence.predicted[0, plan.held_out], trials.left_alone.risk(evidence.X)
    finalists = {}
    names = list(dict.fromkeys([champion, ranked[0], PROPORTIONAL, CONSTANT, NO_EFFECT]))
    shapes = fit_shapes(names, trials, fitter)
    for name in names:
        effect = replace(_calibrated(name, shapes[name], trials, fitter, fitted_risk), reach=reach)
        finalists[name] = Finalist(
            title=trials.learners[name].title,
            fitted=replace(trials.left_alone, name=name),
            recipes=tuple((candidate, setting) for candidate, setting, _ in recipes),
            raw_risk=risk,
            risk=risk,
            calibration_losses={},
            record_ms=_record_ms(effect, trials),
            explainability=trials.learners[name].explainability,
            grid_edges=None,
            fingerprint=digest(
                name, evidence.X, evidence.observed.round(6), effect.slopes.round(6)
            ),
            effect=effect,
            effects=_as_shipped(name, effect, trials, plan),
        )
    members = ", ".join(f"{candidate.name}={weight:.2f}" for candidate, _, weight in recipes)
    settings = {name: members if name == ONE_MODEL else "" for name in trials.learners}
    settings[BLEND] = ", ".join(trials.blended)
    board = leaderboard.build_leaderboard(
        trials.learners, fold_scores, standings, plan, champion, settings
    )
    logger.info("\n%s\n", leaderboard.leaderboard_text(board))
    logger.info("Chosen: %s", champion if champion != NO_EFFECT else "no effect is shown")
    shortlist = Shortlist(
        champion=champion,
        best=best,
        reason=reason,
        finalists=finalists,
        held_out=plan.held_out,
        ruled_out={},
        rubric=None,
        leaderboard=board.set_index("candidate"),
        fitted_on=digest(evidence.X, evidence.observed),
        observed=evidence.observed[:, plan.held_out],
    )
    return shortlist, board


def _centred_shape(name: str, trials: Trials, plan: FoldPlan) -> np.ndarray:
    folds = [trials.evidence.rows.take(fold.test) for fold in plan.first_repeat]
    return centred(trials.learners[name].shapes[: len(folds)], folds)


def _as_shipped(name: str, model: EffectModel, trials: Trials, plan: FoldPlan) -> np.ndarray:
    """The out-of-fold shapes under the shipped map, so that they lead to the shipped decisions."""
    effects = model.averages[:, None] + model.slopes[:, None] * _centred_shape(name, trials, plan)
    effects = possible(effects, trials.evidence.predicted[0, plan.held_out])
    return np.where(trials.evidence.rows.take(plan.held_out).comparable, effects, np.nan)


def _record_ms(effect: EffectModel, trials: Trials) -> float:
    X = trials.evidence.X[:1]
    with one_thread():
        times = repeat(lambda: effect.effects(X, trials.left_alone.risk(X)), number=1, repeat=5)
    return 1000 * min(times)


def _proven(ranked: list[str], standings: Standings, bar: float) -> list[str]:
    """The learners that clearly beat one effect for all.

    Where the effect in proportion to risk is among them, the others must be a standard error ahead
    of it too: one of them often is ahead by luck, and then does worse on new rows.
    """
    qini = standings.evidence
    assert qini is not None
    leads = {name: qini.difference(name, CONSTANT) for name in ranked}
    found = [n for n, lead in leads.items() if lead.value > bar * (lead.value - lead.low)]
    if PROPORTIONAL not in found:
        return found
    leads = {name: qini.difference(name, PROPORTIONAL) for name in found}
    return [name for name, lead in leads.items() if lead.value >= lead.error]


def _is_worse(name: str, best: str, standings: Standings) -> bool:
    return name != best and standings.compare(name, best).high < 0


def _has_an_average_effect(trials: Trials) -> bool:
    evidence = trials.evidence
    bar = -special.ndtri(FALSE_AVERAGE / 2 / len(evidence.effects))
    averages = [
        mean_among(own, evidence.rows, among)
        for own, among in zip(evidence.effects, evidence.rows.comparable, strict=True)
    ]
    return any(abs(each.value) > bar * each.error for each in averages)


def _calibrated(
    name: str, shape: Shape, trials: Trials, fitter: OutcomeFitter, risk: np.ndarray
) -> EffectModel:
    """Slopes come from the out-of-fold rows, and averages from all."""
    evidence, plan, experiment = trials.evidence, fitter.plan, fitter.development.experiment
    assert experiment is not None
    out_of_fold, held = _centred_shape(name, trials, plan), plan.held_out
    lines = fit_lines(
        out_of_fold, evidence.effects[:, held], evidence.rows.take(held), free=name != PROPORTIONAL
    )
    comparable = evidence.rows.comparable
    lines = [
        line._replace(average=mean_among(own, evidence.rows, among))
        for line, own, among in zip(lines, evidence.effects, comparable, strict=True)
    ]
    averages, slopes = np.array(as_arrays(lines)) * (name != NO_EFFECT)
    centres = np.average(
        shape.effects(evidence.X, risk), axis=1, weights=comparable * evidence.rows.all_weights
    )
    return EffectModel(experiment.treated, shape, averages - slopes * centres, slopes, averages, ())

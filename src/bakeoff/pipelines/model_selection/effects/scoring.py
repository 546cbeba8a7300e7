"""What each learner scores on each outer fold."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.models.effects import possible
from bakeoff.parameters import Economics, Selection
from bakeoff.pipelines.handoffs import Development, FoldPlan
from bakeoff.pipelines.model_selection.effects.calibrating import as_arrays, centred, fit_lines
from bakeoff.pipelines.model_selection.effects.learners import (
    NO_EFFECT,
    PROPORTIONAL,
    Trials,
)
from bakeoff.pipelines.model_selection.effects.outcomes import ALL_ARMS
from bakeoff.pipelines.model_selection.ranking import Standings, margin_in_units
from bakeoff.policy.allocation import pick
from bakeoff.policy.effects import Effects, measured_gains, with_effects
from bakeoff.policy.policy import Policy
from bakeoff.stats.effects import doubly_robust, qini
from bakeoff.stats.influence import on_mean
from bakeoff.stats.paired import PairedScores


def rank_learners(
    trials: Trials,
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    economics: Economics,
) -> tuple[pd.DataFrame, Standings]:
    """By Qini or by profit, on doubly robust outcomes that all learners share."""
    names = [name for name, learner in trials.learners.items() if not learner.failed]
    folds = [development.rows.take(fold.test) for fold in plan.outer]
    risks = trials.outcomes[ALL_ARMS].risks
    observed = [doubly_robust(rows, own) for rows, own in zip(folds, risks, strict=True)]
    units = [
        f.test if rows.groups is None else rows.groups
        for f, rows in zip(plan.outer, folds, strict=True)
    ]

    def paired(found: list[list[tuple[float, np.ndarray]]]) -> PairedScores:
        scores = np.array([[score for score, _ in fold] for fold in found])
        influences = [np.column_stack([each for _, each in fold]) for fold in found]
        return PairedScores.of(names, scores, influences, units, plan.repeats)

    by_qini = paired(
        [
            [qini(trials.learners[name].shapes[k], own[1:] - own[0], rows) for name in names]
            for k, (rows, own) in enumerate(zip(folds, observed, strict=True))
        ]
    )
    by_profit = None
    if economics.given:
        effects = [out_of_fold_effects(name, trials, plan) for name in names]
        by_profit = paired(
            [
                _profits(
                    [each[k] for each in effects],
                    risks[k][0],
                    observed[k],
                    fold.test,
                    development,
                    economics,
                )
                for k, fold in enumerate(plan.outer)
            ]
        )
    # A Qini of the outcome itself would be its variance times what the AUC has above a half.
    rate = development.rows.event_rate
    standings = Standings(
        "qini", 1000 * selection.margin * rate * (1 - rate), by_qini, by_profit, plan.test_to_train
    )
    if by_profit and selection.metric == "profit":
        margin = margin_in_units(selection, development, economics)
        standings = replace(standings, metric="profit", margin=margin, scores=by_profit)
    table = pd.concat(
        pd.DataFrame(
            {
                "candidate": name,
                "fold": np.arange(len(folds)) + 1,
                "setting": "",
                "qini": by_qini.by_fold(name),
            }
            | ({"profit": by_profit.by_fold(name)} if by_profit else {})
            | {"fit_seconds": trials.learners[name].seconds, "predict_ms_per_1000": np.nan}
        )
        for name in names
    )
    return table.reset_index(drop=True), replace(standings, evidence=by_qini)


def _profits(
    by_learner: list[np.ndarray],
    risk: np.ndarray,
    observed: np.ndarray,
    held: np.ndarray,
    development: Development,
    economics: Economics,
) -> list[tuple[float, np.ndarray]]:
    """Each learner's doubly robust profit per 1,000 rows of one fold, and each row's influence."""
    assert development.experiment is not None
    arms, rows = development.experiment.treated, development.rows.take(held)
    policy, batch = Policy.at_break_even(economics, arms), economics.batch()
    amounts = policy.amounts(development.extra_columns).take(held)
    gains, found = 1000 * measured_gains(policy, amounts, arms, observed, rows.comparable), []
    for effects in by_learner:
        own = with_effects(policy, amounts, risk, Effects(arms, effects))
        earned = pick(
            gains, policy.allocate(risk, own, batch, weights=rows.weights, rough=True).choice
        )
        found.append(
            (float(np.average(earned, weights=rows.weights)), on_mean(earned, rows.weights))
        )
    return found


def out_of_fold_effects(name: str, trials: Trials, plan: FoldPlan) -> list[np.ndarray]:
    """By fold, calibrated on the other folds of its repeat. NaN where an arm was not tried."""
    evidence, size, found = trials.evidence, len(plan.first_repeat), []
    for start in range(0, len(plan.outer), size):
        tests = [fold.test for fold in plan.outer[start : start + size]]
        shapes = trials.learners[name].shapes[start : start + size]
        shape, held = centred(shapes, [evidence.rows.take(t) for t in tests]), np.concatenate(tests)
        part = np.repeat(np.arange(size), list(map(len, tests)))
        for k, test in enumerate(tests):
            others = held[part != k]
            lines = fit_lines(
                shape[:, part != k],
                evidence.effects[:, others],
                evidence.rows.take(others),
                free=name != PROPORTIONAL,
            )
            averages, slopes = as_arrays(lines)
            effects = averages[:, None] + slopes[:, None] * shape[:, part == k]
            if name == NO_EFFECT:
                effects *= 0
            effects = possible(effects, trials.outcomes[ALL_ARMS].risks[start + k][0])
            found.append(np.where(evidence.rows.take(test).comparable, effects, np.nan))
    return found

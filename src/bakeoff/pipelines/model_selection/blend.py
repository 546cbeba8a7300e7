"""The blend: non-negative weights on other candidates' out-of-fold log-odds. It fits no model."""

from collections.abc import Sequence

import numpy as np

from bakeoff.core.rows import Rows
from bakeoff.engine.fits import FoldResult
from bakeoff.models.catalogue import Candidate
from bakeoff.pipelines.handoffs import FoldPlan
from bakeoff.stats.logistic import fit_non_negative

PULL = 15.0  # towards equal weights, which a few hundred rows cannot improve on
MIN_WEIGHT = 0.03  # a lighter member is not worth its scoring time


def blend_members(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The families that add something of their own, or all where that leaves fewer than two."""
    members = [candidate for candidate in candidates if candidate.family.supports.blending]
    return members if len(members) > 1 else [c for c in candidates if c.name != "baseline"]


def fit_blend(scores: np.ndarray, rows: Rows) -> tuple[float, np.ndarray]:
    """The intercept, and a weight for each column of `scores`."""
    weights = np.full(scores.shape[1], 1 / scores.shape[1])
    if not len(rows):
        return 0.0, weights
    kept = np.ones(len(weights), dtype=bool)
    while True:
        prior = np.full(kept.sum(), 1 / kept.sum())
        intercept, weights[kept] = fit_non_negative(
            scores[:, kept], rows.y, ridge=PULL, prior=prior, weights=rows.fit_weights
        )
        light = kept & (weights < MIN_WEIGHT) & (weights < weights.max())
        if not light.any():
            return intercept, weights
        kept &= ~light
        weights[light] = 0


def cross_fitted_blend(scores: np.ndarray, rows: Rows, fold: np.ndarray) -> np.ndarray:
    """Each fold's rows, blended with weights learnt on the other folds, or the earlier ones."""
    blended = np.empty(len(rows))
    for k in np.unique(fold):
        held, teaching = fold == k, rows.may_teach(fold, k)
        intercept, weights = fit_blend(scores[teaching], rows.take(teaching))
        blended[held] = intercept + scores[held] @ weights
    return blended


def blend_folds(
    members: dict[str, list[FoldResult]], plan: FoldPlan, development: Rows
) -> tuple[list[FoldResult], np.ndarray]:
    """The blend's result on each outer fold, and its weights: folds by members."""
    outer = [
        np.column_stack([each[k].scores for each in members.values()])
        for k in range(len(plan.outer))
    ]
    results, by_fold = [], []
    for k in range(len(plan.outer)):
        parts = [each[k] for each in members.values()]
        if plan.inner:
            scores = np.column_stack([part.inner_scores for part in parts]).astype(float)
            rows = np.concatenate([fold.test for fold in plan.inner[k]])
        else:
            size = len(plan.first_repeat)
            repeat = range(k - k % size, k - k % size + size)
            fold = np.concatenate([np.full(len(outer[j]), j) for j in repeat])
            teaching = development.may_teach(fold, k)
            scores = np.vstack([outer[j] for j in repeat])[teaching]
            rows = np.concatenate([plan.outer[j].test for j in repeat])[teaching]
        intercept, weights = fit_blend(scores, development.take(rows))
        used = [part for part, weight in zip(parts, weights, strict=True) if weight]
        results.append(
            FoldResult(
                {},
                intercept + outer[k] @ weights,
                fit_seconds=sum(part.fit_seconds for part in used),
                predict_seconds=sum(part.predict_seconds for part in used),
            )
        )
        by_fold.append(weights)
    return results, np.array(by_fold)

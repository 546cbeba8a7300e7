"""The doubly robust learner (Kennedy, 2023): a regression on each row's observed effect."""

import numpy as np
import xgboost
from scipy import linalg

from bakeoff.features.encoding import Encoded
from bakeoff.models.effects import Regressed, Residuals

UPDATES = 25  # of the penalties
DOUBT = 2.0  # a feature's chi-square has to pass about this before its line counts at all
TREES = {"max_depth": 3, "eta": 0.1, "subsample": 0.7, "max_bin": 32, "nthread": 1, "seed": 0}
TREES |= {"base_score": 0.0, "seed_per_iteration": True, "verbosity": 0}
LEAF_SHARE = 0.02  # of the rows
MOST_ROUNDS, PATIENCE, WATCHED_SHARE = 150, 12, 0.3


def fit_regression(
    train: Encoded, features: np.ndarray, risk: np.ndarray, observed: np.ndarray, noise: np.ndarray
) -> Regressed:
    """`observed` effects and their variance, the `noise`, are arms by rows. Infinite noise marks a
    row that says nothing of that arm.
    """
    design = np.column_stack([train.with_intercept(), risk - risk.mean()])
    owner = np.concatenate([[0], 1 + train.encoder.owners, [1 + len(features)]])
    unit = np.arange(len(train)) if train.rows.groups is None else train.rows.groups
    watched = (np.random.default_rng(0).random(unit.max() + 1) < WATCHED_SHARE)[unit]
    lines, trees = [], []
    for found, variance in zip(observed, noise, strict=True):
        weights = train.rows.all_weights / train.rows.all_weights.mean() / variance
        lines.append(_sparse_line(design, owner, found, weights))
        trees.append(_trees(train.ordinal, found - design @ lines[-1], weights, watched))
    coef = np.array(lines)
    coef[:, 0] -= coef[:, -1] * risk.mean()
    return Regressed(train.encoder, features, coef, tuple(trees))


def _sparse_line(
    design: np.ndarray, owner: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each feature has its own ridge penalty (MacKay, 1992), which switches most of them off."""
    gram, moments = (design.T * weights) @ design, design.T @ (weights * values)
    scale = np.bincount(owner, np.diag(gram))[owner] / np.bincount(owner)[owner] + 1e-9
    ridge = 0.01 * scale
    for _ in range(UPDATES):
        ridge[0] = 1e-9 * scale[0]
        inverse = linalg.inv(gram + np.diag(ridge))
        coef, freedom = inverse @ moments, np.maximum(1 - ridge * np.diag(inverse), 1e-12)
        ridge = DOUBT * (np.bincount(owner, freedom) / (np.bincount(owner, coef**2) + 1e-18))[owner]
        ridge = np.clip(ridge, 1e-6 * scale, 1e4 * scale)
    return coef


def _trees(
    X: np.ndarray, values: np.ndarray, weights: np.ndarray, watched: np.ndarray
) -> Residuals | None:
    """As many rounds as help on the `watched` rows, grown again on all. None if none helps."""
    kept = weights > 0
    X, values, weights, watched = X[kept], values[kept], weights[kept], watched[kept]
    if watched.all() or not watched.any():
        return None

    def start(rows: np.ndarray | slice) -> tuple[xgboost.Booster, xgboost.DMatrix]:
        matrix = xgboost.DMatrix(X[rows], values[rows], weight=weights[rows], nthread=1)
        leaf = {"min_child_weight": LEAF_SHARE * weights[rows].sum()}
        return xgboost.Booster(TREES | leaf, [matrix, held]), matrix

    held = xgboost.DMatrix(X[watched], nthread=1)
    booster, matrix = start(~watched)
    least, rounds = weights[watched] @ values[watched] ** 2, 0
    for done in range(1, MOST_ROUNDS + 1):
        booster.update(matrix, done)
        errors = values[watched] - booster.predict(held, validate_features=False)
        if (loss := weights[watched] @ errors**2) < least:
            least, rounds = loss, done
        elif done - rounds >= PATIENCE:
            break
    if not rounds:
        return None
    booster, matrix = start(slice(None))
    for done in range(rounds):
        booster.update(matrix, done)
    return Residuals.of(booster)

"""Turning scores into probabilities without changing their order."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from bakeoff.core.rows import Rows
from bakeoff.core.weights import Weights, as_evidence, part_of
from bakeoff.stats.intervals import mean_estimate
from bakeoff.stats.logistic import fit_non_negative
from bakeoff.stats.metrics import log_losses

METHODS = ("none", "sigmoid", "monotone")
MIN_SLOPE = 0.02  # no stretch is flat, so no two rows become tied
EVIDENCE = 2.0  # standard errors by which a more flexible map has to win


@dataclass(frozen=True)
class Calibration:
    """A rising, piecewise-linear map of log-odds."""

    method: str
    intercept: float
    knots: np.ndarray
    slopes: np.ndarray  # one more than there are knots

    def risk(self, scores: np.ndarray) -> np.ndarray:
        if self.method == "none":
            return expit(scores)
        return expit(self.intercept + _ramps(scores, self.knots) @ self.slopes)


UNCALIBRATED = Calibration("none", 0.0, np.zeros(0), np.ones(1))


def _ramps(scores: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The score cut into a piece for each stretch between knots; the pieces add up to it."""
    low, high = np.append(-np.inf, knots), np.append(knots, np.inf)
    return np.clip(scores[:, None], low, high) - np.append(0, knots)


def fit_calibration(
    method: str, scores: np.ndarray, y: np.ndarray, weights: Weights = None
) -> Calibration:
    if method == "none":
        return UNCALIBRATED
    knots = np.zeros(0)
    if method == "monotone":
        # Knots follow the events as much as the rows, since that is where decisions are made.
        of_events = np.quantile(scores[y == 1], [0.25, 0.5, 0.8])
        knots = np.union1d(np.quantile(scores, [0.2, 0.5]), of_events)
    # Scores on a small scale need steep slopes, so the pull towards 1 weakens with their variance.
    ridge, prior = min(float(scores.var()), 1), np.ones(len(knots) + 1)
    evidence = None if weights is None else _as_evidence_of_events(y, weights)
    intercept, slopes = fit_non_negative(
        _ramps(scores, knots), y, ridge=ridge, prior=prior, weights=evidence
    )
    return Calibration(method, intercept, knots, np.maximum(slopes, MIN_SLOPE))


def _as_evidence_of_events(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Scaled so that the rarer outcome, which limits what can be learnt, counts as its rows do."""
    rarer = weights[y == (np.average(y, weights=weights) < 0.5)]
    return weights * as_evidence(rarer).sum() / rarer.sum()


def cross_fitted_risk(
    method: str, scores: np.ndarray, rows: Rows, fold: np.ndarray, *, first_rate: float
) -> np.ndarray:
    """Each row's risk under a map fitted without its fold; in time order, on the earlier ones.

    The first period has none before it, so it is shifted to `first_rate`, its training rows' own.
    """
    risk = expit(scores)
    if method == "none":
        return risk
    for k in np.unique(fold):
        held, teaching = fold == k, rows.may_teach(fold, k)
        if teaching.any():
            fitted = fit_calibration(
                method, scores[teaching], rows.y[teaching], part_of(rows.weights, teaching)
            )
            risk[held] = fitted.risk(scores[held])
        else:
            risk[held] = _shifted_to(first_rate, scores[held], part_of(rows.weights, held))
    return risk


def _shifted_to(rate: float, scores: np.ndarray, weights: Weights) -> np.ndarray:
    reach = np.abs(scores).max() + abs(logit(rate)) + 1
    shift = brentq(lambda by: np.average(expit(scores + by), weights=weights) - rate, -reach, reach)
    return expit(scores + shift)


def choose_calibration(
    scores: np.ndarray,
    rows: Rows,
    fold: np.ndarray,
    method: str,
    *,
    first_rate: float,
    straight: bool = False,
) -> tuple[Calibration, np.ndarray, dict[str, float]]:
    """Fit a map to out-of-fold scores. With `auto`, the simplest that no other clearly beats.

    Returns the map, each row's cross-fitted risk under it, and each map's log loss. A
    `straight` one has no knots.
    """
    y, groups, weights = rows.y, rows.groups, rows.weights
    risks = {m: cross_fitted_risk(m, scores, rows, fold, first_rate=first_rate) for m in METHODS}
    losses = {name: log_losses(y, risk) for name, risk in risks.items()}
    if method == "auto":
        method = "none"
        for rival in METHODS[1:]:
            gain = mean_estimate(losses[method] - losses[rival], groups, weights)
            method = rival if gain.value > EVIDENCE * gain.error else method
    method = "sigmoid" if straight and method == "monotone" else method
    mean_losses = {name: float(np.average(loss, weights=weights)) for name, loss in losses.items()}
    return fit_calibration(method, scores, y, weights), risks[method], mean_losses

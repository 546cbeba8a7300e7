"""Penalised linear fits by Newton's method, on plain arrays.

scikit-learn's solvers take one penalty for all columns and no sign constraints; the spline model,
the blend and the calibration maps need those. Tests hold these fits against scikit-learn's.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, optimize
from scipy.special import expit

from bakeoff.core.weights import Weights, or_ones

HESSIAN_ROWS = 40_000  # curvature is taken from this many rows; the gradient always uses all
MAX_STEPS = 100  # a sound fit takes about five
MAX_HALVINGS = 60  # of one step

# From outcomes and scores: each row's loss, slope and curvature.
Loss = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
# From the penalised curvature, the penalised gradient and the coefficients: the next coefficients.
Step = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class NotConverged(ArithmeticError):
    """Newton's method found no minimum."""


def logistic_loss(y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    risk = expit(score)
    return (
        np.log(1 + np.exp(-np.abs(score))) + np.maximum(score, 0) - y * score,
        risk - y,
        risk * (1 - risk),
    )


def squared_hinge(y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    side = 2.0 * y - 1
    shortfall = np.maximum(1 - side * score, 0)
    return shortfall**2, -2 * side * shortfall, 2.0 * (shortfall > 0)


def plain_step(hessian: np.ndarray, gradient: np.ndarray, coef: np.ndarray) -> np.ndarray:
    factor = linalg.cho_factor(hessian, lower=True, check_finite=False)
    return coef - linalg.cho_solve(factor, gradient, check_finite=False)


def step_within(limits: np.ndarray) -> Step:
    """A step after which `limits @ coef` is 0 or more. The start has to keep to that too."""

    def step(hessian: np.ndarray, gradient: np.ndarray, coef: np.ndarray) -> np.ndarray:
        root, free = linalg.cholesky(hessian, lower=True), plain_step(hessian, gradient, coef)
        # The dual of the nearest allowed point is a least-squares problem in non-negative weights.
        pushes = linalg.solve_triangular(root, limits.T, lower=True)
        weights = optimize.nnls(pushes, -root.T @ free, maxiter=30 * len(limits))[0]
        return free + linalg.solve_triangular(root.T, pushes @ weights)

    return step if len(limits) else plain_step


def curvature(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(design) > HESSIAN_ROWS:
        # Rows are kept in proportion to their curvature, so that rare events are not missed.
        marks = np.floor(np.cumsum(weights) * (HESSIAN_ROWS / max(weights.sum(), 1e-300)))
        weights = np.diff(marks, prepend=0) * (weights.sum() / HESSIAN_ROWS)
    if not weights.all():
        design, weights = design[weights > 0], weights[weights > 0]
    scaled = design * np.sqrt(weights).astype(design.dtype)[:, None]
    hessian = (scaled.T @ scaled).astype(float)
    # Rounding in float32 must not leave the matrix indefinite.
    hessian.flat[:: len(hessian) + 1] *= 1 + 100 * np.finfo(design.dtype).eps
    return hessian


def newton(
    design: np.ndarray,
    y: np.ndarray,
    ridge: np.ndarray,
    *,
    weights: np.ndarray | float = 1.0,
    start: np.ndarray | None = None,
    loss: Loss = logistic_loss,
    step: Step = plain_step,
    lasso: np.ndarray | float = 0.0,
    only_steps: int | None = None,
    tolerance: float = 0.01,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise `sum(weights * loss) + sum(ridge * coef**2) / 2 + sum(lasso * abs(coef))`.

    A `lasso` needs a `step` that honours it. Stops once a step gains less than `tolerance`, and
    returns the coefficients with the last penalised Hessian. Raises `NotConverged` if no step
    does, unless `only_steps` asks for no more than so many.
    """
    ridge = np.maximum(ridge, 1e-6)

    def evaluate(coef: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        losses, slopes, curves = loss(y, (design @ coef.astype(design.dtype)).astype(float))
        penalty = ridge @ coef**2 / 2 + np.sum(lasso * np.abs(coef))
        return float(np.sum(weights * losses) + penalty), weights * slopes, weights * curves

    coef = np.zeros(design.shape[1]) if start is None else start
    objective, slopes, curves = evaluate(coef)
    for _ in range(only_steps or MAX_STEPS):
        hessian = curvature(design, curves)
        hessian.flat[:: len(hessian) + 1] += ridge
        move = step(hessian, slopes.astype(design.dtype) @ design + ridge * coef, coef) - coef
        for _ in range(MAX_HALVINGS):
            reached, slopes, curves = evaluate(coef + move)
            if reached <= objective + tolerance:
                break
            move = move / 2
        else:
            raise NotConverged("Newton's method did not converge: no step lowers the loss")
        coef, gained, objective = coef + move, objective - reached, reached
        if gained < tolerance:
            return coef, hessian
    if only_steps is None:
        raise NotConverged(f"Newton's method did not converge in {MAX_STEPS} steps")
    return coef, hessian


def fit_non_negative(
    columns: np.ndarray,
    y: np.ndarray,
    *,
    ridge: float = 1.0,
    prior: np.ndarray | None = None,
    weights: Weights = None,
) -> tuple[float, np.ndarray]:
    """Logistic regression whose slopes are 0 or more, drawn towards `prior`.

    Returns the intercept and the slopes.
    """
    prior = np.zeros(columns.shape[1]) if prior is None else prior
    offset = columns @ prior
    floor = np.append(-1e3, -prior)

    def bounded_step(hessian: np.ndarray, gradient: np.ndarray, coef: np.ndarray) -> np.ndarray:
        root = linalg.cholesky(hessian)
        goal = root @ (plain_step(hessian, gradient, coef) - floor)
        return optimize.nnls(root, goal)[0] + floor

    coef, _ = newton(
        np.column_stack([np.ones(len(y)), columns]),
        y,
        np.append(0, np.full(len(prior), ridge)),
        weights=or_ones(weights, len(y)),
        loss=lambda y, score: logistic_loss(y, score + offset),
        step=bounded_step,
    )
    return float(coef[0]), np.maximum(coef[1:] + prior, 0)

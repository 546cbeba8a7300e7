"""Synthetic worlds with known truth. Each gives a table with outcome `y`, and true risks."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

from bakeoff import demo


def _table(X, risk, rng, **more):
    table = pd.DataFrame(X, columns=[f"x{k:02d}" for k in range(X.shape[1])])
    return table.assign(**more, y=(rng.random(len(X)) < risk).astype(int)), risk


def loans(rows, seed):
    table, risk = demo.loans(rows, seed)
    return table.drop(columns="application_id").rename(columns={"default": "y"}), risk


def deliveries(rows, seed):
    table, risk = demo.deliveries(rows, seed)
    return table.drop(columns=["order_id", "late"]).assign(y=(table["late"] == "yes") * 1), risk


def straight(rows, seed):
    """Log-odds linear in six of twelve correlated columns."""
    rng = np.random.default_rng(seed)
    X = 0.9 * rng.normal(size=(rows, 12)) + 0.45 * rng.normal(size=(rows, 1))
    return _table(X, expit(-2 + X[:, :6] @ [0.9, -0.7, 0.6, 0.4, -0.3, 0.2]), rng)


def tangled(rows, seed):
    """Most of the signal is in interactions and steps."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 10))
    a, b, c, d, e = X[:, :5].T
    score = -2.2 + 0.8 * a * b + 1.5 * ((c > 0.3) & (d < 0)) + np.sin(2 * e) + 0.5 * a
    return _table(X, expit(score), rng)


def patients(rows, seed):
    """Five visits each. A patient's hidden frailty makes their rows alike."""
    rng = np.random.default_rng(seed)
    patient = np.arange(rows) // 5
    shared = rng.normal(size=(patient[-1] + 1, 4))[patient]
    X = np.column_stack([shared[:, :3], rng.normal(size=(rows, 3))])
    risk = expit(-1.8 + X @ [0.8, -0.6, 0.3, 0.5, 0.3, 0] + 1.5 * shared[:, 3])
    return _table(X, risk, rng, patient_id=patient)


def noise(rows, seed):
    table, _ = loans(rows, seed)
    outcome = np.random.default_rng([seed, 1]).random(rows) < 0.25
    return table.assign(y=outcome * 1), np.full(rows, 0.25)


def wide(rows, seed, columns=30, categories=12):
    """For scale: curves, an interaction and gaps; a fifth of the columns are categories."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns - columns // 5)).round(3)
    codes = rng.integers(categories, size=(columns // 5, rows))
    effect = np.random.default_rng(0).normal(0, 0.5, categories)[codes[0]]
    score = -2.2 + X[:, 0] + 0.5 * X[:, 1] ** 2 + 0.7 * X[:, 2] * X[:, 3] + (X[:, 4] > 1) + effect
    X[rng.random(rows) < 0.05, 5] = np.nan
    labels = [f"level {k}" for k in range(categories)]
    more = {f"c{k}": pd.Categorical.from_codes(column, labels) for k, column in enumerate(codes)}
    return _table(X, expit(score), rng, **more)


def rivals(rows, seed, weights, group_size=1):
    """One independent column per weight. Columns of equal weight are equally good.

    Runs of `group_size` rows share much of each column, and a hidden part of their risk.
    """
    rng = np.random.default_rng(seed)
    X, hidden = rng.normal(size=(rows, len(weights))), 0
    if group_size > 1:
        shared = rng.normal(size=(rows, len(weights) + 1))[np.arange(rows) // group_size]
        X, hidden = 0.6 * X + 0.8 * shared[:, 1:], shared[:, 0]
    return _table(X, expit(-1.5 + hidden + X @ weights), rng)


class LeastSquares(ClassifierMixin, BaseEstimator):
    """A linear score on some columns: a quick candidate whose true standing is known."""

    def __init__(self, columns=(0,)):
        self.columns = columns

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        self.coef_ = np.linalg.lstsq(X[:, self.columns], y - y.mean())[0]
        return self

    def decision_function(self, X):
        return X[:, self.columns] @ self.coef_


def subscriber_settings(logs):
    """Those of the demo client, with its logs as DataFrames."""
    times = {"invoices": "issued", "tickets": "opened"}
    return {
        "data": {"target": "churned", "id": "customer_id"},
        "history": {
            "logs": {
                n: {"file": log, "key": "customer_id", "time": times[n]} for n, log in logs.items()
            },
            "as_of": "2026-01-01",
        },
        "economics": {"event_cost": "6 * monthly_charges", "success_rate": 0.3, "action_cost": 15},
    }

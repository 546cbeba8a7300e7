"""Contests between candidates whose true standing is known, judged by bakeoff's own test."""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

import worlds
from bakeoff.core.rows import Rows
from bakeoff.engine.fits import FoldResult
from bakeoff.models.family import log_odds
from bakeoff.parameters import Economics, Selection
from bakeoff.pipelines.handoffs import Development
from bakeoff.pipelines.model_selection import folds
from bakeoff.pipelines.model_selection.fold_scores import calibrated_risks
from bakeoff.pipelines.model_selection.ranking import Standings
from bakeoff.pipelines.model_selection.trials import Entry
from bakeoff.stats.comparison import verdict
from bakeoff.stats.metrics import roc_auc

DESIGNS = ("two repeats", "one repeat", "groups", "time order")
METRICS = ("roc_auc", "average_precision", "log_loss", "brier", "profit")
MONEY = Economics(event_cost=8000, false_alarm_cost=1200)
FIRST_SEED = 3000
# Without the last column, the AUC is lower by 0.02: for least squares, and for a tree of depth 4.
GAP_WEIGHTS = {0: np.array([0.7, 0.7, 0.7, 0.467]), 4: np.array([0.7, 0.7, 0.7, 0.76])}


def equal_called_worse(design, depth, rows, seed):
    """Seven candidates, each with a column of its own beside three that all have. By metric."""
    weights = np.array([0.4] * 7 + [0.7] * 3)
    called = _called_worse(weights, [[k, 7, 8, 9] for k in range(7)], design, depth, rows, seed)
    return called.any(axis=1)


def gap_found(design, depth, rows, seed):
    """Nine candidates, each with a useless column of its own. The first lacks a useful one."""
    columns = [[0, 1, 2, 4], *([0, 1, 2, 3, k] for k in range(5, 13))]
    weights = np.append(GAP_WEIGHTS[depth], np.zeros(9))
    return _called_worse(weights, columns, design, depth, rows, seed)[:, 0]


def true_gap(depth, rows, seed):
    """What the first of those candidates loses in AUC, on fresh rows."""
    trained = rows * 16 // 25
    table, _ = worlds.rivals(trained + 50_000, seed, np.append(GAP_WEIGHTS[depth], 0))
    y, X = table.pop("y").to_numpy(), table.to_numpy(dtype=np.float32)
    fold = np.arange(trained), np.arange(trained, len(y))
    with_it, without = (
        roc_auc(y[trained:], _fold(X[:, own], y, fold, depth).scores)
        for own in ([0, 1, 2, 3, 4], [0, 1, 2, 4])
    )
    return with_it - without


def _called_worse(weights, columns, design, depth, rows, seed):
    """Metrics by candidates. A fifth of `rows` would be sealed for the test, and is not drawn."""
    count, size = rows * 4 // 5, 5 if design == "groups" else 1
    table, _ = worlds.rivals(count, FIRST_SEED + seed, weights, group_size=size)
    y, X = table.pop("y").to_numpy(), table.to_numpy(dtype=np.float32)
    order = np.arange(count)
    known = Rows(y, order // size if size > 1 else None, order if design == "time order" else None)
    selection = Selection(effort="quick", repeats=1 if design == "one repeat" else 2)
    plan = folds.plan(known, selection, seed)
    entries = {
        f"m{k}": Entry(None, [_fold(X[:, own], y, fold, depth) for fold in plan.outer], [])
        for k, own in enumerate(columns)
    }
    development = Development(
        None, X, known, {}, None, (), (), {}, {}, None, rows - count, "", None, (), {}
    )
    risks, called = calibrated_risks(entries, plan, development, "auto"), []
    for metric in METRICS:
        scores = risks.by_profit(MONEY) if metric == "profit" else risks.by_metric(metric)
        standings = Standings(metric, 0, scores, None, plan.test_to_train)
        best = standings.best_first[0]
        called.append([verdict(standings.compare(name, best), 0) == "worse" for name in entries])
    return np.array(called)


def _fold(X, y, fold, depth):
    """Least squares, or with a `depth` a tree, which a few rows can change altogether."""
    train, test = fold
    if not depth:
        return FoldResult({}, X[test] @ np.linalg.lstsq(X[train], y[train] - y[train].mean())[0])
    tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=3, random_state=0)
    return FoldResult({}, log_odds(tree.fit(X[train], y[train]).predict(X[test]), 0.03))

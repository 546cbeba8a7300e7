"""A random forest, grown by XGBoost's forest mode, which is several times faster on binned rows."""

import math

import numpy as np

from bakeoff.features.encoding import Encoded
from bakeoff.models.booster import Trees, start_booster
from bakeoff.models.family import Family, Setting, Supports, log_odds, positive

TREE_ROWS = 20_000  # on large tables each tree draws this many rows
TREE_BUDGET = 250_000  # trees times training rows, where no number of trees is set
FLOOR = 0.002


class Forest(Trees):
    def scores(self, rows: Encoded) -> np.ndarray:
        return log_odds(self.margins(rows), FLOOR)

    def contributions(self, rows: Encoded) -> np.ndarray:
        """Changes in risk along each tree's path, rescaled to the change in log-odds."""
        shares, risk = self.shares(rows, exact=False), self.margins(rows)
        moved = shares.sum(axis=1)
        change = log_odds(risk, FLOOR) - log_odds(risk - moved, FLOOR)
        return shares * np.divide(change, moved, out=np.ones(len(rows)), where=moved != 0)[:, None]


def fit(train: Encoded, setting: Setting) -> Forest:
    root = train.X.shape[1] ** -0.5
    named = {None: min(1.3 * root, 1), "sqrt": root}
    share = named.get(setting["max_features"]) or positive(setting, "max_features")
    # Trees on few rows are noisier and cheaper, so there are more of them.
    trees = np.clip(TREE_BUDGET // len(train), 64, 256)
    trees = trees if setting["n_estimators"] is None else positive(setting, "n_estimators")
    options = {
        "objective": "reg:squarederror",
        "learning_rate": 1,
        "reg_lambda": 0,
        "num_parallel_tree": math.ceil(trees * setting.get("times", 1)),
        "subsample": min(positive(setting, "max_samples"), TREE_ROWS / len(train)),
        "colsample_bynode": share,
        "min_child_weight": positive(setting, "min_samples_leaf"),
        "max_depth": setting["max_depth"] or 0,
        "max_leaves": 0 if setting["max_depth"] else len(train),
    }
    booster, matrix = start_booster(train, setting, options)
    booster.update(matrix, 0)
    return Forest.of(booster)


def rough(setting: Setting) -> Setting:
    """A sixth of the trees is enough to tell settings apart."""
    return setting | {"times": 1 / 6}


def final(setting: Setting, growth: float) -> Setting:
    return setting | {"times": setting["refine"]}


RANDOM_FOREST = Family(
    "a random forest",
    50,
    fit,
    {
        "min_samples_leaf": [3, 8],
        "n_estimators": [None],
        "max_features": [None],
        "max_samples": [0.5],
        "max_depth": [12],
        "max_bin": [64],
        "class_weight": [None],
        "refine": [3],
    },
    rough=rough,
    final=final,
    supports=Supports(reasons="along paths"),
)

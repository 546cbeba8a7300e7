"""A random forest, grown by XGBoost's forest mode, which is several times faster on binned rows."""

import numpy as np

from bakeoff.models.booster import Trees, start_booster
from bakeoff.models.encoding import Encoded
from bakeoff.models.family import Family, Setting, log_odds, positive

TREE_ROWS = 20_000  # on large tables each tree draws this many rows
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
    width = train.X.shape[1]
    share = width**-0.5 if setting["max_features"] == "sqrt" else positive(setting, "max_features")
    options = {
        "objective": "reg:squarederror",
        "learning_rate": 1,
        "reg_lambda": 0,
        "num_parallel_tree": int(positive(setting, "n_estimators")),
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
    """A quarter of the trees is enough to tell settings apart."""
    return setting | {"n_estimators": -(-positive(setting, "n_estimators") // 4)}


def final(setting: Setting, growth: float) -> Setting:
    return setting | {"n_estimators": setting["n_estimators"] * setting["refine"]}


RANDOM_FOREST = Family(
    "a random forest",
    50,
    fit,
    {
        "min_samples_leaf": [2, 8],
        "n_estimators": [48],
        "max_features": [0.35],
        "max_samples": [0.5],
        "max_depth": [12],
        "max_bin": [64],
        "class_weight": [None],
        "refine": [4],
    },
    rough=rough,
    final=final,
)

"""A random forest, grown by XGBoost's forest mode, which is several times faster on binned rows."""

import math

import numpy as np

from bakeoff.features.encoding import Encoded
from bakeoff.models import random_splits
from bakeoff.models.booster import Trees, start_booster
from bakeoff.models.family import Family, Setting, Supports, log_odds, positive

TREE_ROWS = 20_000  # on large tables each tree draws this many rows
TREE_BUDGET = 250_000  # trees times training rows, where no number of trees is set
TINY_LEAF_TREES = 160
TUNING_TREES = 128  # tuning takes its share of no more than these
FLOOR = 0.002


class Forest(Trees):
    def scores(self, rows: Encoded) -> np.ndarray:
        return log_odds(self.margins(rows), FLOOR)

    def contributions(self, rows: Encoded) -> np.ndarray:
        """Changes in risk along each tree's path, rescaled to the change in log-odds."""
        shares, risk = self.shares(rows, shapley=False), self.margins(rows)
        moved = shares.sum(axis=1)
        change = log_odds(risk, FLOOR) - log_odds(risk - moved, FLOOR)
        return shares * np.divide(change, moved, out=np.ones(len(rows)), where=moved != 0)[:, None]


def fit(train: Encoded, setting: Setting) -> Forest:
    root = train.X.shape[1] ** -0.5
    named = {None: min(1.3 * root, 1), "sqrt": root}
    share = named.get(setting["max_features"]) or positive(setting, "max_features")
    leaf, trees = positive(setting, "min_samples_leaf"), _tree_count(setting, len(train))
    if setting["splits"] not in ("best", "random"):
        raise ValueError(f"splits must be best or random, not {setting['splits']!r}")
    # Only the best splits can keep to directions.
    if setting["splits"] == "random" and not train.encoder.rules.has_directions:
        return Forest(
            random_splits.grow(
                train,
                train.weights(setting["class_weight"]),
                trees,
                TREE_ROWS,
                max_features=float(share),
                min_samples_leaf=math.ceil(leaf),
                max_depth=setting["max_depth"],
            )
        )
    options = {
        "objective": "reg:squarederror",
        "learning_rate": 1,
        "reg_lambda": 0,
        "num_parallel_tree": trees,
        "subsample": min(positive(setting, "max_samples"), TREE_ROWS / len(train)),
        "colsample_bynode": share,
        "min_child_weight": leaf,
        "max_depth": setting["max_depth"] or 0,
        "max_leaves": 0 if setting["max_depth"] else len(train),
    }
    booster, matrix = start_booster(train, setting, options)
    booster.update(matrix, 0)
    return Forest.of(booster)


def _tree_count(setting: Setting, rows: int) -> int:
    if setting["n_estimators"] is not None:
        trees = positive(setting, "n_estimators")
    else:
        # Trees on few rows, or with tiny leaves, are noisier, so there are more of them.
        fewest = TINY_LEAF_TREES if setting["min_samples_leaf"] < 2 else 64
        trees = np.clip(TREE_BUDGET // rows, fewest, 256)
    times = setting.get("times", 1)
    return math.ceil(times * (min(trees, TUNING_TREES) if times < 1 else trees))


def rough(setting: Setting) -> Setting:
    """A share of the trees tells settings apart. Small leaves are noisier, and need a larger."""
    return setting | {"times": 1 / 6 if positive(setting, "min_samples_leaf") > 4 else 0.3}


def deeper(setting: Setting) -> Setting | None:
    """From leaves of three rows to leaves of one, and from those to random splits."""
    if setting["min_samples_leaf"] == 3:
        fine = {"max_depth": None, "max_samples": 0.7, "refine": min(setting["refine"], 2)}
        return setting | fine | {"min_samples_leaf": 1}
    if setting["min_samples_leaf"] == 1 and setting["splits"] == "best":
        return setting | {"splits": "random"}
    return None


def final(setting: Setting, growth: float) -> Setting:
    return setting | {"times": setting["refine"]}


RANDOM_FOREST = Family(
    "a random forest",
    50,
    fit,
    {
        "min_samples_leaf": [3, 8],
        "splits": ["best"],
        "n_estimators": [None],
        "max_features": [None],
        "max_samples": [0.5],
        "max_depth": [12],
        "max_bin": [64],
        "class_weight": [None],
        "refine": [3],
    },
    deeper=deeper,
    rough=rough,
    final=final,
    supports=Supports(reasons="along paths", directions=True, sql=True),
)

"""Gradient-boosted trees by XGBoost. The number of rounds is learnt in the inner folds."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xgboost

from bakeoff.features.encoding import Encoded
from bakeoff.models.booster import Trees, start_booster
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.models.explaining.trees import tree_table
from bakeoff.models.family import Family, Setting, Supports, Trial, positive, runs
from bakeoff.models.tree import Tree
from bakeoff.stats.logistic import logistic_loss

LOOK_EVERY = 5  # rounds between looks at the validation rows
ROUNDS_GROWTH = 0.3  # more rows bear more rounds, but far fewer than in proportion
OUTER_GROWTH = 1.5  # an outer fold's training rows, over an inner one's
SAMPLED = 4  # times the rows that tuning had
DEEPER = {4: 6, 6: 9, 9: 13}
# Beyond these, Shapley values would take minutes for a batch as large as the table.
SHAPLEY_DEPTH, SHAPLEY_ROWS = 4, 50_000
CURVE_ROWS = 4000  # of the training rows, in the picture of the loss by round
_OURS = ("n_estimators", "early_stopping_rounds", "class_weight", "refine", "rounds")


@dataclass(frozen=True)
class Boosted(Trees):
    shapley: bool = True  # or else its reasons follow each row's paths, which also add up

    def scores(self, rows: Encoded) -> np.ndarray:
        return self.margins(rows)

    def contributions(self, rows: Encoded) -> np.ndarray:
        return self.shares(rows, shapley=self.shapley)

    def explain(self, subject: Subject) -> Tables:
        return super().explain(subject) | {
            "tree": tree_table(_first_tree(self), subject, strict=True),
            "boosting": _loss_by_round(subject),
        }


def _start(
    train: Encoded, setting: Setting, watched: xgboost.DMatrix | None = None
) -> tuple[xgboost.Booster, xgboost.DMatrix]:
    options = {name: value for name, value in setting.items() if name not in _OURS}
    return start_booster(train, setting, options | {"objective": "binary:logistic"}, watched)


def fit(train: Encoded, setting: Setting) -> Boosted:
    booster, matrix = _start(train, setting)
    for round_ in range(setting.get("rounds") or int(positive(setting, "n_estimators"))):
        booster.update(matrix, round_)
    is_small = 0 < setting["max_depth"] <= SHAPLEY_DEPTH and len(train) <= SHAPLEY_ROWS
    return replace(Boosted.of(booster), shapley=is_small)


def watch(
    train: Encoded, valid: np.ndarray, setting: Setting, looks: Sequence[int]
) -> Iterator[tuple[int, np.ndarray]]:
    """Grow one model, and score the ordinal rows `valid` after each of `looks` rounds."""
    watched = xgboost.DMatrix(valid, nthread=1)
    booster, matrix = _start(train, setting, watched)
    for done, look in zip([0, *looks], looks, strict=False):
        for round_ in range(done, look):
            booster.update(matrix, round_)
        yield (
            look,
            booster.predict(watched, output_margin=True, validate_features=False).astype(float),
        )


def path(train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting]) -> list[Trial]:
    """Settings that differ only in `n_estimators` are prefixes of one model."""
    trials: dict[int, Trial] = {}
    for run in runs(settings, "n_estimators"):
        limits = {k: int(positive(settings[k], "n_estimators")) for k in run}
        patience = settings[run[0]]["early_stopping_rounds"]
        regular = range(LOOK_EVERY, max(limits.values()), LOOK_EVERY) if patience else ()
        looks = sorted({*limits.values(), *regular})
        best_loss, best_round, tilt = np.inf, 0, train.tilt(settings[run[0]]["class_weight"])
        for look, scores in watch(train, valid.ordinal, settings[run[0]], looks):
            loss = logistic_loss(y, scores - tilt)[0].mean()
            if loss < best_loss or not patience:
                best_loss, best_round = loss, look
                trials |= {k: Trial(scores, {"rounds": look}) for k in run if look <= limits[k]}
            elif look - best_round >= patience:
                break
    return [trials[k] for k in range(len(settings))]


def deeper(setting: Setting) -> Setting | None:
    """A deep tree draws its columns split by split, so that it can combine any of them."""
    if setting["max_depth"] not in DEEPER:
        return None
    drawing = {"colsample_bytree": 1, "colsample_bynode": 0.5}
    return setting | drawing | {"max_depth": DEEPER[setting["max_depth"]]}


def smooth(setting: Setting) -> Setting:
    """Half the way to what ships: the inner folds' large steps would understate the family."""
    return final(setting | {"refine": max(setting["refine"] // 2, 1)}, OUTER_GROWTH)


def final(setting: Setting, growth: float) -> Setting:
    """The model that ships has finer bins and smaller steps, more of them on more rows."""
    if not setting["early_stopping_rounds"]:
        return setting
    # Where tuning saw only a sample, the many rows smooth the trees as small steps would.
    smaller = min(setting["refine"], max(round(setting["refine"] * SAMPLED / growth), 1))
    rounds = round(setting["rounds"] * smaller * growth**ROUNDS_GROWTH)
    return setting | {
        "learning_rate": setting["learning_rate"] / smaller,
        "max_bin": min(setting["max_bin"] * setting["refine"], max(setting["max_bin"], 256)),
        "rounds": min(rounds, setting["n_estimators"] * setting["refine"]),
    }


def _first_tree(model: Trees) -> Tree:
    """A booster's first tree, in the form of a lone decision tree."""
    stored = json.loads(model.booster[:1].save_raw("json"))
    tree = {
        k: np.array(v)
        for k, v in stored["learner"]["gradient_booster"]["model"]["trees"][0].items()
    }
    nodes, leaf = np.arange(len(tree["left_children"])), tree["left_children"] < 0
    return Tree(
        depth=len(nodes),
        feature=tree["split_indices"],
        threshold=tree["split_conditions"],
        left=np.where(leaf, nodes, tree["left_children"]),
        right=np.where(leaf, nodes, tree["right_children"]),
        gaps_go_left=tree["default_left"].astype(bool),
        score=np.where(leaf, tree["split_conditions"], 0),
        cover=tree["sum_hessian"],
        gain=tree["loss_changes"],
    )


def _loss_by_round(subject: Subject) -> pd.DataFrame:
    """Log loss on the first outer fold with the shipped setting, and for half as long again."""
    train, held_out, y = subject.first_fold()
    stop, shown = subject.setting["rounds"], min(len(train), CURVE_ROWS)
    looks = np.union1d(np.linspace(1, 1.5 * stop, 30).astype(int), [stop]).tolist()
    watched = np.vstack([train.ordinal[:shown], held_out.ordinal])
    records = [
        {
            "round": look,
            "training": logistic_loss(train.y[:shown], scores[:shown])[0].mean(),
            "held_out": logistic_loss(y, scores[shown:])[0].mean(),
            "shipped": look == stop,
        }
        for look, scores in watch(train, watched, dict(subject.setting), looks)
    ]
    return pd.DataFrame(records)


XGBOOST = Family(
    "gradient-boosted trees (XGBoost)",
    40,
    fit,
    {
        "max_depth": [2, 4],
        "learning_rate": [0.15],
        "n_estimators": [600],
        "early_stopping_rounds": [15],
        "subsample": [0.8],
        "colsample_bytree": [0.6],
        "reg_lambda": [2],
        "max_bin": [64],
        "class_weight": [None],
        "refine": [4],
    },
    other_settings=(
        *("min_child_weight", "gamma", "reg_alpha", "scale_pos_weight", "max_delta_step"),
        *("colsample_bylevel", "colsample_bynode", "max_leaves", "grow_policy"),
    ),
    deeper=deeper,
    path=path,
    smooth=smooth,
    final=final,
    supports=Supports(reasons="exact", directions=True, sql=True),
)

# Every tree sees all rows and columns, and keeps only the splits that chance would not give. Where
# a few rules hold all the signal, the other families only add noise around them.
XGBOOST_PRUNED = replace(
    XGBOOST,
    title="pruned gradient-boosted trees",
    complexity=44,
    grid={
        **XGBOOST.grid,
        "max_depth": [3],
        "gamma": [8],
        "learning_rate": [0.3],
        "n_estimators": [40],
        "early_stopping_rounds": [5],
        "subsample": [1],
        "colsample_bytree": [1],
        "refine": [2],
    },
    deeper=None,
    smooth=dict,
)

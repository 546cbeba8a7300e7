"""Gradient-boosted trees by LightGBM, an extra."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bakeoff.features.encoding import Encoded
from bakeoff.models.family import Family, Predictor, Setting, Supports, is_sound_tree, prefix_path


@dataclass(frozen=True)
class LightTrees(Predictor):
    stored: str

    def __getstate__(self) -> dict[str, Any]:
        return {"stored": self.stored}

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.stored)

    def scores(self, rows: Encoded, rounds: int = 0) -> np.ndarray:
        return self.booster.predict(
            rows.ordinal, raw_score=True, num_iteration=rounds, num_threads=1
        )

    def contributions(self, rows: Encoded) -> np.ndarray:
        return self.booster.predict(rows.ordinal, pred_contrib=True)[:, :-1]

    def is_sound(self, features: int) -> bool:
        def arrays(name: str) -> list[np.ndarray]:
            lines = re.findall(rf"^{name}=(.*)$", self.stored, re.MULTILINE)
            return [np.array(line.split(), dtype=int) for line in lines]

        trees = zip(*map(arrays, ("left_child", "right_child", "split_feature")), strict=True)
        for left, right, feature in trees:
            # LightGBM lists the splits alone, and numbers the leaves from -1 downwards.
            leaves = np.full(len(left) + 1, -1)
            left, right = (np.where(c < 0, len(c) - 1 - c, c) for c in (left, right))
            nodes = [np.append(values, leaves) for values in (left, right, feature)]
            if not is_sound_tree(nodes[0], nodes[1], nodes[2], features):
                return False
        return True


def fit(train: Encoded, setting: Setting) -> LightTrees:
    import lightgbm

    options = dict(
        setting, objective="binary", num_threads=1, seed=0, verbose=-1, force_row_wise=True
    )
    rows = lightgbm.Dataset(
        train.ordinal, train.y, weight=train.weights(options.pop("class_weight"))
    )
    if (rules := train.encoder.rules).has_directions:
        options["monotone_constraints"] = rules.directions_of(range(train.X.shape[1])).tolist()
    rounds = int(options.pop("n_estimators"))
    return LightTrees(lightgbm.train(options, rows, rounds).model_to_string())


LIGHTGBM = Family(
    "gradient-boosted trees (LightGBM)",
    42,
    fit,
    {
        "num_leaves": [4, 16],
        "n_estimators": [50, 100, 200, 400],
        "learning_rate": [0.06],
        "colsample_bytree": [0.6],
        "class_weight": [None],
    },
    other_settings=("max_depth", "min_child_samples", "reg_alpha", "reg_lambda", "max_bin"),
    path=prefix_path(fit),
    supports=Supports(reasons="exact", directions=True),
    needs="lightgbm",
)

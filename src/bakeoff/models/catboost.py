"""Gradient-boosted symmetric trees by CatBoost, an extra."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bakeoff.features.encoding import Encoded
from bakeoff.models.family import Family, Predictor, Setting, Supports, prefix_path


@dataclass(frozen=True)
class CatTrees(Predictor):
    stored: np.ndarray

    def __getstate__(self) -> dict[str, Any]:
        return {"stored": self.stored}

    @cached_property
    def booster(self) -> Any:
        from catboost import CatBoost

        return CatBoost().load_model(blob=self.stored.tobytes())

    def scores(self, rows: Encoded, rounds: int = 0) -> np.ndarray:
        return self.booster.predict(rows.ordinal, "RawFormulaVal", ntree_end=rounds, thread_count=1)

    def contributions(self, rows: Encoded) -> np.ndarray:
        from catboost import Pool

        return self.booster.get_feature_importance(Pool(rows.ordinal), type="ShapValues")[:, :-1]


def fit(train: Encoded, setting: Setting) -> CatTrees:
    from catboost import CatBoostClassifier

    options = dict(setting, thread_count=1, random_seed=0, verbose=False, allow_writing_files=False)
    weights = train.weights(options.pop("class_weight"))
    model = CatBoostClassifier(**options).fit(train.ordinal, train.y, sample_weight=weights)
    with TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder) / "trees.cbm"))
        return CatTrees(np.fromfile(path, dtype=np.uint8))


CATBOOST = Family(
    "gradient-boosted trees (CatBoost)",
    43,
    fit,
    {
        "depth": [4, 6],
        "n_estimators": [50, 100, 200, 400],
        "learning_rate": [0.1],
        "border_count": [64],
        "class_weight": [None],
    },
    other_settings=("l2_leaf_reg", "random_strength", "subsample", "rsm", "min_data_in_leaf"),
    path=prefix_path(fit),
    supports=Supports(reasons="exact"),
    needs="catboost",
)

"""What the families that XGBoost grows have in common."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import xgboost

from bakeoff.features.encoding import Encoded
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.models.explaining.trees import gain_table
from bakeoff.models.family import Predictor, Setting, is_sound_tree

# Binning takes as long as twenty rounds, so the families and settings of a fold share it.
_binned: WeakKeyDictionary[Encoded, dict[Any, xgboost.DMatrix]] = WeakKeyDictionary()


def start_booster(
    train: Encoded,
    setting: Setting,
    options: dict[str, Any],
    watched: xgboost.DMatrix | None = None,
) -> tuple[xgboost.Booster, xgboost.DMatrix]:
    """An empty single-threaded booster, and the binned rows to grow it on."""
    bins, class_weight = setting["max_bin"], setting["class_weight"]
    key = bins, class_weight
    weights, matrices = train.weights(class_weight), _binned.setdefault(train, {})
    if key not in matrices:
        weight = weights if class_weight is not None or train.has_weights else None
        matrices[key] = xgboost.QuantileDMatrix(
            train.ordinal, train.y, weight=weight, max_bin=bins, nthread=1
        )
    base = float(np.average(train.y, weights=weights))
    fixed = {"nthread": 1, "seed": 0, "max_bin": bins, "base_score": base, "verbosity": 0}
    # Seeding by round keeps one booster's draws from depending on what the thread grew before.
    fixed["seed_per_iteration"] = True
    if train.encoder.rules.has_directions:
        directions = train.encoder.rules.directions_of(range(train.ordinal.shape[1]))
        fixed["monotone_constraints"] = f"({','.join(map(str, directions))})"
    cached = [matrices[key]] if watched is None else [matrices[key], watched]
    return xgboost.Booster(fixed | options, cached), matrices[key]


@dataclass(frozen=True)
class Trees(Predictor):
    """XGBoost's trees in its own stable format, which holds no code."""

    stored: np.ndarray

    @classmethod
    def of(cls, booster: xgboost.Booster) -> Self:
        return cls(np.frombuffer(booster.save_raw("ubj"), dtype=np.uint8))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "booster"}

    @cached_property
    def booster(self) -> xgboost.Booster:
        return xgboost.Booster(model_file=bytearray(self.stored))

    def margins(self, rows: Encoded) -> np.ndarray:
        found = self.booster.inplace_predict(
            rows.ordinal, predict_type="margin", validate_features=False
        )
        return np.asarray(found, dtype=float)

    def shares(self, rows: Encoded, *, shapley: bool) -> np.ndarray:
        """The margin split among the features: by Shapley values, or along the row's paths."""
        matrix = xgboost.DMatrix(rows.ordinal)
        return self.booster.predict(matrix, pred_contribs=True, approx_contribs=not shapley)[:, :-1]

    def explain(self, subject: Subject) -> Tables:
        return {"gain": gain_table(self.gains(len(subject.features)), subject)}

    def gains(self, columns: int) -> np.ndarray:
        totals = self.booster.get_score(importance_type="total_gain")
        return np.array([totals.get(f"f{k}", 0.0) for k in range(columns)])

    def is_sound(self, features: int) -> bool:
        stored = self.stored.tobytes()
        left, right, feature = (
            _stored_arrays(stored, name)
            for name in (b"left_children", b"right_children", b"split_indices")
        )
        trees = zip(left, right, feature, strict=True)
        return bool(left) and all(is_sound_tree(*tree, features) for tree in trees)


def _stored_arrays(stored: bytes, name: bytes) -> list[np.ndarray]:
    """Each tree's array of that name, read from the UBJSON before XGBoost is given it."""
    return [
        np.frombuffer(stored, ">i4", count=int.from_bytes(found[1]), offset=found.end())
        for found in re.finditer(name + rb"\[\$l#L(.{8})", stored, re.DOTALL)
    ]

"""What the two families that XGBoost grows have in common."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import xgboost

from bakeoff.models.encoding import Encoded
from bakeoff.models.family import Setting


def start_booster(
    train: Encoded,
    setting: Setting,
    options: dict[str, Any],
    watched: xgboost.DMatrix | None = None,
) -> tuple[xgboost.Booster, xgboost.DMatrix]:
    """An empty single-threaded booster, and the binned rows to grow it on."""
    weights = train.weights(setting["class_weight"])
    bins = setting["max_bin"]
    matrix = xgboost.QuantileDMatrix(
        train.ordinal,
        train.y,
        weight=None if setting["class_weight"] is None else weights,
        max_bin=bins,
        nthread=1,
    )
    base = float(np.average(train.y, weights=weights))
    fixed = {"nthread": 1, "seed": 0, "max_bin": bins, "base_score": base, "verbosity": 0}
    cached = [matrix] if watched is None else [matrix, watched]
    return xgboost.Booster(fixed | options, cached), matrix


@dataclass(frozen=True)
class Trees:
    """XGBoost's trees in its own stable format, which holds no code."""

    stored: np.ndarray

    @classmethod
    def of(cls, booster: xgboost.Booster) -> Self:
        return cls(np.frombuffer(booster.save_raw("ubj"), dtype=np.uint8))

    def __getstate__(self) -> dict[str, Any]:
        return {"stored": self.stored}

    @cached_property
    def booster(self) -> xgboost.Booster:
        return xgboost.Booster(model_file=bytearray(self.stored))

    def margins(self, rows: Encoded) -> np.ndarray:
        found = self.booster.inplace_predict(
            rows.ordinal, predict_type="margin", validate_features=False
        )
        return np.asarray(found, dtype=float)

    def shares(self, rows: Encoded, *, exact: bool) -> np.ndarray:
        """The margin split among the features: Shapley values if `exact`, else along each path."""
        matrix = xgboost.DMatrix(rows.ordinal)
        return self.booster.predict(matrix, pred_contribs=True, approx_contribs=not exact)[:, :-1]

"""No model: every row gets the training rows' event rate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from bakeoff.features.encoding import Encoded
from bakeoff.models.family import Family, Predictor, Setting, Supports


@dataclass(frozen=True)
class Constant(Predictor):
    score: float

    def scores(self, rows: Encoded) -> np.ndarray:
        return np.full(len(rows), self.score)


def fit(train: Encoded, setting: Setting) -> Constant:
    return Constant(float(logit(np.average(train.y, weights=train.weights(None)))))


BASELINE = Family(
    "the no-model baseline",
    0,
    fit,
    supports=Supports(reasons="exact", reading=True, directions=True, sql=True, blending=False),
)

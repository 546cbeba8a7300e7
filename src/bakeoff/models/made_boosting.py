"""Boosted trees on the features, and on those made of them inside each training fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.features.encoding import Encoded
from bakeoff.features.made import Made, WithMade, column_sources
from bakeoff.features.prospecting import make_features
from bakeoff.models import boosting
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.models.explaining.trees import gain_table
from bakeoff.models.family import Predictor, Setting, Trial


@dataclass(frozen=True)
class BoostedOnMade(Predictor):
    made: tuple[Made, ...]
    trees: boosting.Boosted

    def scores(self, rows: Encoded) -> np.ndarray:
        return self.trees.scores(WithMade.of(rows, self.made))

    def contributions(self, rows: Encoded) -> np.ndarray:
        return self._by_feature(self.trees.contributions(WithMade.of(rows, self.made)))

    def _by_feature(self, parts: np.ndarray) -> np.ndarray:
        """A made column's part is shared equally by the features that it is made of."""
        sources = column_sources(self.made)
        own, of_made = np.hsplit(parts.astype(float), [parts.shape[1] - len(sources)])
        for features, part in zip(sources, of_made.T, strict=True):
            own[:, features] += part[:, None] / len(features)
        return own

    def explain(self, subject: Subject) -> Tables:
        names = [feature.name for feature in subject.features]
        made_names = [name for each in self.made for name in each.names(names)]
        gains = self.trees.gains(len(names) + len(made_names))
        shares = gains[len(names) :] / (gains.sum() or 1)
        made = pd.DataFrame({"model": subject.name, "made_feature": made_names, "share": shares})
        return {
            "gain": gain_table(self._by_feature(gains[None])[0], subject),
            "made_features": made[shares > 0].sort_values("share", ascending=False, kind="stable"),
        }

    def is_sound(self, features: int) -> bool:
        return self.trees.is_sound(features + len(column_sources(self.made)))


def fit(train: Encoded, setting: Setting) -> BoostedOnMade:
    made, with_made = make_features(train)
    return BoostedOnMade(made, boosting.fit(with_made, setting))


def path(train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting]) -> list[Trial]:
    made, with_made = make_features(train)
    return boosting.path(with_made, WithMade.of(valid, made), y, settings)


XGBOOST_MADE = replace(
    boosting.XGBOOST,
    title="gradient-boosted trees on made features",
    complexity=45,
    fit=fit,
    # Other draws and a heavier penalty than XGBoost's own family has, so that a blend gains by it
    # even where no feature is worth making.
    grid={
        **boosting.XGBOOST.grid,
        "max_depth": [5],
        "colsample_bytree": [1],
        "colsample_bynode": [0.25],
        "reg_lambda": [10],
        "min_child_weight": [0.5],
    },
    deeper=None,
    smooth=dict,
    path=path,
    holds_rows=True,
)

"""The development rows with their folds, and all that is learnt of the features inside a fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold
from bakeoff.features.encoding import Encoded, encode_training
from bakeoff.features.rules import Rules
from bakeoff.features.screening import screen
from bakeoff.features.text import cross_fitted_text_scores, fit_text_score
from bakeoff.stats.metrics import METRICS

OUTER = -1  # in place of an inner fold's number: the outer fold itself


@dataclass
class _OuterFold:
    """Kept for the other families that a worker fits on this fold."""

    number: int
    X: np.ndarray
    levels: np.ndarray
    rules: Rules
    encoded: dict[int, tuple[Encoded, Encoded]] = field(default_factory=dict)


@dataclass
class Problem:
    """All that a worker needs. Folds hold positions among the development rows."""

    X: np.ndarray
    rows: Rows
    levels: np.ndarray
    outer: Sequence[Fold] = ()
    inner: Sequence[Sequence[Fold]] = ()
    metric: str = "roc_auc"
    texts: Mapping[int, sparse.csr_array] = field(default_factory=dict)  # n-grams, by feature
    screening: bool = False
    rules: Rules = Rules()
    _latest: _OuterFold | None = field(default=None, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}

    def whole(self) -> tuple[Encoded, np.ndarray | None]:
        """All rows for training, and the features that the screen keeps of them."""
        if not self.screening:
            return encode_training(self.X, self.rows, self.levels, self.rules), None
        kept = screen(self.X, self.rows.y, self.levels)
        levels, rules = self.levels[kept], self.rules.take(kept)
        return encode_training(self.X[:, kept], self.rows, levels, rules), kept

    def fold(self, outer: int, inner: int) -> Fold:
        return self.outer[outer] if inner == OUTER else self.inner[outer][inner]

    def encoded(self, outer: int, inner: int = OUTER) -> tuple[Encoded, Encoded]:
        """A fold's training and held-out rows."""
        if self._latest is None or self._latest.number != outer:
            self._latest = self._prepare(outer)
        X, encoded = self._latest.X, self._latest.encoded
        if inner not in encoded:
            fold = self.fold(outer, inner)
            train = encode_training(
                X[fold.train], self.rows.take(fold.train), self._latest.levels, self._latest.rules
            )
            encoded[inner] = train, Encoded(train.encoder, X[fold.test])
        return encoded[inner]

    def merit(self, rows: Rows, scores: np.ndarray) -> float:
        metric = METRICS[self.metric]
        return metric.sign * metric.compute(rows.y, expit(scores), rows.fit_weights)

    def _prepare(self, outer: int) -> _OuterFold:
        """Text scores and the screen come from an outer fold's training rows alone.

        Its inner folds share them, since those only choose between settings.
        """
        train, test = self.outer[outer]
        X, rows = self.X.copy() if self.texts else self.X, self.rows.take(train)
        for feature, ngrams in self.texts.items():
            X[train, feature] = cross_fitted_text_scores(ngrams[train], rows)
            X[test, feature] = fit_text_score(ngrams[train], rows.y).of(ngrams[test])
        if not self.screening:
            return _OuterFold(outer, X, self.levels, self.rules)
        kept = screen(X[train], rows.y, self.levels)
        return _OuterFold(outer, X[:, kept], self.levels[kept], self.rules.take(kept))

"""Nearest neighbours: every k from one pass over the distances.

Coordinates are rounded to a fine grid, so distances are exact whole numbers, and all rows tied at
the k-th distance vote. A row's score therefore never depends on the batch it is in.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bakeoff.features.encoding import Encoded
from bakeoff.models.family import Family, Predictor, Setting, Supports, Trial, log_odds, positive

MAX_ROWS = 10_000  # larger tables keep a random sample: scoring costs time for every row kept
BLOCK_ROWS = 128  # whose distances are held at once
STEPS = 12  # grid steps per standard deviation


def _on_grid(rows: Encoded) -> np.ndarray:
    # float32 holds whole numbers exactly up to 2**24, which 1,000 clipped columns stay below.
    points = np.round(rows.dense * STEPS)
    return points if points.shape[1] <= 1000 else points.astype(float)


@dataclass(frozen=True)
class Neighbours(Predictor):
    points: np.ndarray  # a column per training row, events first
    lengths: np.ndarray
    events: int
    k: int

    def scores(self, rows: Encoded) -> np.ndarray:
        return self.scores_for(rows, [self.k])[0]

    def scores_for(self, rows: Encoded, ks: Sequence[int]) -> np.ndarray:
        ks = [min(k, len(self.lengths)) for k in ks]
        queries, rate = -2 * _on_grid(rows), self.events / len(self.lengths)
        risk = np.empty((len(ks), len(rows)))
        for start in range(0, len(rows), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            distance = queries[block] @ self.points
            distance += self.lengths
            nearest = np.sort(np.partition(distance, max(ks) - 1, axis=1)[:, : max(ks)], axis=1)
            row, column = np.divmod(np.flatnonzero(distance <= nearest[:, -1:]), distance.shape[1])
            reach, is_event = distance[row, column], column < self.events
            for position, k in enumerate(ks):
                voting = reach <= nearest[row, k - 1]
                votes = np.bincount(row, voting & is_event)
                risk[position, block] = (votes + rate) / (np.bincount(row, voting) + 1)
        return log_odds(risk)


def fit(train: Encoded, setting: Setting) -> Neighbours:
    kept = np.random.default_rng(0).permutation(train.repeated_by_weight())[:MAX_ROWS]
    kept = kept[np.argsort(-train.y[kept], kind="stable")]
    points = np.ascontiguousarray(_on_grid(train)[kept].T)
    k = int(positive(setting, "n_neighbors"))
    return Neighbours(points, np.sum(points**2, axis=0), int(train.y[kept].sum()), k)


def path(train: Encoded, valid: Encoded, y: np.ndarray, settings: Sequence[Setting]) -> list[Trial]:
    ks = [int(positive(setting, "n_neighbors")) for setting in settings]
    return [Trial(scores) for scores in fit(train, settings[0]).scores_for(valid, ks)]


KNN = Family(
    "nearest neighbours",
    70,
    fit,
    {"n_neighbors": [15, 31, 61, 121]},
    path=path,
    holds_rows=True,
    supports=Supports(blending=False),
)

"""One decision tree."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from bakeoff.features.encoding import Encoded
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.models.explaining.trees import gain_table, tree_table
from bakeoff.models.family import (
    Family,
    Predictor,
    Setting,
    Supports,
    log_odds,
)

PARENT_ROWS = 10  # a node's rate is pulled towards its parent's, so that no leaf claims certainty


@dataclass(frozen=True)
class Tree(Predictor):
    """Arrays by node. A leaf is its own left and right child."""

    depth: int
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    gaps_go_left: np.ndarray
    score: np.ndarray
    cover: np.ndarray
    gain: np.ndarray

    def _walk(self, rows: Encoded) -> list[np.ndarray]:
        """Each row's node at every depth."""
        nodes = [np.zeros(len(rows), dtype=np.intp)]
        for _ in range(self.depth):
            node = nodes[-1]
            value = rows.ordinal[np.arange(len(rows)), self.feature[node]]
            left = np.where(np.isnan(value), self.gaps_go_left[node], value <= self.threshold[node])
            nodes.append(np.where(left, self.left[node], self.right[node]))
        return nodes

    def scores(self, rows: Encoded) -> np.ndarray:
        return self.score[self._walk(rows)[-1]]

    def contributions(self, rows: Encoded) -> np.ndarray:
        """Each split's change in log-odds goes to the feature that it splits on."""
        parts, nodes = np.zeros(rows.X.shape), self._walk(rows)
        for node, child in pairwise(nodes):
            parts[np.arange(len(rows)), self.feature[node]] += self.score[child] - self.score[node]
        return parts

    def explain(self, subject: Subject) -> Tables:
        gains = np.bincount(self.feature, self.gain, minlength=len(subject.features))
        return {"gain": gain_table(gains, subject), "tree": tree_table(self, subject, strict=False)}


def fit(train: Encoded, setting: Setting) -> Tree:
    options = {name: value for name, value in setting.items() if name != "class_weight"}
    learner = DecisionTreeClassifier(random_state=0, **options)
    grown = learner.fit(train.ordinal, train.y, train.weights(setting["class_weight"])).tree_
    nodes, leaf = np.arange(grown.node_count), grown.children_left < 0
    left, right = (
        np.where(leaf, nodes, side) for side in (grown.children_left, grown.children_right)
    )
    cover, rate = grown.weighted_n_node_samples, grown.value[:, 0, 1].copy()
    for node in nodes[~leaf]:
        for child in (left[node], right[node]):
            rate[child] += (rate[node] - rate[child]) * PARENT_ROWS / (cover[child] + PARENT_ROWS)
    impurity = grown.impurity * cover
    return Tree(
        depth=grown.max_depth,
        feature=np.where(leaf, 0, grown.feature),
        threshold=grown.threshold.copy(),
        left=left,
        right=right,
        gaps_go_left=grown.missing_go_to_left.astype(bool),
        score=log_odds(rate, 1e-4),
        cover=cover.copy(),
        gain=np.where(leaf, 0, impurity - impurity[left] - impurity[right]),
    )


TREE = Family(
    "a decision tree",
    20,
    fit,
    {"min_samples_leaf": [10], "class_weight": [None], "max_depth": [3, 5, 8]},
    other_settings=("criterion", "min_samples_split", "max_features", "ccp_alpha"),
    supports=Supports(reasons="exact", reading=True, sql=True, blending=False),
)

"""Which candidates are worse than the best, and which are tied with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bakeoff.parameters import Economics, Selection
from bakeoff.pipelines.handoffs import Development
from bakeoff.policy.policy import Policy
from bakeoff.stats.comparison import Comparison, fold_p_values, verdict
from bakeoff.stats.paired import PairedScores


@dataclass(frozen=True)
class Standings:
    metric: str
    margin: float  # in the metric's units
    scores: PairedScores
    profit: PairedScores | None  # with economics
    test_to_train: float

    @property
    def best_first(self) -> list[str]:
        return sorted(self.scores.names, key=lambda name: -self.scores.by_fold(name).mean())

    def compare(self, name: str, best: str) -> Comparison:
        estimate, p_adjusted = self.scores.among_all(name, best)
        differences = self.scores.by_fold(name) - self.scores.by_fold(best)
        return Comparison(*estimate, *fold_p_values(differences, self.test_to_train), p_adjusted)

    def earns_less(self, name: str, best: str) -> bool:
        """`best` was not picked for its profit, so this pair is judged alone."""
        if self.profit is None or self.metric == "profit":
            return False
        return self.profit.difference(name, best).high < 0

    def is_tied(self, name: str, best: str) -> bool:
        """Not worse than the best, within the margin of it, and not clearly earning less."""
        found = self.compare(name, best)
        is_close = verdict(found, self.margin) != "worse" and found.difference >= -self.margin
        return is_close and not self.earns_less(name, best)

    def tied_among(self, best_first: Sequence[str]) -> list[str]:
        return [name for name in best_first if self.is_tied(name, best_first[0])]


def margin_in_units(selection: Selection, development: Development, economics: Economics) -> float:
    """For profit, the margin is a share of what perfect foresight would earn on 1,000 rows."""
    if selection.metric != "profit":
        return selection.margin
    gain = Policy.at_break_even(economics).amounts(development.extra_columns).gain(development.y)
    return selection.margin * 1000 * float(np.maximum(gain, 0).mean())

"""Which candidates are worse than the best, and which are tied with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bakeoff.parameters import Economics, Selection
from bakeoff.pipelines.handoffs import Development
from bakeoff.policy.allocation import best_of
from bakeoff.policy.policy import Policy
from bakeoff.stats.comparison import Comparison, fold_p_values, verdict
from bakeoff.stats.paired import PairedScores

# On noise, a chance pattern in the table helps in every fold, so scores vary more than rows show.
ON_NOISE = 1.15


@dataclass(frozen=True)
class Standings:
    metric: str
    margin: float  # in the metric's units
    scores: PairedScores
    profit: PairedScores | None  # with economics
    test_to_train: float
    evidence: PairedScores | None = None  # of an experiment: the Qini, whatever the metric

    @property
    def best_first(self) -> list[str]:
        return sorted(self.scores.names, key=lambda name: -self.scores.by_fold(name).mean())

    def compare(self, name: str, best: str) -> Comparison:
        estimate, p_adjusted = self.scores.among_all(name, best)
        differences = self.scores.by_fold(name) - self.scores.by_fold(best)
        return Comparison(*estimate, *fold_p_values(differences, self.test_to_train), p_adjusted)

    def beats_baseline(self, name: str) -> bool:
        found = self.compare("baseline", name)
        return found.difference + ON_NOISE * (found.high - found.difference) < 0

    def may_match(self, name: str, best: str) -> bool:
        """Whether the rows leave it open that this candidate is better than the best scorer."""
        return verdict(self.compare(name, best), self.margin) == "undecided"

    def tied_among(self, best_first: Sequence[str]) -> list[str]:
        """Those not worse than the first, within the margin of it, and not clearly earning less."""
        best, profit = best_first[0], self.profit
        found = {name: self.compare(name, best) for name in best_first}
        close = [
            name
            for name, each in found.items()
            if verdict(each, self.margin) != "worse" and each.difference >= -self.margin
        ]
        if profit is None or self.metric == "profit":
            return close
        # The best was not picked for its profit, so that pair is judged alone. The richest was.
        richest = max(close, key=lambda name: profit.by_fold(name).mean())
        return [
            name
            for name in close
            if profit.difference(name, best).high >= 0
            and profit.among_all(name, richest)[0].high >= 0
        ]


def margin_in_units(selection: Selection, development: Development, economics: Economics) -> float:
    """For profit, the margin is a share of what perfect foresight would earn on 1,000 rows."""
    if selection.metric != "profit":
        return selection.margin
    arms = development.experiment.treated if development.experiment else ()
    amounts = Policy.at_break_even(economics, arms).amounts(development.extra_columns)
    gain = amounts.gain(development.y)
    return (
        selection.margin
        * 1000
        * float(np.average(best_of(np.atleast_2d(gain))[1], weights=development.rows.weights))
    )

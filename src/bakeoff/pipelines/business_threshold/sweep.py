"""Profit at every threshold, and whether any clearly beats break-even."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.policy.allocation import Allocation, pick
from bakeoff.policy.amounts import Amounts
from bakeoff.policy.policy import Policy
from bakeoff.stats.intervals import Estimate, mean_estimate

# Standard errors by which the best threshold must win. It is the best of many, hence more than 2.
EVIDENCE = 3.0
# On fewer changed rows, which may all have gone one way, the standard error itself is noise.
FEWEST_CHANGED = 30


@dataclass(frozen=True)
class OutOfFold:
    """Out-of-fold rows, on which policies are priced."""

    risk: np.ndarray
    rows: Rows
    amounts: Amounts
    batch: int
    measured: np.ndarray | None = None  # of an experiment: what each action did earn on each row

    @property
    def y(self) -> np.ndarray:
        return self.rows.y

    def mean(self, values: np.ndarray) -> float:
        """Over all that the rows stand for."""
        return float(np.average(np.broadcast_to(values, self.y.shape), weights=self.rows.weights))

    def allocate(self, policy: Policy, only: int | None = None) -> Allocation:
        """`only` is the number of the one action that may be used."""
        open_to = True if only is None else policy.only(only)
        return policy.allocate(
            self.risk, self.amounts, self.batch, weights=self.rows.weights, open_to=open_to
        )

    def act(self, policy: Policy) -> np.ndarray:
        return self.allocate(policy).choice

    def earned(self, choice: np.ndarray) -> np.ndarray:
        if self.measured is None:
            return self.amounts.earned(choice, self.y)
        return pick(self.measured, choice)

    def profit(self, choice: np.ndarray, less: np.ndarray | None = None) -> Estimate:
        """Per 1,000 rows. With `less`, the paired difference from that of other choices."""
        earned = self.earned(choice) - (0 if less is None else self.earned(less))
        return mean_estimate(1000 * earned, self.rows.groups, self.rows.weights)


def sweep(out_of_fold: OutOfFold, policy: Policy) -> pd.DataFrame:
    """A row per threshold: `acted_share`, `profit_per_1000` with its interval, and `lead`.

    `lead` is the profit over `policy`'s own, in standard errors of that difference.
    """
    centre = policy.threshold or out_of_fold.mean(out_of_fold.risk)
    thresholds = np.union1d(np.arange(101) / 100, centre * 2 ** (np.arange(-16, 17) / 8))
    own = out_of_fold.act(policy)
    records = []
    for threshold in thresholds[thresholds <= 1].tolist():
        act = out_of_fold.act(replace(policy, threshold=threshold))
        profit, lead = out_of_fold.profit(act), out_of_fold.profit(act, less=own)
        enough = lead.error > 0 and np.count_nonzero(act - own) >= FEWEST_CHANGED
        records.append(
            (threshold, out_of_fold.mean(act), *profit, lead.value / lead.error if enough else 0)
        )
    columns = ["threshold", "acted_share", "profit_per_1000", "low", "high", "lead"]
    return pd.DataFrame(records, columns=columns)


def choose_policy(out_of_fold: OutOfFold, at_break_even: Policy) -> Policy:
    """Break-even, unless the best threshold beats it by more than noise, counted both ways."""
    if at_break_even.threshold is None:
        return at_break_even
    table = sweep(out_of_fold, at_break_even)
    best = table.loc[table["profit_per_1000"].idxmax()]
    if not best["lead"] > EVIDENCE:
        return at_break_even
    rival = replace(at_break_even, threshold=float(best["threshold"]))
    usual = out_of_fold.act(at_break_even)
    # The noise is also taken from the risks themselves: a run of rows with no event shows none.
    changed = out_of_fold.act(rival) != usual
    swing = out_of_fold.amounts.gain(np.ones(1)) - out_of_fold.amounts.gain(np.zeros(1))
    noise = 1000 * swing[0] * np.linalg.norm(changed * out_of_fold.rows.luck(out_of_fold.risk))
    lead = best["profit_per_1000"] - out_of_fold.profit(usual).value
    return rival if lead > EVIDENCE * noise else at_break_even

"""What acting on a row costs and saves. Money is measured against doing nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bakeoff.core.errors import InputError
from bakeoff.parameters import AMOUNTS
from bakeoff.policy.allocation import pick
from bakeoff.stats.performance import Stakes
from bakeoff.tables.words import find_column

Amount = Any  # a number, or an array with one for each row; see `Amounts.of_several`


@dataclass(frozen=True)
class Amounts:
    event_cost: Amount  # or the event's value, where it is wanted
    success_rate: Amount  # the events that acting prevents or adds, as a share of the risk
    action_cost: Amount
    false_alarm_cost: Amount

    @classmethod
    def of_several(cls, actions: Sequence["Amounts"]) -> "Amounts":
        """With an axis for the actions in front, which `gain` then has too."""
        if len(actions) == 1:
            return actions[0]
        own = (_stacked([getattr(each, name) for each in actions]) for name in AMOUNTS[1:])
        return cls(actions[0].event_cost, *own)

    def gain(self, risk: np.ndarray) -> np.ndarray:
        """What acting on each row earns. Given 0/1 outcomes for `risk`, what it did earn."""
        saved = risk * self.success_rate * self.event_cost
        return saved - self.action_cost - (1 - risk) * self.false_alarm_cost

    def earned(self, choice: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The gain of each row's choice."""
        return pick(self.gain(y), choice)

    def swing(self, choice: np.ndarray) -> np.ndarray:
        """How much more each row's choice earns if the row has the event than if not."""
        ones = np.ones(len(choice))
        return self.earned(choice, ones) - self.earned(choice, 1 - ones)

    def chosen(self, choice: np.ndarray) -> "Amounts":
        """Those of one action for each row."""
        return Amounts(*(pick(a, choice) if np.ndim(a) == 2 else a for a in vars(self).values()))

    def stakes(self, y: np.ndarray) -> Stakes:
        return Stakes(self.gain(y), y * self.event_cost)

    @property
    def break_even(self) -> float | None:
        """The risk at which acting gains nothing; None where each row has its own."""
        if any(np.ndim(amount) for amount in vars(self).values()):
            return None
        costs = self.action_cost + self.false_alarm_cost
        return costs / (self.success_rate * self.event_cost + self.false_alarm_cost)

    @property
    def shared_break_even(self) -> float | None:
        """The one of all rows, where their amounts keep their proportions, as a loan's two do."""
        costs, swings = np.broadcast_arrays(
            self.action_cost + self.false_alarm_cost,
            self.success_rate * self.event_cost + self.false_alarm_cost,
        )
        if not swings.any():
            return None
        cut = float(costs.sum() / swings.sum())
        return cut if np.allclose(costs, cut * swings, atol=0) else None

    def take(self, rows: np.ndarray) -> "Amounts":
        return Amounts(*(_of_rows(amount, rows) for amount in vars(self).values()))


def _of_rows(amount: Amount, rows: np.ndarray) -> Amount:
    differs_by_row = np.ndim(amount) > 0 and np.shape(amount)[-1] > 1
    return amount[..., rows] if differs_by_row else amount


def _stacked(values: Sequence[Amount]) -> np.ndarray:
    return np.array(np.broadcast_arrays(*map(np.atleast_1d, values)), dtype=float)


def column_amount(
    amount: str, column: str, typed: Mapping[str, np.ndarray], strict: bool
) -> np.ndarray:
    values = typed[find_column(column, typed, f"economics.{amount}")]
    most = 1 if amount.endswith("success_rate") else np.inf
    usable = (values >= 0) & (values <= most)
    if not strict and (usable.any() or len(values) == 1):
        return np.where(usable, values, np.nan)
    for fault, bad in (
        ("empty or unreadable", np.isnan(values)),
        ("negative", values < 0),
        ("above 1", values > most),
    ):
        if bad.any():
            raise InputError(
                f"economics.{amount} is '{column}', which is {fault} in "
                f"{bad.sum():,} of {len(values):,} rows. Correct those cells, or give a number or "
                "an expression that bounds it, such as greatest(amount, 0)."
            )
    return values

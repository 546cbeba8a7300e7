"""What acting on a row costs and saves. Money is measured against doing nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bakeoff.core.errors import InputError
from bakeoff.stats.performance import Stakes
from bakeoff.tables.words import find_column

Amount = Any  # a number, or an array with one for each row


@dataclass(frozen=True)
class Amounts:
    event_cost: Amount
    success_rate: Amount
    action_cost: Amount
    false_alarm_cost: Amount

    def gain(self, risk: np.ndarray) -> np.ndarray:
        """What acting on each row earns. Given 0/1 outcomes for `risk`, what it did earn."""
        saved = risk * self.success_rate * self.event_cost
        return saved - self.action_cost - (1 - risk) * self.false_alarm_cost

    def stakes(self, y: np.ndarray) -> Stakes:
        return Stakes(self.gain(y), y * self.event_cost)

    @property
    def break_even(self) -> float | None:
        """The risk at which acting gains nothing; None where each row has its own."""
        if any(np.ndim(amount) for amount in vars(self).values()):
            return None
        costs = self.action_cost + self.false_alarm_cost
        return costs / (self.success_rate * self.event_cost + self.false_alarm_cost)

    def take(self, rows: np.ndarray) -> "Amounts":
        return Amounts(*(a[rows] if np.ndim(a) else a for a in vars(self).values()))


def column_amount(
    amount: str, column: str, typed: Mapping[str, np.ndarray], strict: bool
) -> np.ndarray:
    values = typed[find_column(column, typed, f"economics.{amount}")]
    most = 1 if amount == "success_rate" else np.inf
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

"""Payoffs, and the policy that decides whom to act on. Money is measured against doing nothing."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bakeoff.errors import InputError
from bakeoff.parameters import AMOUNTS, Economics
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


@dataclass(frozen=True)
class Policy:
    """Act above `threshold`, or with none wherever the gain is positive; largest gain first."""

    terms: dict[str, float | str]  # each amount: a number, or the name of its column
    currency: str = ""
    capacity: float | None = None
    threshold: float | None = None

    @classmethod
    def at_break_even(cls, economics: Economics) -> Self:
        terms = {name: getattr(economics, name) for name in AMOUNTS}
        threshold = None if economics.columns else Amounts(**terms).break_even
        return cls(terms, economics.currency, economics.capacity, threshold)

    @property
    def columns(self) -> list[str]:
        return [term for term in self.terms.values() if isinstance(term, str)]

    def amounts(self, typed: Mapping[str, np.ndarray]) -> Amounts:
        """The amounts for some rows, given their typed columns."""
        return Amounts(
            **{
                name: _column_amount(name, term, typed) if isinstance(term, str) else term
                for name, term in self.terms.items()
            }
        )

    def limit(self, rows: int, batch: int | None = None) -> int:
        """How many of `rows` may be acted on. A count is per batch; by default the rows are one."""
        if self.capacity is None:
            return rows
        share = self.capacity if self.capacity < 1 else self.capacity / (batch or rows)
        return min(rows, math.floor(share * rows + 1e-6))

    def pays(self, risk: np.ndarray, amounts: Amounts) -> np.ndarray:
        """Where acting is worth it, whatever the capacity."""
        return amounts.gain(risk) > 0 if self.threshold is None else risk > self.threshold

    def act(self, risk: np.ndarray, amounts: Amounts, batch: int | None = None) -> np.ndarray:
        act = self.pays(risk, amounts)
        limit = self.limit(len(risk), batch)
        if np.count_nonzero(act) > limit:
            order = best_first(amounts.gain(risk))
            act[order[act[order]][limit:]] = False
        return act


def best_first(gain: np.ndarray) -> np.ndarray:
    """Row positions by falling gain; ties keep the order of the file."""
    return np.argsort(-gain, kind="stable")


def money(amount: float, currency: str = "") -> str:
    """Whole units, with cents only where the amount is small: `-USD 1,250`, `€3.40`."""
    digits = (
        f"{abs(amount):,.0f}" if abs(amount) >= 100 or amount % 1 == 0 else f"{abs(amount):.2f}"
    )
    gap = " " if currency[-1:].isalpha() else ""
    return f"{'-' if amount <= -0.005 else ''}{currency}{gap}{digits}"


def _column_amount(amount: str, column: str, typed: Mapping[str, np.ndarray]) -> np.ndarray:
    values = typed[find_column(column, typed, f"economics.{amount}")]
    most = 1 if amount == "success_rate" else np.inf
    for fault, bad in (
        ("empty or unreadable", np.isnan(values)),
        ("negative", values < 0),
        ("above 1", values > most),
    ):
        if bad.any():
            raise InputError(
                f"economics.{amount} is the column '{column}', which is {fault} in "
                f"{bad.sum():,} of {len(values):,} rows. Correct those cells, or give a number."
            )
    return values

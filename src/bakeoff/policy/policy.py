"""The policy that decides whom to act on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from bakeoff.core.weights import Weights, or_ones
from bakeoff.parameters import AMOUNTS, Economics
from bakeoff.policy.amounts import Amounts, column_amount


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

    def amounts(self, typed: Mapping[str, np.ndarray], *, strict: bool = True) -> Amounts:
        """The amounts for some rows. Unless `strict`, one that cannot be used is NaN."""
        return Amounts(
            **{
                name: column_amount(name, term, typed, strict) if isinstance(term, str) else term
                for name, term in self.terms.items()
            }
        )

    def limit(self, rows: float, batch: int | None = None) -> float:
        """How many of `rows` may be acted on. A count is per batch; by default the rows are one."""
        if self.capacity is None:
            return rows
        share = self.capacity if self.capacity < 1 else self.capacity / (batch or rows)
        return min(rows, math.floor(share * rows + 1e-6))

    def pays(self, risk: np.ndarray, amounts: Amounts) -> np.ndarray:
        """Where acting is worth it, whatever the capacity."""
        return amounts.gain(risk) > 0 if self.threshold is None else risk > self.threshold

    def act(
        self,
        risk: np.ndarray,
        amounts: Amounts,
        batch: int | None = None,
        lots: np.ndarray | None = None,
        weights: Weights = None,
    ) -> np.ndarray:
        """A row takes up as much of the capacity as it stands for."""
        act, weights = self.pays(risk, amounts), or_ones(weights, len(risk))
        if self.capacity and weights @ act > (limit := self.limit(weights.sum(), batch)):
            order = best_first(amounts.gain(risk), lots)
            listed = order[act[order]]
            act[listed[np.cumsum(weights[listed]) > limit]] = False
        return act


def best_first(gain: np.ndarray, lots: np.ndarray | None = None) -> np.ndarray:
    """Row positions by falling gain. Ties go by lot, since a file may be sorted by its outcome."""
    if lots is None:
        lots = np.random.default_rng(0).random(len(gain))
    return np.lexsort((lots, -gain))

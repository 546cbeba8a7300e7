"""From a batch's risks, and any effects, to each row's action. Arrays are in file order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.policy.allocation import best_first, best_of, pick
from bakeoff.policy.amounts import Amounts
from bakeoff.policy.effects import Effects
from bakeoff.policy.policy import Policy
from bakeoff.stats.performance import TOP_SHARE


@dataclass(frozen=True)
class Texts:
    """A column in which few texts stand many times."""

    distinct: list[str]
    positions: np.ndarray

    def where(self, rows: np.ndarray, text: str) -> "Texts":
        return Texts([*self.distinct, text], np.where(rows, len(self.distinct), self.positions))

    def tolist(self) -> list[str]:
        return [self.distinct[k] for k in self.positions.tolist()]

    def series(self) -> pd.Series:
        return pd.Series(self.distinct, dtype="str").take(self.positions).reset_index(drop=True)


@dataclass(frozen=True)
class Plan:
    order: np.ndarray  # best first
    flagged: np.ndarray  # acted on or a control; with no policy, the top of the list
    choice: np.ndarray  # of a flagged row; 0 for any other
    best: np.ndarray  # the choice or, where there is none, the one that came nearest
    gain: np.ndarray  # of `best`
    amounts: Amounts | None  # of `best`


def rank_only(merit: np.ndarray, lots: np.ndarray) -> Plan:
    """With no economics. `merit` is the risk, or each arm's benefit."""
    best, most = best_of(np.atleast_2d(merit), -np.inf)
    order, flagged = best_first(most, lots), np.zeros(len(lots), dtype=bool)
    flagged[order[: round(TOP_SHARE * len(lots))]] = True
    return Plan(order, flagged, np.zeros_like(best), best, np.full(len(lots), np.nan), None)


def make_plan(
    policy: Policy,
    risk: np.ndarray,
    amounts: Amounts,
    lots: np.ndarray,
    *,
    open_to: np.ndarray | bool = True,
    spared: np.ndarray | None = None,
) -> Plan:
    # Limits are on a batch, and one record is not one.
    rule = policy if len(risk) > 1 else policy.without_limits()
    choice = rule.allocate(risk, amounts, lots=lots, open_to=open_to, spared=spared).choice
    gains = np.atleast_2d(amounts.gain(risk))
    best = np.where(choice > 0, choice, best_of(gains, -np.inf)[0])
    gain = np.where(best > 0, pick(gains, best), np.nan)
    order = best_first(gain, lots)
    order = order[np.argsort(choice[order] == 0, kind="stable")]
    return Plan(order, choice > 0, choice, best, gain, amounts.chosen(best))


def effect_columns(effects: Effects, arms: np.ndarray) -> Mapping[str, Any]:
    """`effect` is that of each row's own arm, counted from 1; of several, each has a column too."""
    columns = {"effect": np.where(arms > 0, pick(effects.values, arms), np.nan)}
    if len(effects.arms) > 1:
        columns |= {
            f"effect_{arm}": own for arm, own in zip(effects.arms, effects.values, strict=True)
        }
    return columns


def named(choice: np.ndarray, names: list[str]) -> Texts:
    return Texts(["", *names], choice)

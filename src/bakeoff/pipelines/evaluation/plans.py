"""What each way of deciding does in a usual batch, and the sums behind the report's what-if.

A gain is `event_cost * success_rate * stake - action_cost * actions - false_alarm_cost * alarms`,
with the average amounts. Each row counts in those three sums by how its own amount compares with
the average, so other averages can be priced without the rows.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.parameters import AMOUNTS
from bakeoff.pipelines.handoffs import PolicyFacts
from bakeoff.policy.amounts import Amounts

MOST_CELLS, CELL_ROWS = 400, 10  # a cell is large enough to show nobody's row
Gains = Callable[[Amounts], np.ndarray]  # of each action on each row


@dataclass(frozen=True)
class Pricing:
    """The test rows. `events` are their outcomes if left alone."""

    facts: PolicyFacts
    rows: Rows
    risk: np.ndarray
    events: np.ndarray
    amounts: Amounts
    expected: Gains
    realised: Gains

    def tables(self, choices: Mapping[str, np.ndarray]) -> dict[str, pd.DataFrame]:
        """The champion's choices come first."""
        return {"plans": self._plans(choices), "what_if": self._cells(next(iter(choices.values())))}

    @cached_property
    def _in_batch(self) -> np.ndarray:
        """The rows of a batch that each test row stands for."""
        return self.rows.all_weights * self.facts.batch_size / self.rows.all_weights.sum()

    def _by_action(self, values: np.ndarray) -> np.ndarray:
        return np.broadcast_to(np.nan_to_num(values), (len(self.facts.actions), len(self.rows)))

    def _parts(self, gains: Gains) -> dict[str, np.ndarray]:
        relative = []
        for name in AMOUNTS:
            usual = np.array([[each.typical_amounts[name]] for each in self.facts.actions.values()])
            own = getattr(self.amounts, name) / np.where(usual > 0, usual, 1)
            relative.append(np.where(usual > 0, own, 1))
        event_cost, success_rate, action_cost, false_alarm_cost = relative
        return {
            "stake": self._by_action(gains(Amounts(event_cost, success_rate, 0, 0))),
            "actions": self._by_action(-gains(Amounts(0, 0, action_cost, 0))),
            "alarms": self._by_action(-gains(Amounts(0, 0, 0, false_alarm_cost))),
        }

    def _plans(self, choices: Mapping[str, np.ndarray]) -> pd.DataFrame:
        amounts = self.amounts
        by_row = {
            "rows": np.ones(1),
            "reached": self.events,
            "changed": self.realised(Amounts(1, amounts.success_rate, 0, 0)),
            "cost": -self.realised(Amounts(0, 0, amounts.action_cost, amounts.false_alarm_cost)),
            "gain": self.realised(amounts),
        }
        by_row = {name: self._by_action(each) for name, each in by_row.items()}
        by_row |= self._parts(self.realised)
        return pd.DataFrame(
            {"plan": plan, "action": action}
            | {
                name: each[k] @ (self._in_batch * (choice == k + 1))
                for name, each in by_row.items()
            }
            for plan, choice in choices.items()
            for k, action in enumerate(self.facts.actions)
        )

    def _cells(self, choice: np.ndarray) -> pd.DataFrame:
        """Rows that the policy treats alike, and that other amounts would move together."""
        amounts = self.amounts
        gain = self._by_action(self.expected(amounts))
        benefit = self._by_action(
            self.expected(Amounts(amounts.event_cost, amounts.success_rate, 0, 0))
        )
        merit = gain if self.facts.limits else benefit / np.maximum(benefit - gain, 1e-9)
        cell = _cell_of_each(choice, merit.max(axis=0))
        parts = self._parts(self.realised)
        parts |= {f"expected_{name}": each for name, each in self._parts(self.expected).items()}
        shared = {
            "cell": np.arange(cell.max() + 1),
            "rows": np.bincount(cell, self._in_batch),
            "lowest_risk": pd.Series(self.risk).groupby(cell).min().round(4),
        }
        return pd.concat(
            (
                pd.DataFrame(
                    {"action": action, **shared}
                    | {
                        name: np.bincount(cell, self._in_batch * each[k])
                        for name, each in parts.items()
                    }
                )
                for k, action in enumerate(self.facts.actions)
            ),
            ignore_index=True,
        )


def _cell_of_each(choice: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """Runs of rows by merit. A run ends where the choice changes, if it has its rows by then."""
    order, size = np.lexsort((merit, choice)), max(CELL_ROWS, len(choice) // MOST_CELLS)
    ends, starts = np.unique(np.cumsum(np.bincount(choice))), [0]
    for end in ends:
        if (rows := end - starts[-1]) >= CELL_ROWS:
            starts += (
                np.linspace(starts[-1], end, max(rows // size, 1) + 1)[1:].astype(int).tolist()
            )
    cell = np.empty(len(choice), dtype=int)
    cell[order] = np.searchsorted(starts[1:-1], np.arange(len(choice)), side="right")
    return cell

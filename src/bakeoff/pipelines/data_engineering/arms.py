"""The arms of an experiment: which one each row had, and what its chance of each was."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.core.pages import percent
from bakeoff.core.rows import Rows
from bakeoff.parameters import MOST_ACTIONS, Data
from bakeoff.tables.cells import map_cells, texts
from bakeoff.tables.words import BLANKS, find_column, meaning

FEWEST_IN_BLOCK = 5  # rows of an arm, for it to count as tried there
FEWEST_OUTCOMES = 10  # of each, in an arm and among its controls, in development
BY_CHANCE = 0.001


@dataclass(frozen=True)
class Arms:
    treatment: str
    block: str | None
    names: tuple[str, ...]  # as mostly typed; the control comes first
    codes: np.ndarray
    blocks: np.ndarray

    def take(self, rows: np.ndarray) -> "Arms":
        return replace(self, codes=self.codes[rows], blocks=self.blocks[rows])

    def added_to(self, rows: Rows) -> Rows:
        """A row's chance of an arm is that arm's share of its block."""
        cell, count = self.blocks * len(self.names) + self.codes, len(self.names)
        size = (self.blocks.max() + 1) * count
        shares = np.bincount(cell, rows.all_weights, size).reshape(-1, count)
        shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        shares[np.bincount(cell, minlength=size).reshape(-1, count) < FEWEST_IN_BLOCK] = 0
        return replace(rows, arms=self.codes, blocks=self.blocks, chances=shares[self.blocks])


def read_arms(table: pd.DataFrame, has_outcome: np.ndarray, data: Data) -> Arms | None:
    """Of the rows that have an outcome."""
    if data.treatment is None:
        return None
    treatment = find_column(data.treatment, table, "data.treatment")
    block = find_column(data.block, table, "data.block") if data.block else None
    keys = pd.Series(map_cells(table[treatment], meaning, object))
    typed = texts(table[treatment])[has_outcome].value_counts(sort=True, ascending=True)
    spelling = {meaning(text): str(text) for text in typed.index}  # the commonest comes last
    control = None if data.control is None else meaning(data.control)
    blanks = BLANKS - {control}
    if count := int((keys.isin(blanks) & has_outcome).sum()):
        raise InputError(
            f"data.treatment is '{treatment}', which is empty in {count:,} rows. If those were "
            "given nothing, fill in the control's value; if they were no part of the experiment, "
            "remove them."
        )
    if not 2 <= len(spelling) <= MOST_ACTIONS + 1:
        raise InputError(
            f"data.treatment is '{treatment}', which has {listed(spelling.values())}. An "
            f"experiment has a control and from 1 to {MOST_ACTIONS} other arms."
        )
    if control not in spelling:
        cause = "is not set" if control is None else f"is '{data.control}', which no row has"
        hint = suggestion(str(data.control), spelling.values())
        raise InputError(
            f"data.control {cause}. Name the value of '{treatment}' that means nothing was done: "
            f"it has {listed(spelling.values(), 12)}.{hint}"
        )
    order = [control, *sorted(spelling.keys() - {control})]
    blocks = np.zeros(len(table), dtype=np.intp)
    if block:
        blocks = pd.factorize(map_cells(table[block], meaning, object), sort=True)[0]
    names = tuple(spelling[key] or "(empty)" for key in order)
    arms = Arms(treatment, block, names, pd.Index(order).get_indexer(keys), blocks)
    _check_outcomes_are_missing_alike(arms.take(arms.codes >= 0), has_outcome[arms.codes >= 0])
    return arms.take(has_outcome)


def check_enough(names: tuple[str, ...], rows: Rows) -> None:
    """On the development rows."""
    for arm, among in enumerate(rows.comparable, start=1):
        own, controls = (rows.take(among & (rows.arms == each)) for each in (arm, 0))
        if min(own.rarer_outcome_count, controls.rarer_outcome_count) < FEWEST_OUTCOMES:
            where = (
                f" An arm counts only in blocks with {FEWEST_IN_BLOCK} rows of it and controls."
                if rows.blocks is not None and rows.blocks.any()
                else ""
            )
            raise InputError(
                f"Among the development rows, the arm '{names[arm]}' has {own.y.sum():,} events in "
                f"{len(own):,} rows, and its controls {controls.y.sum():,} in {len(controls):,}: "
                f"too few to measure an effect, which takes {FEWEST_OUTCOMES} of each outcome on "
                f"both sides.{where} Bring more rows, or remove that arm's."
            )


def _check_outcomes_are_missing_alike(arms: Arms, has_outcome: np.ndarray) -> None:
    """If they are not, the rows that are left differ by more than the arm."""
    sizes = np.maximum(np.bincount(arms.blocks), 1)
    missing = ~has_outcome - (np.bincount(arms.blocks, ~has_outcome) / sizes)[arms.blocks]
    for arm, name in enumerate(arms.names):
        had = arms.codes == arm
        share = (np.bincount(arms.blocks, had) / sizes)[arms.blocks]
        variance = max(missing**2 @ (share * (1 - share)), missing**2 @ (had - share) ** 2)
        chance = 2 * special.ndtr(-abs(missing @ had) / np.sqrt(variance)) if variance else 1
        if chance < BY_CHANCE / len(arms.names):
            own, others = (percent(np.mean(~has_outcome[side]), 1) for side in (had, ~had))
            raise InputError(
                f"No effect can be claimed: {own} of the rows in the arm '{name}' have no outcome, "
                f"against {others} of the others. The rows that are left are no longer a random "
                "draw. Give every row its outcome, whether or not it was reached."
            )

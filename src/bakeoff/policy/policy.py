"""The policy that decides who gets which action."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.core.weights import Weights, or_ones
from bakeoff.parameters import ActionTerms, Economics
from bakeoff.policy.allocation import Allocation, Limit, allocate
from bakeoff.policy.amounts import Amounts, column_amount
from bakeoff.tables.words import meaning

BUDGET, ALL_ACTIONS = "budget", "capacity"  # limits, beside each action's own
ROUNDING = 1e-10  # so that 300 actions at 0.10 fit a budget of 30


@dataclass(frozen=True)
class Action:
    name: str  # empty for the one action of economics that name none
    terms: dict[str, float | str]  # the amounts in which it differs from the others
    capacity: float | None = None

    @property
    def limit_name(self) -> str:
        return f"capacity of {self.name}"


@dataclass(frozen=True)
class Policy:
    """Act above `threshold`, or with none wherever the gain is positive; largest gain first."""

    terms: dict[str, float | str]  # each amount: a number, or the name of its column
    currency: str = ""
    capacity: float | None = None  # of all actions together
    threshold: float | None = None
    actions: tuple[Action, ...] = (Action("", {}),)
    budget: float | None = None
    rest_days: int | None = None
    event_is_wanted: bool = False

    @classmethod
    def at_break_even(cls, economics: Economics, arms: Sequence[str] = ()) -> Self:
        """The `arms` of an experiment, but for its control, are the actions that there can be."""
        named = _of_arms(economics, arms) if arms else economics.actions or {"": _own(economics)}
        assert economics.stake is not None
        terms, capacity = {"event_cost": economics.stake}, economics.capacity
        actions = tuple(Action(name, each.terms, each.capacity) for name, each in named.items())
        if len(actions) == 1:
            (only,) = actions
            terms |= only.terms
            if capacity is None:  # a lone action's capacity is that of all actions
                actions, capacity = (Action(only.name, {}),), only.capacity
            else:
                actions = (Action(only.name, {}, only.capacity),)
        policy = cls(
            terms,
            economics.currency,
            capacity,
            actions=actions,
            budget=economics.budget,
            rest_days=economics.rest_days,
            event_is_wanted=economics.event_value is not None,
        )
        if arms or policy.columns:
            return policy
        return replace(policy, threshold=policy.amounts({}).break_even)

    @property
    def names(self) -> list[str]:
        return [action.name for action in self.actions]

    @property
    def columns(self) -> list[str]:
        every = [term for each in self.actions for term in (self.terms | each.terms).values()]
        return list(dict.fromkeys(term for term in every if isinstance(term, str)))

    @property
    def stake_name(self) -> str:
        return "event_value" if self.event_is_wanted else "event_cost"

    @property
    def sign(self) -> int:
        """Of the change in risk that acting is meant to make."""
        return 1 if self.event_is_wanted else -1

    @property
    def has_limits(self) -> bool:
        return bool(self.capacity or self.budget or any(each.capacity for each in self.actions))

    def named_terms(self, action: Action | None = None) -> dict[str, float | str]:
        """The shared amounts, or all of an action's, as the settings name them."""
        terms = self.terms | (action.terms if action else {})
        return {self.stake_name if k == "event_cost" else k: term for k, term in terms.items()}

    def without_limits(self) -> Self:
        actions = tuple(replace(each, capacity=None) for each in self.actions)
        return replace(self, capacity=None, budget=None, actions=actions)

    def amounts(self, typed: Mapping[str, np.ndarray], *, strict: bool = True) -> Amounts:
        """The amounts for some rows. Unless `strict`, one that cannot be used is NaN."""

        def read(action: Action, name: str, term: float | str) -> np.ndarray | float:
            setting = f"actions.{action.name}.{name}" if name in action.terms else name
            return column_amount(setting, term, typed, strict) if isinstance(term, str) else term

        of_each = []
        for action in self.actions:
            terms = self.named_terms(action)
            stake = terms.pop(self.stake_name)
            own = {name: read(action, name, term) for name, term in terms.items()}
            of_each.append(Amounts(read(action, self.stake_name, stake), **own))
        return Amounts.of_several(of_each)

    def limits(self, amounts: Amounts, rows: float, batch: int | None = None) -> list[Limit]:
        """For so many `rows`. A count or a budget is per batch; by default the rows are one."""
        uses = np.eye(len(self.actions))
        limits = [
            Limit(each.limit_name, most_rows(each.capacity, rows, batch), uses[:, [k]])
            for k, each in enumerate(self.actions)
            if each.capacity
        ]
        if self.capacity:
            most = most_rows(self.capacity, rows, batch)
            limits.append(Limit(ALL_ACTIONS, most, np.ones((len(uses), 1))))
        if self.budget:
            most = self.budget * rows / (batch or rows) * (1 + ROUNDING)
            limits.append(Limit(BUDGET, most, np.atleast_2d(np.nan_to_num(amounts.action_cost))))
        return limits

    def pays(self, risk: np.ndarray, amounts: Amounts) -> np.ndarray:
        """Where an action is worth it, whatever the limits."""
        return self._pays(risk, amounts.gain(risk))

    def _pays(self, risk: np.ndarray, gain: np.ndarray) -> np.ndarray:
        return gain > 0 if self.threshold is None else (risk > self.threshold) & ~np.isnan(gain)

    def allocate(
        self,
        risk: np.ndarray,
        amounts: Amounts,
        batch: int | None = None,
        lots: np.ndarray | None = None,
        weights: Weights = None,
        *,
        open_to: np.ndarray | bool = True,
        spared: np.ndarray | None = None,
        rough: bool = False,
    ) -> Allocation:
        """A row uses up as much as it stands for. `open_to` is by row, or actions by rows."""
        weights = or_ones(weights, len(risk))
        gain = amounts.gain(risk)
        gain = np.where(self._pays(risk, gain) & open_to, gain, -np.inf)
        limits = self.limits(amounts, weights.sum(), batch)
        return allocate(np.atleast_2d(gain), limits, weights, lots, spared, rough=rough)

    def choose(
        self,
        risk: np.ndarray,
        amounts: Amounts,
        batch: int | None = None,
        lots: np.ndarray | None = None,
        weights: Weights = None,
    ) -> np.ndarray:
        """Each row's action, counted from 1, or 0 for none."""
        return self.allocate(risk, amounts, batch, lots, weights).choice

    def only(self, number: int) -> np.ndarray:
        """For `open_to`: that action and no other."""
        return (np.arange(1, len(self.actions) + 1) == number)[:, None]


def most_rows(capacity: float, rows: float, batch: int | None = None) -> float:
    """How many of `rows` a capacity allows. A count is per batch; by default the rows are one."""
    share = capacity if capacity < 1 else capacity / (batch or rows)
    return min(rows, math.floor(share * rows + 1e-6))


def _own(economics: Economics) -> ActionTerms:
    return ActionTerms.model_validate(economics.terms)


def _of_arms(economics: Economics, arms: Sequence[str]) -> dict[str, ActionTerms]:
    """Under the arms' own spelling. With no `actions`, every arm has the one set of amounts."""
    by_meaning = {meaning(arm): arm for arm in arms}
    for name in (name for name in economics.actions if meaning(name) not in by_meaning):
        hint = suggestion(name, arms) or f" Besides the control, it has {listed(arms, 12)}."
        raise InputError(f"economics.actions names '{name}', no arm of data.treatment.{hint}")
    named = {by_meaning[meaning(name)]: each for name, each in economics.actions.items()}
    return named or dict.fromkeys(arms, _own(economics))

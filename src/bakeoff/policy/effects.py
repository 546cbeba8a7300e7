"""Money where the effect of each action is measured, in place of an assumed success rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bakeoff.policy.amounts import Amounts
from bakeoff.policy.policy import Policy


@dataclass(frozen=True)
class Effects:
    arms: Sequence[str]  # without the control
    values: np.ndarray  # arms by rows: the change in risk. NaN beyond the experiment's reach

    def of(self, policy: Policy) -> np.ndarray:
        """Those of the policy's actions."""
        return self.values[[self.arms.index(name) for name in policy.names]]


def with_effects(policy: Policy, amounts: Amounts, risk: np.ndarray, effects: Effects) -> Amounts:
    """Each row's success rate is then its own, and below 0 where acting harms."""
    rates = policy.sign * effects.of(policy) / np.maximum(risk, 1e-300)
    return replace(amounts, success_rate=rates if len(rates) > 1 else rates[0])


def measured_benefits(
    policy: Policy, arms: Sequence[str], observed: np.ndarray, coverage: np.ndarray
) -> np.ndarray:
    """Actions by rows: the events prevented or added. `observed` are doubly robust outcomes."""
    effects = (observed[1:] - observed[0]) * coverage
    return policy.sign * Effects(arms, effects).of(policy)


def measured_gains(
    policy: Policy,
    amounts: Amounts,
    arms: Sequence[str],
    observed: np.ndarray,
    coverage: np.ndarray,
) -> np.ndarray:
    """Actions by rows. `coverage` is arms by rows: for how many each counts, 0 outside a trial."""
    costs = amounts.action_cost + (1 - observed[0]) * amounts.false_alarm_cost
    benefits = measured_benefits(policy, arms, observed, coverage)
    return benefits * amounts.event_cost - costs * Effects(arms, coverage).of(policy)

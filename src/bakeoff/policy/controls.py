"""Leaving some flagged rows untouched, to measure what the action achieves."""

import numpy as np
import pandas as pd

from bakeoff.policy.amounts import Amounts
from bakeoff.policy.policy import Policy, best_first

_OWN_DRAW = np.uint64(0x9E3779B97F4A7C15)  # so that the draw has nothing to do with the tie lots


def drawn(keys: np.ndarray, share: float) -> np.ndarray:
    """A random share that follows from the keys alone, and so is the same in every batch."""
    return pd.util.hash_array(keys ^ _OWN_DRAW) / 2.0**64 < share


def act_around(
    policy: Policy, risk: np.ndarray, amounts: Amounts, lots: np.ndarray, spared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whom to act on, and the controls: spared rows that the list passes before it is full."""
    order = best_first(amounts.gain(risk), lots)
    listed = order[policy.pays(risk, amounts)[order]]
    acted_before = np.cumsum(~spared[listed]) - ~spared[listed]
    reached = np.zeros(len(risk), dtype=bool)
    reached[listed[acted_before < policy.limit(len(risk))]] = True
    return reached & ~spared, reached & spared

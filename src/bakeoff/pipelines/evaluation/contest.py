"""Every finalist, and the policies that need no model, on the test rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.economics import Amounts
from bakeoff.handoffs import Decision
from bakeoff.stats.intervals import Estimate
from bakeoff.stats.performance import Contestant, confusion

HALF = "_at_half"
Figures = dict[tuple[str, str], Estimate]


def line_up(
    risks: Mapping[str, np.ndarray], decision: Decision, amounts: Amounts | None
) -> dict[str, Contestant]:
    """Each model with its decisions at 0.5 and under its policy."""
    if amounts is None:
        return {name: Contestant(risk, {HALF: risk > 0.5}) for name, risk in risks.items()}
    contestants = {}
    for name, risk in risks.items():
        rules = {"": decision.policies[name], HALF: replace(decision.policies[name], threshold=0.5)}
        decisions = {
            key: rule.act(risk, amounts, decision.batch_size) for key, rule in rules.items()
        }
        contestants[name] = Contestant(risk, decisions)
    for name, act in (("everybody", True), ("nobody", False)):
        contestants[name] = Contestant(None, {"": np.full(len(risk), act)})
    return contestants


def confusion_table(contestants: Mapping[str, Contestant], y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": name, "at": "0.5" if suffix else "policy", **confusion(y, act)}
        for name, contestant in contestants.items()
        for suffix, act in contestant.decisions.items()
        if contestant.risk is not None
    )


def figure_table(figures: Figures) -> pd.DataFrame:
    records = [(*key, *estimate) for key, estimate in figures.items()]
    return pd.DataFrame(records, columns=["model", "figure", "value", "low", "high"])

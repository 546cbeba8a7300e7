"""How a model's risks and decisions fared against outcomes, with paired bootstrap intervals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bakeoff.stats.intervals import Draws, bootstrap, weighted_means
from bakeoff.stats.metrics import Ranking, log_losses, ratio

TOP_SHARE = 0.2


class Contestant(NamedTuple):
    """A model's risks, if it has any, and its decisions by suffix: `""` for its policy's."""

    risk: np.ndarray | None
    decisions: Mapping[str, np.ndarray]


class Stakes(NamedTuple):
    """Per row: what acting did gain, and what its event cost if nobody acted."""

    gain: np.ndarray
    loss: np.ndarray


def measure(
    contestants: Mapping[str, Contestant],
    y: np.ndarray,
    stakes: Stakes | None = None,
    groups: np.ndarray | None = None,
    seed: int = 0,
) -> dict[tuple[str, str], Draws]:
    """Every figure by (contestant, name), on resamples that all share. Decisions are held fixed."""

    def figures(weights: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
        return {
            (name, figure): values
            for name, contestant in contestants.items()
            for figure, values in _figures(contestant, y, stakes, weights).items()
        }

    return bootstrap(figures, len(y), groups, seed=seed)


def _figures(
    contestant: Contestant, y: np.ndarray, stakes: Stakes | None, weights: np.ndarray
) -> dict[str, np.ndarray]:
    risk, found = contestant.risk, {}
    if risk is not None:
        ranking = Ranking(y, risk, weights)
        found = {
            "roc_auc": ranking.roc_auc(),
            "average_precision": ranking.average_precision(),
            "capture_at_20": ranking.capture(TOP_SHARE),
            **weighted_means({"log_loss": log_losses(y, risk), "brier": (risk - y) ** 2}, weights),
        }
        found["lift_at_20"] = found["capture_at_20"] / TOP_SHARE
    for suffix, act in contestant.decisions.items():
        per_row = {"events": y, "acted": act, "hits": act * y}
        per_row |= {"gain": act * stakes.gain, "loss": stakes.loss} if stakes else {}
        mean = weighted_means(per_row, weights)
        decided = {
            "acted_share": mean["acted"],
            "precision": ratio(mean["hits"], mean["acted"]),
            "recall": ratio(mean["hits"], mean["events"]),
            "f1": ratio(2 * mean["hits"], mean["acted"] + mean["events"]),
            "accuracy": 1 - mean["acted"] - mean["events"] + 2 * mean["hits"],
        }
        if stakes:
            decided["profit"] = mean["gain"] * len(y)
            decided["profit_per_1000"] = mean["gain"] * 1000
            decided["total_cost"] = (mean["loss"] - mean["gain"]) * len(y)
        found |= {name + suffix: values for name, values in decided.items()}
    return found


def confusion(y: np.ndarray, act: np.ndarray) -> dict[str, int]:
    tn, fn, fp, tp = np.bincount(2 * act.astype(int) + y.astype(int), minlength=4).tolist()
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}

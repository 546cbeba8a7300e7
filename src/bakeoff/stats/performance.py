"""How a model's risks and decisions fared against outcomes, with paired bootstrap intervals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bakeoff.core.weights import Weights, or_ones
from bakeoff.policy.allocation import pick
from bakeoff.stats.intervals import Draws, bootstrap, weighted_means
from bakeoff.stats.metrics import Ranking, Resampler, log_losses, ratio

TOP_SHARE = 0.2


class Contestant(NamedTuple):
    """A model's risks, if it has any, and its choices by suffix: `""` for its policy's."""

    risk: np.ndarray | None
    decisions: Mapping[str, np.ndarray]


class Stakes(NamedTuple):
    """Per row: what each action did gain, and what its event cost if nobody acted."""

    gain: np.ndarray
    loss: np.ndarray


def measure(
    contestants: Mapping[str, Contestant],
    y: np.ndarray,
    stakes: Stakes | None = None,
    groups: np.ndarray | None = None,
    seed: int = 0,
    weights: Weights = None,
) -> dict[tuple[str, str], Draws]:
    """Every figure by (contestant, name), on resamples that all share. Decisions are held fixed.

    Sums of money are for all that the rows stand for.
    """
    population = or_ones(weights, len(y)).sum()
    resamplers = {
        name: Resampler(y, each.risk) for name, each in contestants.items() if each.risk is not None
    }
    per_row = {("", "events"): y} | ({("", "loss"): stakes.loss} if stakes else {})
    for name, (risk, decisions) in contestants.items():
        if risk is not None:
            per_row |= {(name, "log_loss"): log_losses(y, risk), (name, "brier"): (risk - y) ** 2}
        for suffix, choice in decisions.items():
            act = choice > 0
            per_row |= {(name, f"acted{suffix}"): act, (name, f"hits{suffix}"): act * y}
            per_row |= {(name, f"gain{suffix}"): pick(stakes.gain, choice)} if stakes else {}
    means_under = weighted_means(per_row)

    def figures(drawn: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
        means = means_under(drawn)
        found: dict[tuple[str, str], np.ndarray] = {}
        for name, contestant in contestants.items():
            own = {part: mean for (owner, part), mean in means.items() if owner in ("", name)}
            of_it = _of_risks(resamplers[name].ranking(drawn), own) if name in resamplers else {}
            for suffix in contestant.decisions:
                of_it |= _of_decisions(own, suffix, population)
            found |= {(name, figure): values for figure, values in of_it.items()}
        return found

    return bootstrap(figures, len(y), groups, weights=weights, seed=seed)


def _of_risks(ranking: Ranking, mean: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    capture, auc = ranking.capture(TOP_SHARE), ranking.roc_auc()
    return {
        "roc_auc": auc,
        "gini": 2 * auc - 1,
        "ks": ranking.ks(),
        "average_precision": ranking.average_precision(),
        "capture_at_20": capture,
        "log_loss": mean["log_loss"],
        "brier": mean["brier"],
        "lift_at_20": capture / TOP_SHARE,
    }


def _of_decisions(
    mean: Mapping[str, np.ndarray], suffix: str, rows: float
) -> dict[str, np.ndarray]:
    acted, hits, events = mean[f"acted{suffix}"], mean[f"hits{suffix}"], mean["events"]
    found = {
        "acted_share": acted,
        "precision": ratio(hits, acted),
        "recall": ratio(hits, events),
        "f1": ratio(2 * hits, acted + events),
        "accuracy": 1 - acted - events + 2 * hits,
    }
    if (gain := mean.get(f"gain{suffix}")) is not None:
        found["profit"] = gain * rows
        found["profit_per_1000"] = gain * 1000
        found["total_cost"] = (mean["loss"] - gain) * rows
    return {name + suffix: values for name, values in found.items()}


def confusion(y: np.ndarray, act: np.ndarray, weights: Weights = None) -> dict[str, int]:
    tn, fn, fp, tp = map(round, np.bincount(2 * (act > 0) + y.astype(int), weights, minlength=4))
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}

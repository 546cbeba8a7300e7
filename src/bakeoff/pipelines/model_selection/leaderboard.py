"""Scores per fold, the leaderboard with its verdicts, and the tie rule."""

from collections.abc import Mapping, Sequence
from math import comb

import numpy as np
import pandas as pd
from scipy.special import expit

from bakeoff.parameters import Economics, Selection
from bakeoff.pipelines.handoffs import Development, FoldPlan
from bakeoff.pipelines.model_selection.trials import Entry, describe
from bakeoff.policy.policy import Policy
from bakeoff.stats.comparison import Comparison, compare, corrected_error, verdict
from bakeoff.stats.metrics import METRICS, metric_sign, metric_title


def score_folds(
    entries: Mapping[str, Entry],
    plan: FoldPlan,
    development: Development,
    economics: Economics | None,
) -> pd.DataFrame:
    """A row per candidate and outer fold: its setting, its metrics, and with economics profit."""
    policy = Policy.at_break_even(economics) if economics else None
    records = []
    for name, entry in entries.items():
        for k, result in enumerate(() if entry.failed else entry.folds):
            rows = plan.outer[k].test
            y, risk = development.y[rows], expit(result.scores)
            record = {"candidate": name, "fold": k + 1, "setting": entry.choices[k]}
            record |= {metric: METRICS[metric].compute(y, risk) for metric in METRICS}
            if policy and economics:
                amounts = policy.amounts(development.extra_columns).take(rows)
                act = policy.act(risk, amounts, economics.batch_size or development.sealed_rows)
                record["profit"] = 1000 * np.mean(act * amounts.gain(y))
            record["fit_seconds"] = result.fit_seconds
            record["predict_ms_per_1000"] = 1e6 * result.predict_seconds / len(rows)
            records.append(record)
    return pd.DataFrame(records)


def margin_in_units(selection: Selection, development: Development, economics: Economics) -> float:
    """For profit, the margin is a share of what perfect foresight would earn on 1,000 rows."""
    if selection.metric != "profit":
        return selection.margin
    gain = Policy.at_break_even(economics).amounts(development.extra_columns).gain(development.y)
    return selection.margin * 1000 * float(np.maximum(gain, 0).mean())


def merits(fold_scores: pd.DataFrame, metric: str) -> dict[str, np.ndarray]:
    """Each candidate's fold scores, signed so that more is better."""
    by_candidate = fold_scores.groupby("candidate", sort=False)[metric]
    return {str(name): metric_sign(metric) * scores.to_numpy() for name, scores in by_candidate}


def judge(
    scores: Mapping[str, np.ndarray], among: Sequence[str], test_to_train: float
) -> tuple[str, dict[str, Comparison]]:
    """The best of `among`, and each one's comparison with it.

    The best was picked from these same scores, so all pairs count as compared. The baseline was not
    picked: only its own pairs count, and each as half, since only one direction is of interest.
    """
    best = max(among, key=lambda name: scores[name].mean())
    counts = dict.fromkeys(among, float(comb(len(scores), 2)))
    counts["baseline"] = max((len(scores) - 1) / 2, 1)
    return best, {
        name: compare(scores[name] - scores[best], test_to_train, counts[name]) for name in among
    }


def tie_rule(
    comparisons: Mapping[str, Comparison], complexity: Mapping[str, int], margin: float
) -> str:
    """The simplest candidate that is not worse than the best and lies within the margin of it."""
    tied = [
        name
        for name, comparison in comparisons.items()
        if verdict(comparison, margin) != "worse" and comparison.difference >= -margin
    ]
    return min(tied, key=lambda name: (complexity[name], -comparisons[name].difference))


def build_leaderboard(
    entries: Mapping[str, Entry],
    fold_scores: pd.DataFrame,
    plan: FoldPlan,
    metric: str,
    margin: float,
) -> pd.DataFrame:
    """Best first. `difference` is to the best, signed so that below 0 is worse for any metric."""
    scores = merits(fold_scores, metric)
    best, comparisons = judge(scores, list(scores), plan.test_to_train)
    records = []
    for name in sorted(scores, key=lambda name: -scores[name].mean()):
        entry, folds = entries[name], fold_scores[fold_scores["candidate"] == name]
        figures = folds.drop(columns=["candidate", "fold", "setting"])
        mean, spread = figures.mean(), figures.std()
        record = {"candidate": name, "mean": mean[metric], "std": spread[metric]}
        record["verdict"] = "best" if name == best else verdict(comparisons[name], margin)
        record |= {"metric": metric, "error": corrected_error(scores[name], plan.test_to_train)}
        record |= comparisons[name]._asdict() | {"margin": margin}
        for figure in (*METRICS, "profit"):
            if figure in mean:
                record |= {f"{figure}_mean": mean[figure], f"{figure}_std": spread[figure]}
        record |= mean[["fit_seconds", "predict_ms_per_1000"]].to_dict()
        if entry.candidate:
            chosen, learnt = entry.favourite
            record["setting"] = describe(entry.candidate, entry.candidate.settings[chosen] | learnt)
        record |= {
            "stability": entry.stability if plan.inner else np.nan,
            "fold_settings": " | ".join(entry.choices) if any(entry.choices) else "",
            "title": entry.title,
            "explainability": entry.explainability,
            "problems": entry.problems,
        }
        records.append(record)
    records += [
        {
            "candidate": name,
            "verdict": "failed",
            "title": entry.title,
            "metric": metric,
            "problems": entry.problems,
        }
        for name, entry in entries.items()
        if entry.failed
    ]
    return pd.DataFrame(records).fillna({"setting": "", "fold_settings": ""})


def leaderboard_text(board: pd.DataFrame) -> str:
    metric = board["metric"].iloc[0]
    number = "{:,.0f}" if metric == "profit" else "{:.4f}"
    width = max(map(len, [*board["candidate"], "candidate"])) + 2
    lines = [
        f"Leaderboard by {metric_title(metric)}",
        f"  {'candidate':<{width}}{'mean':>9}{'std':>9}{'p':>7}{'naive p':>9}{'fit s':>7}  "
        f"{'verdict':<12}setting (share of folds)",
    ]
    for row in board.itertuples():
        if row.verdict == "failed":
            lines.append(f"  {row.candidate:<{width}}{'':>41}  failed")
        else:
            share = "" if np.isnan(row.stability) else f" ({row.stability:.0%})"
            p_values = "" if row.verdict == "best" else f"{row.p_adjusted:.3f}{row.p_naive:9.3f}"
            lines.append(
                f"  {row.candidate:<{width}}{number.format(row.mean):>9}{number.format(row.std):>9}"
                f"{p_values:>16}{row.fit_seconds:7.2f}  {row.verdict:<12}{row.setting}{share}"
            )
    lines += [f"  {row.candidate}: {row.problems}" for row in board.itertuples() if row.problems]
    return "\n".join(line.rstrip() for line in lines)

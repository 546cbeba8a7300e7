"""The leaderboard: a line for each candidate, as a table and for the terminal."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.pipelines.handoffs import FoldPlan
from bakeoff.pipelines.model_selection.effects.learners import Learner
from bakeoff.pipelines.model_selection.ranking import Standings
from bakeoff.pipelines.model_selection.trials import Entry
from bakeoff.stats.comparison import corrected_error, verdict
from bakeoff.stats.metrics import METRICS, metric_title


def build_leaderboard(
    entries: Mapping[str, Entry] | Mapping[str, Learner],
    fold_scores: pd.DataFrame,
    standings: Standings,
    plan: FoldPlan,
    champion: str,
    settings: Mapping[str, str],
) -> pd.DataFrame:
    """Best first. `difference` is to the best, signed so that below 0 is worse for any metric."""
    metric, margin, best = standings.metric, standings.margin, standings.best_first[0]
    tied, records = standings.tied_among(standings.best_first), []
    for name in standings.best_first:
        entry, folds = entries[name], fold_scores[fold_scores["candidate"] == name]
        figures = folds.drop(columns=["candidate", "fold", "setting"])
        mean, spread, comparison = figures.mean(), figures.std(), standings.compare(name, best)
        record = {
            "candidate": name,
            "mean": mean[metric],
            "std": spread[metric],
            "verdict": "best" if name == best else verdict(comparison, margin),
            "champion": name == champion,
            "tied": name in tied,
            "metric": metric,
            "error": corrected_error(standings.scores.by_fold(name), plan.test_to_train),
            **comparison._asdict(),
            "margin": margin,
        }
        if standings.profit:
            columns = ("profit_difference", "profit_low", "profit_high")
            record |= dict(zip(columns, standings.profit.difference(name, best), strict=True))
        for figure in (*METRICS, "qini", "profit"):
            if figure in mean:
                record |= {f"{figure}_mean": mean[figure], f"{figure}_std": spread[figure]}
        record |= mean[["fit_seconds", "predict_ms_per_1000"]].to_dict()
        record |= {
            "setting": settings[name],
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
            "champion": False,
            "tied": False,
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
    number = {"profit": "{:,.0f}", "qini": "{:.2f}"}.get(metric, "{:.4f}")
    width = max(map(len, [*board["candidate"], "candidate"])) + 2
    lines = [
        f"Leaderboard by {metric_title(metric)}",
        f"  {'candidate':<{width}}{'mean':>9}{'std':>9}{'p':>7}{'naive p':>9}{'fit s':>7}  "
        f"{'verdict':<28}setting that would ship (share of folds)",
    ]
    for row in board.itertuples():
        if row.verdict == "failed":
            lines.append(f"  {row.candidate:<{width}}{'':>41}  failed")
        else:
            share = "" if np.isnan(row.stability) else f" ({row.stability:.0%})"
            mark = ", tied" * (row.tied and row.verdict != "best") + ", champion" * row.champion
            p_values = "" if row.verdict == "best" else f"{row.p_adjusted:.3f}{row.p_naive:9.3f}"
            lines.append(
                f"  {row.candidate:<{width}}{number.format(row.mean):>9}{number.format(row.std):>9}"
                f"{p_values:>16}{row.fit_seconds:7.2f}  {row.verdict + mark:<28}"
                f"{row.setting}{share}"
            )
    lines += [f"  {row.candidate}: {row.problems}" for row in board.itertuples() if row.problems]
    return "\n".join(line.rstrip() for line in lines)

"""Figures of the test rows, and of the money."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bakeoff.core.pages import percent
from bakeoff.pipelines.reporting.figures import look
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary
from bakeoff.pipelines.reporting.summary import Summary

SQUARE = 4.3  # the height that makes the axes about square

LINES = {"baseline": "chance", "incumbent": "the present rule"}


def _curves(
    table: pd.DataFrame, title: str, x: str, y: str, labels: tuple[str, str], **options: Any
) -> Figure:
    figure, axes = look.plot(title, SQUARE)
    for name, style in look.line_styles(table["model"].unique()).items():
        rows = table[table["model"] == name].bfill()
        axes.plot(rows[x], rows[y], label=LINES.get(name, "the model"), **style, **options)
    axes.set(xlabel=labels[0], ylabel=labels[1], xlim=(0, 1), ylim=(0, 1.02))
    look.as_percent(axes.xaxis, axes.yaxis)
    look.legend_below(figure, axes)
    return figure


def roc(table: pd.DataFrame, summary: Summary) -> Figure:
    labels = "false alarm rate", f"{summary.words.events} reached"
    return _curves(table, "ROC curve on the test", "false_positive_rate", "recall", labels)


def precision_recall(table: pd.DataFrame, summary: Summary) -> Figure:
    labels = f"{summary.words.events} reached", "precision"
    return _curves(
        table,
        "Precision and recall on the test",
        "recall",
        "precision",
        labels,
        drawstyle="steps-pre",
    )


def gains(table: pd.DataFrame, summary: Summary) -> Figure:
    words = summary.words
    labels = f"{words.rows}, {words.riskiest} first", f"{words.events} reached"
    return _curves(table, "Gains on the test", "share_of_rows", "recall", labels)


def reliability(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, axes = look.plot(f"Predicted against observed {summary.words.risk}", SQUARE)
    own = table[table["model"] == summary.champion]
    top = min(1.0, 1.05 * own[["predicted", "high"]].max().max())
    axes.plot([0, top], [0, top], color=look.GREY, linewidth=1, linestyle=":")
    stages = {"after calibration": ("out of fold", look.ORANGE, "s")}
    if summary.model.calibration != "none":
        stages["before calibration"] = ("before calibration", look.PINK, "^")
    for stage, (label, colour, marker) in stages.items():
        rows = own[own["stage"] == stage]
        axes.plot(
            rows["predicted"],
            rows["observed"],
            marker=marker,
            markersize=4,
            linewidth=1.2,
            color=colour,
            label=label,
        )
    test = own[own["stage"] == "test"]
    axes.vlines(test["predicted"], test["low"], test["high"], colors=look.BLUE)
    axes.scatter(
        test["predicted"], test["observed"], c=look.BLUE, s=25, zorder=3, label="test, 95% interval"
    )
    axes.set(
        xlabel=f"predicted {summary.words.risk}",
        ylabel="observed rate",
        xlim=(0, top),
        ylim=(0, top),
    )
    look.as_percent(axes.xaxis, axes.yaxis)
    look.legend_below(figure, axes)
    return figure


def confusion(table: pd.DataFrame, summary: Summary) -> Figure:
    own = table[table["model"] == summary.champion].set_index("at")
    at, words = "policy" if "policy" in own.index else "0.5", summary.words
    figure, axes = look.plot(
        f"Test {words.rows} " + ("under the policy" if at == "policy" else "at a threshold of 50%"),
        2.7,
    )
    cells = {
        "tp": (0, 0, "reached"),
        "fn": (1, 0, "missed"),
        "fp": (0, 1, "in vain" if words.event_is_wanted else "false alarms"),
        "tn": (1, 1, "rightly left"),
    }
    for key, (x, y, label) in cells.items():
        axes.fill_between(
            [x - 0.49, x + 0.49],
            y - 0.47,
            y + 0.47,
            color=look.BLUE if x == y else look.ORANGE,
            alpha=0.18,
            linewidth=0,
        )
        axes.text(
            x,
            y - 0.08,
            f"{own.loc[at, key]:,}",
            ha="center",
            va="center",
            fontsize=17,
            weight="bold",
        )
        axes.text(x, y + 0.24, label, ha="center", va="center")
    axes.set_xticks([0, 1], ["flagged", "not flagged"])
    axes.set_yticks([0, 1], [look.short(words.events, 16), "the rest"])
    axes.set(xlim=(-0.5, 1.5), ylim=(1.5, -0.5), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(False)
    return figure


def profit_by_threshold(table: pd.DataFrame, summary: Summary) -> Figure:
    policy = Vocabulary(summary).policy
    study = policy.out_of_fold
    figure, axes = look.plot("Gain at every threshold", 3.9)
    axes.fill_between(
        table["threshold"], table["low"], table["high"], color=look.BLUE, alpha=0.18, linewidth=0
    )
    axes.plot(table["threshold"], table["profit_per_1000"], color=look.BLUE, label="the model")
    axes.axhline(0, color=look.GREY, linewidth=1.2, linestyle=":", label="nobody")
    everybody, chosen = study.everybody_per_1000, study.profit_per_1000.value
    top = max(table["high"].max(), chosen, everybody)
    # A ruinous "everybody" would flatten the part of the curve where the choice is made.
    floor = (
        max(min(table["low"].min(), everybody, 0), -1.5 * top) if top > 0 else table["low"].min()
    )
    label = "everybody" + (f" ({look.compact(everybody)})" if everybody < floor else "")
    axes.axhline(everybody, color=look.ORANGE, linewidth=1.4, linestyle="--", label=label)
    if policy.threshold is None:
        axes.axhline(chosen, color=look.GREEN, linestyle="-.", label="policy: by own gain")
    else:
        axes.axvline(
            policy.threshold,
            color=look.INK,
            linewidth=1.2,
            label=f"policy: {percent(policy.threshold, 1)}",
        )
    if top > floor:
        axes.set_ylim(floor - 0.05 * (top - floor), top + 0.05 * (top - floor))
    used = table.loc[table["acted_share"] > 0, "threshold"].max()
    axes.set_xlim(0, min(1, 1.15 * np.nanmax([used, policy.threshold or 0, 0.01])))
    axes.set(
        xlabel=f"threshold of {summary.words.risk}",
        ylabel=f"{policy.currency or 'profit'} per 1,000 {summary.words.rows}",
    )
    look.as_percent(axes.xaxis)
    axes.yaxis.set_major_formatter(look.compact)
    look.legend_below(figure, axes)
    return figure


def sensitivity(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, axes = look.plot("Gain if acting works less well", 3.6)
    rows = table[table["event_cost_factor"] == 1]
    axes.plot(
        rows["success_rate"],
        rows["profit_per_1000"],
        marker="o",
        color=look.BLUE,
        label="list set for the true rate",
    )
    axes.plot(
        rows["success_rate"],
        rows["profit_if_kept"],
        marker="s",
        linestyle="--",
        color=look.ORANGE,
        label="list kept",
    )
    axes.axhline(0, color=look.INK, linewidth=1)
    currency = Vocabulary(summary).policy.currency or "profit"
    axes.set_xlim(left=0)
    axes.set(
        xlabel=f"true success rate (assumed: {percent(rows['success_rate'].max())})",
        ylabel=f"{currency} per 1,000 {summary.words.rows}",
    )
    look.as_percent(axes.xaxis)
    axes.yaxis.set_major_formatter(look.compact)
    look.legend_below(figure, axes)
    return figure


def periods(table: pd.DataFrame, summary: Summary) -> Figure:
    figure = look.canvas("The champion, period by period", 5)
    ranking, rates = figure.subplots(2, 1, sharex=True)
    names = table.drop_duplicates("order").sort_values("order")
    for stage, colour, shift in (("out of fold", look.ORANGE, -0.08), ("test", look.BLUE, 0.08)):
        rows = table[table["stage"] == stage]
        places = np.searchsorted(names["order"], rows["order"]) + shift * (len(names) < len(table))
        for axes, name in ((ranking, "roc_auc"), (rates, "observed")):
            axes.vlines(places, rows[f"{name}_low"], rows[f"{name}_high"], colors=colour)
            axes.scatter(places, rows[name], c=colour, s=25, zorder=3, label=stage)
        label = f"predicted {summary.words.risk}" if stage == "test" else None
        rates.scatter(
            places, rows["predicted"], c=look.INK, marker="_", s=160, zorder=4, label=label
        )
    for axes, label in ((ranking, "ROC AUC"), (rates, "event rate")):
        axes.set_xticks(range(len(names)), list(names["period"]), rotation=40, ha="right")
        axes.set(ylabel=label, xlim=(-0.5, len(names) - 0.5))
    rates.set_ylim(bottom=0)
    look.as_percent(rates.yaxis)
    look.legend_below(figure, rates)
    return figure


def segments(table: pd.DataFrame, summary: Summary) -> Figure:
    labels = [f"{row.level}{' (small)' if row.small else ''}" for row in table.itertuples()]
    figure, axes = look.listing(
        f"Test results by {look.short(table['column'].iloc[0], 40)}", labels
    )
    figure.set_figheight(1.7 + 0.5 * len(table))
    series = (
        ("observed", "observed rate", look.INK),
        ("predicted", f"predicted {summary.words.risk}", look.BLUE),
        ("action_rate", "acted on", look.ORANGE),
    )
    for shift, marker, (name, label, colour) in zip((-0.22, 0, 0.22), "os^", series, strict=True):
        if name in table:
            places = np.arange(len(table)) + shift
            axes.hlines(places, table[f"{name}_low"], table[f"{name}_high"], colors=colour)
            axes.scatter(table[name], places, c=colour, marker=marker, s=26, label=label, zorder=3)
    axes.set_xlim(left=0)
    look.as_percent(axes.xaxis)
    look.legend_below(figure, axes)
    return figure

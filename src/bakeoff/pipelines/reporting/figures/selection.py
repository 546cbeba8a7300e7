"""Figures of the comparison."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bakeoff.pipelines.reporting.figures import look
from bakeoff.pipelines.reporting.summary import Summary
from bakeoff.stats.metrics import metric_title


def _colours(names: Any, summary: Summary) -> list[str]:
    return [look.BLUE if name == summary.champion else look.GREY for name in names]


def fold_scores(table: pd.DataFrame, summary: Summary) -> Figure:
    metric = summary.selection.metric
    names = [name for name in summary.selection.candidates if name in set(table["candidate"])]
    figure, axes = look.listing("Every model on the same folds", names)
    for place, (name, colour) in enumerate(zip(names, _colours(names, summary), strict=True)):
        scores = table.loc[table["candidate"] == name, metric]
        axes.scatter(
            scores,
            place + np.linspace(-0.16, 0.16, len(scores)),
            s=16,
            c=colour,
            alpha=0.65,
            linewidths=0,
        )
        axes.vlines(scores.mean(), place - 0.34, place + 0.34, colors=look.INK, linewidth=2)
    # A distant baseline would squeeze the models together, so it is named at the edge instead.
    models = table.loc[table["candidate"] != "baseline", metric]
    baseline, span = summary.selection.candidates["baseline"].mean, np.ptp(models)
    if span and not models.min() - span / 2 <= baseline <= models.max() + span / 2:
        axes.set_xlim(models.min() - span / 12, models.max() + span / 12)
        left = baseline < models.min()
        text = f"← {look.compact(baseline)}" if left else f"{look.compact(baseline)} →"
        axes.text(
            0.01 if left else 0.99,
            names.index("baseline"),
            text,
            transform=axes.get_yaxis_transform(),
            ha="left" if left else "right",
            va="center",
        )
    look.label_below(figure, f"{metric_title(metric)} (dots: folds; bar: mean)")
    return figure


def differences(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, axes = look.listing("How far each model is from the best", table["candidate"].tolist())
    margin = summary.selection.margin
    axes.axvspan(-margin, margin, color=look.ORANGE, alpha=0.25, linewidth=0)
    axes.axvline(0, color=look.INK, linewidth=1)
    look.intervals(
        axes,
        range(len(table)),
        table["difference"],
        table["low"],
        table["high"],
        _colours(table["candidate"], summary),
    )
    look.label_below(
        figure, f"{metric_title(summary.selection.metric)}: left is worse (band: the margin)"
    )
    return figure


def naive_test(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, axes = look.listing("Three tests of the same differences", table["candidate"].tolist())
    places = np.arange(len(table))
    p = table[["p_naive", "p_corrected", "p_adjusted"]].clip(lower=1e-4)
    axes.hlines(places, p.min(axis=1), p.max(axis=1), colors=look.PALE, linewidth=3)
    axes.scatter(p["p_adjusted"], places, s=70, c=look.BLUE, label="on rows (decides)", zorder=2)
    axes.scatter(
        p["p_corrected"], places, s=20, marker="s", c=look.ORANGE, label="Nadeau–Bengio", zorder=3
    )
    axes.scatter(p["p_naive"], places, marker="x", c=look.RED, label="naive", zorder=4)
    axes.axvline(0.05, color=look.INK, linewidth=1, linestyle="--")
    axes.set_xscale("log")
    axes.set_xticks([1e-4, 0.05, 1], ["≤0.0001", "0.05", "1"])
    axes.minorticks_off()
    axes.set_xlabel("p-value")
    look.legend_below(figure, axes)
    return figure


def accuracy_and_time(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, axes = look.plot("What accuracy costs in time and clarity", 4.2)
    kinds = {
        1: ("o", look.BLUE, "readable"),
        0.5: ("s", look.ORANGE, "exact reasons"),
        0: ("^", look.GREY, "opaque"),
    }
    for level, (marker, colour, label) in kinds.items():
        if len(rows := table[table["explainability"] == level]):
            axes.scatter(
                1000 * rows["fit_seconds"],
                rows["mean"],
                marker=marker,
                c=colour,
                s=45,
                label=label,
                zorder=3,
            )
    axes.set_xscale("log")
    axes.margins(x=0.15, y=0.08)
    # Names stand in a column at the side, in order of score, so that none covers another.
    ordered = table.sort_values("mean")
    for row, height in zip(ordered.itertuples(), np.linspace(0.04, 0.96, len(table)), strict=True):
        axes.annotate(
            look.short(row.candidate),
            (1000 * row.fit_seconds, row.mean),
            (1.03, height),
            textcoords="axes fraction",
            va="center",
            fontsize=9.5,
            arrowprops={
                "arrowstyle": "-",
                "color": "#c5ccd3",
                "linewidth": 0.7,
                "relpos": (0, 0.5),
            },
        )
    axes.xaxis.set_major_formatter(look.compact)
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.set(xlabel="milliseconds for one fit", ylabel=metric_title(summary.selection.metric))
    look.legend_below(figure, axes)
    return figure

"""Figures of who gets which action, and of what acting did in an experiment."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bakeoff.pipelines.handoffs import BY_RISK
from bakeoff.pipelines.reporting.figures import look
from bakeoff.pipelines.reporting.summary import Summary

COLOURS = (look.BLUE, look.ORANGE, look.GREEN, look.PINK, look.SKY, look.RED, look.INK)
MARKERS = "os^Dv"
SHOWN = 12


def actions_by_risk(table: pd.DataFrame, summary: Summary) -> Figure:
    words, bands = summary.words, table["band"].max()
    figure, axes = look.plot("Who gets which action")
    below = np.zeros(bands)
    for (name, rows), colour in zip(table.groupby("action", sort=False), cycle(COLOURS)):
        places = (rows["band"] - 0.5) / bands
        axes.bar(
            places, rows["share"], 0.92 / bands, below, color=colour, label=look.short(name, 20)
        )
        below = below + rows["share"].to_numpy()
    axes.set(
        xlabel=f"{words.rows}, {words.riskiest} first",
        ylabel="share that gets it",
        xlim=(0, 1),
        ylim=(0, 1),
    )
    axes.grid(axis="x", visible=False)
    look.as_percent(axes.xaxis, axes.yaxis)
    look.legend_below(figure, axes, 4)
    return figure


def _by_arm(title: str, table: pd.DataFrame) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    arms = list(table.groupby("arm", sort=False))
    across = min(len(arms), 2)
    down = -(-len(arms) // across)
    figure = look.canvas(title, 1 + 2.9 * down)
    panels = figure.subplots(down, across, squeeze=False, sharey=True).ravel()
    for axes in panels[len(arms) :]:
        axes.set_visible(False)
    for axes, (arm, _) in zip(panels, arms, strict=False):
        axes.set_title(look.short(arm, 30))
    return figure, [(axes, rows) for axes, (_, rows) in zip(panels, arms, strict=False)]


def qini(table: pd.DataFrame, summary: Summary) -> Figure:
    assert summary.experiment is not None
    words, verb = summary.words, "added" if summary.experiment.sign > 0 else "prevented"
    figure, panels = _by_arm("Qini curve on the test: what acting does, going down the list", table)
    for axes, rows in panels:
        for name, curve in rows.groupby("model", sort=False):
            style: dict[str, Any] = (
                {"color": look.ORANGE, "linestyle": "--"}
                if name == BY_RISK
                else {"color": look.BLUE}
            )
            label = f"{words.riskiest} first" if name == BY_RISK else "largest effect first"
            axes.plot(curve["share_of_rows"], curve["events_per_1000"], label=label, **style)
        axes.plot(
            [0, 1], [0, rows["events_per_1000"].iloc[-1]], ":", color=look.GREY, label="at random"
        )
        axes.set(xlabel=f"{words.rows} acted on", xlim=(0, 1))
        look.as_percent(axes.xaxis)
    for axes, _ in panels[::2]:
        axes.set_ylabel(f"{look.short(words.events, 22)} {verb} per 1,000")
    look.legend_below(figure, panels[0][0])
    return figure


def effect_bands(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, panels = _by_arm("Predicted against observed effect, on the test", table)
    for axes, rows in panels:
        axes.axhline(0, color=look.INK, linewidth=1)
        axes.vlines(rows["band"], 100 * rows["low"], 100 * rows["high"], colors=look.BLUE)
        axes.scatter(
            rows["band"],
            100 * rows["observed"],
            c=look.BLUE,
            s=28,
            zorder=3,
            label="observed, 95% interval",
        )
        axes.scatter(
            rows["band"],
            100 * rows["predicted"],
            c=look.ORANGE,
            marker="_",
            s=260,
            linewidths=2.5,
            zorder=4,
            label="predicted",
        )
        axes.set_xticks(rows["band"])
        axes.set(xlabel="band of predicted effect", xlim=(0.4, rows["band"].max() + 0.6))
    for axes, _ in panels[::2]:
        axes.set_ylabel(f"change in {summary.words.risk}, in points")
    look.legend_below(figure, panels[0][0])
    return figure


def effect_drivers(table: pd.DataFrame, summary: Summary) -> Figure:
    top = table.head(SHOWN)
    figure, axes = look.listing("What the effect depends on", top["feature"].tolist())
    axes.barh(
        range(len(top)),
        100 * top["spread"],
        color=np.where(top["noise"], look.GREY, look.BLUE),
        height=0.6,
    )
    axes.set_xlabel("points by which it typically moves the effect")
    return figure


def effect_segments(table: pd.DataFrame, summary: Summary) -> Figure:
    levels, arms = table["level"].unique().tolist(), list(table.groupby("arm", sort=False))
    figure, axes = look.listing(
        f"Effect on the test, by {look.short(table['column'].iloc[0], 40)}", levels
    )
    figure.set_figheight(1.8 + (0.2 + 0.18 * len(arms)) * len(levels))
    shifts = (np.arange(len(arms)) - (len(arms) - 1) / 2) * 0.7 / len(arms)
    for (arm, rows), shift, colour, marker in zip(arms, shifts, cycle(COLOURS), cycle(MARKERS)):
        places = rows["level"].map(levels.index) + shift
        axes.hlines(places, 100 * rows["low"], 100 * rows["high"], colors=colour)
        axes.scatter(
            100 * rows["observed"],
            places,
            c=colour,
            marker=marker,
            s=26,
            zorder=3,
            label=look.short(arm, 20),
        )
    axes.axvline(0, color=look.INK, linewidth=1)
    axes.set_xlabel(f"observed change in {summary.words.risk}, in points")
    look.legend_below(figure, axes)
    return figure

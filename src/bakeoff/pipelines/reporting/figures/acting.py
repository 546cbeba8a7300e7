"""Figures of who gets which action, and of what acting did in an experiment."""

from itertools import cycle

import numpy as np
import pandas as pd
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
    look.legend_below(figure, axes)
    return figure


def qini(table: pd.DataFrame, summary: Summary) -> Figure:
    assert summary.experiment is not None
    words, verb = summary.words, "added" if summary.experiment.sign > 0 else "prevented"
    figure, axes = look.plot(f"Qini curve of {look.short(table['arm'].iloc[0], 30)}", 3.9)
    for name, curve in table.groupby("model", sort=False):
        colour, dash = (look.ORANGE, "--") if name == BY_RISK else (look.BLUE, "-")
        label = f"{words.riskiest} first" if name == BY_RISK else "largest effect first"
        axes.plot(curve["share_of_rows"], curve["events_per_1000"], dash, color=colour, label=label)
    axes.plot(
        [0, 1], [0, table["events_per_1000"].iloc[-1]], ":", color=look.GREY, label="at random"
    )
    axes.set(xlabel=f"{words.rows} acted on", xlim=(0, 1))
    axes.set_ylabel(look.short(f"{words.events} {verb} per 1,000", 32))
    look.as_percent(axes.xaxis)
    look.legend_below(figure, axes)
    return figure


def effect_bands(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, axes = look.plot(f"Effect of {look.short(table['arm'].iloc[0], 30)} on the test", 3.9)
    bands = table["band"]
    axes.axhline(0, color=look.INK, linewidth=1)
    axes.vlines(bands, 100 * table["low"], 100 * table["high"], colors=look.BLUE)
    axes.scatter(bands, 100 * table["observed"], c=look.BLUE, s=28, zorder=3, label="observed")
    axes.scatter(
        bands,
        100 * table["predicted"],
        c=look.ORANGE,
        marker="_",
        s=260,
        linewidths=2.5,
        zorder=4,
        label="predicted",
    )
    axes.set_xticks(bands)
    axes.set(xlabel="band of predicted effect", xlim=(0.4, bands.max() + 0.6))
    axes.set_ylabel(f"change in {summary.words.risk}, in points")
    look.legend_below(figure, axes)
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
    look.label_below(figure, "points by which it typically moves the effect")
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
    axes.set_xlabel("change, in points")
    look.legend_below(figure, axes)
    return figure

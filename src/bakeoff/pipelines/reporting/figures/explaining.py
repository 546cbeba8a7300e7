"""Figures of what the champion does with its features."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bakeoff.core.pages import number
from bakeoff.core.rows import evenly_spaced
from bakeoff.pipelines.reporting.figures import look
from bakeoff.pipelines.reporting.summary import Summary
from bakeoff.tables.schema import short_number

SHOWN = 15
TICKS = 4  # along a number


def _among(table: pd.DataFrame) -> str:
    return f" (top {SHOWN} of {len(table)})" if len(table) > SHOWN else ""


def importance(table: pd.DataFrame, summary: Summary) -> Figure:
    top = table.head(SHOWN)
    figure, axes = look.listing(f"What the model relies on{_among(table)}", top["feature"].tolist())
    colours = np.where(top["noise"], look.GREY, look.BLUE).tolist()
    look.intervals(axes, range(len(top)), top["importance"], top["low"], top["high"], colours)
    axes.axvline(0, color=look.INK, linewidth=1)
    look.label_below(figure, "log loss added by shuffling (grey: like noise)")
    return figure


def gain(table: pd.DataFrame, summary: Summary) -> Figure:
    top = table.head(SHOWN)
    figure, axes = look.listing(
        f"Where {table['model'].iloc[0]} found its gain{_among(table)}", top["feature"].tolist()
    )
    axes.barh(range(len(top)), top["share"], color=look.BLUE, height=0.6)
    look.label_below(figure, "share of the gain from all splits")
    look.as_percent(axes.xaxis)
    return figure


def odds_ratios(table: pd.DataFrame, summary: Summary) -> Figure:
    top = table.head(SHOWN)
    labels = [f"{row.feature} {row.change}" for row in top.itertuples()]
    figure, axes = look.listing(f"Odds ratios of {table['model'].iloc[0]}{_among(table)}", labels)
    doublings = np.log2(top["odds_ratio"])
    axes.barh(
        range(len(top)), doublings, color=np.where(doublings > 0, look.RED, look.BLUE), height=0.6
    )
    axes.axvline(0, color=look.INK, linewidth=1)
    axes.xaxis.set_major_formatter(lambda value, _: f"×{short_number(2**value, 2)}")
    look.label_below(figure, "change in the odds, all else equal")
    return figure


def risk_by_value(table: pd.DataFrame, summary: Summary) -> Figure:
    figure = _by_value(table, table["risk"], "the model")
    (axes,) = figure.axes
    places = np.arange(len(table))
    if table["in_order"].any():
        axes.vlines(places, table["low"], table["high"], colors=look.INK, linewidth=0.8)
        axes.scatter(places, table["observed"], c=look.INK, s=12, zorder=4, label="observed")
        alone = table["alone"].where(table["in_order"])
        axes.plot(places, alone, "--", color=look.ORANGE, linewidth=1.4, label="all else equal")
        axes.set_ylim(bottom=0)
        look.as_percent(axes.yaxis)
    else:
        axes.hlines(places + 0.2, table["low"], table["high"], colors=look.INK, linewidth=0.8)
        axes.scatter(table["observed"], places + 0.2, c=look.INK, s=12, zorder=4, label="observed")
        axes.scatter(
            table["alone"], places - 0.2, c=look.ORANGE, marker="|", label="all else equal"
        )
        axes.set_xlim(left=0)
        look.as_percent(axes.xaxis)
    look.legend_below(figure, axes, 3)
    return figure


def effect_by_value(table: pd.DataFrame, summary: Summary) -> Figure:
    figure = _by_value(table, 100 * table["effect"], "")
    (axes,) = figure.axes
    (axes.axhline if table["in_order"].any() else axes.axvline)(0, color=look.INK, linewidth=1)
    label = f"effect of {table['arm'].iloc[0]}, in points"
    if table["in_order"].any():
        axes.set_ylabel(look.short(label, 24))
    else:
        look.label_below(figure, look.short(label, 50))
    return figure


def _by_value(table: pd.DataFrame, values: pd.Series, label: str) -> Figure:
    """Bands of a number run across, with codes and gaps after them. Categories run down."""
    title, places = look.short(table["feature"].iloc[0], 42), np.arange(len(table))
    if not (ordered := table["in_order"].to_numpy()).any():
        figure, axes = look.listing(title, table["label"].tolist())
        axes.scatter(values, places, c=look.BLUE, s=45, zorder=3, label=label)
        return figure
    figure, axes = look.plot(title, 2.9)
    axes.plot(places[ordered], values[ordered], color=look.BLUE, linewidth=2.4, label=label)
    axes.scatter(places[~ordered], values[~ordered], c=look.BLUE, s=45, zorder=3)
    ticks = np.union1d(
        places[ordered][evenly_spaced(ordered.sum(), at_most=TICKS)], places[~ordered]
    )
    slant = (
        35
        if table["label"].iloc[ticks].str.len().max() * len(ticks) > 32 or not ordered.all()
        else 0
    )
    labels = [look.short(each, 14) for each in table["label"].iloc[ticks]]
    axes.set_xticks(ticks, labels, rotation=slant, ha="right" if slant else "center")
    axes.grid(axis="x", visible=False)
    return figure


def interactions(table: pd.DataFrame, summary: Summary) -> Figure:
    grid = table.pivot_table("log_odds", "first_value", "second_value", sort=False, dropna=False)
    figure, axes = look.plot("What the pair adds to the log-odds", 2.3 + 0.36 * len(grid))
    reach = 1.8 * max(table["log_odds"].abs().max(), 0.1)
    axes.imshow(grid, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    for (y, x), value in np.ndenumerate(grid):
        axes.text(x, y, number(round(value, 1) + 0, ".1f"), ha="center", va="center")
    across, down = ([look.short(v, 16) for v in side] for side in (grid.columns, grid.index))
    axes.set_xticks(range(len(across)), across, rotation=35, ha="right")
    axes.set_yticks(range(len(down)), down)
    axes.set_xlabel(look.short(table["second"].iloc[0], 30))
    axes.set_ylabel(look.short(table["first"].iloc[0], 24))
    axes.tick_params(length=0, labelsize=9.5)
    axes.grid(False)
    return figure


def tree(table: pd.DataFrame, summary: Summary) -> Figure:
    """Left to right, with a line of its own for each leaf."""
    nodes, name = table.set_index("node"), table["model"].iloc[0]
    children = {node: nodes.index[nodes["parent"] == node].tolist() for node in nodes.index}
    heights = {node: float(k) for k, node in enumerate(n for n in nodes.index if not children[n])}
    for node in reversed(nodes.index):
        heights[node] = float(np.mean([heights[child] for child in children[node] or [node]]))
    leaves, columns = sum(not c for c in children.values()), nodes["depth"].max() + 1
    title = "The decision tree" if name == "tree" else "The first boosted tree"
    figure, axes = look.plot(title, 0.8 + 0.76 * max(leaves, 2), max(6.4, 2.6 * columns))
    for node, row in nodes.iterrows():
        x, y = row["depth"], heights[node]
        if row["parent"] >= 0:
            axes.plot(
                [x - 1, x - 1, x], [heights[row["parent"]], y, y], color=look.GREY, linewidth=1
            )
            above = y < heights[row["parent"]]
            axes.annotate(
                row["answer"],
                (x - 0.97, y),
                (0, 3 if above else -3),
                textcoords="offset points",
                va="bottom" if above else "top",
                fontsize=9,
            )
        if row["question"]:
            more = "" if children[node] else " …"
            asked = f"{look.short(row['feature'], 26)}\n{look.short(row['question'], 26)}?{more}"
            text = f"{asked}\ngain {look.compact(round(row['gain'], 1))}, cover {row['cover']:,.0f}"
            colour = "#f5f7fa"
        else:
            text = f"log-odds {row['log_odds']:+.3f}\ncover {row['cover']:,.0f}"
            colour = "#fbe3d2" if row["log_odds"] > 0 else "#d6e9f5"
        axes.text(
            x,
            y,
            text,
            ha="center",
            va="center",
            fontsize=9,
            bbox={"boxstyle": "round,pad=0.3", "facecolor": colour, "edgecolor": look.GREY},
        )
    axes.set(xlim=(-0.42, columns - 0.58), ylim=(leaves - 0.5, -0.5))
    axes.set_axis_off()
    return figure


def boosting(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, axes = look.plot("Where boosting stops", 3.4)
    axes.plot(
        table["round"], table["training"], color=look.ORANGE, linestyle="--", label="training rows"
    )
    axes.plot(table["round"], table["held_out"], color=look.BLUE, label="held-out fold")
    stop = table.loc[table["shipped"], "round"].iloc[0]
    axes.axvline(stop, color=look.INK, linewidth=1.2, label=f"stops at round {stop}")
    axes.set(xlabel="round", ylabel="log loss")
    look.legend_below(figure, axes)
    return figure

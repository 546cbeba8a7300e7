"""Figures of what the finalists do with their features."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bakeoff.core.pages import number
from bakeoff.pipelines.reporting.figures import look
from bakeoff.pipelines.reporting.summary import Summary

SHOWN = 15


def _among(table: pd.DataFrame) -> str:
    return f" (top {SHOWN} of {len(table)})" if len(table) > SHOWN else ""


def importance(table: pd.DataFrame, summary: Summary) -> Figure:
    top = table.head(SHOWN)
    figure, axes = look.listing(
        f"What {table['model'].iloc[0]} relies on{_among(table)}", top["feature"].tolist()
    )
    colours = np.where(top["noise"], look.GREY, look.BLUE).tolist()
    look.intervals(axes, range(len(top)), top["importance"], top["low"], top["high"], colours)
    axes.axvline(0, color=look.INK, linewidth=1)
    axes.set_xlabel("log loss added by shuffling (grey: like noise)")
    return figure


def gain(table: pd.DataFrame, summary: Summary) -> Figure:
    top = table.head(SHOWN)
    figure, axes = look.listing(
        f"Where {table['model'].iloc[0]} found its gain{_among(table)}", top["feature"].tolist()
    )
    axes.barh(range(len(top)), top["share"], color=look.BLUE, height=0.6)
    axes.set_xlabel("share of the gain from all splits")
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
    axes.xaxis.set_major_formatter(lambda value, _: f"×{2**value:.2g}")
    axes.set_xlabel("change in the odds, all else equal")
    return figure


def _panels(title: str, table: pd.DataFrame) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel per feature. Categories run down the side, so that long names stay legible."""
    features = list(table.groupby("feature", sort=False))
    rows = -(-len(features) // 2)
    figure = look.canvas(title, 1.0 + 2.25 * rows, 7)
    panels = []
    for place, (name, part) in enumerate(features, start=1):
        axes = figure.add_subplot(rows, min(2, len(features)), place)
        axes.set_title(look.short(name, 26))
        axes.tick_params(labelsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        if part["is_category"].iloc[0]:
            labels = part["label"].unique().tolist()
            look.label_rows(
                axes, [look.short(label, 16).replace("\n", " ")[:20] for label in labels]
            )
            axes.xaxis.set_major_locator(MaxNLocator(3))
            part = part.assign(value=part["label"].map(labels.index))
        elif part["value"].max() - part["value"].min() < part["value"].abs().max() / 500:
            # So narrow a range would get the same short label at every tick.
            axes.xaxis.set_major_locator(MaxNLocator(2))
            axes.xaxis.set_major_formatter("{x:,.12g}")
        else:
            axes.xaxis.set_major_formatter(look.compact)
        panels.append((axes, part))
    return figure, panels


def partial_dependence(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, panels = _panels("Risk along each leading column", table)
    styles = look.line_styles(name for name in table["series"].unique() if name != "observed")
    for axes, part in panels:
        sideways, seen = part["is_category"].iloc[0], part[part["series"] == "observed"]
        for name, style in styles.items():
            rows = part[part["series"] == name]
            if sideways:
                axes.scatter(
                    rows["risk"],
                    rows["value"],
                    marker="|",
                    s=130,
                    c=style["color"],
                    linewidths=style["linewidth"],
                    zorder=style["zorder"],
                )
            else:
                axes.plot(rows["value"], rows["risk"], **style)
        (axes.hlines if sideways else axes.vlines)(
            seen["value"], seen["low"], seen["high"], colors=look.INK, linewidth=0.8
        )
        x, y = (seen["risk"], seen["value"]) if sideways else (seen["value"], seen["risk"])
        axes.scatter(x, y, c=look.INK, s=11, zorder=4)
        look.as_percent(axes.xaxis if sideways else axes.yaxis)
    for name, style in styles.items():
        axes.plot([], [], label=look.short(name, 20), **style)
    axes.scatter([], [], c=look.INK, s=11, label="observed rate")
    look.legend_below(figure, axes)
    return figure


def effect_curves(table: pd.DataFrame, summary: Summary) -> Figure:
    figure, panels = _panels("The spline model's effects, in log-odds", table)
    reach = table["log_odds"].min() - 0.15, table["log_odds"].max() + 0.15
    for axes, part in panels:
        if part["is_category"].iloc[0]:
            axes.barh(part["value"], part["log_odds"], color=look.BLUE, height=0.6)
            axes.axvline(0, color=look.INK, linewidth=1)
            axes.set_xlim(*reach)
        else:
            axes.plot(part["value"], part["log_odds"], color=look.BLUE)
            axes.axhline(0, color=look.INK, linewidth=1)
            axes.set_ylim(*reach)
    return figure


def interactions(table: pd.DataFrame, summary: Summary) -> Figure:
    # The model has a value for a combination that no row has, but it means nothing.
    table = table.assign(log_odds=table["log_odds"].where(table["rows"] > 0))
    pairs = list(table.groupby(["first", "second"], sort=False))
    rows, columns = -(-len(pairs) // 2), min(len(pairs), 2)
    figure = look.canvas(
        "Where two columns act together, in log-odds", 0.6 + 2.5 * rows, 7 if columns == 2 else 5
    )
    reach = max(table["log_odds"].abs().max(), 0.1)
    for place, ((first, second), part) in enumerate(pairs, start=1):
        axes = figure.add_subplot(rows, columns, place)
        grid = part.pivot_table("log_odds", "first_value", "second_value", sort=False, dropna=False)
        axes.imshow(grid, cmap="RdBu_r", vmin=-1.8 * reach, vmax=1.8 * reach, aspect="auto")
        for (y, x), value in np.ndenumerate(grid):
            axes.text(
                x, y, number(round(value, 1) + 0, ".1f"), ha="center", va="center", fontsize=8.5
            )
        across, down = ([look.short(v, 10) for v in side] for side in (grid.columns, grid.index))
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right"} if sum(map(len, across)) > 22 else {}
        )
        axes.set_xticks(range(len(across)), across, **slant)
        axes.set_yticks(range(len(down)), down)
        axes.set_xlabel(look.short(second, 24), fontsize=9.5)
        axes.set_ylabel(look.short(first, 22), fontsize=9.5)
        axes.tick_params(length=0, labelsize=8.5)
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
    figure, axes = look.plot(title, 0.8 + 0.76 * max(leaves, 2), max(look.WIDTH, 2.6 * columns))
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

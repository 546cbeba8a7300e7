"""The look of all figures: Okabe and Ito's colour-blind-safe palette, and fonts for any script."""

import logging
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

logger = logging.getLogger(__name__)
BLUE, ORANGE, GREEN, PINK, RED, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#D55E00",
    "#56B4E9",
)
INK, GREY, PALE = "#1f2933", "#7b8794", "#e4e7eb"
WIDTH = 4.5  # inches: on a phone, the smallest text then has 10 pixels
DPI = 170

STYLE: dict[Any, Any] = {
    "font.size": 10.5,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": PALE,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "lines.linewidth": 1.8,
}


def fonts_for(text: str) -> list[str]:
    """The default font, then installed ones until every character of `text` has a glyph."""
    families = ["DejaVu Sans"]
    default = font_manager.get_font(font_manager.findfont(families[0]))
    lacking = {ord(c) for c in text if c.isprintable()} - default.get_charmap().keys()
    installed = font_manager.fontManager.ttflist if lacking else []
    for entry in sorted(installed, key=lambda entry: ("Sans" not in entry.name, entry.name)):
        usable = (
            entry.name not in families and entry.weight == 400 and "Last Resort" not in entry.name
        )
        if (
            lacking
            and usable
            and (found := lacking & font_manager.get_font(entry.fname).get_charmap().keys())
        ):
            families.append(entry.name)
            lacking -= found
    if lacking:
        logger.warning(
            "No installed font has %s, so figures show boxes there; the page's tables are not "
            "affected. Install a Noto font for that script.",
            "".join(map(chr, sorted(lacking)[:8])),
        )
    return families


def canvas(title: str, height: float = 3.6, width: float = WIDTH) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(
        textwrap.fill(title, int(width * 9.4)), x=0.012, ha="left", fontsize=11.5, weight="bold"
    )
    return figure


def plot(title: str, height: float = 3.6, width: float = WIDTH) -> tuple[Figure, Axes]:
    figure = canvas(title, height, width)
    return figure, figure.subplots()


def listing(title: str, labels: Sequence[str]) -> tuple[Figure, Axes]:
    """Axes with a row for each label, the first on top."""
    shown = [short(label, 22) for label in labels]
    pitch = 0.29 + 0.16 * max(label.count("\n") for label in shown)
    figure, axes = plot(title, 1.35 + pitch * len(labels))
    label_rows(axes, shown)
    return figure, axes


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_locator(MaxNLocator(3))


def short(label: object, width: int = 28) -> str:
    """About three lines at most. A long name keeps its end, where such names tend to differ."""
    text = " ".join(str(label).split())
    width = int(width / 1.7) if any(ord(c) > 0x2E7F for c in text) else width
    if len(text) > (most := max(3 * width - 6, 40)):
        text = f"{text[: most - 10]}…{text[-9:]}"
    return "\n".join(textwrap.wrap(text, width)) or "(blank)"


def intervals(
    axes: Axes, places: Any, value: Any, low: Any, high: Any, colours: Any = BLUE
) -> None:
    """Horizontal intervals with a dot."""
    axes.hlines(places, low, high, colors=colours, linewidth=2)
    axes.scatter(value, places, c=colours, s=30, zorder=3)


def line_styles(models: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The first, the champion, is solid blue; the others differ in dash as well as colour."""
    rivals = iter([(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PINK, (0, (1, 1))), (SKY, "--")])
    fixed = {"baseline": (GREY, ":"), "incumbent": (INK, (0, (4, 1, 1, 1, 1, 1)))}
    styles = {}
    for place, name in enumerate(models):
        colour, dash = fixed.get(name) or next(rivals)
        styles[name] = {
            "color": colour,
            "linestyle": dash,
            "linewidth": 1.4 if place else 2.2,
            "zorder": 2 if place else 3,
        }
    return styles


def legend_below(figure: Figure, axes: Axes, columns: int = 2) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def label_below(figure: Figure, text: str) -> None:
    """In place of an axis's own label, for which long names at the side leave too little room."""
    figure.supxlabel(textwrap.fill(text, 52), x=0.99, ha="right", fontsize=STYLE["font.size"])


def compact(value: float, _: object = None) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if suffix == 'k' else size):.4g}{suffix}"
    return f"{value:,.4g}"


def as_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))

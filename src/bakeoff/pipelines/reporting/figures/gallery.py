"""Which figures a run has, each with the table that it is drawn from."""

import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import matplotlib
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from bakeoff.core.pages import slug
from bakeoff.engine.cache import Cache, remembered
from bakeoff.engine.pool import run_tasks
from bakeoff.parameters import Compute
from bakeoff.pipelines.reporting.figures import acting, explaining, look, selection, testing
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary
from bakeoff.pipelines.reporting.summary import Summary

Draw = Callable[[pd.DataFrame, Summary], Figure]
Planned = tuple[str, Draw, pd.DataFrame]
# Figures that come once for each part of their table. They are numbered from 1.
IN_PARTS: list[tuple[Draw, list[str]]] = [
    (explaining.risk_by_value, ["feature"]),
    (explaining.effect_by_value, ["feature"]),
    (explaining.interactions, ["first", "second"]),
    (testing.segments, ["column"]),
    (acting.effect_segments, ["column"]),
    (acting.qini, ["arm"]),
    (acting.effect_bands, ["arm"]),
]


def plan_figures(tables: dict[str, pd.DataFrame], summary: Summary) -> Iterator[Planned]:
    if summary.has_model:
        yield from _of_the_champion({n: t for n, t in tables.items() if len(t)}, summary)
    yield from _of_the_comparison(tables, summary)


def _of_the_champion(tables: dict[str, pd.DataFrame], summary: Summary) -> Iterator[Planned]:
    draw: Draw
    for draw in (explaining.tree, explaining.importance, explaining.odds_ratios, explaining.gain):
        if draw.__name__ in tables:
            for model, rows in tables[draw.__name__].groupby("model", sort=False):
                yield f"{draw.__name__}_{slug(model)}", draw, rows
    for draw, keys in IN_PARTS:
        if draw.__name__ in tables:
            parts = tables[draw.__name__].groupby(keys, sort=False)
            for place, (_, rows) in enumerate(parts, start=1):
                yield f"{draw.__name__}_{place}", draw, rows
    if "test_curves" in tables:
        curves = tables["test_curves"]
        shown = curves[curves["model"].isin([summary.champion, *testing.LINES])]
        for draw in (testing.roc, testing.precision_recall, testing.gains):
            yield draw.__name__, draw, shown
    whole = [explaining.boosting, acting.effect_drivers, acting.actions_by_risk, testing.periods]
    whole += [testing.reliability, testing.confusion, testing.profit_by_threshold]
    whole += [] if Vocabulary(summary).is_refusal else [testing.sensitivity]
    for draw in whole:
        if draw.__name__ in tables:
            yield draw.__name__, draw, tables[draw.__name__]


def _of_the_comparison(tables: dict[str, pd.DataFrame], summary: Summary) -> Iterator[Planned]:
    yield "fold_scores", selection.fold_scores, tables["fold_scores"]
    board = tables["leaderboard"].query("verdict != 'failed'")
    # The baseline is so far from a real model that it would hide every other difference.
    models = board[board["candidate"] != "baseline"] if summary.has_model else board
    if len(models) < 2:
        return
    columns = ["candidate", "verdict", "difference", "low", "high"]
    yield "differences", selection.differences, models[columns]
    if summary.experiment:
        return
    columns = ["candidate", "p_naive", "p_corrected", "p_adjusted"]
    yield "naive_test", selection.naive_test, models.loc[models["verdict"] != "best", columns]
    if summary.has_model:
        columns = ["candidate", "mean", "fit_seconds", "explainability"]
        yield "accuracy_and_time", selection.accuracy_and_time, models[columns]


def draw_all(
    tables: dict[str, pd.DataFrame], summary: Summary, compute: Compute, cache: Cache | None
) -> tuple[dict[str, bytes], dict[str, pd.DataFrame]]:
    planned = list(plan_figures(tables, summary))
    texts = [table.select_dtypes(["str", "object"]).to_numpy().ravel() for *_, table in planned]
    fonts = look.fonts_for(
        "".join({str(text) for cells in texts for text in cells})
        + str(summary.words)
        + str(summary.policy)
    )
    tasks = [partial(_image, cache, draw, table, fonts) for _, draw, table in planned]
    images = dict(run_tasks(tasks, summary, Compute(workers=compute.workers)))
    return (
        {name: images[k] for k, (name, _, _) in enumerate(planned)},
        {name: table for name, _, table in planned},
    )


def _image(
    cache: Cache | None, draw: Draw, table: pd.DataFrame, fonts: list[str], summary: Summary
) -> bytes:
    """Figures of the models' workings show their table alone, so another amount redraws none."""
    return remembered(
        cache if draw.__module__ == explaining.__name__ else None,
        partial(_png, draw, table, fonts, summary),
        draw.__name__,
        table.to_csv(),
        fonts,
        matplotlib.__version__,
    )


def _png(draw: Draw, table: pd.DataFrame, fonts: list[str], summary: Summary) -> bytes:
    image = io.BytesIO()
    with matplotlib.rc_context(look.STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing from font"
        )  # fonts_for has said so once
        figure = draw(table, summary)
        # `savefig` would draw it once more, only to lay it out.
        figure.set_dpi(look.DPI)
        ConstrainedLayoutEngine().execute(FigureCanvasAgg(figure).figure)
        figure.set_layout_engine(None)
        figure.savefig(
            image,
            format="png",
            dpi=look.DPI,
            metadata={"Software": None},
            pil_kwargs={"compress_level": 3},
        )
    return image.getvalue()

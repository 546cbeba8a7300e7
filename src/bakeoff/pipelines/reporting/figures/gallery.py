"""Which figures a run has, each with the table that it is drawn from."""

import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from bakeoff.core.pages import slug
from bakeoff.engine.cache import Cache, remembered
from bakeoff.engine.pool import run_tasks
from bakeoff.parameters import Compute
from bakeoff.pipelines.reporting.figures import acting, explaining, look, selection, testing
from bakeoff.pipelines.reporting.summary import Summary

Draw = Callable[[pd.DataFrame, Summary], Figure]


def plan_figures(
    tables: dict[str, pd.DataFrame], summary: Summary
) -> Iterator[tuple[str, Draw, pd.DataFrame]]:
    """The slowest come first, so that the workers finish together."""
    for draw in (
        explaining.partial_dependence,
        explaining.effect_curves,
        explaining.interactions,
        explaining.boosting,
    ):
        if draw.__name__ in tables:
            yield draw.__name__, draw, tables[draw.__name__]
    for draw in (explaining.tree, explaining.importance, explaining.odds_ratios, explaining.gain):
        if draw.__name__ in tables:
            for model, rows in tables[draw.__name__].groupby("model", sort=False):
                yield f"{draw.__name__}_{slug(model)}", draw, rows
    if len(tables.get("segments", ())):
        for place, (_, rows) in enumerate(
            tables["segments"].groupby("column", sort=False), start=1
        ):
            yield f"segments_{place}", testing.segments, rows

    for draw in (acting.qini, acting.effect_bands, acting.effect_drivers, acting.actions_by_risk):
        if summary.has_model and len(tables.get(draw.__name__, ())):
            yield draw.__name__, draw, tables[draw.__name__]
    if "effect_segments" in tables:
        for place, (_, rows) in enumerate(
            tables["effect_segments"].groupby("column", sort=False), start=1
        ):
            yield f"effect_segments_{place}", acting.effect_segments, rows

    board = tables["leaderboard"].query("verdict != 'failed'")
    # The baseline is so far from a real model that it would hide every other difference.
    models = board[board["candidate"] != "baseline"] if summary.has_model else board
    yield "fold_scores", selection.fold_scores, tables["fold_scores"]
    if len(models) > 1:
        yield (
            "differences",
            selection.differences,
            models[["candidate", "verdict", "difference", "low", "high"]],
        )
    if summary.experiment:
        return
    if len(models) > 1:
        rivals = models.loc[
            models["verdict"] != "best", ["candidate", "p_naive", "p_corrected", "p_adjusted"]
        ]
        yield "naive_test", selection.naive_test, rivals
    if not summary.has_model:
        return
    if len(models) > 1:
        yield (
            "accuracy_and_time",
            selection.accuracy_and_time,
            models[["candidate", "mean", "fit_seconds", "explainability"]],
        )
    for draw in (testing.roc, testing.precision_recall, testing.gains):
        yield draw.__name__, draw, tables["test_curves"]
    for draw in (
        testing.periods,
        testing.reliability,
        testing.confusion,
        testing.profit_by_threshold,
        testing.sensitivity,
    ):
        if draw.__name__ in tables:
            yield draw.__name__, draw, tables[draw.__name__]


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
        draw(table, summary).savefig(
            image,
            format="png",
            dpi=150,
            metadata={"Software": None},
            pil_kwargs={"compress_level": 3},
        )
    return image.getvalue()

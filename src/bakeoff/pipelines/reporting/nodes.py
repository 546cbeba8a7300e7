"""From the summary and the tables to what people read, and the run's last step: publishing it."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.core.files import as_json, plain
from bakeoff.core.pages import render
from bakeoff.engine.cache import Cache
from bakeoff.models.explaining.subject import Tables
from bakeoff.parameters import Compute
from bakeoff.pipelines.handoffs import Decision, Message, Release, Results
from bakeoff.pipelines.reporting import decision as opening
from bakeoff.pipelines.reporting import recommendation
from bakeoff.pipelines.reporting.summary import Summary
from bakeoff.pipelines.reporting.vocabulary import Vocabulary
from bakeoff.shipped.store import Store, Version
from bakeoff.stats.metrics import metric_title

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gallery:
    figures: dict[str, bytes]  # as PNG
    tables: Tables  # among them, one under each figure's name


@dataclass(frozen=True)
class Pages:
    recommendation: str  # Markdown
    report: str  # HTML: one file, with no client's row in it


class Published(NamedTuple):
    """Saved in this order, so that a model goes live only once all that describes it is there."""

    model_version: Version
    tables: Tables
    figures: dict[str, bytes]
    summary: dict[str, Any]
    recommendation: str
    report: str
    model: Version
    closing_message: Message


def gather_tables(
    audit: pd.DataFrame,
    board: pd.DataFrame,
    fold_scores: pd.DataFrame,
    decision: Decision,
    results: Results,
    explanations: Tables,
) -> Tables:
    tables = {"audit": audit, "leaderboard": board, "fold_scores": fold_scores}
    return tables | decision.tables | results.tables | explanations


def draw_figures(tables: Tables, summary: Summary, compute: Compute, cache: Path | None) -> Gallery:
    # Imported here so that earlier stages, and scoring, do not wait for matplotlib.
    from bakeoff.pipelines.reporting.figures.gallery import draw_all

    logger.info("Drawing the figures")
    images, drawn = draw_all(_labelled(tables, summary), summary, compute, Cache.of(cache, compute))
    return Gallery(images, drawn | tables)


def write_pages(summary: Summary, gallery: Gallery) -> Pages:
    say = Vocabulary(summary)
    report = render(
        "report.html",
        s=summary,
        say=say,
        heading=recommendation.heading(say),
        decision=list(opening.decision(say)),
        sections=recommendation.sections(say),
        metric=metric_title(summary.selection.metric),
        tables={
            name: plain(table.to_dict("records"))
            for name, table in _labelled(gallery.tables, summary).items()
        },
        figures=gallery.figures,
    )
    return Pages(recommendation.markdown(say), report)


def publish(
    release: Release, summary: Summary, pages: Pages, gallery: Gallery, models: Path | None
) -> Published:
    """Hand over the model and all that describes it together."""
    if models and not _is_as_planned(release, Store(models), bool(summary.held)):
        raise InputError(
            "The client's models have changed since this run's release was planned, so its report "
            "would be wrong about them. Nothing is published. Run `kedro run` again."
        )
    stored = summary.as_json()
    files = {
        "summary.json": as_json(stored),
        "recommendation.md": pages.recommendation.encode(),
        "report.html": pages.report.encode(),
    }
    version = Version(release.provenance.version, release.files | files)
    live = version if version.number == release.live else Version(release.live, {})
    lines = tuple(opening.closing_lines(Vocabulary(summary), release.trust))
    return Published(
        version,
        gallery.tables,
        gallery.figures,
        stored,
        pages.recommendation,
        pages.report,
        live,
        Message(lines),
    )


def _labelled(tables: Tables, summary: Summary) -> Tables:
    """For people: with labels in place of the names of columns. The audit keeps to the names."""
    labels = dict.fromkeys(("feature", "first", "second", "column"), summary.words.columns)
    if not summary.words.columns:
        return tables
    return {
        name: each if name == "audit" else each.replace(labels) for name, each in tables.items()
    }


def _is_as_planned(release: Release, store: Store, is_held: bool) -> bool:
    planned = release.provenance
    if planned.version is not None and store.folder_of(planned.version).exists():
        kept = store.provenance(planned.version)
        if kept is None or plain(kept) != plain(planned):
            return False
    return release.live == (store.live() if is_held else store.live_after(planned.version))

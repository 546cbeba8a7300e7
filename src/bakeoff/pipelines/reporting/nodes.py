"""From the summary and the tables to what people read, and the run's last step: publishing it."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.core.files import as_json, local_path, plain
from bakeoff.engine.cache import Cache
from bakeoff.models.explaining.subject import Tables
from bakeoff.parameters import Compute, Report
from bakeoff.pipelines.handoffs import Decision, Message, Release, Results
from bakeoff.pipelines.reporting.brief.content import plan_slides
from bakeoff.pipelines.reporting.page import write_report
from bakeoff.pipelines.reporting.prose import recommendation
from bakeoff.pipelines.reporting.prose.closing import closing_lines
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary
from bakeoff.pipelines.reporting.summary import Summary
from bakeoff.shipped.store import Store, Version

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gallery:
    figures: dict[str, bytes]  # as PNG
    tables: Tables  # among them, one under each figure's name


@dataclass(frozen=True)
class Pages:
    recommendation: str  # Markdown
    report: str  # HTML: one file, with no client's row in it


@dataclass(frozen=True)
class Template:
    content: bytes | None  # None for the plain one


class Published(NamedTuple):
    """Saved in this order, so that a model goes live only once all that describes it is there."""

    model_version: Version
    tables: Tables
    figures: dict[str, bytes]
    summary: dict[str, Any]
    recommendation: str
    report: str
    brief: bytes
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
    report = write_report(say, _labelled(gallery.tables, summary), gallery.figures)
    return Pages(recommendation.markdown(say), report)


def open_template(report: Report) -> Template:
    """It needs no other node, so a wrong file is refused before any model is fitted."""
    if report.template is None:
        return Template(None)
    from bakeoff.pipelines.reporting.brief.template import read_template

    return Template(read_template(local_path(report.template)))


def write_brief(summary: Summary, tables: Tables, template: Template) -> bytes:
    # Imported here for the same reason as matplotlib.
    from bakeoff.pipelines.reporting.brief.deck import write_deck

    say = Vocabulary(summary)
    return write_deck(
        plan_slides(say, tables),
        template.content,
        title=recommendation.heading(say),
        footer=recommendation.footer(say),
        created=summary.model.created,
    )


def publish(
    release: Release,
    summary: Summary,
    pages: Pages,
    slides: bytes,
    gallery: Gallery,
    models: Path | None,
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
        "brief.pptx": slides,
    }
    version = Version(release.provenance.version, release.files | files)
    live = version if version.number == release.live else Version(release.live, {})
    lines = tuple(closing_lines(Vocabulary(summary), release.trust))
    return Published(
        version,
        gallery.tables,
        gallery.figures,
        stored,
        pages.recommendation,
        pages.report,
        slides,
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

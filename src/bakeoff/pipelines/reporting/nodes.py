"""From results to what people and programs read."""

import logging
from typing import Any

import pandas as pd

from bakeoff.files import plain
from bakeoff.handoffs import Decision, Findings, FoldPlan, Release, Results, Shortlist
from bakeoff.pages import render
from bakeoff.parameters import Compute, Report, Selection
from bakeoff.pipelines.reporting import decision as opening
from bakeoff.pipelines.reporting import recommendation
from bakeoff.pipelines.reporting import summary as parts
from bakeoff.pipelines.reporting.voice import Voice
from bakeoff.stats.metrics import metric_title

logger = logging.getLogger(__name__)
Tables = dict[str, pd.DataFrame]


def summarise(
    shortlist: Shortlist,
    board: pd.DataFrame,
    plan: FoldPlan,
    decision: Decision,
    results: Results,
    checks: pd.DataFrame,
    agrees: dict[str, bool],
    release: Release,
    findings: Findings,
    audit: pd.DataFrame,
    selection: Selection,
    report: Report,
) -> dict[str, Any]:
    """`summary.json`. The words of the recommendation come from nothing else."""
    models = {name for name, _ in results.figures}
    about = {
        key: value for key, value in release.provenance.items() if key not in ("test", "settings")
    }
    without_model = {
        name: parts.test_figures(results, name)
        for name in ("everybody", "nobody")
        if name in models
    }
    return plain(
        {
            "champion": shortlist.champion,
            "best": shortlist.best,
            "shipped": shortlist.has_model,
            "rows": {"development": findings.development_rows, "test": results.rows},
            "events": {"development": findings.development_events, "test": results.events},
            "columns": parts.columns(audit, results.tables.get("importance"), shortlist.champion),
            "policy": decision.facts or None,
            "test": parts.test_figures(results, shortlist.champion),
            "without_model": without_model or None,
            "incumbent": parts.test_figures(results, "incumbent")
            if "incumbent" in models
            else None,
            "finalists": parts.finalists(shortlist, decision, results, agrees),
            "selection": parts.selection(shortlist, board, plan, selection),
            "checks": checks.set_index("code").to_dict("index"),
            "test_rows_have_met": {
                "champions": results.champions_seen,
                "policies": results.policies_seen,
            },
            "model": {"version": release.version, "live_version": release.live, **about},
            "against_live": results.against_live if release.version != release.live else None,
            "data": parts.data(findings),
            "words": parts.words(report, findings.target),
        }
    )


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


def draw_figures(
    tables: Tables, summary: dict[str, Any], compute: Compute
) -> tuple[dict[str, bytes], Tables]:
    """Each figure as a PNG; and the tables, among them one under each figure's name."""
    # Imported here so that earlier stages, and scoring, do not wait for matplotlib.
    from bakeoff.pipelines.reporting.figures.gallery import draw_all

    logger.info("Drawing the figures")
    images, drawn = draw_all(tables, summary, compute)
    return images, tables | drawn


def write_recommendation(summary: dict[str, Any]) -> tuple[str, list[str]]:
    """`recommendation.md`, and the run's last lines."""
    say = Voice(summary)
    return recommendation.markdown(say), list(opening.closing_lines(say))


def write_report(summary: dict[str, Any], tables: Tables, figures: dict[str, bytes]) -> str:
    """`report.html`: one file, with no client's row in it."""
    say = Voice(summary)
    return render(
        "report.html",
        s=summary,
        say=say,
        heading=recommendation.heading(say),
        decision=list(opening.decision(say)),
        sections=recommendation.sections(say),
        metric=metric_title(summary["selection"]["metric"]),
        tables={name: plain(table.to_dict("records")) for name, table in tables.items()},
        figures=figures,
    )

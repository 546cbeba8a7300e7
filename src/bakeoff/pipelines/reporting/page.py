"""The report: one HTML file, with no client's row in it."""

from collections.abc import Mapping
from typing import Any

from bakeoff.core.files import plain
from bakeoff.core.pages import render
from bakeoff.models.explaining.subject import Tables
from bakeoff.pipelines.reporting.prose import notes, recommendation
from bakeoff.pipelines.reporting.prose.key_figures import key_figures
from bakeoff.pipelines.reporting.prose.opening import opening
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary
from bakeoff.policy.policy import BUDGET
from bakeoff.stats.metrics import metric_title


def wording(say: Vocabulary) -> dict[str, Any]:
    """What the report and a study in a notebook both show."""
    return {
        "s": say.summary,
        "say": say,
        "heading": recommendation.heading(say),
        "opening": opening(say),
        "sections": recommendation.sections(say),
        "titles": recommendation.titles(say),
        "metric": metric_title(say.summary.selection.metric),
    }


def write_report(say: Vocabulary, tables: Tables, figures: Mapping[str, bytes]) -> str:
    s = say.summary
    return render(
        "report.html",
        **wording(say),
        key_figures=list(key_figures(say)),
        choice=[] if s.experiment else list(notes.choice(say)),
        notes=list(notes.settings(say)),
        what_if=_what_if(say, tables) if s.has_model and s.policy else None,
        tables={name: plain(table.to_dict("records")) for name, table in tables.items()},
        figures=figures,
    )


def _what_if(say: Vocabulary, tables: Tables) -> dict[str, Any]:
    """All that `what_if.js` computes from. Lists of actions are in the policy's order."""
    s, policy = say.summary, say.policy
    plans, names = tables["plans"].groupby("plan"), list(policy.actions)

    def sums(plan: str) -> list[dict[str, float]]:
        return plans.get_group(plan)[["rows", "stake", "actions", "alarms"]].to_dict("records")

    limits = [
        {
            "most": each.most,
            "isBudget": name == BUDGET,
            "actions": [
                k
                for k, action in enumerate(names)
                if name in (BUDGET, "capacity", f"capacity of {action}")
            ],
        }
        for name, each in policy.limits.items()
    ]
    by_action = tables["what_if"].drop(columns="cell").groupby("action", sort=False)
    return plain(
        {
            "currency": policy.currency,
            "threshold": policy.threshold,
            "limits": limits,
            "kept": sums(s.champion),
            "alternatives": [sums(name) for name in s.alternatives],
            "mayActOnAll": "everybody" in s.alternatives,
            "cells": [own.drop(columns="action").round(6).to_dict("list") for _, own in by_action],
        }
    )

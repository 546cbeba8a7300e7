"""`summary.json`: every number that the recommendation quotes, gathered from the results."""

from typing import Any

import pandas as pd

from bakeoff.handoffs import Decision, Findings, FoldPlan, Results, Shortlist
from bakeoff.parameters import Report, Selection
from bakeoff.tables.target import Target


def words(report: Report, target: Target) -> dict[str, Any]:
    """The client's words, with plurals. Without a word for the event, its label stands in."""

    def plural(word: str) -> str:
        if word.endswith("y") and word[-2:-1] not in "aeiou":
            return word[:-1] + "ies"
        return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")

    return {
        "title": report.title,
        "source": report.source,
        "row": report.row,
        "rows": report.rows or plural(report.row),
        "event": report.event if report.event != Report().event else None,
        "events": report.events or plural(report.event),
        "action": report.action,
        "costs": report.costs,
        "target": target.name,
        "labels": target.events,
    }


def columns(audit: pd.DataFrame, importance: pd.DataFrame | None, champion: str) -> dict[str, Any]:
    used, dropped = audit[audit["decision"] == "used"], audit[audit["decision"] != "used"]
    strong = audit[audit["strong"]].sort_values("auc_alone", ascending=False)
    found = {
        "used": used["column"].tolist(),
        "dropped": dict(zip(dropped["column"], dropped["decision"], strict=True)),
        "strong": dict(zip(strong["column"], strong["auc_alone"], strict=True)),
        "leading": [],
        "noise": [],
    }
    if importance is not None:
        own = importance[importance["model"] == champion]
        found["leading"] = own.loc[~own["noise"], "feature"].tolist()
        found["noise"] = own.loc[own["noise"], "feature"].tolist()
    return found


def selection(
    shortlist: Shortlist, board: pd.DataFrame, plan: FoldPlan, chosen: Selection
) -> dict[str, Any]:
    kept = [
        "candidate",
        "title",
        "mean",
        "std",
        "verdict",
        "difference",
        "low",
        "high",
        "p_naive",
        "p_adjusted",
        "problems",
    ]
    return {
        "metric": chosen.metric,
        "effort": chosen.effort,
        "prefer": chosen.prefer,
        "margin": board["margin"].iloc[0],
        "reason": shortlist.reason,
        "outer_folds": len(plan.outer),
        "repeats": plan.repeats,
        "inner_folds": chosen.inner_folds if plan.inner else 0,
        "compared_rows": plan.compared_rows,
        "candidates": board[kept].set_index("candidate").to_dict("index"),
        "ruled_out": shortlist.ruled_out,
        "rubric": None
        if shortlist.rubric is None
        else shortlist.rubric.set_index("candidate").to_dict("index"),
    }


def test_figures(results: Results, model: str) -> dict[str, Any]:
    """One model's test figures, its confusion matrices, and the champion's paired lead over it."""
    found: dict[str, Any] = dict.fromkeys(("profit", "profit_per_1000", "confusion"))
    found |= {figure: e._asdict() for (name, figure), e in results.figures.items() if name == model}
    table = results.tables["confusion"]
    for counts in table[table["model"] == model].drop(columns="model").to_dict("records"):
        found["confusion" if counts.pop("at") == "policy" else "confusion_at_half"] = counts
    leads = {figure: e._asdict() for (name, figure), e in results.leads.items() if name == model}
    return found | ({"champion_lead": leads} if leads else {})


def finalists(
    shortlist: Shortlist, decision: Decision, results: Results, agrees: dict[str, bool]
) -> dict[str, Any]:
    return {
        name: {
            "title": finalist.title,
            "members": {member.name: member.weight for member in finalist.fitted.members},
            "calibration": finalist.fitted.calibration.method,
            "calibration_log_loss": finalist.calibration_losses,
            "record_ms": finalist.record_ms,
            "explainability": finalist.explainability,
            "threshold": decision.policies[name].threshold if decision.policies else None,
            "agrees_with_cross_validation": agrees[name],
            "test": test_figures(results, name),
        }
        for name, finalist in shortlist.finalists.items()
    }


def data(findings: Findings) -> dict[str, Any]:
    kept = ("split", "group", "time", "duplicates", "without_outcome", "notes", "warnings")
    return {name: getattr(findings, name) for name in kept}

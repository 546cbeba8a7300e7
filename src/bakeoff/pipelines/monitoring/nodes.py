"""Watching the logged batches. Nothing here retrains or changes the live model."""

from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.errors import InputError
from bakeoff.files import plain
from bakeoff.pages import render
from bakeoff.parameters import Monitoring, Shipping
from bakeoff.pipelines.monitoring import assessment, verdict
from bakeoff.pipelines.monitoring.joining import join_outcomes
from bakeoff.shipped.log import Log
from bakeoff.shipped.store import Store
from bakeoff.tables.header import tidy


def record_outcomes(
    outcomes: pd.DataFrame, monitoring: Monitoring, shipping: Shipping, store: Path, log: Path
) -> list[str]:
    """Join a table of outcomes, which may be empty, to the logged batches. Returns notes."""
    if not (batches := Log(log).batches()):
        raise InputError(
            "No batch has been scored for this client, so there is nothing to monitor. Run "
            "`kedro run --pipeline scoring --params batch=FILE` with its --env first."
        )
    if outcomes.columns.empty:
        return []
    layout = Store(store).load(batches[-1]["version"], shipping.trust).contents.layout
    return join_outcomes(tidy(outcomes), layout, Log(log), monitoring.outcomes_for)


def assess_batches(notes: list[str], monitoring: Monitoring, folder: Path) -> dict[str, Any]:
    """The verdict on the latest batch, and the trend.

    Outcomes come late, so the verdict also takes in the latest ones known for the same version.
    """
    log = Log(folder)
    outcomes = log.outcomes()
    trend: list[dict[str, Any]] = []
    for batch in log.batches():
        rows, drift = log.rows(batch), assessment.drift(batch)
        earlier = [entry for entry in trend if entry["version"] == batch["version"]]
        entry = {
            key: batch[key] for key in ("date", "file", "version", "rows", "currency", "issues")
        }
        entry |= {"drift": drift, "expected": assessment.expected(rows), "realised": None}
        entry["drifted"] = list(
            dict.fromkeys(c for d in drift if d["drifted"] for c in d["columns"])
        )
        reasons = list(
            verdict.drift_reasons(drift, bool(earlier) and earlier[-1]["drift"][0]["drifted"])
        )
        if len(known := outcomes[outcomes["batch"] == batch["key"]]):
            found = assessment.realised(
                rows.merge(known, on="key"), batch["shipped"], monitoring.acted
            )
            entry["realised"] = found | {"date": batch["date"], "file": batch["file"]}
        latest = next((e["realised"] for e in reversed([*earlier, entry]) if e["realised"]), None)
        if latest:
            source = "" if latest is entry["realised"] else f"Batch of {latest['date']}: "
            reasons += [(level, source + text) for level, text in verdict.outcome_reasons(latest)]
        reasons.sort(key=lambda reason: -verdict.LEVELS.index(reason[0]))
        trend.append(entry | {"verdict": verdict.overall(reasons)})

    last = trend[-1]
    return plain(
        {
            "verdict": last["verdict"],
            "reasons": [text for _, text in reasons],
            "drifted": last["drifted"],
            "batch": {
                key: last[key] for key in ("date", "file", "version", "rows", "currency", "issues")
            },
            "drift": last["drift"],
            "expected": last["expected"],
            "realised": latest,
            "notes": notes,
            "trend": [_trend_point(entry) for entry in trend],
        }
    )


def write_page(status: dict[str, Any]) -> tuple[str, list[str]]:
    """The page, and the run's last lines."""
    lines = [
        *status["notes"],
        f"Verdict: {status['verdict']}",
        *(f"  {r}" for r in status["reasons"]),
    ]
    return render("monitoring.html", status=status), lines


def _trend_point(entry: dict[str, Any]) -> dict[str, Any]:
    realised = entry["realised"] or {}
    return {
        key: entry[key] for key in ("date", "file", "version", "rows", "verdict", "drifted")
    } | {
        "mean_risk": entry["expected"]["mean_risk"],
        "acted": entry["expected"].get("acted"),
        "score_shift": entry["drift"][0]["size"],
        "outcomes": realised.get("rows", 0),
        "event_rate": realised["events"] / realised["rows"] if realised else None,
    }

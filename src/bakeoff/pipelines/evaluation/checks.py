"""Method checks: each has a stable code and is `passed`, `failed` or `not applicable`."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bakeoff.handoffs import Findings, Results, Shortlist
from bakeoff.stats.intervals import Estimate, Z
from bakeoff.stats.metrics import metric_title

MIN_DEVELOPMENT_EVENTS, MIN_TEST_EVENTS = 100, 25
SATURATED = 0.001


class Check(NamedTuple):
    code: str
    title: str
    passed: bool | None
    detail: str


def test_figure(board: pd.DataFrame, results: Results, name: str) -> Estimate:
    metric = board["metric"].iloc[0]
    return results.figures[name, "profit_per_1000" if metric == "profit" else metric]


def agrees_with_cv(board: pd.DataFrame, results: Results, name: str) -> bool:
    """Whether the test figure lies within the joint noise of both figures."""
    cv, test = board.set_index("candidate").loc[name], test_figure(board, results, name)
    return bool(abs(test.value - cv["mean"]) <= Z * np.hypot(test.error, cv["error"]) + 1e-9)


def run_checks(
    shortlist: Shortlist,
    board: pd.DataFrame,
    results: Results,
    findings: Findings,
    held_out: np.ndarray,
) -> pd.DataFrame:
    """`held_out` is the outcomes behind the out-of-fold risks."""
    development = min(
        findings.development_events, findings.development_rows - findings.development_events
    )
    test = min(results.events, results.rows - results.events)
    checks = [
        _opened_once(results),
        _beats_baseline(shortlist, results),
        Check(
            "enough_events",
            "Enough events",
            development >= MIN_DEVELOPMENT_EVENTS and test >= MIN_TEST_EVENTS,
            f"The rarer outcome occurs {development:,} times in development and {test:,} in the "
            f"test; {MIN_DEVELOPMENT_EVENTS} and {MIN_TEST_EVENTS} are the least for firm figures.",
        ),
    ]
    for check in (
        _agrees(shortlist, board, results),
        _calibrated(results),
        _unsaturated(shortlist, held_out),
        _inside_grid(shortlist),
    ):
        checks.append(
            check
            if shortlist.has_model
            else check._replace(passed=None, detail="No model is shipped.")
        )
    status = {True: "passed", False: "failed", None: "not applicable"}
    return pd.DataFrame(
        [(c.code, c.title, status[c.passed], c.detail) for c in checks],
        columns=["code", "title", "status", "detail"],
    )


def _opened_once(results: Results) -> Check:
    once = max(results.champions_seen, results.policies_seen) == 1
    champions = f"{results.champions_seen} champion{'s' * (results.champions_seen != 1)}"
    policies = f"{results.policies_seen} polic{'y' if results.policies_seen == 1 else 'ies'}"
    detail = (
        "No other champion or policy has met these test rows."
        if once
        else f"These test rows have met {champions} and {policies}; choosing among them by test "
        "figures would flatter the winner."
    )
    return Check("test_once", "Test opened once", once, detail)


def _beats_baseline(shortlist: Shortlist, results: Results) -> Check:
    confirmed = shortlist.has_model and results.figures[shortlist.champion, "roc_auc"].low > 0.5
    detail = (
        "It does in cross-validation, and the test confirms it."
        if confirmed
        else "It does in cross-validation, but the test does not confirm it."
        if shortlist.has_model
        else "No candidate clearly does in cross-validation."
    )
    return Check("beats_baseline", "Beats the baseline", confirmed, detail)


def _agrees(shortlist: Shortlist, board: pd.DataFrame, results: Results) -> Check:
    name, metric = shortlist.champion, board["metric"].iloc[0]
    agrees = agrees_with_cv(board, results, name)
    number = ",.0f" if metric == "profit" else ".3f"
    cv = board.set_index("candidate").loc[name, "mean"]
    detail = (
        f"The test gives {metric_title(metric)} {test_figure(board, results, name).value:{number}} "
        f"and cross-validation {cv:{number}}: {'within' if agrees else 'further apart than'} their "
        "noise."
    )
    return Check("test_agrees", "Test agrees with cross-validation", agrees, detail)


def _calibrated(results: Results) -> Check:
    found = results.agreement
    off = found.p_value < 0.01 and found.gap > 0.1 * min(found.observed, 1 - found.observed)
    detail = (
        f"On the test rows the mean risk is {found.predicted:.1%} and the event rate "
        f"{found.observed:.1%}; band by band they differ by {100 * found.gap:.1f} points"
        f"{', more than chance explains' if off else ''}."
    )
    return Check("calibrated", "Probabilities are calibrated", not off, detail)


def _unsaturated(shortlist: Shortlist, y: np.ndarray) -> Check:
    """Near-certain scores are fine if earned, until they are so many that they rank nothing."""
    risk = shortlist.winner.risk
    doubt = np.minimum(risk, 1 - risk)
    extreme = doubt < SATURATED
    wrong = int(np.sum(extreme & ((risk > 0.5) != y)))
    unearned = wrong > 3 + 3 * doubt[extreme].sum()
    detail = f"No out-of-fold risk is below {SATURATED:.1%} or above {1 - SATURATED:.1%}."
    if extreme.any():
        detail = (
            f"{extreme.sum():,} out-of-fold risks ({extreme.mean():.0%}) are below {SATURATED:.1%} "
            f"or above {1 - SATURATED:.1%}; {wrong:,} of those proved wrong."
        )
    return Check(
        "unsaturated",
        "Scores are not saturated",
        not unearned and bool(extreme.mean() < 0.5),
        detail,
    )


def _inside_grid(shortlist: Shortlist) -> Check:
    title, edges = "Best setting is inside its grid", shortlist.winner.grid_edges
    if edges is None:
        return Check(
            "inside_grid", title, None, "No setting was searched over three or more values."
        )
    detail = f"At an edge, where a wider grid might do better: {', '.join(edges)}."
    return Check(
        "inside_grid", title, not edges, detail if edges else "No chosen value is at an edge."
    )

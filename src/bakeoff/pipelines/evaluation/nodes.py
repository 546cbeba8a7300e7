"""Test the frozen finalists once, and check the method."""

import logging

import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.models import fitted
from bakeoff.parameters import Split
from bakeoff.pipelines.evaluation import checks, contest, curves, periods
from bakeoff.pipelines.handoffs import (
    Decision,
    Development,
    Findings,
    MethodChecks,
    OpenedRows,
    Results,
    SealedRows,
    Shortlist,
)
from bakeoff.shipped.ledger import Ledger, Look, RowSet
from bakeoff.stats.performance import measure
from bakeoff.stats.reliability import agreement

logger = logging.getLogger(__name__)


def record_look(shortlist: Shortlist, decision: Decision, findings: Findings) -> Look:
    """The ledger's entry, made before the test so that no look goes uncounted."""
    return _look(findings.test_rows, shortlist, decision)


def open_test_rows(
    test: SealedRows,
    shortlist: Shortlist,
    decision: Decision,
    development: Development,
    split: Split,
    ledger: Ledger,
) -> tuple[Results, OpenedRows, pd.DataFrame]:
    """The one node that reads the sealed rows. Finalists and policies are frozen before it runs.

    The last result is the champion's predictions: id, `outcome`, `probability`, `act`, and for a
    sample each row's `weight`.
    """
    logger.info("Opening the test rows")
    layout, champion, rows = development.layout, shortlist.champion, test.rows
    y, weights = rows.y, rows.weights
    typed = layout.schema.read(test.cells).values
    X = layout.matrix(typed)
    risks = fitted.risks({name: each.fitted for name, each in shortlist.finalists.items()}, X)
    if decision.incumbent and development.incumbent:
        present = test.schema.read(test.cells).values[development.incumbent]
        risks["incumbent"] = decision.incumbent.risk(present)
    policy = decision.policies.get(champion)
    amounts = policy.amounts(typed) if policy else None
    contestants = contest.line_up(risks, decision, amounts, layout.lots(test.cells, X), weights)
    stakes = amounts.stakes(y) if amounts else None
    draws = measure(contestants, y, stakes, rows.groups, split.seed, weights)
    estimates = {key: draw.estimate() for key, draw in draws.items()}
    leads = contest.paired_leads(draws, champion, contestants, rows, amounts)
    risk, act = risks[champion], contestants[champion].decisions.get("")

    spans, by_period = periods.by_period(
        development,
        shortlist,
        decision,
        test,
        risk,
        None if act is None or amounts is None else act * amounts.gain(y),
    )
    look = _look(test.identity, shortlist, decision)
    results = Results(
        estimates=estimates,
        leads=leads,
        rows=len(y),
        events=int(y.sum()),
        tables={
            "test_figures": contest.estimate_table(estimates),
            "test_leads": contest.estimate_table(leads),
            "confusion": contest.confusion_table(contestants, rows),
            "test_curves": curves.ranking_curves(risks, rows),
            "reliability": curves.reliability(
                shortlist, development.rows.take(shortlist.held_out), risks, rows
            ),
        }
        | by_period,
        periods=spans,
        agreement=agreement(y, risk, rows.groups, weights),
        look=look,
        met=ledger.with_look(look).met_by(test.identity),
        ledger_is_whole=ledger.is_whole,
    )
    fingerprints = layout.fingerprints(development.fingerprints, test.cells, typed)
    predictions = {
        layout.id_name: layout.ids(test.cells, test.positions),
        "outcome": y,
        "probability": risk,
        "act": None if act is None else act.astype(int),
    } | ({} if weights is None else {"weight": weights})
    return results, OpenedRows(test, X, amounts, risk, act, fingerprints), pd.DataFrame(predictions)


def check_method(shortlist: Shortlist, results: Results, development: Development) -> MethodChecks:
    return MethodChecks(
        checks.run_checks(shortlist, results, development.rows),
        {name: checks.agrees_with_cv(shortlist, results, name) for name in shortlist.finalists},
    )


def _look(rows: RowSet, shortlist: Shortlist, decision: Decision) -> Look:
    policy = decision.policies.get(shortlist.champion)
    return Look(rows, shortlist.winner.fingerprint, digest(policy) if policy else None)

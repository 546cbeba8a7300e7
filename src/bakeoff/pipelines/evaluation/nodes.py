"""Test the frozen finalists once, and check the method."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bakeoff.core.digests import digest
from bakeoff.models import fitted
from bakeoff.parameters import Split
from bakeoff.pipelines.evaluation import checks, contest, curves, effects, periods, validation
from bakeoff.pipelines.evaluation.plans import Pricing
from bakeoff.pipelines.handoffs import (
    Decision,
    Development,
    Findings,
    MethodChecks,
    OpenedRows,
    Periods,
    Results,
    SealedRows,
    Shortlist,
)
from bakeoff.policy.policy import Policy
from bakeoff.shipped.deciding import rank_only
from bakeoff.shipped.ledger import Ledger, Look, RowSet
from bakeoff.stats.performance import Contestant, measure
from bakeoff.stats.reliability import Agreement, agreement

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

    The last result is the champion's predictions: id, `outcome`, `probability`, `act`, any named
    `action`, and for a sample each row's `weight`.
    """
    logger.info("Opening the test rows")
    layout, policy = development.layout, decision.policies.get(shortlist.champion)
    typed = layout.schema.read(test.cells).values
    X = layout.matrix(typed)
    opened = OpenedRows(
        sealed=test,
        X=X,
        amounts=policy.amounts(typed) if policy else None,
        risk=np.zeros(0),
        choice=None,
        fingerprints=layout.fingerprints(development.fingerprints, test.cells, typed),
    )
    judge = _test_effects if development.experiment else _test_risks
    opened, found = judge(opened, shortlist, decision, development, split.seed)
    look = _look(test.identity, shortlist, decision)
    tables = {
        "test_figures": contest.estimate_table(found.estimates),
        "test_leads": contest.estimate_table(found.leads),
    }
    results = Results(
        **found._replace(tables=tables | found.tables)._asdict(),
        rows=len(test.rows),
        events=int(test.rows.y.sum()),
        look=look,
        met=ledger.with_look(look).met_by(test.identity),
        ledger_is_whole=ledger.is_whole,
        alternatives=contest.alternatives(shortlist, decision),
    )
    return results, opened, _predictions(opened, development, shortlist.winner.fitted, policy)


class _Found(NamedTuple):
    estimates: contest.Estimates
    leads: contest.Estimates
    tables: dict[str, pd.DataFrame]
    agreement: Agreement
    periods: Periods | None = None


def _test_risks(
    opened: OpenedRows,
    shortlist: Shortlist,
    decision: Decision,
    development: Development,
    seed: int,
) -> tuple[OpenedRows, _Found]:
    test, X, amounts, champion = opened.sealed, opened.X, opened.amounts, shortlist.champion
    rows, y, weights = test.rows, test.rows.y, test.rows.weights
    risks = fitted.risks({name: each.fitted for name, each in shortlist.finalists.items()}, X)
    theirs = None
    if decision.incumbent and development.incumbent:
        (present,) = development.incumbent.read(test.cells).values.values()
        risks["incumbent"] = decision.incumbent.risk(present)
        theirs = (
            np.isin(present, list(decision.incumbent.acts)) if decision.incumbent.acts else None
        )
    lots = development.layout.lots(test.cells, X)
    contestants = contest.line_up(risks, decision, amounts, lots, weights)
    if theirs is not None and (facts := decision.facts):
        # What the client does today is priced as it is, whatever the threshold or the limits.
        today = theirs * facts.out_of_fold.everybody_gets
        contestants["incumbent"] = Contestant(
            risks["incumbent"], {**contestants["incumbent"].decisions, "": today}
        )
    draws = measure(
        contestants, y, amounts.stakes(y) if amounts else None, rows.groups, seed, weights
    )
    risk, choice = risks[champion], contestants[champion].decisions.get("")
    earned = None if choice is None or amounts is None else amounts.earned(choice, y)
    spans, by_period = periods.by_period(development, shortlist, decision, test, risk, earned)
    held_out = development.rows.take(shortlist.held_out)
    tables = {
        "confusion": contest.confusion_table(contestants, rows),
        "test_curves": curves.ranking_curves(risks, rows),
        "reliability": curves.reliability(shortlist, held_out, risks, rows),
    }
    if amounts and decision.facts:
        pricing = Pricing(
            decision.facts, rows, risk, y, amounts, lambda a: a.gain(risk), lambda a: a.gain(y)
        )
        tables |= pricing.tables({name: each.decisions[""] for name, each in contestants.items()})
    if shortlist.has_model:
        points = shortlist.winner.fitted.card_points(X)
        stages = {"out of fold": (held_out, shortlist.winner.risk), "test": (rows, risk)}
        tables |= {
            "separation": validation.separation(stages),
            "score_bands": validation.score_bands(rows, risk, points),
            "cut_offs": validation.cut_offs(rows, risk, points, amounts),
        }
        if "incumbent" in risks:
            if "" in contestants["incumbent"].decisions:
                theirs = contestants["incumbent"].decisions[""] > 0
            elif theirs is None:
                theirs = rank_only(risks["incumbent"], lots).flagged
            tables["swaps"] = validation.swaps(
                rows, risk, None if choice is None else choice > 0, theirs, lots
            )
    found = _Found(
        estimates={key: draw.estimate() for key, draw in draws.items()},
        leads=contest.paired_leads(draws, champion, contestants, rows, amounts),
        tables=tables | by_period,
        agreement=agreement(y, risk, rows.groups, weights),
        periods=spans,
    )
    return replace(opened, risk=risk, choice=choice), found


def _test_effects(
    opened: OpenedRows,
    shortlist: Shortlist,
    decision: Decision,
    development: Development,
    seed: int,
) -> tuple[OpenedRows, _Found]:
    """Only the controls can judge the risk, which is that of a row left alone."""
    test, champion, model = opened.sealed, shortlist.champion, shortlist.winner.effect
    assert model is not None
    trial = effects.Trial.of(shortlist, opened.X, test.rows)
    controls, risk = test.rows.take(test.rows.had(0)), trial.risk[test.rows.had(0)]
    draws = measure(
        {champion: Contestant(risk, {})}, controls.y, None, controls.groups, seed, controls.weights
    )
    estimates, leads = effects.qinis(trial)
    estimates |= {key: draw.estimate() for key, draw in draws.items()}
    choice, sign, tables = None, model.usual_sign, {}
    if opened.amounts:
        chosen = effects.choices(
            trial, decision, opened.amounts, development.layout.lots(test.cells, opened.X)
        )
        priced, ahead = effects.values(trial, decision, opened.amounts, chosen)
        estimates, leads = estimates | priced, leads | ahead
        choice, sign = chosen[champion], decision.policies[champion].sign
        tables = effects.pricing(trial, decision, opened.amounts).tables(chosen)
    tables |= {
        "average_effects": effects.average_effects(trial, development.rows, sign),
        "qini": effects.qini_curves(trial, sign),
        "effect_bands": effects.effect_bands(trial),
    }
    opened = replace(
        opened,
        risk=trial.risk,
        choice=choice,
        effects=trial.effects[champion],
        observed=trial.observed,
        coverage=trial.coverage,
    )
    return opened, _Found(
        estimates, leads, tables, agreement(controls.y, risk, controls.groups, controls.weights)
    )


def _predictions(
    opened: OpenedRows, development: Development, champion: fitted.Fitted, policy: Policy | None
) -> pd.DataFrame:
    layout, test, choice = development.layout, opened.sealed, opened.choice
    columns = {
        layout.id_name: layout.ids(test.cells, test.positions),
        "outcome": test.rows.y,
        "probability": opened.risk,
    }
    if (points := champion.card_points(opened.X)) is not None:
        columns["score"] = points
    if development.experiment and opened.effects is not None:
        arms = development.experiment.arms
        columns["arm"] = np.array(arms)[test.rows.arms]
        columns |= {f"effect_{arm}": own for arm, own in zip(arms[1:], opened.effects, strict=True)}
    columns["act"] = None if choice is None else (choice > 0).astype(int)
    if policy and any(policy.names):
        columns["action"] = np.array(["", *policy.names])[choice]
    return pd.DataFrame(
        columns | ({} if test.rows.weights is None else {"weight": test.rows.weights})
    )


def check_method(shortlist: Shortlist, results: Results, development: Development) -> MethodChecks:
    return MethodChecks(
        checks.run_checks(shortlist, results, development.rows)
        | checks.directions_hold(shortlist, development),
        {name: checks.agrees_with_cv(shortlist, results, name) for name in shortlist.finalists},
    )


def _look(rows: RowSet, shortlist: Shortlist, decision: Decision) -> Look:
    policy = decision.policies.get(shortlist.champion)
    return Look(rows, shortlist.winner.fingerprint, digest(policy) if policy else None)

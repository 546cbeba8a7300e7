"""Open the test rows once, explain the finalists, check the method and ship the champion."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.engine.cache import digest
from bakeoff.engine.fits import Problem
from bakeoff.handoffs import (
    Decision,
    Development,
    Findings,
    FoldPlan,
    Release,
    Results,
    SealedRows,
    Shortlist,
)
from bakeoff.models.booster import Trees
from bakeoff.models.boosting import Boosted
from bakeoff.models.fitted import Fitted
from bakeoff.models.linear import Linear
from bakeoff.models.spline import Spline
from bakeoff.models.tree import Tree
from bakeoff.parameters import Compute, Parameters, Shipping, Split
from bakeoff.pipelines.evaluation import checks, contest, curves, effects, release, trees
from bakeoff.pipelines.evaluation.challenge import challenge_live
from bakeoff.pipelines.evaluation.importance import permutation_importance
from bakeoff.pipelines.evaluation.ledger import record_look
from bakeoff.pipelines.evaluation.segments import choose_segmenters, segment_table
from bakeoff.shipped.profile import profile
from bakeoff.shipped.store import Store
from bakeoff.stats.performance import measure
from bakeoff.stats.reliability import agreement

logger = logging.getLogger(__name__)
LEADING_FEATURES = 6


def open_test_rows(
    test: SealedRows,
    shortlist: Shortlist,
    decision: Decision,
    development: Development,
    split: Split,
    shipping: Shipping,
    compute: Compute,
    store: Path | None,
    cache: Path | None,
) -> tuple[Results, pd.DataFrame]:
    """The one node that reads the test rows. Finalists and policies are frozen before it runs.

    Returns all test figures, and the champion's predictions: id, `outcome`, `probability`, `act`.
    With no `store` folder, this look at the test rows is not counted.
    """
    logger.info("Opening the test rows")
    layout, champion, y = development.layout, shortlist.champion, test.strata.y
    typed, beside = layout.schema.read(test.cells).values, test.schema.read(test.cells).values
    X = layout.matrix(typed)
    risks = {name: finalist.fitted.risk(X) for name, finalist in shortlist.finalists.items()}
    if decision.incumbent and development.incumbent:
        risks["incumbent"] = decision.incumbent.risk(beside[development.incumbent])
    policy = decision.policies.get(champion)
    amounts = policy.amounts(typed) if policy else None
    contestants = contest.line_up(risks, decision, amounts)
    stakes = amounts.stakes(y) if amounts else None
    draws = measure(contestants, y, stakes, test.strata.groups, split.seed)
    figures = {key: draw.estimate() for key, draw in draws.items()}
    leads = contest.paired_leads(draws, champion, contestants, y, amounts)
    risk, act = risks[champion], contestants[champion].decisions.get("")

    tables = {
        "test_figures": contest.figure_table(figures),
        "test_leads": contest.figure_table(leads),
        "confusion": contest.confusion_table(contestants, y),
        "test_curves": curves.ranking_curves(risks, y),
        "reliability": curves.reliability(shortlist, development.y[shortlist.rows], risks, y),
    }
    seen, against_live, on_all_rows = (1, int(bool(policy))), None, None
    if store is not None:
        rows = digest(test.positions, y)
        seen = record_look(
            store, rows, shortlist.winner.fingerprint, digest(policy) if policy else None
        )
    if shortlist.has_model:
        tables["importance"] = permutation_importance(
            _models(shortlist), layout.features, X, test.strata
        )
        segmenters = choose_segmenters(test, beside, development, X, tables["importance"])
        tables["segments"] = segment_table(segmenters, risk, act, test.strata)
        if store is not None:
            priced = (policy, amounts, decision.batch_size) if policy and amounts else None
            against_live = challenge_live(Store(store), shipping.trust, test, risk, priced)
        if shipping.refit_on_all_rows:
            on_all_rows = (
                release.refit_on_all_rows(
                    shortlist.winner, development, X, test.strata, compute, cache
                ),
                layout.fingerprints(development.fingerprints, test.cells, typed),
            )

    results = Results(
        figures=figures,
        leads=leads,
        rows=len(y),
        events=int(y.sum()),
        score_profile=profile(risk),
        tables=tables,
        agreement=agreement(y, risk, test.strata.groups),
        champions_seen=seen[0],
        policies_seen=seen[1],
        against_live=against_live,
        on_all_rows=on_all_rows,
    )
    predictions = {
        "outcome": y,
        "probability": risk,
        "act": None if act is None else act.astype(int),
    }
    return results, pd.DataFrame(
        {layout.id_name: layout.ids(test.cells, test.positions), **predictions}
    )


def explain_finalists(
    shortlist: Shortlist, results: Results, development: Development, plan: FoldPlan
) -> dict[str, pd.DataFrame]:
    """Tables of what each finalist does with its features, from development rows."""
    if not shortlist.has_model:
        return {}
    features, importance = development.layout.features, results.tables["importance"]
    names = [feature.name for feature in features]
    ranked = importance[importance["model"] == shortlist.champion].sort_values(
        "noise", kind="stable"
    )
    leading = [names.index(name) for name in ranked["feature"].head(LEADING_FEATURES)]
    tables = effects.dependence(_models(shortlist), leading, development)

    encoder = shortlist.winner.fitted.encoder
    members = {
        member.name: (member.predictor, recipe[1])
        for finalist in shortlist.finalists.values()
        for member, recipe in zip(finalist.fitted.members, finalist.recipes, strict=True)
    }
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for name, (model, setting) in members.items():
        if isinstance(model, Linear) and name in shortlist.finalists:
            parts["odds_ratios"].append(effects.odds_ratios(name, model, encoder, features))
        if isinstance(model, Spline) and name in shortlist.finalists:
            parts["interactions"] += effects.interactions(model, encoder, development)
        if isinstance(model, Tree | Trees):
            parts["gain"].append(trees.gain_importance(name, model, features))
        if isinstance(model, Tree):
            parts["tree"].append(trees.tree_table(name, model, encoder, features, strict=False))
        if isinstance(model, Boosted):
            parts["tree"].append(
                trees.tree_table(name, trees.first_tree(model), encoder, features, strict=True)
            )
            problem = Problem(
                development.X, development.strata, development.layout.levels, plan.outer
            )
            parts["boosting"].append(trees.boosting_curve(setting, problem))
    return tables | {
        name: pd.concat(found, ignore_index=True) for name, found in parts.items() if found
    }


def check_method(
    shortlist: Shortlist,
    board: pd.DataFrame,
    results: Results,
    findings: Findings,
    development: Development,
) -> tuple[pd.DataFrame, dict[str, bool]]:
    """The method checks, and for each finalist whether its test agrees with cross-validation."""
    table = checks.run_checks(shortlist, board, results, findings, development.y[shortlist.rows])
    return table, {
        name: checks.agrees_with_cv(board, results, name) for name in shortlist.finalists
    }


def ship_model(
    shortlist: Shortlist,
    decision: Decision,
    results: Results,
    development: Development,
    findings: Findings,
    board: pd.DataFrame,
    parameters: dict[str, Any],
    folder: Path,
) -> Release:
    """Keep the champion as a version in `folder`. It goes live only if no batch was scored yet."""
    store = Store(folder)
    settings = Parameters.model_validate(parameters)
    contents = release.assemble(
        shortlist, decision, results, development, findings, board, settings
    )
    if not shortlist.has_model:
        store.withdraw()
        return Release(None, store.live(), contents.provenance)
    trained_on = development.fingerprints
    if results.on_all_rows:
        trained_on = {k: np.append(v, results.on_all_rows[1][k]) for k, v in trained_on.items()}
    entry = store.add(contents, trained_on)
    state = "live" if entry["version"] == store.live() else "waiting for `bakeoff promote`"
    logger.info("Kept as version %d, which is %s", entry["version"], state)
    return Release(
        entry["version"], store.live(), contents.provenance | {"created": entry["created"]}
    )


def _models(shortlist: Shortlist) -> dict[str, Fitted]:
    return {name: each.fitted for name, each in shortlist.finalists.items() if name != "baseline"}

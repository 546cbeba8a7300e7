"""What the champion relies on, what it does with that, and how it fares by group."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from bakeoff.core.rows import evenly_spaced
from bakeoff.engine.cache import Cache, remembered
from bakeoff.engine.problem import Problem
from bakeoff.features.encoding import Encoded
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.parameters import Compute, Economics, Report, is_adverse
from bakeoff.pipelines.explanation.by_value import risk_by_value
from bakeoff.pipelines.explanation.directions import direction_table
from bakeoff.pipelines.explanation.importance import permutation_importance
from bakeoff.pipelines.explanation.responses import explain_effects
from bakeoff.pipelines.explanation.segments import choose_segmenters, segment_table
from bakeoff.pipelines.handoffs import Development, FoldPlan, OpenedRows, Shortlist

SAMPLE_ROWS = 50_000


def explain_on_test_rows(
    shortlist: Shortlist,
    opened: OpenedRows,
    development: Development,
    compute: Compute,
    cache: Path | None,
    report: Report,
    economics: Economics,
) -> Tables:
    """The champion's `importance`, and its results by `segments`."""
    if not shortlist.has_model:
        return {}
    if development.experiment:
        return explain_effects(shortlist, opened, development)
    rows, features = opened.sealed.rows, development.layout.features
    importance = remembered(
        _cache(shortlist, cache, compute),
        lambda: permutation_importance(shortlist, features, opened.X, rows),
        "importance",
        shortlist.identity,
        features,
        opened.X,
        *rows.arrays,
    )
    segmenters = choose_segmenters(opened, development, importance)
    act = None if opened.choice is None else opened.choice > 0
    segments = segment_table(segmenters, opened.risk, act, rows, is_adverse(report, economics))
    return {"importance": importance, "segments": segments}


def explain_finalists(
    shortlist: Shortlist,
    on_test_rows: Tables,
    development: Development,
    plan: FoldPlan,
    compute: Compute,
    cache: Path | None,
) -> Tables:
    """Adds what the champion does with its features, from development rows."""
    if not shortlist.has_model or development.experiment:
        return on_test_rows
    features, importance = development.layout.features, on_test_rows["importance"]
    telling = set(importance.loc[~importance["noise"], "feature"])
    leading = [k for k, feature in enumerate(features) if feature.name in telling]
    if development.layout.rules.has_directions and len(
        found := direction_table(shortlist, development)
    ):
        on_test_rows = on_test_rows | {"directions": found}
    workings = remembered(
        _cache(shortlist, cache, compute),
        lambda: _workings(shortlist, leading, development, plan),
        "workings",
        shortlist.identity,
        features,
        leading,
    )
    if "risk_by_value" in workings:
        is_driver = importance["feature"].isin(workings["risk_by_value"]["feature"])
        importance = importance.assign(noise=importance["noise"] & ~is_driver)
    return on_test_rows | workings | {"importance": importance}


def _cache(shortlist: Shortlist, folder: Path | None, compute: Compute) -> Cache | None:
    """None where a finalist runs the user's code, which can change unseen."""
    return Cache.of(folder, compute) if shortlist.identity else None


def _workings(
    shortlist: Shortlist, leading: list[int], development: Development, plan: FoldPlan
) -> Tables:
    features = development.layout.features
    sample = evenly_spaced(len(shortlist.held_out), at_most=SAMPLE_ROWS)
    held, risk = shortlist.held_out[sample], shortlist.winner.risk[sample]
    X, rows = development.X[held], development.rows.take(held)
    winner = shortlist.winner.fitted
    by_value = risk_by_value(winner, features, leading, X, rows, risk)

    # The members know only the features that the screen kept.
    seen, their_X = winner.positions.tolist(), winner.seen(X)
    their_features = [features[k] for k in seen]

    def first_fold() -> tuple[Encoded, Encoded, np.ndarray]:
        levels = development.layout.levels[seen]
        problem = Problem(
            winner.seen(development.X),
            development.rows,
            levels,
            plan.outer,
            rules=winner.encoder.rules,
        )
        return *problem.encoded(0), development.y[plan.outer[0].test]

    # A scorecard is printed even where it lost, since a lender may prefer it.
    shown = {
        name: each
        for name, each in shortlist.finalists.items()
        if name == shortlist.champion or each.fitted.card_points(X[:1]) is not None
    }
    members = {
        member.name: (member.predictor, setting, finalist.fitted.encoder)
        for finalist in shown.values()
        for member, (_, setting) in zip(finalist.fitted.members, finalist.recipes, strict=True)
    }
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for name, (predictor, setting, encoder) in members.items():
        is_finalist = name in shown
        subject = Subject(
            name,
            setting,
            is_finalist,
            encoder,
            their_features,
            their_X,
            first_fold,
            development.rows.sampling_shift,
        )
        for title, table in predictor.explain(subject).items():
            if len(table):
                parts[title].append(table)
    own = {title: pd.concat(tables, ignore_index=True) for title, tables in parts.items()}
    return own | ({"risk_by_value": by_value} if len(by_value) else {})

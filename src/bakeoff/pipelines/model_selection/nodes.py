"""From development rows to a leaderboard, a champion and its calibrated finalists."""

import logging
from pathlib import Path

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.engine.fits import Problem
from bakeoff.engine.runner import Engine
from bakeoff.models.catalogue import BLEND, candidate_names, make_candidates
from bakeoff.parameters import Compute, Economics, Selection, Split
from bakeoff.pipelines.handoffs import Development, Finalist, FoldPlan, Shortlist
from bakeoff.pipelines.model_selection import folds, leaderboard
from bakeoff.pipelines.model_selection.finalists import finalise
from bakeoff.pipelines.model_selection.own_inputs import with_named_input
from bakeoff.pipelines.model_selection.rubric import mark_finalists
from bakeoff.pipelines.model_selection.trials import Entry, run_candidates
from bakeoff.stats.comparison import beyond_luck, ranking_evidence

logger = logging.getLogger(__name__)
FINALISTS = 4
# Standard errors over groups by which a model has to beat chance, if the folds agree and if not.
WITH_FOLDS, WITHOUT_FOLDS = 2.0, 3.0


def plan_folds(development: Development, selection: Selection, split: Split) -> FoldPlan:
    """Make the outer and inner folds once, for every candidate."""
    return folds.plan(development.rows, selection, split.seed)


def cross_validate(
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    compute: Compute,
    cache: Path | None,
) -> dict[str, Entry]:
    """Tune and score every candidate on the shared folds. `cache` is a folder, or None."""
    engine = _engine(development, plan, selection, compute, cache)
    blend = BLEND in candidate_names(selection)
    candidates = [with_named_input(each, development) for each in make_candidates(selection)]
    entries = run_candidates(engine, candidates, plan, blend=blend)
    models = {name: entry for name, entry in entries.items() if name != "baseline"}
    if all(entry.failed for entry in models.values()):
        causes = " ".join(f"{name}: {entry.problems[:300]}." for name, entry in models.items())
        raise InputError(
            f"No candidate could be fitted. {causes} Correct that in selection.grids or "
            "selection.estimators."
        )
    return entries


def rank_candidates(
    entries: dict[str, Entry],
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    economics: Economics,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores per fold, and the leaderboard with a verdict on each candidate."""
    by_profit = selection.metric == "profit"
    if by_profit and not economics.given:
        raise InputError("selection.metric is profit, so economics.event_cost has to be set.")
    fold_scores = leaderboard.score_folds(
        entries, plan, development, economics if by_profit else None
    )
    margin = leaderboard.margin_in_units(selection, development, economics)
    board = leaderboard.build_leaderboard(entries, fold_scores, plan, selection.metric, margin)
    logger.info("\n%s\n", leaderboard.leaderboard_text(board))
    return fold_scores, board


def choose_champion(
    entries: dict[str, Entry],
    fold_scores: pd.DataFrame,
    board: pd.DataFrame,
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    compute: Compute,
    cache: Path | None,
) -> Shortlist:
    """Apply the constraints and the tie rule; refit and calibrate the champion and its rivals."""
    engine = _engine(development, plan, selection, compute, cache)
    scores = leaderboard.merits(fold_scores, selection.metric)
    ranked = [name for name in board["candidate"] if name in scores and name != "baseline"]
    best, margin = board["candidate"].iloc[0], board["margin"].iloc[0]

    # A limit on scoring time is for the model that would ship, so then all are refitted.
    limited = selection.max_latency_ms is not None
    fitted = finalise(list(scores), entries, engine, plan, selection.calibration) if limited else {}
    ruled_out = _rule_out(ranked, entries, fitted, selection)
    allowed = [name for name in ranked if name not in ruled_out]

    rows = plan.held_out

    held_out = development.rows.take(rows)

    def beats_baseline(name: str) -> bool:
        auc = fold_scores.loc[fold_scores["candidate"] == name, "roc_auc"].mean()
        _, comparisons = leaderboard.judge(scores, ["baseline", name], plan.test_to_train)
        folds = entries[name].folds[: len(plan.first_repeat)]
        by_rows = ranking_evidence(held_out.y, [fold.scores for fold in folds], held_out.groups)
        # Folds of a few unlike groups differ so much that they can hide what the rows show.
        by_folds = comparisons["baseline"].high < 0
        if held_out.groups is None:
            return by_folds and beyond_luck(auc, held_out.y)
        leads = scores[name].mean() > scores["baseline"].mean() and beyond_luck(auc, held_out.y)
        return leads and by_rows >= (WITH_FOLDS if by_folds else WITHOUT_FOLDS)

    if not beats_baseline(allowed[0]):
        champion, reason = "baseline", "no model"
    elif selection.prefer == "simplest":
        _, comparisons = leaderboard.judge(scores, allowed, plan.test_to_train)
        complexity = {name: entries[name].complexity for name in allowed}
        champion, reason = leaderboard.tie_rule(comparisons, complexity, margin), "simplest"
    else:
        champion, reason = allowed[0], "best"

    readable = [name for name in allowed if entries[name].explainability == 1]
    names = list(dict.fromkeys([champion, ranked[0], allowed[0], *readable[:1], *allowed]))[
        :FINALISTS
    ]
    wanted = list(dict.fromkeys([*names, "baseline"]))
    fitted = fitted or finalise(wanted, entries, engine, plan, selection.calibration)

    rubric = None
    if selection.rubric is not None:
        marked = {name: fitted[name] for name in names if name != "baseline"}
        rubric = mark_finalists(marked, development.y[rows], selection.rubric)
        if selection.prefer == "rubric" and champion != "baseline":
            eligible = (n for n in rubric["candidate"] if n in allowed and beats_baseline(n))
            champion, reason = next(eligible), "rubric"
    if champion != "baseline" and reason != "rubric":
        reason = "best" if champion == best else "constraint" if best in ruled_out else reason

    logger.info("Chosen: %s", champion if champion != "baseline" else "no model beats the baseline")
    finalists = {name: fitted[name] for name in (champion, *wanted)}
    return Shortlist(
        champion, best, reason, finalists, rows, ruled_out, rubric, board.set_index("candidate")
    )


def _engine(
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    compute: Compute,
    cache: Path | None,
) -> Engine:
    # Profit is tuned for by log loss: true probabilities serve any amounts, so none forces a refit.
    metric = "log_loss" if selection.metric == "profit" else selection.metric
    levels = development.layout.levels
    problem = Problem(development.X, development.rows, levels, plan.outer, plan.inner, metric)
    return Engine(problem, compute, cache)


def _rule_out(
    names: list[str], entries: dict[str, Entry], fitted: dict[str, Finalist], selection: Selection
) -> dict[str, str]:
    """The candidates that break a constraint, each with how."""
    ruled_out = {}
    for name in names:
        if selection.explainable and entries[name].explainability < 1:
            ruled_out[name] = "it is not explainable"
        elif (limit := selection.max_latency_ms) and fitted[name].record_ms > limit:
            took = fitted[name].record_ms
            ruled_out[name] = f"it takes {took:.2g} ms a record, over the limit of {limit:g}"
    if len(ruled_out) == len(names):
        reasons = "; ".join(f"{name}: {reason}" for name, reason in ruled_out.items())
        raise InputError(
            f"The constraints rule out every candidate ({reasons}). Relax selection.explainable "
            "or selection.max_latency_ms, or add a simpler family."
        )
    return ruled_out

"""From development rows to a leaderboard, a champion and its calibrated finalists."""

import logging
from pathlib import Path

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.engine.problem import Problem
from bakeoff.engine.runner import Engine
from bakeoff.features.screening import WIDE
from bakeoff.models.catalogue import BLEND, candidate_names, make_candidates
from bakeoff.parameters import Compute, Economics, Selection, Split
from bakeoff.pipelines.handoffs import Development, FoldPlan, Shortlist
from bakeoff.pipelines.model_selection import constraints, folds, leaderboard
from bakeoff.pipelines.model_selection.effects.choosing import choose_learner
from bakeoff.pipelines.model_selection.effects.learners import Trials, try_learners
from bakeoff.pipelines.model_selection.effects.outcomes import OutcomeFitter
from bakeoff.pipelines.model_selection.effects.scoring import rank_learners
from bakeoff.pipelines.model_selection.finalists import finalise, shipped_setting
from bakeoff.pipelines.model_selection.fold_scores import calibrated_risks, score_table
from bakeoff.pipelines.model_selection.own_inputs import with_named_input
from bakeoff.pipelines.model_selection.ranking import Standings, margin_in_units
from bakeoff.pipelines.model_selection.rubric import mark_finalists
from bakeoff.pipelines.model_selection.trials import Entry, run_candidates
from bakeoff.stats.comparison import beyond_luck

logger = logging.getLogger(__name__)
FINALISTS = 4
FOR_EFFECTS = 4  # times selection.max_rows, in an experiment
MOSTLY = 2 / 3  # of a blend's weight


def plan_folds(development: Development, selection: Selection, split: Split) -> FoldPlan:
    """Make the outer and inner folds once, for every candidate."""
    if development.experiment:
        # Its models are blends, which need inner folds; and an effect takes more rows than a risk.
        repeats = selection.repeats or (1 if selection.effort == "quick" else None)
        changes = {
            "effort": "standard",
            "repeats": repeats,
            "max_rows": FOR_EFFECTS * selection.max_rows,
        }
        selection = selection.model_copy(update=changes)
    return folds.plan(development.rows, selection, split.seed)


def cross_validate(
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    compute: Compute,
    cache: Path | None,
) -> dict[str, Entry] | Trials:
    """Tune and score every candidate on the shared folds. `cache` is a folder, or None."""
    if development.experiment:
        return try_learners(OutcomeFitter(development, plan, compute, cache), selection)
    engine = _engine(development, plan, selection, compute, cache)
    blend = BLEND in candidate_names(selection)
    candidates = [with_named_input(each, development) for each in make_candidates(selection)]
    kept_out = constraints.unfit(candidates, selection, development.layout.rules)
    entries = run_candidates(engine, candidates, plan, blend=blend, unfit=kept_out)
    models = {name: entry for name, entry in entries.items() if name != "baseline"}
    if all(entry.failed for entry in models.values()):
        causes = " ".join(f"{name}: {entry.problems[:300]}." for name, entry in models.items())
        raise InputError(
            f"No candidate could be fitted. {causes} Correct that in selection.grids or "
            "selection.estimators."
        )
    return entries


def rank_candidates(
    entries: dict[str, Entry] | Trials,
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    economics: Economics,
) -> tuple[pd.DataFrame, Standings]:
    """The scores per fold, and the evidence on how any two candidates differ."""
    if selection.metric == "profit" and not economics.given:
        raise InputError("selection.metric is profit, so economics.event_cost has to be set.")
    if isinstance(entries, Trials):
        return rank_learners(entries, development, plan, selection, economics)
    risks = calibrated_risks(entries, plan, development, selection.calibration)
    profit = risks.by_profit(economics) if economics.given else None
    standings = Standings(
        metric=selection.metric,
        margin=margin_in_units(selection, development, economics),
        scores=profit
        if profit and selection.metric == "profit"
        else risks.by_metric(selection.metric),
        profit=profit,
        test_to_train=plan.test_to_train,
    )
    return score_table(entries, risks, profit), standings


def choose_champion(
    entries: dict[str, Entry] | Trials,
    fold_scores: pd.DataFrame,
    standings: Standings,
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    compute: Compute,
    cache: Path | None,
    economics: Economics,
) -> tuple[Shortlist, pd.DataFrame]:
    """Apply the constraints and the tie rule; refit and calibrate the champion and its rivals.

    The second result is the leaderboard.
    """
    if isinstance(entries, Trials):
        fitter = OutcomeFitter(development, plan, compute, cache)
        return choose_learner(entries, fold_scores, standings, fitter)
    engine = _engine(development, plan, selection, compute, cache)
    everyone, rows = standings.best_first, development.rows.take(plan.held_out)
    best, ranked = everyone[0], [name for name in everyone if name != "baseline"]

    # A limit on scoring time is for the model that would ship, so then all are refitted.
    limited = selection.max_latency_ms is not None
    fitted = finalise(everyone, entries, engine, plan, selection.calibration) if limited else {}
    ruled_out = constraints.rule_out(ranked, entries, fitted, selection, development.layout.rules)
    allowed = [name for name in ranked if name not in ruled_out]

    def beats_baseline(name: str) -> bool:
        auc = fold_scores.loc[fold_scores["candidate"] == name, "roc_auc"].mean()
        return standings.beats_baseline(name) and beyond_luck(auc, rows.y, rows.fit_weights)

    if not beats_baseline(allowed[0]):
        champion, reason = "baseline", "no model"
    elif selection.prefer == "simplest":
        tied = standings.tied_among(allowed)
        champion = min(tied, key=lambda name: entries[name].complexity)
        reason = "simplest" if allowed[0] in tied else "money"
    elif _blend_is_steadier(allowed, entries, standings) and beats_baseline(BLEND):
        champion, reason = BLEND, "steadier"
    else:
        champion, reason = allowed[0], "best"

    readable = [name for name in allowed if entries[name].explainability == 1]
    card = [name for name in allowed if name == "scorecard"]  # whoever names it wants to see it
    foremost = [champion, ranked[0], allowed[0], *(card or readable[:1]), *allowed]
    names = list(dict.fromkeys(foremost))[:FINALISTS]
    wanted = list(dict.fromkeys([*names, "baseline"]))
    fitted = fitted or finalise(wanted, entries, engine, plan, selection.calibration)

    rubric = None
    if selection.rubric is not None:
        marked = {name: fitted[name] for name in names if name != "baseline"}
        rubric = mark_finalists(marked, rows, selection.rubric)
        if selection.prefer == "rubric" and champion != "baseline":
            eligible = (n for n in rubric["candidate"] if n in allowed and beats_baseline(n))
            champion, reason = next(eligible), "rubric"
    if champion != "baseline" and reason != "rubric":
        reason = "best" if champion == best else "constraint" if best in ruled_out else reason

    settings = {name: shipped_setting(name, entries, fitted, engine, plan) for name in everyone}
    board = leaderboard.build_leaderboard(entries, fold_scores, standings, plan, champion, settings)
    logger.info("\n%s\n", leaderboard.leaderboard_text(board))
    logger.info("Chosen: %s", champion if champion != "baseline" else "no model beats the baseline")
    finalists = {name: fitted[name] for name in (champion, *wanted)}
    shortlist = Shortlist(
        champion,
        best,
        reason,
        finalists,
        plan.held_out,
        ruled_out,
        rubric,
        board.set_index("candidate"),
        engine.content,
        direction_cost=constraints.cost_of_directions(
            champion, entries, engine, plan, development, selection, economics
        ),
    )
    return shortlist, board


def _blend_is_steadier(allowed: list[str], entries: dict[str, Entry], standings: Standings) -> bool:
    """One of the families often leads by luck, and on new rows their blend does better.

    A blend that is mostly the leader only bears that lead out.
    """
    if BLEND not in allowed or not standings.may_match(BLEND, allowed[0]):
        return False
    return entries[BLEND].shares.get(allowed[0], 0) < MOSTLY


def _engine(
    development: Development,
    plan: FoldPlan,
    selection: Selection,
    compute: Compute,
    cache: Path | None,
) -> Engine:
    # Profit is tuned for by log loss: true probabilities serve any amounts, so none forces a refit.
    metric = "log_loss" if selection.metric == "profit" else selection.metric
    # An estimator object may pick any column by its name, so then all have to stay.
    by_name = any(spec.estimator is not None for spec in selection.estimators.values())
    problem = Problem(
        development.X,
        development.rows,
        development.layout.levels,
        plan.outer,
        plan.inner,
        metric,
        development.texts,
        screening=development.X.shape[1] > WIDE and not by_name,
        rules=development.layout.rules,
    )
    return Engine(problem, compute, cache)

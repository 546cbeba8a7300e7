"""Refitting finalists on all development rows, and calibrating them on out-of-fold scores."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from bakeoff.core.digests import digest
from bakeoff.core.errors import InputError
from bakeoff.engine.fits import Refit, plain_fold, refit
from bakeoff.engine.runner import Engine, Job
from bakeoff.models.calibration import UNCALIBRATED, choose_calibration
from bakeoff.models.catalogue import Candidate
from bakeoff.models.family import Setting, expand
from bakeoff.models.fitted import Fitted, Member
from bakeoff.pipelines.handoffs import Finalist, FoldPlan
from bakeoff.pipelines.model_selection.blend import cross_fitted_blend, fit_blend
from bakeoff.pipelines.model_selection.trials import Entry, describe, grid_edges


def finalise(
    names: Sequence[str], entries: Mapping[str, Entry], engine: Engine, plan: FoldPlan, method: str
) -> dict[str, Finalist]:
    parts = {name: entries[name].members or (name,) for name in names}
    needed = {member: entries[member] for members in parts.values() for member in members}
    recipes = {name: _recipe(entry, engine, plan) for name, entry in needed.items()}
    refits, scores = _fit(needed, recipes, engine, plan)

    rows = plan.held_out
    fold = np.concatenate([np.full(len(f.test), k) for k, f in enumerate(plan.first_repeat)])
    held_out = engine.problem.rows.take(rows)
    first_rate = engine.problem.rows.take(plan.outer[0].train).event_rate
    shift = engine.problem.rows.sampling_shift
    finalists = {}
    for name, members in parts.items():
        intercept, weights, raw = 0.0, np.ones(1), scores[members[0]]
        if len(members) > 1:
            columns = np.column_stack([scores[member] for member in members])
            intercept, weights = fit_blend(columns, held_out)
            raw = cross_fitted_blend(columns, held_out, fold)
        intercept, raw = intercept + shift, raw + shift
        used = {
            member: float(w)
            for member, w in zip(members, weights, strict=True)
            if w or not weights.any()
        }
        is_card = len(members) == 1 and recipes[name][0].family.supports.points
        calibration, risk, losses = choose_calibration(
            raw,
            held_out,
            fold,
            "none" if name == "baseline" else method,
            first_rate=first_rate,
            straight=is_card,
        )
        own_refits, own_recipes = refits, recipes
        if is_card and (intercept or calibration.method != "none"):
            # The printed points have to be the whole model, so the card is made on that scale.
            stretch = float(calibration.slopes[0])
            scale = {"shift": calibration.intercept + stretch * intercept, "stretch": stretch}
            candidate, setting = recipes[name][0], recipes[name][1] | scale
            own_refits = {name: engine.run([Job(refit, candidate, (setting,))], "The card")[0]}
            own_recipes, intercept, calibration = {name: (candidate, setting)}, 0.0, UNCALIBRATED
        encoder, kept = refits[members[0]].encoder, refits[members[0]].kept
        fitted = [
            Member(m, w, p) for m, w in used.items() if (p := own_refits[m].predictor) is not None
        ]
        assert encoder is not None
        edges = {k: v for m in used for k, v in grid_edges(*entries[m].tuned).items()}
        finalists[name] = Finalist(
            title=entries[name].title,
            fitted=Fitted(name, encoder, tuple(fitted), intercept, calibration, kept),
            recipes=tuple(own_recipes[member] for member in used),
            raw_risk=expit(raw),
            risk=risk,
            calibration_losses=losses,
            record_ms=sum(refits[member].record_ms for member in used),
            explainability=entries[name].explainability,
            grid_edges=tuple(choice for choice in edges if edges[choice]) if edges else None,
            fingerprint=digest(
                engine.data,
                [own_recipes[m][1] for m in used],
                name,
                [round(w, 6) for w in used.values()],
                calibration.slopes.round(6),
                # What a user's estimator does can change while its name and grid stay.
                *(scores[m].round(6) for m in used if recipes[m][0].own),
            ),
        )
    return finalists


def shipped_setting(
    name: str,
    entries: Mapping[str, Entry],
    finalists: Mapping[str, Finalist],
    engine: Engine,
    plan: FoldPlan,
) -> str:
    """In words, what was set, chosen or learnt for the candidate's fit on all development rows."""
    if entries[name].candidate:
        candidate, setting = _recipe(entries[name], engine, plan)
        return describe(candidate, setting, besides=expand(candidate.family.grid)[0]) or "default"
    members = finalists[name].fitted.members if name in finalists else ()
    return ", ".join(f"{member.name}={member.weight:.2f}" for member in members)


def _recipe(entry: Entry, engine: Engine, plan: FoldPlan) -> tuple[Candidate, Setting]:
    """The setting with which the candidate is fitted on all development rows."""
    candidate, setting = entry.tuned
    tuned_on = [fold for folds in plan.inner or [plan.outer] for fold in folds]
    growth = len(engine.problem.X) / np.mean([len(fold.train) for fold in tuned_on])
    return candidate, candidate.family.final(setting, float(growth))


def _fit(
    entries: Mapping[str, Entry],
    recipes: Mapping[str, tuple[Candidate, Setting]],
    engine: Engine,
    plan: FoldPlan,
) -> tuple[dict[str, Refit], dict[str, np.ndarray]]:
    """Each family's fit on all rows, and its out-of-fold scores under the setting of that fit.

    Folds that chose another setting are fitted again: a map learnt on their scores would not suit
    the model that ships.
    """
    slow_first = sorted(entries, key=lambda name: -entries[name].folds[0].fit_seconds)
    jobs = {(name, -1): Job(refit, recipes[name][0], (recipes[name][1],)) for name in slow_first}
    folds = range(len(plan.first_repeat))
    for k in folds:
        for name, entry in entries.items():
            if entry.folds[k].chosen != entry.favourite[0]:
                jobs[name, k] = Job(plain_fold, recipes[name][0], (*entry.favourite, k))
    results = dict(zip(jobs, engine.run(list(jobs.values()), "Finalists"), strict=True))
    for (name, _), result in results.items():
        if result.errors:
            raise InputError(
                f"'{name}' passed cross-validation but could not be refitted "
                f"({next(iter(result.errors.values()))}). Correct its settings, or take it out of "
                "selection.candidates."
            )
    scores = {
        name: np.concatenate([results.get((name, k), entry.folds[k]).scores for k in folds])
        for name, entry in entries.items()
    }
    return {name: results[name, -1] for name in entries}, scores

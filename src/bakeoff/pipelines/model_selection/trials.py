"""Cross-validating every candidate, and what the folds say about its settings."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from bakeoff.engine.fits import (
    FoldResult,
    GridScores,
    climb_fold,
    grid_fold,
    mean_learnt,
    nested_fold,
)
from bakeoff.engine.problem import Problem
from bakeoff.engine.runner import Engine, Job
from bakeoff.models.catalogue import BLEND, Candidate
from bakeoff.models.family import Setting
from bakeoff.pipelines.handoffs import FoldPlan
from bakeoff.pipelines.model_selection.blend import blend_folds, blend_members

BLEND_COMPLEXITY = 100


@dataclass(frozen=True)
class Entry:
    """One candidate across the outer folds. The blend has members and no candidate of its own."""

    candidate: Candidate | None
    folds: list[FoldResult]
    choices: list[str]  # each fold's setting, in words
    problems: str = ""
    shares: dict[str, float] = field(default_factory=dict)  # of a blend's weight, by member

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(self.shares)

    @property
    def failed(self) -> bool:
        return not self.folds or not all(len(fold.scores) for fold in self.folds)

    @property
    def title(self) -> str:
        return self.candidate.family.title if self.candidate else "a blend of models"

    @property
    def complexity(self) -> int:
        return self.candidate.family.complexity if self.candidate else BLEND_COMPLEXITY

    @property
    def explainability(self) -> float:
        return self.candidate.family.explainability if self.candidate else 0.0

    @property
    def favourite(self) -> tuple[int, dict[str, int]]:
        """The setting that most folds chose, and what they learnt with it on average."""
        chosen = Counter(fold.chosen for fold in self.folds).most_common(1)[0][0]
        return chosen, mean_learnt([fold.learnt for fold in self.folds if fold.chosen == chosen])

    @property
    def tuned(self) -> tuple[Candidate, Setting]:
        """The candidate, and its favourite setting with what the folds learnt."""
        assert self.candidate is not None
        chosen, learnt = self.favourite
        return self.candidate, self.candidate.settings[chosen] | learnt

    @property
    def stability(self) -> float:
        """The share of folds that chose the favourite setting; NaN where there was no choice."""
        if self.candidate is None or len(self.candidate.settings) == 1:
            return np.nan
        return float(np.mean([fold.chosen == self.favourite[0] for fold in self.folds]))


def run_candidates(
    engine: Engine,
    candidates: Sequence[Candidate],
    plan: FoldPlan,
    *,
    blend: bool,
    unfit: Collection[str] = (),
) -> dict[str, Entry]:
    """The `unfit` candidates are scored, but kept out of the blend."""
    # Fold by fold, so that a worker encodes each once; slow families first, so that none runs last.
    order = sorted(candidates, key=lambda candidate: -candidate.family.complexity)
    results = (_nested if plan.inner else _one_level)(engine, order)

    entries = {}
    for candidate in candidates:
        folds = results[candidate.name]
        errors = {k: cause for fold in folds for k, cause in fold.errors.items()}
        entries[candidate.name] = Entry(
            candidate,
            folds,
            [describe(candidate, {**candidate.settings[f.chosen], **f.learnt}) for f in folds],
            _problems(candidate, errors),
        )
    if blend:
        members = blend_members(
            [c for c in candidates if not entries[c.name].failed and c.name not in unfit]
        )
        entries[BLEND] = Entry(
            None, [], [], "Fewer than two other families could be fitted, and may ship."
        )
        if len(members) > 1:
            parts = {member.name: entries[member.name].folds for member in members}
            folds, weights = blend_folds(parts, plan, engine.problem.rows)
            described = [
                ", ".join(f"{name}={w:.2f}" for name, w in zip(parts, row, strict=True) if w)
                for row in weights
            ]
            shares = weights.sum(axis=0) / (weights.sum() or 1)
            entries[BLEND] = Entry(
                None, folds, described, shares=dict(zip(parts, shares, strict=True))
            )
    return entries


def _nested(engine: Engine, order: Sequence[Candidate]) -> dict[str, list[FoldResult]]:
    folds = range(len(engine.problem.outer))
    jobs = [Job(nested_fold, candidate, (k,)) for k in folds for candidate in order]
    results = engine.run(jobs, "Cross-validation")
    return {each.name: results[place :: len(order)] for place, each in enumerate(order)}


def _one_level(engine: Engine, order: Sequence[Candidate]) -> dict[str, list[FoldResult]]:
    """A search that can go deeper does so on the last fold, and the others try what it found."""
    folds = range(len(engine.problem.outer))
    last, climbing = folds[-1], [candidate for candidate in order if candidate.deeper]
    jobs = {(each.name, last): Job(climb_fold, each, (last,)) for each in climbing}
    for k in folds:
        for each in (candidate for candidate in order if candidate not in climbing):
            jobs[each.name, k] = Job(grid_fold, each, (list(range(len(each.settings))), k))
    found = dict(zip(jobs, engine.run(list(jobs.values()), "Cross-validation"), strict=True))
    jobs = {
        (each.name, k): Job(grid_fold, each, (list(found[each.name, last].trials), k))
        for k in folds[:-1]
        for each in climbing
    }
    if jobs:
        found |= zip(jobs, engine.run(list(jobs.values()), "The other folds"), strict=True)
    return {
        each.name: _best_of_grid([found[each.name, k] for k in folds], engine.problem)
        for each in order
    }


def describe(candidate: Candidate, setting: Setting, besides: Setting | None = None) -> str:
    """The parts of a setting that were chosen or learnt, or that differ from `besides`.

    By default that is the candidate's first setting, which leaves out all that is fixed.
    """
    first = candidate.settings[0]
    besides = first if besides is None else besides
    varied = {k for other in candidate.settings for k in first if other[k] != first[k]}
    return ", ".join(
        f"{k}={v}"
        for k, v in setting.items()
        if k in varied or k not in besides or v != besides[k]
        if k not in ("refine", "times")
    )


def grid_edges(candidate: Candidate, setting: Setting) -> dict[str, bool]:
    """Each value chosen from three or more, and whether it lies at an end of them."""
    edges = {}
    for name in candidate.settings[0]:
        tried = [other[name] for other in candidate.grid]
        if all(isinstance(value, int | float) for value in tried) and len(set(tried)) > 2:
            edges[f"{name}={setting[name]}"] = setting[name] in (min(tried), max(tried))
    if setting.get("early_stopping_rounds") and "rounds" in setting:
        most = setting["n_estimators"]
        edges[f"n_estimators={most}"] = setting["rounds"] >= 0.95 * most
    return {f"{candidate.name} {choice}": at_edge for choice, at_edge in edges.items()}


def _problems(candidate: Candidate, errors: dict[int, str]) -> str:
    return "; ".join(
        f"{describe(candidate, candidate.settings[k]) or 'its setting'} failed ({cause})"
        for k, cause in sorted(errors.items())
    )


def _best_of_grid(folds: Sequence[GridScores], problem: Problem) -> list[FoldResult]:
    """With one level of folds, the setting is chosen on the folds that also score it."""
    working = set.intersection(*(set(fold.trials) for fold in folds))
    if not working:
        return [FoldResult(fold.errors) for fold in folds]
    held_out = [problem.rows.take(fold.test) for fold in problem.outer]

    def merit(k: int) -> float:
        return sum(
            problem.merit(rows, s.trials[k].scores) for rows, s in zip(held_out, folds, strict=True)
        )

    best = max(sorted(working), key=merit)
    return [
        FoldResult(
            s.errors, s.trials[best].scores, best, s.trials[best].learnt, fit_seconds=s.seconds
        )
        for s in folds
    ]

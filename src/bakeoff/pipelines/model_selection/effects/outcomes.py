"""Models of the outcome under each arm: blends of the usual families, fitted by the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import expit

from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold
from bakeoff.engine.fits import FoldResult, refit
from bakeoff.engine.problem import Problem
from bakeoff.engine.runner import Engine, Job
from bakeoff.features.screening import WIDE
from bakeoff.models.boosting import XGBOOST
from bakeoff.models.calibration import UNCALIBRATED
from bakeoff.models.catalogue import Candidate
from bakeoff.models.family import Setting, expand
from bakeoff.models.fitted import Fitted, Member, with_arm
from bakeoff.parameters import Compute
from bakeoff.pipelines.handoffs import Development, FoldPlan
from bakeoff.pipelines.model_selection.blend import fit_blend
from bakeoff.pipelines.model_selection.trials import Entry, run_candidates

ALL_ARMS = -1  # stands for the one model that has the arm among its features
REACH = expand(XGBOOST.grid)[0] | {"max_depth": 5, "rounds": 150, "colsample_bytree": 1}
REACH_ROWS = 100_000


@dataclass(frozen=True)
class Outcome:
    """One model in the outer folds: of all arms, or of one."""

    entries: dict[str, Entry]  # the families that could be fitted
    risks: list[np.ndarray]  # by fold: its arms by held-out rows
    blend: tuple[float, np.ndarray]  # the intercept and weights for the fit that ships
    tuning_rows: float

    def seconds(self, fold: int) -> float:
        return sum(entry.folds[fold].fit_seconds for entry in self.entries.values())


@dataclass(frozen=True)
class OutcomeFitter:
    development: Development
    plan: FoldPlan
    compute: Compute
    cache: Path | None

    @property
    def arm_count(self) -> int:
        assert self.development.experiment is not None
        return len(self.development.experiment.arms)

    def cross_validate(
        self, candidates: Sequence[Candidate], models: Sequence[int]
    ) -> tuple[dict[int, Outcome], str]:
        """Those of the `models` that every fold has the rows for, and what any family ran into.

        The engine gets a copy of each row under every arm. It trains on the copies that happened,
        and scores them all.
        """
        plan, rows = self.plan, self.development.rows
        compared = np.unique(np.concatenate([*plan.outer[0]]))
        place = np.zeros(len(rows), dtype=np.intp)
        place[compared] = np.arange(len(compared))
        assert rows.arms is not None
        arms, every_arm = rows.arms, np.arange(self.arm_count)

        def happened(among: np.ndarray, model: int) -> np.ndarray:
            own = among if model == ALL_ARMS else among[arms[among] == model]
            return arms[own] * len(compared) + place[own]

        def under(among: np.ndarray, model: int) -> np.ndarray:
            own = every_arm if model == ALL_ARMS else np.array([model])
            return np.add.outer(own * len(compared), place[among]).ravel()

        copies = np.tile(compared, self.arm_count)
        copied = rows.take(copies)
        inner = {
            model: [
                [Fold(happened(a, model), happened(b, model)) for a, b in own] for own in plan.inner
            ]
            for model in models
        }
        models = [
            model
            for model, folds in inner.items()
            if all(
                copied.take(f.train).rarer_outcome_count > 2 and len(f.test)
                for own in folds
                for f in own
            )
        ]
        if ALL_ARMS not in models:
            raise InputError("Too few rows have the rarer outcome to fit an effect. Bring more.")
        folds = FoldPlan(
            [Fold(happened(a, m), under(b, m)) for m in models for a, b in plan.outer],
            [own for model in models for own in inner[model]],
            plan.repeats,
            plan.compared_rows,
        )
        X = with_arm(self.development.X[copies], np.repeat(every_arm, len(compared)))
        texts = {
            k: sparse.csr_array(ngrams[copies]) for k, ngrams in self.development.texts.items()
        }
        problem = replace(
            self._problem(X, copied), outer=folds.outer, inner=folds.inner, texts=texts
        )
        entries = run_candidates(self._engine(problem), candidates, folds, blend=False)
        problems = "; ".join(f"{name}: {e.problems}" for name, e in entries.items() if e.problems)
        if not (entries := {name: entry for name, entry in entries.items() if not entry.failed}):
            raise InputError(f"No family could be fitted ({problems[:600]}). Correct its settings.")
        size = len(plan.outer)
        return {
            model: self._blended(
                entries, slice(k * size, (k + 1) * size), inner[model], copied, model
            )
            for k, model in enumerate(models)
        }, problems

    def _blended(
        self,
        entries: dict[str, Entry],
        own: slice,
        inner: list[list[Fold]],
        copied: Rows,
        model: int,
    ) -> Outcome:
        entries = {name: replace(entry, folds=entry.folds[own]) for name, entry in entries.items()}
        rows, scores, risks = self.development.rows, [], []
        for k, fold in enumerate(self.plan.outer):
            results: list[FoldResult] = [entry.folds[k] for entry in entries.values()]
            taught = copied.take(np.concatenate([each.test for each in inner[k]]))
            intercept, weights = fit_blend(
                np.column_stack([r.inner_scores for r in results]).astype(float), taught
            )
            scores.append(
                np.column_stack([r.scores for r in results]).reshape(
                    -1, len(fold.test), len(results)
                )
            )
            risks.append(expit(intercept + scores[-1] @ weights + rows.sampling_shift))
        held = rows.take(self.plan.held_out)
        first = np.concatenate(scores[: len(self.plan.first_repeat)], axis=1)
        if model == ALL_ARMS:
            blend = fit_blend(first[held.arms, np.arange(len(held))], held)
        else:
            blend = fit_blend(first[0, held.had(model)], held.take(held.had(model)))
        return Outcome(
            entries, risks, blend, float(np.mean([len(f.train) for each in inner for f in each]))
        )

    def recipes(self, outcome: Outcome, model: int) -> list[tuple[Candidate, Setting, float]]:
        """Each family that has a weight, with its setting for all the development rows."""
        growth, found = len(self._rows_of(model)) / outcome.tuning_rows, []
        for entry, weight in zip(outcome.entries.values(), outcome.blend[1], strict=True):
            if weight or not outcome.blend[1].any():
                candidate, setting = entry.tuned
                found.append((candidate, candidate.family.final(setting, growth), float(weight)))
        return found

    def refit(self, outcome: Outcome, model: int) -> Fitted:
        """On all development rows. The model of all arms gives the risk under the control."""
        own, development = self._rows_of(model), self.development
        rows = development.rows.take(own)
        assert rows.arms is not None
        problem = self._problem(with_arm(development.X[own], rows.arms), rows)
        intercept = outcome.blend[0] + development.rows.sampling_shift
        fitted = self._fit(problem, self.recipes(outcome, model), intercept)
        return replace(fitted, arm=max(model, 0))

    def reach(self) -> tuple[Fitted | None, ...]:
        """For each arm that was tried on only some rows: a model of which those are."""
        development, found = self.development, list[Fitted | None]()
        sample = development.rows.typical(REACH_ROWS)
        for among in development.rows.comparable[:, sample]:
            if among.all():
                found.append(None)
                continue
            rows = Rows(among.astype(np.int64))
            problem = Problem(development.X[sample], rows, development.layout.levels)
            found.append(self._fit(problem, [(Candidate("xgboost", (REACH,)), REACH, 1.0)], 0.0))
        return tuple(found)

    def _fit(
        self, problem: Problem, recipes: list[tuple[Candidate, Setting, float]], intercept: float
    ) -> Fitted:
        jobs = [Job(refit, candidate, (setting,)) for candidate, setting, _ in recipes]
        refits, members = self._engine(problem).run(jobs, "Finalists"), []
        for (candidate, _, weight), each in zip(recipes, refits, strict=True):
            if each.errors:
                raise InputError(
                    f"'{candidate.name}' could not be refitted ({each.errors[0]}). Correct its "
                    "settings, or take it out of selection.candidates."
                )
            members.append(Member(candidate.name, weight, each.predictor))
        return Fitted(
            "", refits[0].encoder, tuple(members), intercept, UNCALIBRATED, refits[0].kept
        )

    def _rows_of(self, model: int) -> np.ndarray:
        return np.flatnonzero((self.development.rows.arms == model) | (model == ALL_ARMS))

    def _problem(self, X: np.ndarray, rows: Rows) -> Problem:
        levels = np.append(self.development.layout.levels, self.arm_count)
        return Problem(
            X,
            rows,
            levels,
            metric="log_loss",
            screening=X.shape[1] > WIDE + 1,
            rules=self.development.layout.rules,
        )

    def _engine(self, problem: Problem) -> Engine:
        return Engine(problem, self.compute, self.cache)

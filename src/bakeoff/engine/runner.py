"""Running fits through the cache and the pool, with progress."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy
import sklearn
import xgboost

from bakeoff.core.digests import code_digest, digest
from bakeoff.engine.cache import Cache
from bakeoff.engine.pool import run_tasks
from bakeoff.engine.problem import Problem
from bakeoff.models.catalogue import Candidate
from bakeoff.parameters import Compute

logger = logging.getLogger(__name__)
PROGRESS_SECONDS = 3


class Job(NamedTuple):
    """Stands for `task(candidate, *arguments, problem)`."""

    task: Callable[..., Any]
    candidate: Candidate
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Engine:
    problem: Problem
    compute: Compute
    cache_folder: Path | None = None

    @cached_property
    def data(self) -> str:
        """A digest of the features, outcomes, weights and directions."""
        problem = self.problem
        parts: list[object] = [problem.X, problem.rows.y]
        if problem.rows.weights is not None:
            parts.append(problem.rows.weights)
        if problem.rules.has_directions:
            parts.append(problem.rules)
        return digest(*parts)

    @cached_property
    def content(self) -> str:
        problem = self.problem
        folds = [
            side for folds in (problem.outer, *problem.inner) for fold in folds for side in fold
        ]
        texts = [part for each in problem.texts.values() for part in (each.indptr, each.indices)]
        data = (
            self.data,
            *problem.rows.arrays,
            problem.levels,
            *texts,
            problem.screening,
            problem.rules,
        )
        libraries = [library.__version__ for library in (np, scipy, sklearn, xgboost)]
        return digest(code_digest(), libraries, problem.metric, *data, *folds)

    def run(self, jobs: Sequence[Job], what: str) -> list[Any]:
        """Each job's result, in order. Each is stored as it arrives, so a killed run resumes."""
        cache = Cache.of(self.cache_folder, self.compute)
        keys = {
            k: self._key(job)
            for k, job in enumerate(jobs)
            if cache and job.candidate.family.supports.caching
        }
        results = [cache.get(keys[k]) if cache and k in keys else None for k in range(len(jobs))]
        todo = [k for k, result in enumerate(results) if result is None]
        logger.info("%s: %d to fit, %d from the cache", what, len(todo), len(jobs) - len(todo))

        tasks = [partial(jobs[k].task, jobs[k].candidate, *jobs[k].arguments) for k in todo]
        started = shown = time.monotonic()
        fork = all(jobs[k].candidate.family.supports.forking for k in todo)
        # Tasks get a copy of the problem, so that the fold they leave encoded in it is freed.
        finished = run_tasks(tasks, replace(self.problem), self.compute, fork=fork)
        for done, (position, result) in enumerate(finished, start=1):
            results[todo[position]] = result
            # A failure may be the machine's, so it is tried again next time.
            if cache and todo[position] in keys and not result.errors:
                cache.put(keys[todo[position]], result)
            if (now := time.monotonic()) - shown > PROGRESS_SECONDS and done < len(todo):
                logger.info("  %d of %d done, %.0f s", done, len(todo), now - started)
                shown = now
        if cache:
            cache.trim()
        return results

    def _key(self, job: Job) -> str:
        task, candidate, arguments = job
        return digest(self.content, task.__name__, candidate, _library(candidate), arguments)


def _library(candidate: Candidate) -> str:
    """The version of the library behind an extra, or behind an estimator that the user names."""
    name = candidate.own.spec.type.split(".")[0] if candidate.own else candidate.family.needs
    return import_module(name).__version__ if name else ""

"""Running fits through the cache and the pool, with progress."""

import inspect
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from bakeoff.engine.cache import Cache, code_digest, digest
from bakeoff.engine.fits import Problem
from bakeoff.engine.pool import run_tasks
from bakeoff.models.catalogue import Candidate
from bakeoff.models.estimator import build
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
    def content(self) -> str:
        problem = self.problem
        folds = [
            side for folds in (problem.outer, *problem.inner) for fold in folds for side in fold
        ]
        data = problem.X, problem.strata.y, problem.strata.groups, problem.levels
        return digest(code_digest(), problem.metric, *data, *folds)

    def run(self, jobs: Sequence[Job], what: str) -> list[Any]:
        """Each job's result, in order. Each is stored as it arrives, so a killed run resumes."""
        cache = None
        if self.cache_folder is not None and self.compute.cache:
            cache = Cache(self.cache_folder, self.compute.cache_mb)
        candidates = {job.candidate.name: job.candidate for job in jobs}
        codes = {name: _outside_code(candidate) for name, candidate in candidates.items()}
        keys = [
            digest(self.content, task.__name__, candidate, codes[candidate.name], arguments)
            for task, candidate, arguments in jobs
        ]
        results = [cache.get(key) if cache else None for key in keys]
        todo = [k for k, result in enumerate(results) if result is None]
        logger.info("%s: %d to fit, %d from the cache", what, len(todo), len(jobs) - len(todo))

        tasks = [partial(jobs[k].task, jobs[k].candidate, *jobs[k].arguments) for k in todo]
        started = shown = time.monotonic()
        finished = run_tasks(tasks, replace(self.problem, _encoded={}), self.compute)
        for done, (position, result) in enumerate(finished, start=1):
            results[todo[position]] = result
            # A failure may be the machine's, so it is tried again next time.
            if cache and not result.errors:
                cache.put(keys[todo[position]], result)
            if (now := time.monotonic()) - shown > PROGRESS_SECONDS and done < len(todo):
                logger.info("  %d of %d done, %.0f s", done, len(todo), (shown := now) - started)
        if cache:
            cache.trim()
        return results


def _outside_code(candidate: Candidate) -> str:
    """What identifies an extra's library, or the module of a user's own estimator."""
    if candidate.own is not None:
        return digest(Path(inspect.getfile(type(build(candidate.own)))).read_bytes())
    return version(candidate.family.needs) if candidate.family.needs else ""

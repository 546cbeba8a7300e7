"""Running tasks on one shared object: in this process, on all cores, or on a Dask cluster.

Every task runs on one thread, which makes its result the same wherever it runs.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from joblib import cpu_count, parallel_config
from threadpoolctl import ThreadpoolController

from bakeoff.core.errors import InputError
from bakeoff.parameters import Compute

Task = Callable[[Any], Any]
CONNECT_SECONDS = 5
_shared: Any = None


def run_tasks(
    tasks: Sequence[Task], shared: Any, compute: Compute, *, fork: bool = True
) -> Iterator[tuple[int, Any]]:
    """Call each task on `shared`, which a worker receives once. Yields positions and results.

    Without `fork`, workers start afresh: a task that starts threads can hang in a forked one.
    """
    # joblib's count respects a container's CPU quota and the process's affinity.
    workers = min(compute.workers or cpu_count(), len(tasks))
    if compute.scheduler and tasks:
        yield from _on_cluster(tasks, shared, compute.scheduler)
    elif workers > 1:
        yield from _on_cores(tasks, shared, workers, fork and sys.platform == "linux")
    else:
        yield from enumerate(_run(task, shared) for task in tasks)


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    return _threads().limit(limits=1)


def _run(task: Task, shared: Any) -> Any:
    with one_thread(), parallel_config(backend="sequential"):
        return task(shared)


def _on_cores(
    tasks: Sequence[Task], shared: Any, workers: int, fork: bool
) -> Iterator[tuple[int, Any]]:
    start: dict[str, Any] = {"initializer": _start_worker, "initargs": (shared, os.getpid())}
    pool: Any
    if fork:
        # A forked worker starts with the libraries imported and the data in place, seconds sooner.
        _threads()
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), **start)
    else:
        # loky carries classes that a notebook defines, and does not run the user's script again.
        import loky

        pool = loky.ProcessPoolExecutor(workers, **start)
    try:
        with warnings.catch_warnings():
            # The parent's other threads are idle library pools, which workers never enter.
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            futures = {pool.submit(_run_in_worker, task): k for k, task in enumerate(tasks)}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    except BrokenProcessPool as error:
        raise InputError(
            "A worker process died, most likely for want of memory. Run again with a lower "
            "compute.workers; finished fits are kept."
        ) from error
    finally:
        if fork:
            pool.shutdown(cancel_futures=True)
        else:
            pool.shutdown(kill_workers=True)


def _start_worker(shared: Any, parent: int) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, args=(parent,), daemon=True).start()


def _die_with_parent(parent: int) -> None:
    """An orphan would otherwise wait for work forever, holding the client's lock."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run_in_worker(task: Task) -> Any:
    return _run(task, _shared)


def _on_cluster(tasks: Sequence[Task], shared: Any, address: str) -> Iterator[tuple[int, Any]]:
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            'compute.scheduler needs an extra: in bakeoff\'s folder, run pip install ".[dask]".'
        ) from error
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, correct "
            "compute.scheduler, or set it to null to use this machine."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start some with `dask worker`."
            ) from error
        # Submitted rather than scattered: the scheduler can then restore it after any loss.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = client.submit(_itself, shared, pure=False)
        futures = {
            client.submit(_run, task, held, pure=False, priority=-k): k
            for k, task in enumerate(tasks)
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures[future], future.result()


def _itself(value: Any) -> Any:
    return value

"""Running a command in a process of its own, forked from one that has the large libraries loaded.

Loading them is most of what a short command takes. Kedro's framework starts afresh in each.
"""

import gc
import inspect
import multiprocessing.forkserver
import os
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from unittest import mock

from bakeoff.project.graph import TRAINING

LIBRARIES = (
    *("pandas", "pyarrow.parquet", "pyarrow.csv", "scipy.optimize", "scipy.sparse", "xgboost"),
    *("sklearn.model_selection", "sklearn.linear_model", "skops.io", "matplotlib.figure"),
    *("pydantic", "omegaconf", "jinja2", "fsspec", "dynaconf", "duckdb"),
    *(
        "bakeoff.study",
        "bakeoff.pipelines.reporting.figures.gallery",
        "matplotlib.backends.backend_agg",
    ),
    *("bakeoff.pipelines.reporting.brief.deck", "bakeoff.pipelines.monitoring.nodes"),
    *(f"bakeoff.pipelines.{stage}.nodes" for stage in TRAINING),
    *("bakeoff.cli.commands", "bakeoff.pipelines.scoring.nodes", "commands"),
)
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(list(LIBRARIES))
# Done here once, rather than in each fork: dynaconf has `inspect` look up every module's file,
# and the garbage collector walks every library's objects.
inspect.stack()
gc.freeze()


def run_forked(command, folder, all_figures=True):
    """Its output, its errors and its exit code. Figures take half of a small run's time."""
    # In Python 3.11 the server does not take our path, and so could not preload this module.
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):
        multiprocessing.forkserver.ensure_running()
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("output", "errors")]
        process = _context.Process(target=_main, args=(command, folder, files, all_figures))
        process.start()
        process.join()
        return (*(file.read_text("utf-8") for file in files), process.exitcode)


def _main(command, folder, files, all_figures):
    if not all_figures:
        from bakeoff.pipelines.reporting.figures import gallery

        planned = gallery.plan_figures
        gallery.plan_figures = lambda *arguments: list(planned(*arguments))[-1:]
    os.chdir(folder)
    for number, file in enumerate(files, start=1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = command
    (script,) = distribution(command[0]).entry_points.select(group="console_scripts")
    script.load()()

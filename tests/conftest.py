import os
from pathlib import Path

import pytest

from support import Workspace

# Tests run side by side, and threads that wait for a busy core only slow them.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# For the same reason a run has one worker, unless its test asks for more.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, as do those that share the runs of `results.py`.

    The quick tests come last, so that no worker waits long for another to end.
    """
    for item in items:
        shared = item.path.parent if item.path.parent.name == "reporting" else item.path
        item.add_marker(pytest.mark.xdist_group(shared.stem))
    items.sort(key=lambda item: item.path.parent.name in ("core", "policy", "stats", "tables"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where BAKEOFF_NO_SKIPS is set, as in `.ci/run`, a skipped test has failed."""
    report = yield
    if report.skipped and os.environ.get("BAKEOFF_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Not allowed: {report.longrepr[-1]}"
    return report


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work space")


@pytest.fixture(scope="session")
def public():
    """The folder of public tables, which are not in the repository."""
    folder = os.environ.get("BAKEOFF_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("BAKEOFF_DATA does not name the folder of public tables")
    return Path(folder).resolve()

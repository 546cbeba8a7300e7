"""Whole commands, timed in a scratch workspace, with the peak memory of all their processes."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml

BIN = Path(sys.executable).parent
HERE = Path(__file__).parent


class Timed(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def timed(*command, cwd=None, memory=False):
    """Run a command. Memory is the peak proportional set size, which counts shared pages once."""
    peak, done = [0], threading.Event()

    def watch(root):
        while not done.wait(0.25):
            with contextlib.suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak[0] = max(peak[0], sum(p.memory_full_info().pss for p in family))

    started = time.perf_counter()
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), cwd=cwd, env=environment, **options) as process:
        if memory:
            threading.Thread(target=watch, args=(psutil.Process(process.pid),)).start()
        output, errors = process.communicate()
    done.set()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{output}\n{errors}")
    return Timed(time.perf_counter() - started, peak[0] / 1e9, output)


@contextlib.contextmanager
def workspace():
    with tempfile.TemporaryDirectory() as folder:
        timed("bakeoff", "init", folder)
        # One run first, so that no timed command pays for compiling bytecode or finding fonts.
        timed(
            "kedro", "run", "--env", "deliveries", "--params", "selection.effort=quick", cwd=folder
        )
        yield Path(folder)


def add_client(folder, name, file, **settings):
    """A client with an empty cache, for a table whose outcome is `y`."""
    (folder / "conf" / name).mkdir()
    settings["data"] = {"file": str(file), "target": "y"}
    (folder / "conf" / name / "parameters.yml").write_text(yaml.safe_dump(settings))
    return folder / "data" / name


def kedro(folder, name, *arguments, memory=False):
    return timed("kedro", "run", "--env", name, *arguments, cwd=folder, memory=memory)

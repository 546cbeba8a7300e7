"""Setting up the process of a command."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def prepare_process() -> None:
    # A workspace's hidden .telemetry file says the same, but is easily lost in a copy.
    os.environ["KEDRO_DISABLE_TELEMETRY"] = "1"
    # A client's names may have letters that the console's encoding lacks.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector away from libraries as they load, and afterwards.

    They make no garbage, and scanning them takes a sixth of a short command's time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

"""Holding a client for the length of a run, however that run ends."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from traceback import walk_stack
from types import FrameType

from bakeoff.workspace import locked

WATCH_SECONDS = 0.1


class RunGuard:
    """Holds the client's lock until `release`, or until the call that started the run has ended.

    Kedro calls no hook when a run is interrupted, and a notebook's process lives on after it.
    """

    def __init__(self, folder: Path, run: FrameType) -> None:
        self._held = ExitStack()
        self._held.enter_context(locked(folder))
        self._released = threading.Event()
        threading.Thread(target=self._watch, args=(threading.get_ident(), run), daemon=True).start()

    def release(self) -> None:
        self._released.set()
        self._held.close()

    def _watch(self, thread: int, run: FrameType) -> None:
        while not self._released.wait(WATCH_SECONDS):
            innermost = sys._current_frames().get(thread)
            if innermost is None or all(frame is not run for frame, _ in walk_stack(innermost)):
                self.release()


def calling_frame(function: str, module: str) -> FrameType:
    """The innermost running call of that function."""
    return next(
        frame
        for frame, _ in walk_stack(sys._getframe())
        if frame.f_code.co_name == function and frame.f_globals["__name__"].startswith(module)
    )


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the block has ended. Only the main thread ever gets one."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupts: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, frame: interrupts.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if interrupts:
        signal.raise_signal(signal.SIGINT)

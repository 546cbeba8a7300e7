"""Run status and dataset statistics for kedro-viz, kept in the client's own folder.

kedro-viz's own hooks keep one set for the whole workspace, so it would show one client's counts and
errors in another's graph.
"""

import json
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kedro.framework.hooks import hook_impl
from kedro.io import CatalogProtocol
from kedro.pipeline import Node
from kedro_viz import constants
from kedro_viz.integrations.kedro.hooks_utils import hash_node

from bakeoff.core.files import write_json

STATISTICS = "stats.json"


def _folder(client: str) -> Path:
    return Path("data", client, ".viz")


def point_viz_at(client: str) -> None:
    """In kedro-viz's own process. It has no setting for where these files are."""
    if "kedro_viz.integrations.kedro.data_loader" in sys.modules:
        from kedro_viz.api.rest.responses import run_events

        constants.VIZ_METADATA_ARGS["path"] = str(_folder(client))
        run_events.PIPELINE_EVENT_FULL_PATH = _folder(client) / constants.PIPELINE_EVENTS_FILENAME


class VizHooks:
    """The status is that of the latest run. Statistics are those of each dataset's latest use."""

    @hook_impl
    def after_context_created(self, context: Any) -> None:
        self._folder = context.project_path / _folder(context.config_loader["globals"]["client"])

    @hook_impl
    def before_pipeline_run(self, catalog: CatalogProtocol) -> None:
        self._catalog, self._statistics = catalog, dict[str, dict[str, int]]()
        self._events: list[dict[str, Any]] = [_event("before_pipeline_run")]

    @hook_impl
    def before_node_run(self) -> None:
        self._started = time.perf_counter()

    @hook_impl
    def after_node_run(self, node: Node) -> None:
        seconds = time.perf_counter() - self._started
        self._events.append(_event("after_node_run", node, status="success", duration=seconds))

    @hook_impl
    def on_node_error(self, error: Exception, node: Node) -> None:
        self._events.append(_event("on_node_error", node, error=str(error)))

    @hook_impl
    def after_dataset_loaded(self, dataset_name: str, data: Any) -> None:
        self._note("after_dataset_loaded", dataset_name, data)

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, data: Any) -> None:
        self._note("after_dataset_saved", dataset_name, data)

    # These come first, while the run still holds the client's lock.
    @hook_impl(tryfirst=True)
    def after_pipeline_run(self) -> None:
        self._write(_event("after_pipeline_run"))

    @hook_impl(tryfirst=True)
    def on_pipeline_error(self, error: Exception) -> None:
        self._write(_event("on_pipeline_error", error=str(error)))

    def _note(self, event: str, name: str, data: Any) -> None:
        shape = getattr(getattr(data, "X", data), "shape", ())
        found = dict(zip(("rows", "columns"), shape, strict=False))
        path = getattr(self._catalog.get(name), "path", None)
        if isinstance(path, Path) and path.is_file():
            found["file_size"] = path.stat().st_size
        self._statistics[name] = found
        size = found.get("file_size", 0)
        self._events.append(_event(event, name, dataset=name, status="Available", size=size))

    def _write(self, last: dict[str, Any]) -> None:
        earlier = {}
        with suppress(FileNotFoundError, ValueError):
            earlier = json.loads((self._folder / STATISTICS).read_bytes())
        with suppress(OSError):  # a full disk has already been reported as the run's error
            write_json(self._folder / STATISTICS, earlier | self._statistics)
            write_json(self._folder / constants.PIPELINE_EVENTS_FILENAME, [*self._events, last])


def _event(kind: str, subject: Node | str | None = None, **more: Any) -> dict[str, Any]:
    event = {"event": kind, "timestamp": datetime.now(UTC).isoformat(), **more}
    return event if subject is None else event | {"node_id": hash_node(subject)}

"""Around every run: one run per client, short errors, and the last lines."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DatasetError

from bakeoff.errors import InputError, listed, suggestion
from bakeoff.workspace import locked, shown

logger = logging.getLogger(__name__)
INPUTS = ("raw_table", "batch", "outcomes")
# The outputs that a run points to when it ends. Only those of the last stage run are named.
POINTERS = (
    {"recommendation": "Recommendation", "report": "Report"},
    {"monitoring_page": "Page"},
    {"actions": "Actions"},
    {"test_predictions": "Test predictions"},
    {"leaderboard": "Leaderboard"},
    {"audit": "Audit"},
)


class ClientHooks:
    def __init__(self) -> None:
        self._lock = ExitStack()
        self._paths: dict[str, Path] = {}
        self._lines: list[str] = []

    @hook_impl
    def after_context_created(self, context: Any) -> None:
        self._folder = context.project_path / "data" / context.config_loader["globals"]["client"]
        command = click.get_current_context(silent=True)
        if command is not None and command.command.name == "run":
            asked = [command.params.get("pipeline"), *(command.params.get("pipelines") or ())]
            for name in (name for name in asked if name and name not in pipelines):
                hint = suggestion(name, pipelines) or f" There are {listed(pipelines)}."
                raise click.ClickException(f"There is no pipeline '{name}'.{hint}")

    @hook_impl
    def after_catalog_created(self, conf_catalog: dict[str, Any]) -> None:
        for name, entry in conf_catalog.items():
            for place in (entry, entry.get("export", {})):
                if name not in INPUTS and (path := place.get("filepath")):
                    path = self._paths[name] = Path(path)
                    inside = (
                        path.resolve().is_relative_to(p.resolve())
                        for p in (self._folder.parent, self._folder)
                    )
                    if list(inside) == [True, False]:
                        raise click.ClickException(
                            f"The catalog puts '{name}' in {shown(path)}, outside this client's "
                            "folder. Write data/${globals:client}/... in its path."
                        )

    @hook_impl
    def before_pipeline_run(self) -> None:
        self._lines = []
        try:
            self._lock.enter_context(locked(self._folder))
        except InputError as error:
            raise click.ClickException(str(error)) from error

    @hook_impl
    def after_node_run(self, outputs: dict[str, Any]) -> None:
        self._lines += [
            line for name in outputs if name.endswith("_lines") for line in outputs[name]
        ]

    @hook_impl
    def after_pipeline_run(self, pipeline: Any) -> None:
        self._lock.close()
        made = pipeline.all_outputs() & self._paths.keys()
        pointers = next((group for group in POINTERS if made & group.keys()), {})
        places = [
            f"{title}: {shown(self._paths[name])}"
            for name, title in pointers.items()
            if name in made
        ]
        logger.info("\n%s", "\n".join([*self._lines, *places]))

    @hook_impl
    def on_pipeline_error(self, error: Exception) -> None:
        self._lock.close()
        # Dataset errors arrive wrapped; an OSError, such as a full disk, is the user's to mend too.
        cause = error.__cause__ if isinstance(error, DatasetError) else error
        if isinstance(cause, InputError | OSError):
            raise click.ClickException(str(cause)) from error
        if isinstance(error, DatasetError):
            raise click.ClickException(
                f"{' '.join(str(error).split())} Check the catalog."
            ) from error

"""Kedro's session, whose runs do not read and audit an unchanged table again."""

from typing import Any

from kedro.framework.session import KedroSession
from kedro.pipeline import Pipeline
from kedro.runner import AbstractRunner, SequentialRunner

from bakeoff.project.hooks import ClientHooks


class ClientSession(KedroSession):
    def run(self, *arguments: Any, runner: AbstractRunner | None = None, **options: Any) -> Any:
        options["runner"] = _Resuming(runner or SequentialRunner())
        return super().run(*arguments, **options)


class _Resuming(SequentialRunner):
    """Hands the user's runner those nodes that are still to run."""

    def __init__(self, runner: AbstractRunner) -> None:
        super().__init__()
        self._runner = runner

    def __str__(self) -> str:
        return str(self._runner)

    def run(self, pipeline: Pipeline, catalog: Any, hooks: Any, **options: Any) -> Any:  # type: ignore[override]
        ours = next(each for each in hooks.get_plugins() if isinstance(each, ClientHooks))
        return self._runner.run(ours.still_to_run(pipeline), catalog, hooks, **options)

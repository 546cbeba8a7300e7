"""Around every run: one run per client, results that belong together, short errors, last lines."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click
from kedro.framework.hooks import hook_impl
from kedro.io import CatalogProtocol, DatasetError
from kedro.pipeline import Node, Pipeline

from bakeoff.core.errors import InputError
from bakeoff.core.files import shown
from bakeoff.parameters import Parameters
from bakeoff.project import refusals
from bakeoff.project.graph import TRAINING, training_graph
from bakeoff.project.guard import RunGuard, calling_frame, uninterrupted
from bakeoff.project.sql import as_queried

logger = logging.getLogger(__name__)
# The outputs that a run points to when it ends, by stage. Of training, only the last one run.
TRAINING_POINTERS = (
    {"recommendation": "Recommendation", "report": "Report", "brief": "Brief"},
    {"test_predictions": "Test predictions"},
    {"leaderboard": "Leaderboard"},
    {"audit": "Audit"},
)
IN_USE_POINTERS = {"actions": "Actions", "monitoring_page": "Page"}
# The nodes whose outputs are saved all together, whenever Ctrl-C comes.
PUBLISHERS = ("reporting.publish", "scoring.score_batch", "monitoring.write_page")


@contextmanager
def _in_one_line() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from error


class ClientHooks:
    def __init__(self) -> None:
        self._publishing = ExitStack()
        self._lines: list[str] = []

    @hook_impl
    def after_context_created(self, context: Any) -> None:
        self._folder = context.project_path / "data" / context.config_loader["globals"]["client"]
        command = click.get_current_context(silent=True)
        if command is not None and command.command.name == "run" and "namespaces" in command.params:
            with _in_one_line():
                refusals.check_command(command.params)
        with _in_one_line():
            refusals.check_catalog(
                context.config_loader["catalog"], context.project_path, self._folder
            )

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: CatalogProtocol
    ) -> None:
        # Imported here so that `kedro --help` does not wait for scikit-learn.
        from bakeoff.project.lineage import Lineage

        self._lines = []
        with _in_one_line(), ExitStack() as on_refusal:
            refusals.check_run(run_params, pipeline)
            self._guard = RunGuard(self._folder, calling_frame("run", "kedro.framework.session"))
            on_refusal.callback(self._guard.release)
            parameters = Parameters.of(catalog.load("parameters"))
            self._lineage = Lineage(self._folder, catalog, parameters, run_params["run_id"])
            for name in sorted(pipeline.inputs()):
                self._lineage.check_stored(name)
            self._lineage.check_together(pipeline.nodes)
            on_refusal.pop_all()

    def still_to_run(self, pipeline: Pipeline) -> Pipeline:
        """Without `data_engineering`, where a longer run finds its stored results up to date."""
        stage = Pipeline([node for node in pipeline.nodes if node.namespace == TRAINING[0]])
        rest = pipeline - stage
        if "raw_table" not in stage.inputs() or not rest.nodes:
            return pipeline
        handed_on = stage.all_outputs() & (training_graph() - stage).inputs()
        if not self._lineage.admit_if_current(handed_on):
            return pipeline
        logger.info("The table and its settings are unchanged, so its split and audit stand.")
        return rest

    @hook_impl
    def before_node_run(
        self, node: Node, catalog: CatalogProtocol, inputs: dict[str, Any], is_async: bool
    ) -> dict[str, Any]:
        if is_async:
            raise InputError(refusals.ONE_AT_A_TIME.format("--async"))
        tables = {
            name: as_queried(catalog[name], inputs[name])
            for name in inputs.keys() & set(refusals.INPUTS)
        }
        self._lineage.before_node(node, inputs | tables)
        return tables

    @hook_impl
    def after_node_run(self, node: Node, outputs: dict[str, Any]) -> None:
        from bakeoff.pipelines.handoffs import Message

        for output in outputs.values():
            if isinstance(output, Message):
                self._lines += output.lines
        if node.name in PUBLISHERS:
            self._publishing.enter_context(uninterrupted())

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, node: Node) -> None:
        self._lineage.after_save(dataset_name)
        if dataset_name == node.outputs[-1]:
            self._publishing.close()

    @hook_impl
    def after_pipeline_run(self, pipeline: Pipeline, catalog: CatalogProtocol) -> None:
        from bakeoff.datasets import LocalDataset

        self._guard.release()
        made = pipeline.all_outputs()
        pointers = next((group for group in TRAINING_POINTERS if made & group.keys()), {})
        for name, title in (pointers | IN_USE_POINTERS).items():
            dataset = catalog[name] if name in made else None
            if isinstance(dataset, LocalDataset) and dataset.for_people:
                self._lines.append(f"{title}: {shown(dataset.for_people)}")
        logger.info("\n%s", "\n".join(self._lines))

    @hook_impl
    def on_pipeline_error(self, error: Exception) -> None:
        self._guard.release()
        self._publishing.close()
        # Dataset errors arrive wrapped; an OSError, such as a full disk, is the user's to mend too.
        cause = error.__cause__ if isinstance(error, DatasetError) else error
        if isinstance(cause, InputError | OSError):
            raise click.ClickException(str(cause)) from error
        if isinstance(error, DatasetError):
            raise click.ClickException(
                f"{' '.join(str(error).split())} Check the catalog."
            ) from error

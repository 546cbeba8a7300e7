"""The pipelines by name. A training stage includes its upstream, so none reads stale input."""

from pathlib import Path

from kedro.pipeline import Pipeline
from kedro.utils import find_kedro_project

from bakeoff import pipelines as package
from bakeoff.project.graph import IN_USE, TRAINING, create_stage, training_graph
from bakeoff.project.startup import importing


def register_pipelines() -> dict[str, Pipeline]:
    with importing():
        whole_run = training_graph()
        return {
            "__default__": whole_run,
            **{stage: training_graph(up_to=stage) for stage in TRAINING},
            # A model is published only together with its report.
            "release": whole_run,
            **{stage: create_stage(stage) for stage in IN_USE},
            **_own_pipelines(),
        }


def _own_pipelines() -> dict[str, Pipeline]:
    """Those made with `kedro pipeline create`. Each runs by its name, and in no other run."""
    # In a workspace, Kedro writes them to a folder that the installed package would hide.
    workspace = find_kedro_project(Path.cwd())
    if workspace and (folder := str(workspace / "bakeoff" / "pipelines")) not in package.__path__:
        package.__path__.append(folder)
    found = {
        file.parent.name for place in package.__path__ for file in Path(place).glob("*/pipeline.py")
    }
    return {name: create_stage(name) for name in sorted(found - {*TRAINING, *IN_USE})}

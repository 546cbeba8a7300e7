"""Ways of running that would give a wrong result, or a traceback. Each is refused in one line."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kedro.framework.project import pipelines
from kedro.pipeline import Pipeline

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.core.files import local_path, shown
from bakeoff.workspace import FOLLOWERS

INPUTS = ("raw_table", "batch", "outcomes")
FILTERS = ("tags", "from_nodes", "to_nodes", "node_names", "from_inputs", "to_outputs")
ONE_AT_A_TIME = (
    "bakeoff runs its nodes one after another, and spreads the fits over the cores itself. Leave "
    "out {}; compute.workers sets how many cores it takes."
)


def check_command(options: Mapping[str, Any]) -> None:
    """The options of `kedro run`, before Kedro acts on them."""
    names = [*filter(None, [options["pipeline"]]), *(options["pipelines"] or ())]
    for name in names:
        if name not in pipelines:
            hint = suggestion(name, pipelines) or f" There are {listed(pipelines, 20)}."
            raise InputError(f"There is no pipeline '{name}'.{hint}")
    chosen = Pipeline([pipelines[name] for name in names or ["__default__"]])
    if not chosen.nodes:
        raise InputError(f"The pipeline {listed(names)} has no nodes. Add some in its pipeline.py.")
    try:
        chosen.filter(
            **{key: options[key] for key in FILTERS}, node_namespaces=options["namespaces"]
        )
    except ValueError as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{cause}. `kedro registry describe` lists the nodes.") from error
    if options["load_versions"]:
        raise InputError("--load-versions has no effect: choose a model with `bakeoff promote`.")


def check_run(run: Mapping[str, Any], pipeline: Pipeline) -> None:
    if any(runner in run["runner"] for runner in ("ParallelRunner", "ThreadRunner")):
        raise InputError(ONE_AT_A_TIME.format("--runner"))
    if run["only_missing_outputs"]:
        raise InputError(
            "--only-missing-outputs would pass off an earlier run's files as this one's. Leave it "
            "out: fits that are done already come from the cache."
        )
    for name, stage in (("batch", "scoring"), ("outcomes", "monitoring")):
        if run["runtime_params"].get(name) and name not in pipeline.inputs():
            raise InputError(f"This run would not read {name}=. Add --pipeline {stage}.")


def check_catalog(entries: Mapping[str, Any], project: Path, client_folder: Path) -> None:
    paths = {}
    for name, entry in entries.items():
        is_ours = str(entry.get("type")).startswith("bakeoff.")
        for place in (entry.get("export", {}), entry):
            file = place.get("filepath")
            if not file or (not is_ours and "://" in file):
                continue
            path = paths[name] = (project / local_path(file)).resolve()
            in_data = name not in INPUTS and path.is_relative_to(client_folder.parent.resolve())
            if in_data and not path.is_relative_to(client_folder.resolve()):
                raise InputError(
                    f"The catalog puts '{name}' in {shown(path)}, outside this client's folder. "
                    "Write data/${globals:client}/... in its path."
                )
    for folder, followers in FOLLOWERS.items():
        for name, place in followers.items():
            if paths.get(name) != (expected := paths[folder] / place):
                raise InputError(
                    f"The catalog's '{name}' has to follow '{folder}'. Give it the filepath "
                    f"{shown(expected)}, or run `bakeoff upgrade`."
                )

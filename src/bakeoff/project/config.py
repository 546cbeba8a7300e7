"""Kedro's configuration, with a client as an environment."""

import re
from pathlib import Path
from typing import Any

import click
from kedro.config import OmegaConfigLoader
from kedro.framework.project import pipelines
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from bakeoff.core.errors import InputError
from bakeoff.parameters import History, Parameters, check_parameters
from bakeoff.project.sql import with_exact_values
from bakeoff.project.viz import point_viz_at
from bakeoff.workspace import check_client, check_up_to_date


class ClientConfigLoader(OmegaConfigLoader):
    """Checks the client and its settings first, and gives the catalog both as globals.

    `${globals:client}` is always the environment's name, so no file can point a run at another
    client's folder by being absent or copied.
    """

    def __init__(self, conf_source: str, env: str | None = None, *args: Any, **kwargs: Any) -> None:
        client, conf = env or kwargs["default_run_env"], Path(conf_source)
        try:
            if not conf.is_dir():
                raise InputError(
                    f"The configuration has to be a folder on this machine, and {conf_source} is "
                    "none. Unpack or copy it, and name the folder in --conf-source."
                )
            check_up_to_date(conf)
            check_client(conf, client)
            super().__init__(conf_source, env, *args, **kwargs)
            self._check(conf, client)
            point_viz_at(client)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except (YAMLError, OmegaConfBaseException, ValueError, TypeError) as error:
            raise click.ClickException(
                f"The settings in conf/{client} cannot be read: {' '.join(str(error).split())} "
                "Correct that file, or --params."
            ) from error

    def _check(self, conf: Path, client: str) -> None:
        # A section whose lines are all commented out is None in YAML.
        raw = {key: value for key, value in self["parameters"].items() if value is not None}
        own = {
            key: raw.pop(key)
            for key in list(raw)
            if key not in Parameters.model_fields and _is_used(key, [conf / "base", conf / client])
        }
        for section in ("data", "scoring"):
            if not (self.runtime_params.get(section) or {}).get("decimal", True):
                raise InputError(f"--params is cut at every comma. Write {section}.decimal=comma.")
        # A date that is given for this one run is the day of deciding, whatever training's was.
        if as_of := (self.runtime_params.get("history") or {}).get("as_of"):
            scoring = raw.get("scoring", {})
            raw["scoring"] = scoring | {
                "date": (self.runtime_params.get("scoring") or {}).get("date") or as_of
            }
        parameters = check_parameters(raw)
        checked = parameters.model_dump(mode="json")
        # Your own estimator is trusted because your own settings name it.
        checked["shipping"]["trust"] += [
            each.type for each in parameters.selection.estimators.values()
        ]
        for_catalog = {
            key: checked[key]
            for key in ("data", "history", "shipping", "scoring", "batch", "outcomes")
        }
        self["globals"] = self["globals"] | as_literal(for_catalog) | {"client": client}
        self._globals_oc = None
        self["parameters"] = checked | own
        catalog = {name: with_exact_values(entry) for name, entry in self["catalog"].items()}
        self["catalog"] = _with_log_datasets(catalog, parameters.history)


def client_settings(workspace: Path, client: str) -> Parameters:
    """As a run of that client would have them."""
    from bakeoff.settings import CONFIG_LOADER_ARGS

    return Parameters.of(
        ClientConfigLoader(str(workspace / "conf"), client, **CONFIG_LOADER_ARGS)["parameters"]
    )


def _with_log_datasets(catalog: dict[str, Any], history: History) -> dict[str, Any]:
    """A node's inputs are fixed, so the entries that logs name are read through `logs`."""
    named = {name: log.dataset for name, log in history.logs.items() if log.dataset}
    for name, dataset in named.items():
        if dataset not in catalog:
            raise InputError(
                f"history.logs.{name}.dataset is '{dataset}', which the catalog lacks. Add it to "
                "the client's catalog.yml."
            )
    datasets = {dataset: catalog[dataset] for dataset in named.values()}
    return catalog | {"logs": catalog["logs"] | {"datasets": datasets}}


def _is_used(key: str, folders: list[Path]) -> bool:
    """Whether the configuration or a node reads that key. If not, it is a typing error."""
    reference = re.compile(rb"runtime_params: *" + re.escape(str(key).encode()) + rb"\b")
    files = (file for folder in folders for file in folder.rglob("*.y*ml"))
    if any(reference.search(file.read_bytes()) for file in files):
        return True
    inputs = {name for pipeline in pipelines.values() for name in pipeline.inputs()}
    return f"params:{key}" in {name.split(".")[0] for name in inputs}


def as_literal(value: Any) -> Any:
    """For what is interpolated once more, which must not touch a `${` in a client's own text."""
    if isinstance(value, dict):
        return {key: as_literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_literal, value))
    return value.replace("${", "\\${") if isinstance(value, str) else value

"""Kedro's configuration, with a client as an environment."""

from pathlib import Path
from typing import Any

import click
from kedro.config import OmegaConfigLoader
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from bakeoff.errors import InputError
from bakeoff.parameters import check_parameters
from bakeoff.workspace import check_client


class ClientConfigLoader(OmegaConfigLoader):
    """Checks the client and its settings first, and gives the catalog both as globals.

    `${globals:client}` is always the environment's name, so no file can point a run at another
    client's folder by being absent or copied.
    """

    def __init__(self, conf_source: str, env: str | None = None, *args: Any, **kwargs: Any) -> None:
        client = env or kwargs["default_run_env"]
        try:
            check_client(Path(conf_source), client)
            super().__init__(conf_source, env, *args, **kwargs)
            # A section whose lines are all commented out is None in YAML.
            raw = {key: value for key, value in self["parameters"].items() if value is not None}
            parameters = check_parameters(raw)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except (YAMLError, OmegaConfBaseException, ValueError, TypeError) as error:
            raise click.ClickException(
                f"The settings in conf/{client} cannot be read: {' '.join(str(error).split())} "
                "Correct that file, or --params."
            ) from error
        settings = parameters.model_dump(
            mode="json", include={"data", "scoring", "batch", "outcomes"}
        )
        self["globals"] = self["globals"] | _literal(settings) | {"client": client}
        self._globals_oc = None
        checked = parameters.model_dump(mode="json")
        # Your own estimator is trusted because your own settings name it.
        checked["shipping"]["trust"] += [
            own.type for own in parameters.selection.estimators.values()
        ]
        self["parameters"] = checked


def _literal(value: Any) -> Any:
    """Globals are interpolated once more, which must not touch a `${` in a client's own text."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return value.replace("${", "\\${") if isinstance(value, str) else value

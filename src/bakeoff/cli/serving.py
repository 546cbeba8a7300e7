"""`bakeoff serve`."""

import socket
from pathlib import Path

import click
import uvicorn

from bakeoff.core.errors import InputError
from bakeoff.engine.pool import one_thread
from bakeoff.project.config import client_settings
from bakeoff.shipped.service.app import create_app, is_loopback
from bakeoff.shipped.service.decider import Decider
from bakeoff.shipped.store import Store
from bakeoff.workspace import LOG_FOLDER, MODELS_FOLDER

SHORTEST_TOKEN = 16


def serve(workspace: Path, client: str, host: str, port: int, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise InputError(
            f"Others can reach '{host}', so it needs a token. Put one in the environment variable "
            "BAKEOFF_TOKEN."
        )
    if token and not (len(token) >= SHORTEST_TOKEN and token.isascii()):
        raise InputError(f"The token has to have at least {SHORTEST_TOKEN} characters, all ASCII.")
    folder = workspace / "data" / client
    settings = client_settings(workspace, client)
    decider = Decider(Store(folder / MODELS_FOLDER), folder / LOG_FOLDER, settings)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Threads only slow the few records of a request.
    with socket.create_server((host, port), family=family, backlog=2048) as listening, one_thread():
        address = f"http://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}"
        click.echo(
            f"Version {decider.live.model.version} of {client} decides at {address}/decide; see "
            f"{address}/docs"
        )
        config = uvicorn.Config(
            create_app(decider, client, token), log_level="warning", access_log=False
        )
        uvicorn.Server(config).run([listening])

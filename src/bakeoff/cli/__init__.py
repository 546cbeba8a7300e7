"""The `bakeoff` command, and `cli`: what Kedro adds to its own commands in a workspace."""

import click

from bakeoff.project.startup import prepare_process

# Kedro imports this package before any of its plugins runs.
prepare_process()


@click.group(name="bakeoff")
def cli() -> None:
    """In place of Kedro's own."""


@cli.command()
def package() -> None:
    """Refused: it would pack every client's settings and credentials."""
    raise click.ClickException(
        "`kedro package` would pack every client's settings and credentials. Build the code alone "
        "with `pip wheel --no-deps .` in bakeoff's folder, and hand a client their model.skops."
    )

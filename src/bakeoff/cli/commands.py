"""The `bakeoff` command. Each command imports what it needs, so that `--help` is instant."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bakeoff
from bakeoff.core.errors import InputError
from bakeoff.core.files import local_path, shown
from bakeoff.project.startup import importing

if TYPE_CHECKING:
    from bakeoff.shipped.store import Store


class LocalPath(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return super().convert(local_path(value), param, ctx)


PATH = LocalPath(path_type=Path)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


def reading_options(command: Any) -> Any:
    for option in (
        click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
        click.option(
            "--decimal",
            type=click.Choice(["point", "comma", ".", ","]),
            help="The decimal mark, if in doubt.",
        ),
        click.option(
            "--percent",
            type=click.Choice(["points", "fractions"]),
            help="Whether 5 or 0.05 means 5%, where the sign is missing.",
        ),
        click.option(
            "--header-row", type=click.IntRange(1), help="The header's row, counted from 1."
        ),
        click.option("--encoding", help="The file's encoding, such as cp1252."),
        click.option("--sheet", help="The workbook's sheet."),
    ):
        command = option(command)
    return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(bakeoff.__version__)
def main() -> None:
    """From a client's table to a tested model and a recommendation. Train with `kedro run`."""


@main.command()
@click.argument("folder", type=PATH)
def init(folder: Path) -> None:
    """Make a workspace in FOLDER, with the demo clients."""
    import shlex

    from bakeoff.cli.creating import create_workspace

    create_workspace(folder)
    go_there = "" if folder.samefile(".") else f"cd {shlex.quote(str(folder))} && "
    click.echo(f"Made a workspace. Run the demo with:\n  {go_there}kedro run")


@main.command()
@click.argument("name", type=click.Choice(["lender", "retention", "outcomes"]))
@click.argument("actions", type=PATH, required=False)
def example(name: str, actions: Path | None) -> None:
    """Write the synthetic files of a worked example to example/.

    `outcomes` plays out the retention example's quarter, given its ACTIONS file.
    """
    with importing():
        from bakeoff.cli.examples import write_example

    click.echo("\n".join(f"Wrote {shown(path)}" for path in write_example(name, actions)))


@main.command()
def upgrade() -> None:
    """Bring an earlier release's workspace up to date. Your edits are kept."""
    from bakeoff.cli.upgrading import upgrade_workspace
    from bakeoff.workspace import find_workspace

    click.echo("\n".join(upgrade_workspace(find_workspace())))


@main.command()
@click.argument("client")
@click.option("--data", "file", type=PATH, help="CSV, Excel, Parquet or another table.")
@click.option("--target", help="The outcome column. Without it, the likely ones are listed.")
@click.option("--positive", multiple=True, help="The target's value for an event. Repeatable.")
@click.option("--ignore", multiple=True, help="A target value whose rows are left out. Repeatable.")
@click.option("--id", help="The column that names a row.")
@click.option("--exclude", multiple=True, help="A column not known at decision time. Repeatable.")
@click.option("--keep", multiple=True, help="A column to use whatever the audit says. Repeatable.")
@click.option("--group", help="Rows that share this column stay on one side of every split.")
@click.option("--time", help="Test on the latest rows by this column.")
@click.option("--treatment", help="For a randomised campaign: the column of what each row got.")
@click.option("--control", help="The treatment's value for nothing.")
@click.option("--weight", help="For a sample: the column of how many rows each stands for.")
@click.option("--event-rate", type=float, help="For a sample by outcome: the real rate, as 0.04.")
@click.option("--log", type=PATH, multiple=True, help="Lines with a key and a time. Repeatable.")
@click.option("--log-key", multiple=True, help="The log's column that matches --id.")
@click.option("--log-time", multiple=True, help="The log's column of dates or times.")
@click.option("--log-name", multiple=True, help="What its lines are, such as invoices.")
@click.option("--as-of", help="The day on which the rows were decided, as 2026-01-01.")
@click.option("--lapse", type=click.IntRange(1), help="The event is no line in so many days.")
@reading_options
def new(client: str, file: Path | None, as_of: str | None, lapse: int | None, **data: Any) -> None:
    """Audit a client's table or logs, and write conf/CLIENT."""
    if file is None and not lapse:
        raise InputError("Name the table with --data or, for a log alone, give --log and --lapse.")
    with importing():
        from bakeoff.cli.onboarding import create_client
        from bakeoff.cli.onboarding_logs import history_from_options
        from bakeoff.parameters import check_parameters
        from bakeoff.workspace import find_workspace

    logs, keys, times, names = (data.pop(key) for key in ("log", "log_key", "log_time", "log_name"))
    reading = {} if file else {key: data.pop(key) for key in ("sheet", "encoding", "header_row")}
    keys = keys or ([data["id"]] if logs and data["id"] else [])
    history = history_from_options(logs, keys, times, names, as_of, lapse, reading)
    parameters = check_parameters({"data": data, "history": history})
    lines = create_client(find_workspace(), client, file, parameters)
    click.echo("\n".join(lines).rstrip())
    click.echo(
        f"\nYour data is copied to data/{client}/01_raw. Put the economics in "
        f"conf/{client}/parameters.yml, then run:\n  kedro run --env {client}"
    )


@main.command()
@click.argument("model", type=PATH)
@click.argument("file", type=PATH, required=False)
@click.option("--output", "-o", type=PATH, required=True, help="A .csv or .xlsx file to write.")
@click.option(
    "--history", multiple=True, metavar="NAME=FILE", help="A fresh log, by its name. Repeatable."
)
@click.option("--trust", multiple=True, help="A type of your own estimator. Repeatable.")
@click.option("--log", is_flag=True, help="Log the batch for monitoring. MODEL is a workspace's.")
@click.option(
    "--again",
    type=click.Choice(["keep", "replace", "new"]),
    default="keep",
    help="With --log, for a batch that is logged already.",
)
@click.option("--control-share", type=float, default=0, help="The share of flagged rows to spare.")
@click.option("--date", help="The day of deciding, as 2024-01-31. By default today.")
@click.option("--allow-empty", multiple=True, help="A column that may be wholly empty. Repeatable.")
@click.option(
    "--accept-log",
    "accept_logs",
    multiple=True,
    help="A log that is right, though unlike training's.",
)
@click.option("--zone", help="The time zone of training's times, if they named none.")
@reading_options
def score(
    model: Path, file: Path | None, output: Path, history: tuple[str, ...], **options: Any
) -> None:
    """Score FILE with MODEL, best first. Needs no workspace.

    A model whose outcome is in a log needs no FILE: it scores all who are active.
    A client's live model counts as in use from then on: only `bakeoff promote` replaces it.
    """
    if unnamed := [each for each in history if "=" not in each]:
        raise InputError(f"Give the log with its name, as in --history invoices={unnamed[0]}.")
    logs = {name: local_path(path) for name, path in (each.split("=", 1) for each in history)}
    inputs = [path for path in (model, file, *logs.values()) if path and path.exists()]
    if output.exists() and any(map(output.samefile, inputs)):
        raise InputError(f"--output {output} would overwrite an input. Name another file.")
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"--output {output} has to end in .csv or .xlsx.")
    with importing():
        from bakeoff.cli.scoring import score_file

    click.echo("\n".join(score_file(model, file, logs, output, **options)))


@main.command()
@click.argument("client")
@click.option(
    "--sql", "dialect", required=True, help="sqlite, duckdb, postgres, or another of sqlglot's."
)
@click.option("--table", required=True, help="The table to score, as TABLE or SCHEMA.TABLE.")
@click.option("--output", "-o", type=PATH, required=True, help="The .sql file to write.")
@click.option(
    "--id", "id_", help="The table's key, if the model has no id or it is named otherwise."
)
@click.option(
    "--percent",
    type=click.Choice(["points", "fractions"]),
    default="fractions",
    help="Whether the table holds 5% as 5 or as 0.05.",
)
@click.option(
    "--version", type=click.IntRange(1), help="By default the live one, which is then in use."
)
def export(
    client: str,
    dialect: str,
    table: str,
    output: Path,
    id_: str | None,
    percent: str,
    version: int | None,
) -> None:
    """Write the model as one SELECT, once it has given the model's answers in a database."""
    if output.suffix.lower() != ".sql":
        raise InputError(f"--output {output} has to end in .sql.")
    with importing():
        from bakeoff.cli.exporting import export_sql
        from bakeoff.shipped.sql.query import Target

    click.echo(
        "\n".join(export_sql(_store(client), version, Target(dialect, table, id_, percent), output))
    )


@main.command()
@click.argument("client")
@click.option("--port", type=click.IntRange(0, 65_535), default=8000, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", help="Any address but loopback needs a token.")
@click.option(
    "--token",
    envvar="BAKEOFF_TOKEN",
    help="Better set as BAKEOFF_TOKEN, where others cannot see it.",
)
def serve(client: str, port: int, host: str, token: str | None) -> None:
    """Answer POST /decide with the live model, and log each decision for monitoring."""
    with importing():
        from bakeoff.cli.serving import serve
        from bakeoff.workspace import find_workspace

    serve(find_workspace(), client, host, port, token)


@main.command()
@click.argument("client")
def experiment(client: str) -> None:
    """Turn the logged controls and their outcomes into a table, to learn whom acting helps."""
    with importing():
        from bakeoff.cli.experimenting import write_experiment
        from bakeoff.workspace import find_workspace

    click.echo("\n".join(write_experiment(find_workspace(), client)))


@main.command()
@click.argument("client")
@click.argument("version", type=int, required=False)
def promote(client: str, version: int | None) -> None:
    """Make the latest trained model, or VERSION, the live one."""
    from bakeoff.workspace import locked

    store = _store(client)
    with locked(store.folder.parent):
        version = store.promote(version)
    click.echo(f"Version {version} is live for {client}.")
    if (report := store.folder_of(version) / "report.html").exists():
        click.echo(f"Its report: {shown(report)}")


@main.command()
@click.argument("client")
def versions(client: str) -> None:
    """List a client's models, and how each differs from the one before."""
    from bakeoff.cli.versions import list_versions

    click.echo("\n".join(list_versions(_store(client))))


def _store(client: str) -> "Store":
    from bakeoff.shipped.store import Store
    from bakeoff.workspace import MODELS_FOLDER, check_client, find_workspace

    workspace = find_workspace()
    check_client(workspace / "conf", client)
    return Store(workspace / "data" / client / MODELS_FOLDER)

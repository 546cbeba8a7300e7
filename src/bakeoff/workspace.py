"""A workspace: a folder with `conf/` and `data/`, in which each client has one folder in each."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from bakeoff.errors import InputError, listed, suggestion

RESERVED = ("base", "local")
PYPROJECT = """\
[tool.kedro]
package_name = "bakeoff"
project_name = "bakeoff"
kedro_init_version = "1.7.0"
source_dir = "."
"""


def create_workspace(folder: Path) -> None:
    """Copy the base configuration and the demo clients from the installed package."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a new or empty folder.")
    if taken := [name for name in ("conf", "pyproject.toml") if (folder / name).exists()]:
        raise InputError(f"{folder} already has {listed(taken)}. Name a new or empty folder.")
    template = Path(str(files("bakeoff_workspace") / "conf")).parent
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for source in (path for path in template.rglob("*") if path.is_file()):
        target = folder / source.relative_to(template)
        target.parent.mkdir(parents=True, exist_ok=True)
        # A .gitignore that is there already keeps its own lines.
        earlier = (
            target.read_bytes() + b"\n" if source.name == ".gitignore" and target.exists() else b""
        )
        target.write_bytes(earlier + source.read_bytes())
    (folder / "pyproject.toml").write_text(PYPROJECT, encoding="utf-8")


def find_workspace() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        project = folder / "pyproject.toml"
        if project.is_file() and "kedro" in tomllib.loads(project.read_text("utf-8")).get(
            "tool", {}
        ):
            return folder
    raise InputError(
        "This folder is not in a workspace. Make one with `bakeoff init DIR`, and go into it."
    )


def check_name(client: str) -> None:
    if client.lower() in RESERVED or not re.fullmatch(r"\w[\w-]{0,63}", client):
        raise InputError(
            f"'{client}' cannot be a client's name. Use letters, digits, _ and -, and neither "
            "'base' nor 'local'."
        )


def check_client(conf: Path, client: str) -> None:
    check_name(client)
    known = sorted(p.name for p in conf.glob("*") if p.is_dir() and p.name not in RESERVED)
    if client not in known:
        hint = suggestion(client, known) or f" The clients are {listed(known, 20)}."
        raise InputError(
            f"There is no client '{client}' in {shown(conf)}.{hint} `bakeoff new` makes one."
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a client's data folder. The system lets go of the lock if the process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        # A moment's wait lets the workers of a run that was just killed go.
        lock.acquire(timeout=1)
    except Timeout as error:
        raise InputError(
            f"Another run of the client '{folder.name}' is under way. Wait for it to end, and run "
            "again."
        ) from error
    try:
        for leftover in folder.rglob(".*.partial"):
            leftover.unlink()
        yield
    finally:
        lock.release()


def shown(path: Path) -> str:
    """A path as the user would type it from where they are."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

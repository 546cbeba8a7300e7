"""A workspace: a folder with `conf/` and `data/`, in which each client has one folder in each."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.core.files import shown

RESERVED = ("base", "local")
# In a client's data folder. The commands look here, whatever the catalog says.
MODELS_FOLDER, LOG_FOLDER = "06_models", "07_model_output/log"
# Folders of the catalog, each with the entries that lie in it and have to move with it.
FOLLOWERS = {
    "model_store": {
        "model": "model.skops",
        "model_version": "versions",
        "test_ledger": "test_ledger.json",
    },
    "batch_log": {"decision_log": "", "outcome_log": ""},
}
LAYOUT = 2  # of conf/base. It rises when a release needs `bakeoff upgrade`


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


def layout_of(conf: Path) -> int:
    catalog = conf / "base" / "catalog.yml"
    if not catalog.is_file():
        raise InputError(
            f"{shown(conf)} has no base/catalog.yml. `bakeoff init DIR` makes a workspace with one."
        )
    stated = re.search(rb"^_layout: *(\d+)", catalog.read_bytes(), re.MULTILINE)
    layout = int(stated[1]) if stated else 1
    if layout > LAYOUT:
        raise InputError(f"{shown(conf / 'base')} is from a newer bakeoff. Upgrade bakeoff.")
    return layout


def check_up_to_date(conf: Path) -> None:
    if layout_of(conf) < LAYOUT:
        raise InputError(
            f"{shown(conf / 'base')} is from an earlier release of bakeoff. Run `bakeoff upgrade`, "
            "which brings it up to date and keeps your edits."
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a client's data folder. The system lets go of the lock if the process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        # A moment's wait lets the workers of a run that was just killed go.
        lock.acquire(timeout=1)
    except Timeout as error:
        raise InputError(
            f"Another run of the client '{folder.name}' is under way. Wait for it to end, and run "
            "again."
        ) from error
    try:
        for leftover in sorted(folder.rglob(".*.partial"), reverse=True):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink(missing_ok=True)
        yield
    finally:
        lock.release()

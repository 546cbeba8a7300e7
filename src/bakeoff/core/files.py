"""Paths, and writing a file whole or not at all."""

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from itertools import count
from pathlib import Path
from typing import Any

from bakeoff.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, as_json(content))


def as_json(content: Any) -> bytes:
    return json.dumps(plain(content), indent=2, ensure_ascii=False).encode() + b"\n"


def plain(value: Any) -> Any:
    """The value in JSON's own types. Records become objects, and NaN becomes null."""
    if is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else repr(value)


def set_aside(path: Path) -> Path:
    """Rename a damaged file, so that it is neither read again nor lost."""
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def local_path(place: str | os.PathLike[str]) -> Path:
    """A path, or a `file://` address of one."""
    text = os.fspath(place)
    if not (address := re.match(r"([a-zA-Z][\w+.-]+)://", text)):
        return Path(text)
    if address[1].lower() == "file":
        from urllib.request import url2pathname

        return Path(url2pathname(text[address.end() :].removeprefix("localhost")))
    raise InputError(
        f"bakeoff reads and writes local files, not {address[0]} addresses. Copy or mount the "
        "file, or name a Kedro dataset for it in the client's catalog.yml."
    )


def shown(path: Path) -> str:
    """A path as the user would type it from where they are."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

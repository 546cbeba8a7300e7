"""The `history` section that the options of `bakeoff new` stand for."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bakeoff.core.errors import InputError


def history_from_options(
    files: Sequence[Path],
    keys: Sequence[str],
    times: Sequence[str],
    names: Sequence[str],
    as_of: str | None,
    lapse: int | None,
    reading: dict[str, Any],
) -> dict[str, Any]:
    """With `lapse`, the first log gives the outcome. `reading` are settings for every log."""
    if not files:
        if keys or times or names or lapse:
            raise InputError("--log-key, --log-time, --log-name and --lapse need a --log.")
        return {"as_of": as_of}
    names = names or [_name_of(file) for file in files]
    if len(set(names)) != len(files):
        raise InputError("Give each log a name of its own with --log-name, such as invoices.")
    columns = zip(
        _for_each(keys, files, "--log-key"), _for_each(times, files, "--log-time"), strict=True
    )
    logs = {
        name: {"file": str(file), "key": key, "time": time, **reading}
        for name, file, (key, time) in zip(names, files, columns, strict=True)
    }
    outcome = {"log": names[0], "when": "none", "within_days": lapse} if lapse else None
    return {"logs": logs, "as_of": as_of, "outcome": outcome}


def _for_each(values: Sequence[str], files: Sequence[Path], option: str) -> Sequence[str]:
    if len(values) not in (1, len(files)):
        raise InputError(f"Give {option} once for all logs, or once for each --log.")
    return [*values] * (len(files) // len(values))


def _name_of(file: Path) -> str:
    """A plural in the file's name, since features are named after it: `invoices_2025.csv`."""
    words = re.findall(r"[^\W\d_]+", file.name.partition(".")[0].lower())
    return next((word for word in reversed(words) if re.search(r"..[^su]s$", word)), "lines")

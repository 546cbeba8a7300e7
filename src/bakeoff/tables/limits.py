"""The largest table, and the longest log, that bakeoff takes."""

from bakeoff.core.errors import InputError

MAX_BYTES = 2 * 1024**3
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_LOG_LINES = 100_000_000


def check_size(name: str, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    """Refuse a table beyond a limit. Callers ask before they load it."""
    for found, limit, unit, remedy in (
        (size, MAX_BYTES, "bytes", "Export fewer rows or columns"),
        (rows, MAX_ROWS, "rows", "Train on a random sample, or score it in parts"),
        (columns, MAX_COLUMNS, "columns", "Export fewer columns"),
        (rows * columns, MAX_CELLS, "cells", "Export fewer rows or columns"),
    ):
        if found > limit:
            raise InputError(f"{name} has {found:,} {unit}; the limit is {limit:,}. {remedy}.")


def check_log_size(lines: int) -> None:
    if lines > MAX_LOG_LINES:
        raise InputError(
            f"It has over {MAX_LOG_LINES:,} lines, which is the limit. Export one line for each "
            "key and day, with that day's totals, or the lines of a random share of the keys."
        )

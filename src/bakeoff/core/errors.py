"""The one exception for bad input, and the phrases its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can put right. The message gives the cause and the remedy."""


def listed(values: Iterable[object], most: int = 8) -> str:
    """Quote the values for a message: `'a', 'b' and 3 more`."""
    quoted = [f"'{str(value)[:80]}'" for value in values]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(typed: str, known: Iterable[str]) -> str:
    """` Did you mean 'x'?` when one of `known` is close to `typed`, else nothing."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(typed.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[close[0]]}'?" if close else ""


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to stand inside a message."""
    lines = str(error).strip().splitlines() or [""]
    return f"{type(error).__name__}: {lines[0][:200]}"

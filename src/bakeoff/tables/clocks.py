"""Taking the time of day off a long column of moments, so that each day is parsed only once."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

_CLOCK = (
    r"^(?P<day>\d[^ T]*)[ T](?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?"
    r"(?:\.\d+)?(?P<half> ?[AP]M)?(?P<zone>Z| UTC| ?[+-]\d\d(?::?\d\d)?)?$"
)
_UNIX = r"^1(?P<second>\d{9})(?:\d{3}|\.\d+)?$"
_UNIX_START = "1000000000"


def split_clock(text: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """The cells at midnight, and the seconds to add to them. Other cells stay as they are."""
    cells = pa.array(text, pa.large_string()).cast(pa.string())
    if text.head(100).str.match(_UNIX).any():
        parts = compute.extract_regex(cells, _UNIX)
        start, seconds = _UNIX_START, _number(parts, "second")
    else:
        parts = compute.extract_regex(cells, _CLOCK)
        day, half, zone = (compute.struct_field(parts, name) for name in ("day", "half", "zone"))
        start = compute.binary_join_element_wise(day, zone, " 00:00:00")
        hour = _number(parts, "hour")
        is_am, is_pm = (
            np.asarray(compute.match_substring(half, each).fill_null(False)) for each in "AP"
        )
        hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)
        seconds = 3600 * hour + 60 * _number(parts, "minute") + _number(parts, "second")
    return pd.Series(compute.if_else(parts.is_valid(), start, cells), dtype="str"), seconds


def _number(parts: pa.StructArray, name: str) -> np.ndarray:
    digits = compute.utf8_lpad(compute.struct_field(parts, name), 1, "0")
    return np.asarray(digits.cast(pa.int64()).fill_null(0))

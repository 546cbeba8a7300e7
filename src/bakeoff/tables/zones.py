"""The time zone that a cell names."""

import re
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_OFFSET = re.compile(r"(?:utc|gmt)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?")
# Hours ahead of UTC. Names that several zones share, such as IST and CST, go to the most used.
_HOURS: dict[str, float] = {"z": 0, "utc": 0, "gmt": 0, "bst": 1}
_HOURS |= {"cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3}
_HOURS |= {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_HOURS |= {"ist": 5.5, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}


def offset_of(zone: str, clock: datetime) -> float | None:
    """Seconds ahead of UTC, or None if the text names no zone. It is in lower case."""
    if found := _OFFSET.match(zone):
        seconds = 3600 * int(found["hours"]) + 60 * int(found["minutes"] or 0)
        return -seconds if found["sign"] == "-" else seconds
    name = zone.strip("[]() ")
    if name in _HOURS:
        return 3600 * _HOURS[name]
    if "/" in name and name in _zones():
        offset = ZoneInfo(_zones()[name]).utcoffset(clock)
        return None if offset is None else offset.total_seconds()
    return None


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}

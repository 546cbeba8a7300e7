"""Numbers as people write them: 1.234,5  (12)  $3  83.7%  36 months  <15."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from bakeoff.tables.words import fold

_CODES = "usd|eur|gbp|inr|chf|jpy|cny|aud|cad|brl|sek|nok|dkk|pln|zar|mxn|rs\\.?|kr\\.?|r"
_NUMBER = re.compile(
    rf"(?P<before>[-+]?) ?(?:(?:{_CODES}) |(?:[a-z]{{1,2}})?¤ ?|rs\.?)?(?P<sign>[-+]?)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?P<power>e[-+]?\d+)?"
    r"(?P<after>-?)(?: ?(?P<percent>%)| ?¤|(?P<unit> [^\W\d]+[./]?[^\W\d]*|kg|km|cm|mm))?"
)
_BOUND = re.compile(r"^(?:[<>]=?|[≤≥]) ?|(?<=\d) ?\+(?=$| [a-z])")
EITHER_MARK = r"[1-9][0-9]{0,2}[.,][0-9]{3}"  # a thousand and more, or a little over one?
_MULTIPLE = re.compile(r"k|m|mn|mio|bn|thousand|million|billion|lakh|crore|hundred")
_GROUPED = {
    ".": re.compile(r"\d*\.?\d*|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d*)?"),
    ",": re.compile(r"\d*,?\d*|\d{1,3}(?:\.\d{3})+(?:,\d*)?"),
}


class Number(NamedTuple):
    """A cell's value under each decimal mark; the two differ only for the likes of `1,234`."""

    with_point: float
    with_comma: float
    proves: str | None = None  # the decimal mark that this cell can only have been written with
    percent: bool = False
    unit: str = ""
    bound: bool = False  # written as a limit: <15, 10+

    def fits_unit(self, unit: str) -> bool:
        """Whether the cell can stand in a column of that unit: `5 million` and `5 kg` differ."""
        return self.unit in ("", unit) or (not unit and not _MULTIPLE.fullmatch(self.unit))


def parse_number(cell: Any) -> Number | None:
    """Read one cell, or return None if it holds no finite number."""
    if not isinstance(cell, str):
        real = isinstance(cell, int | float | Decimal | np.number | np.bool_)
        return Number(float(cell), float(cell)) if real and math.isfinite(cell) else None
    text = fold(cell)
    if not text.isascii() or "$" in text:
        text = "".join("¤" if unicodedata.category(c) == "Sc" else c for c in text)
        text = text.replace("−", "-").replace("–", "-").replace("’", "'")
    text, bounds = _BOUND.subn("", text)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _NUMBER.fullmatch(text[1:-1] if bracketed else text)
    if match is None:
        return None
    digits = match["digits"].replace(" ", "").replace("'", "")
    marks = [mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)]
    if len(marks) == 2 and ("." in digits or "," in digits):
        certain = match["power"] or not re.fullmatch(EITHER_MARK, match["digits"])
        marks = [mark for mark in marks if mark in digits] if certain else marks
    if not marks:
        return None
    sign = -1 if bracketed or "-" in match["before"] + match["sign"] + match["after"] else 1
    values = [sign * _value(digits, mark, match["power"] or "") for mark in marks]
    if not math.isfinite(values[0]):
        return None
    proves = marks[0] if len(marks) == 1 else None
    unit = (match["unit"] or "").strip().rstrip("s.")
    return Number(values[0], values[-1], proves, bool(match["percent"]), unit, bounds > 0)


def _value(digits: str, mark: str, power: str) -> float:
    thousands = "," if mark == "." else "."
    return float(digits.replace(thousands, "").replace(mark, ".") + power)

"""Numbers as people write them: 1.234,5  (12)  $3  83.7%  36 months  <15."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from bakeoff.tables.words import fold

# Each currency under the sign that it is written with, so that $5 and USD 5 are alike.
_SIGNS = {"usd|aud|cad|mxn|brl": "$", "eur": "€", "gbp": "£", "jpy|cny": "¥", r"inr|rs\.?": "₹"}
_SIGNS |= {r"sek|nok|dkk|kr\.?": "kr", "zar|r": "r", "chf": "chf", "pln": "pln"}
_CODES = "|".join(_SIGNS)
_NUMBER = re.compile(
    rf"(?P<before>[-+]?) ?(?:(?P<code>(?:{_CODES}) |rs\.?)|(?:[a-z]{{1,2}})?¤ ?)?(?P<sign>[-+]?)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?P<power>e[-+]?\d+)?"
    r"(?P<after>-?)(?: ?(?P<percent>%)| ?¤|(?P<unit> [^\W\d]+[./]?[^\W\d]*|kg|km|cm|mm|k|bn))?"
)
_BOUND = re.compile(r"^(?:[<>]=?|[≤≥]) ?|(?<=\d) ?\+(?=$| [a-z])")
_LEDGER_SIDE = re.compile(r"(?<=\d) ?(cr|dr)$")
_SHORT_MILLION = re.compile(r"(?<=\d)m$")
EITHER_MARK = r"[1-9][0-9]{0,2}[.,][0-9]{3}"  # a thousand and more, or a little over one?
_MULTIPLES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "lakh": 1e5, "crore": 1e7}
_MULTIPLES |= {"mn": 1e6, "mio": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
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
    currency: str = ""

    @property
    def measure(self) -> str:
        """Its unit, unless that is only a multiple."""
        return "" if self.unit in _MULTIPLES else self.unit

    def as_in(self, unit: str, currency: str) -> "Number | None":
        """The cell in a column of that unit and currency, or None if it is in another."""
        if currency and self.currency and self.currency != currency:
            return None
        if self.unit in _MULTIPLES and self.unit != unit:
            times = _MULTIPLES[self.unit]
            return self._replace(
                with_point=self.with_point * times, with_comma=self.with_comma * times
            )
        # Alone, "5 m" may be metres or millions.
        return self if self.unit in ("", unit) or (not unit and self.unit != "m") else None


def parse_number(cell: Any) -> Number | None:
    """Read one cell, or return None if it holds no finite number."""
    if not isinstance(cell, str):
        real = isinstance(cell, int | float | Decimal | np.number | np.bool_)
        return Number(float(cell), float(cell)) if real and math.isfinite(cell) else None
    text = fold(cell)
    currency = ""
    if not text.isascii() or "$" in text:
        currency = next((c for c in text if unicodedata.category(c) == "Sc"), "")
        text = _SHORT_MILLION.sub(" mn", text) if currency else text
        text = "".join("¤" if unicodedata.category(c) == "Sc" else c for c in text)
        text = text.replace("−", "-").replace("–", "-").replace("’", "'")
    text, bounds = _BOUND.subn("", text)
    if side := _LEDGER_SIDE.search(text):
        text = text[: side.start()] + "-" * (side[1] == "cr")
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
    if code := (match["code"] or match["unit"] or "").strip():
        named = next((sign for codes, sign in _SIGNS.items() if re.fullmatch(codes, code)), "")
        currency, unit = named or currency, "" if named and not match["code"] else unit
    return Number(values[0], values[-1], proves, bool(match["percent"]), unit, bounds > 0, currency)


def _value(digits: str, mark: str, power: str) -> float:
    thousands = "," if mark == "." else "."
    return float(digits.replace(thousands, "").replace(mark, ".") + power)

"""What typed text means, whatever its spacing, letter case or Unicode form."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed, suggestion

# Missing in any column. "NA" and "None" are not here: they are a region and a category.
BLANKS = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "n/a", "n.a", "nan", "null", "(null)", "<na>", "\\n"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!", "(blank)", "nat"}
)
# Missing where a number or a date is expected.
NO_VALUE = BLANKS | {"na", "none", "nil", "missing", "unknown", "not available", "not applicable"}

YES_NO = dict.fromkeys(("1", "yes", "y", "true", "t", "ja", "oui", "si", "sí", "sim", "wahr"), 1.0)
YES_NO |= dict.fromkeys(("0", "no", "n", "false", "f", "nein", "non", "não", "falsch"), 0.0)

# Three zeros may be thousands. Databases write a decimal zero as 0E-9.
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0{1,2}|[.,]0{4,}|(?<=\b0)e-\d+)?")
_DEFUSED = re.compile(r"'(?=\s*[=+\-@])")  # as `write` marks text that looks like a formula
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\ufeff"))


def as_text(cell: Any) -> str:
    """A cell as its user would type it: no outer spaces, 12 for 12.0, nothing for a gap."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or pd.isna(cell) is True:
        return ""
    if isinstance(cell, Decimal):
        digits = format(cell, "f")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace").strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell)


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """One spelling for text that differs only in case, spacing or Unicode form."""
    plain = unicodedata.normalize("NFKC", text.translate(_INVISIBLE))
    return " ".join(plain.casefold().split())


def label_key(cell: Any) -> str:
    """What makes two labels the same: `Yes.` is `yes`, and `007` is `7.0`."""
    text = fold(as_text(cell))
    text = text[1:] if _DEFUSED.match(text) else text
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text.removesuffix(".")


def meaning(cell: Any) -> str:
    """`label_key`, with every spelling of yes as `1` and of no as `0`."""
    key = label_key(cell)
    return str(int(YES_NO[key])) if key in YES_NO else key


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What makes two column names the same: `Credit Score` is `credit_score`."""
    return re.sub(r"[\s_.-]+", "", fold(name))


def name_words(name: str) -> str:
    """A column name as lower-case words: `PatientId` gives `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def match_column(name: str, columns: Iterable[str]) -> str | None:
    """The column that `name` means, or None if there is none."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [column for column in columns if name_key(column) == name_key(name)]
    if len(matches) > 1:
        raise InputError(f"'{name}' could mean any of {listed(matches)}. Rename all but one.")
    return matches[0] if matches else None


def find_column(name: str, columns: Iterable[str], setting: str) -> str:
    """The column that a setting names."""
    columns = list(columns)
    found = match_column(name, columns)
    if found is None:
        hint = suggestion(name, columns) or f" Its columns are {listed(columns, 30)}."
        raise InputError(f"{setting} names '{name}', but the table has no such column.{hint}")
    return found

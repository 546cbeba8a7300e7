"""Reading a whole column of cells, parsing each distinct value once."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bakeoff.tables.clocks import split_clock
from bakeoff.tables.dates import parse_date_or_serial
from bakeoff.tables.durations import parse_duration
from bakeoff.tables.numbers import EITHER_MARK, Number, parse_number
from bakeoff.tables.words import NO_VALUE, YES_NO, as_text, label_key

Cells: TypeAlias = pd.Series | Sequence[Any]
MANY_MOMENTS = 10_000


@dataclass
class Readings:
    """A column read under each convention: decimal point or comma, day or month first."""

    values: dict[str, np.ndarray]
    unreadable: np.ndarray
    proofs: Counter[str] = field(default_factory=Counter)  # cells that fit one convention only
    percent: np.ndarray | None = None
    offsets: np.ndarray | None = None  # of dates from UTC in seconds; NaN where a cell has none
    has_short_years: bool = False
    customary: str | None = None  # the convention that cells of this look nearly always follow

    def first_in_doubt(self) -> int | None:
        """The position of the first cell whose value depends on the convention."""
        one, other = self.values.values()
        doubtful: Any = () if one is other else np.flatnonzero(np.abs(one - other) > 0)
        return int(doubtful[0]) if len(doubtful) else None


def plain_cells(cells: pd.Series) -> pd.Series:
    """A column of any pandas or Arrow type as text, numbers, moments or plain objects."""
    dtype = cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return plain_cells(cells.astype("str" if dtype.categories.dtype == "str" else object))
    if isinstance(dtype, pd.SparseDtype):
        return cells.sparse.to_dense()
    if dtype.kind in "biufmM" and not (isinstance(dtype, pd.ArrowDtype) and dtype.kind in "mM"):
        return cells
    if dtype == "str":
        return cells
    cells = cells.astype(object)
    kind = pd.api.types.infer_dtype(cells)
    if kind == "string":
        return cells.astype("str")
    if kind == "bytes" or (
        kind.startswith("mixed") and not all(map(pd.api.types.is_scalar, cells))
    ):
        return pd.Series(list(map(as_text, cells)), cells.index, "str", cells.name)
    return cells


def distinct(cells: Cells) -> tuple[Sequence[Any], np.ndarray]:
    """The column's distinct values, and each row's position among them."""
    if not isinstance(cells, pd.Series):
        return cells, np.arange(len(cells))
    codes, values = pd.factorize(plain_cells(cells), use_na_sentinel=False)
    return values.tolist(), codes


def map_cells(cells: Cells, function: Callable[[Any], Any], dtype: Any = float) -> np.ndarray:
    values, codes = distinct(cells)
    return np.array([function(value) for value in values], dtype=dtype)[codes]


def texts(cells: Cells) -> pd.Series:
    """Every cell as typed, for ids."""
    if isinstance(cells, pd.Series) and isinstance(cells.dtype, pd.StringDtype):
        return cells.astype("str").fillna("").str.strip().reset_index(drop=True)
    if (
        isinstance(cells, pd.Series)
        and isinstance(cells.dtype, np.dtype)
        and cells.dtype.kind in "iu"
    ):
        return cells.astype("str").reset_index(drop=True)
    return pd.Series(map_cells(cells, as_text, object), dtype="str")


def read_numbers(
    cells: Cells, *, yes_no: bool = False, unit: str = "", currency: str = ""
) -> Readings:
    """`yes_no` also reads yes and no, as 1 and 0. `unit` is the word that may follow a number."""
    if isinstance(cells, pd.Series):
        cells = plain_cells(cells)
    if isinstance(cells, pd.Series) and cells.dtype.kind in "biuf":
        return _stored_numbers(cells.to_numpy(dtype=float, na_value=np.nan))
    if isinstance(cells, pd.Series) and isinstance(cells.dtype, pd.StringDtype):
        return _text_numbers(cells, yes_no, unit, currency)
    if not isinstance(cells, pd.Series) and all(type(cell) in (int, float) for cell in cells):
        return _stored_numbers(np.array(cells, dtype=float))
    return _any_numbers(cells, yes_no, unit, currency)


def _stored_numbers(values: np.ndarray) -> Readings:
    infinite = np.isinf(values)
    values = np.where(infinite, np.nan, values)
    return Readings({".": values, ",": values}, infinite)


def _text_numbers(text: pd.Series, yes_no: bool, unit: str, currency: str) -> Readings:
    """Convert the plain cells in bulk, which is most of the time spent on a large file."""
    plain = text.str.fullmatch(r"-?[0-9]{1,30}(?:[.,][0-9]+)?(?:[eE][-+]?[0-9][0-9]?)?").to_numpy()
    simple = text if plain.all() else text.where(plain)
    comma = simple.str.contains(",", regex=False).to_numpy()
    point = simple.str.contains(".", regex=False).to_numpy()
    either = simple.str.fullmatch("-?" + EITHER_MARK).to_numpy()
    simple = simple.str.replace(",", ".", regex=False) if comma.any() else simple
    values = simple.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)

    rest = _any_numbers(text[~plain], yes_no, unit, currency)
    found = Readings({}, np.zeros(len(text), dtype=bool), rest.proofs)
    for mark, own, other in ((".", point, comma), (",", comma, point)):
        found.values[mark] = np.where(either & other, np.round(values * 1000), values)
        found.values[mark][~plain] = rest.values[mark]
        found.proofs[mark] += int(np.count_nonzero(own & ~either))
    found.unreadable[~plain] = rest.unreadable
    if rest.percent is not None:
        found.percent = np.zeros(len(text), dtype=bool)
        found.percent[~plain] = rest.percent
    return found


def _any_numbers(cells: Cells, yes_no: bool, unit: str, currency: str) -> Readings:
    def parse(cell: Any) -> Number | None:
        if yes_no and (answer := YES_NO.get(label_key(cell))) is not None:
            return Number(answer, answer)
        number = parse_number(cell)
        return number.as_in(unit, currency) if number else None

    found, parsed, codes = _read(cells, parse, (".", ","))
    percent = [number is not None and number.percent for number in parsed]
    found.percent = np.array(percent)[codes] if any(percent) else None
    return found


def read_durations(cells: Cells, clock: str) -> Readings:
    """Seconds. A plain number counts as seconds too."""
    if (
        isinstance(cells, pd.Series)
        and isinstance(cells.dtype, np.dtype)
        and cells.dtype.kind == "m"
    ):
        return _stored_numbers(cells.dt.total_seconds().to_numpy())

    def parse(cell: Any) -> Number | None:
        if (seconds := parse_duration(cell, clock)) is not None:
            return Number(seconds, seconds)
        number = parse_number(cell)
        return number if number and not number.unit else None

    return _read(cells, parse, (".", ","))[0]


def read_dates(cells: Cells, middle_year: int, spelling: str) -> Readings:
    """Clock times in seconds since 1970, with their offsets where they have any."""
    if (
        isinstance(cells, pd.Series)
        and cells.dtype.kind == "M"
        and not isinstance(cells.dtype, pd.ArrowDtype)
    ):
        moments = pd.DatetimeIndex(cells).as_unit("s")
        seconds = np.where(moments.isna(), np.nan, moments.tz_localize(None).asi8)
        offsets = None if moments.tz is None else seconds - moments.asi8
        return Readings(
            {"day": seconds, "month": seconds}, np.zeros(len(cells), dtype=bool), offsets=offsets
        )
    if isinstance(cells, pd.Series) and cells.dtype.kind in "iuO" and _are_many_moments(cells):
        days, seconds = split_clock(texts(cells))
        found = _parse_dates(days, middle_year, spelling)
        found.values = {order: values + seconds for order, values in found.values.items()}
        return found
    return _parse_dates(cells, middle_year, spelling)


def _are_many_moments(cells: pd.Series) -> bool:
    return len(cells) > MANY_MOMENTS and texts(cells.head(100)).str.contains(r":|\d{10}").any()


def _parse_dates(cells: Cells, middle_year: int, spelling: str) -> Readings:
    parse = partial(parse_date_or_serial, middle_year=middle_year, spelling=spelling)
    found, parsed, codes = _read(cells, parse, ("day", "month"))
    dates = [date for date in parsed if date]
    found.customary = "day" if any(date.dotted for date in dates) else None
    found.has_short_years = any(date.short_year for date in dates)
    if any(date.offset is not None for date in dates):
        offsets = [date.offset if date else None for date in parsed]
        found.offsets = np.array(offsets, dtype=float)[codes]
    return found


def _read(
    cells: Cells, parse: Callable[[Any], Any], conventions: tuple[str, str]
) -> tuple[Readings, list[Any], np.ndarray]:
    values, codes = distinct(cells)
    parsed = [parse(value) for value in values]
    both = np.array([cell[:2] if cell else (np.nan, np.nan) for cell in parsed]).reshape(-1, 2)
    unreadable = [
        cell is None and label_key(value) not in NO_VALUE
        for cell, value in zip(parsed, values, strict=True)
    ]
    found = Readings(
        {name: both[codes, side] for side, name in enumerate(conventions)},
        np.array(unreadable, dtype=bool)[codes],
    )
    for cell, count in zip(parsed, np.bincount(codes).tolist(), strict=True):
        if cell and cell.proves:
            found.proofs[cell.proves] += count
    return found, parsed, codes

"""What was decided about a table's columns at training, and reading rows by it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.tables.cells import Cells, Readings, map_cells, read_dates, read_numbers
from bakeoff.tables.source import Source
from bakeoff.tables.words import BLANKS, YES_NO, label_key, match_column, meaning

Kind = Literal["number", "flag", "category", "date"]
UNSEEN = -1.0  # the code of a category that training did not meet

_REMEDIES = {
    "number": "Say which mark is the decimal one, '.' or ',', with data.decimal (for a batch, "
    "scoring.decimal) or --decimal.",
    "date": "Say whether the day comes first, true or false, with data.day_first (for a batch, "
    "scoring.day_first) or --day-first / --month-first.",
}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    labels: tuple[str, ...] = ()  # a category's values in code order; a flag's no and yes
    convention: str | None = None  # "." or "," for numbers; "day" or "month" first for dates
    unit: str = ""
    percent: bool = False  # typed with a percent sign, and held as a fraction
    largest: float = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_codes"}

    @cached_property
    def _codes(self) -> dict[str, float]:
        codes = {label_key(label): float(code) for code, label in enumerate(self.labels)}
        answers = {str(int(YES_NO[key])): code for key, code in codes.items() if key in YES_NO}
        return answers | codes

    def code(self, cell: Any) -> float:
        """A category's position in `labels`, NaN for a gap, or UNSEEN."""
        key = label_key(cell)
        if key in BLANKS:
            return np.nan
        return self._codes[key] if key in self._codes else self._codes.get(meaning(key), UNSEEN)

    def readings(self, cells: Cells) -> Readings:
        if self.kind == "date":
            return read_dates(cells)
        return read_numbers(cells, yes_no=self.kind == "flag", unit=self.unit)

    def on_scale(self, values: np.ndarray, signed: np.ndarray | None) -> np.ndarray:
        """Put 83.7%, 83.7 and 0.837 on the scale that training used."""
        if signed is not None and (self.percent or self.largest <= 2):
            values = np.where(signed, values / 100, values)
        if self.percent:
            bare = ~np.isnan(values) & (values != 0) & (True if signed is None else ~signed)
            if bare.any() and np.median(np.abs(values[bare])) > 1.5 * self.largest:
                values = np.where(bare, values / 100, values)
        return values

    def show(self, value: float, digits: int = 4) -> str:
        """A typed value in the client's own words."""
        if np.isnan(value):
            return "missing"
        if self.labels and value % 1 == 0 and 0 <= value < len(self.labels):
            return self.labels[int(value)]
        return f"{value * 100:.{digits}g}%" if self.percent else short_number(value, digits)


def short_number(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"


@dataclass(frozen=True)
class Typed:
    """Each column as floats: a number, a category's code, or seconds since 1970. NaN is a gap."""

    values: dict[str, np.ndarray]
    unreadable: dict[str, int] = field(default_factory=dict)
    conventions: dict[str, str | None] = field(default_factory=dict)
    percent: dict[str, np.ndarray] = field(default_factory=dict)
    usual_conventions: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    conventions: tuple[str, ...] = ()  # those that most of the training file followed
    comma_separated: bool = False

    def __getitem__(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def only(self, names: Iterable[str]) -> Self:
        wanted = set(names)
        return replace(self, columns=tuple(c for c in self.columns if c.name in wanted))

    def read(
        self,
        rows: pd.DataFrame | Mapping[str, Cells],
        *,
        decimal: str | None = None,
        day_first: bool | None = None,
    ) -> Typed:
        """Type these columns of `rows`. Other columns, and their order, do not matter."""
        cells = pick_columns(rows, self.names)
        readings = {c.name: c.readings(cells[c.name]) for c in self.columns if c.kind != "category"}
        comma_separated = Source.of(rows).separator == ","
        usual = usual_conventions(readings.values(), comma_separated and not self.comma_separated)
        ordered = None if day_first is None else "day" if day_first else "month"

        typed = Typed({}, usual_conventions=usual)
        for column in self.columns:
            if column.kind == "category":
                typed.values[column.name] = map_cells(cells[column.name], column.code)
                continue
            found = readings.pop(column.name)
            told = ordered if column.kind == "date" else decimal
            convention = told or self._convention(column, found, usual)
            if convention is None and (position := found.first_in_doubt()) is not None:
                raise InputError(
                    f"Column '{column.name}' has '{list(cells[column.name])[position]}' in data "
                    f"row {position + 1}, which can be read in two ways, and nothing in the "
                    f"table settles it. {_REMEDIES['date' if column.kind == 'date' else 'number']}"
                )
            values = found.values[convention or next(iter(found.values))]
            typed.values[column.name] = column.on_scale(values, found.percent)
            typed.conventions[column.name] = convention
            if found.percent is not None:
                typed.percent[column.name] = found.percent
            if count := np.count_nonzero(found.unreadable):
                typed.unreadable[column.name] = int(count)
        return typed

    def _convention(self, column: Column, found: Readings, usual: set[str]) -> str | None:
        """Training's convention stands, unless these rows show that they were saved another way."""
        own = _majority(found.proofs)
        common = next((common for common in usual if common in found.values), None)
        if column.convention is None:
            return own or common or found.customary
        saved_otherwise = common is not None and common not in self.conventions
        return common if saved_otherwise and own != column.convention else column.convention


def usual_conventions(columns: Iterable[Readings], comma_separated: bool) -> set[str]:
    """The decimal mark and date order that most of a table's telling cells have."""
    marks: Counter[str] = Counter()
    orders: Counter[str] = Counter()
    for found in columns:
        if found.proofs:
            (marks if "." in found.values else orders).update(found.proofs)
    mark = _majority(marks) or ("." if comma_separated else None)
    return {common for common in (mark, _majority(orders)) if common}


def _majority(proofs: Counter[str]) -> str | None:
    """The convention with nine proofs in ten; a stray typo does not unsettle it."""
    leader = max(proofs, key=proofs.__getitem__, default=None)
    return leader if leader and proofs[leader] >= max(0.9 * proofs.total(), 1) else None


def pick_columns(rows: pd.DataFrame | Mapping[str, Cells], names: list[str]) -> dict[str, Cells]:
    """The cells of each named column, however its name is spaced or cased in `rows`."""
    present = {str(key): key for key in rows}
    found = {name: name if name in present else match_column(name, present) for name in names}
    if missing := [name for name, match in found.items() if match is None]:
        raise InputError(
            f"The rows lack {listed(missing, 30)}, which the model needs. Add "
            f"{'that column' if len(missing) == 1 else 'those columns'}; cells may be empty."
        )
    return {name: rows[present[str(match)]] for name, match in found.items()}

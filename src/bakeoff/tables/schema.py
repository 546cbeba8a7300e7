"""What was decided about a table's columns at training, and reading rows by it."""

import math
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from joblib import cpu_count

from bakeoff.core.errors import InputError, listed
from bakeoff.tables.cells import (
    Cells,
    Readings,
    map_cells,
    read_dates,
    read_durations,
    read_numbers,
)
from bakeoff.tables.conventions import (
    REMEDIES,
    Told,
    bare_percents,
    first_convention,
    in_zone,
    later_convention,
    usual_conventions,
)
from bakeoff.tables.dates import DAY
from bakeoff.tables.free_text import TextScore
from bakeoff.tables.source import Source
from bakeoff.tables.words import BLANKS, YES_NO, as_text, label_key, match_column, meaning

Kind = Literal["number", "flag", "category", "date", "text"]
UNSEEN = -1.0  # the code of a category that training did not meet
LONG_ROWS = 50_000
LARGEST_FRACTION = 2  # a column with no larger number is taken to hold shares, not points


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    labels: tuple[str, ...] = ()  # a category's values in code order; a flag's no and yes
    convention: str | None = None  # "." or "," for numbers; "day" or "month" first for dates
    unit: str = ""
    currency: str = ""
    percent: bool = False  # typed with a percent sign, and held as a fraction
    largest: float = 0.0
    decimals: int = 2  # the most that a percent had
    bare: str | None = None  # "points" or "fractions", where training had percents without the sign
    clock: str = ""  # for a duration: "h:mm" or "m:ss"
    yes_share: float = np.nan  # of a flag: what a third answer counts as
    zone: str = ""  # a date's offset, "none" if it had none; with "" every clock time stands
    middle_year: int = 2000  # a year of two digits is the nearest to it
    spelling: str = ""  # "yyyymm" or "yy/mm/dd"
    score: TextScore | None = None  # what free text is read as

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
        if key in self._codes:
            return self._codes[key]
        return np.nan if key in BLANKS else self._codes.get(meaning(key), UNSEEN)

    def readings(self, cells: Cells) -> Readings:
        if self.kind == "date":
            return read_dates(cells, self.middle_year, self.spelling)
        if self.clock:
            return read_durations(cells, self.clock)
        return read_numbers(
            cells, yes_no=self.kind == "flag", unit=self.unit, currency=self.currency
        )

    def finish(self, values: np.ndarray, found: Readings, told: Told) -> np.ndarray:
        """Bring the values to training's zone or scale."""
        if found.offsets is not None and self.zone:
            return in_zone(self.name, values, found.offsets, self.zone, told)
        if self.kind == "flag":
            return np.where(found.unreadable, self.yes_share, values)
        # Where training had no sign, 83.7% is 0.837 among fractions and 83.7 among larger numbers.
        points = found.percent if self.percent or self.largest <= LARGEST_FRACTION else None
        if self.percent and self.bare_scale(values, found, told) == "points":
            return values / 100
        return values if points is None else np.where(points, values / 100, values)

    def bare_scale(self, values: np.ndarray, found: Readings, told: Told) -> str | None:
        """What this column's numbers without a % sign are. None if it has none."""
        bare = ~np.isnan(values) & (values != 0)
        if found.percent is not None:
            bare &= ~found.percent
        if not bare.any():
            return None
        if told.percent:
            return told.percent
        proofs = bare_percents(values[bare], self.largest, None if self.bare else self.decimals)
        proofs |= {self.bare} if self.bare else set()
        if len(proofs) == 1:
            return proofs.pop()
        raise InputError(
            f"Column '{self.name}' holds percentages, but has {values[bare][0]:g} without a % "
            f"sign, and its cells do not settle the scale. {REMEDIES['percent']}"
        )

    def show(self, value: float, digits: int = 4) -> str:
        """A typed value in the client's own words."""
        if math.isnan(value):
            return "missing"
        if self.labels and value % 1 == 0 and 0 <= value < len(self.labels):
            return self.labels[int(value)]
        if self.kind == "date":
            return str(np.datetime64(int(value // DAY), "D"))
        if self.kind == "text":
            return f"text score {value:+.1f}"
        if self.clock:
            return "-" * (value < 0) + str(timedelta(seconds=round(abs(value))))
        return (
            f"{short_number(100 * value, digits)}%" if self.percent else short_number(value, digits)
        )


def short_number(value: float, digits: int = 4) -> str:
    short = f"{value:.{digits}g}"
    return f"{value:,.0f}" if "e+" in short else short


@dataclass(frozen=True)
class Typed:
    """Each column as floats: a number, a category's code, or seconds since 1970. NaN is a gap."""

    values: dict[str, np.ndarray]
    unreadable: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)  # of each column's unreadable cells
    resaved: list[str] = field(default_factory=list)  # read by another convention than training's

    def with_faults_of(self, other: "Typed") -> "Typed":
        """These values, and what was odd in reading either."""
        resaved = list(dict.fromkeys([*self.resaved, *other.resaved]))
        return Typed(
            self.values, other.unreadable | self.unreadable, other.examples | self.examples, resaved
        )

    def unreadable_note(self, name: str) -> str:
        count = self.unreadable[name]
        return (
            f"'{name}' has {count:,} unreadable {'cell' if count == 1 else 'cells'}, such as "
            f"'{self.examples[name]}', taken as missing."
        )

    @property
    def notes(self) -> list[str]:
        """For a batch."""
        notes = [
            f"{self.unreadable_note(name)} Correct them, and score again."
            for name in self.unreadable
        ]
        if self.resaved:
            notes.append(
                f"The cells show that {listed(self.resaved)} has another decimal mark or date "
                "order than in training, and it is read so."
            )
        return notes


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    comma_separated: bool = False

    def __getitem__(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def only(self, names: Iterable[str]) -> Self:
        wanted = set(names)
        return replace(self, columns=tuple(c for c in self.columns if c.name in wanted))

    def read(self, rows: pd.DataFrame | Mapping[str, Cells], told: Told | None = None) -> Typed:
        """Type these columns of `rows`. Other columns, and their order, do not matter."""
        cells = pick_columns(rows, self.names)
        parsed = [column for column in self.columns if column.kind not in ("category", "text")]
        # Arrow lets other threads run while it converts a long column.
        is_long = isinstance(rows, pd.DataFrame) and len(rows) > LONG_ROWS
        with ThreadPoolExecutor(cpu_count()) if is_long else nullcontext() as pool:
            found = (pool.map if pool else map)(lambda c: c.readings(cells[c.name]), parsed)
            readings = {column.name: each for column, each in zip(parsed, found, strict=True)}
        return self.settle(cells, readings, told or Told(), Source.of(rows).writes_points)

    def settle(
        self,
        cells: Mapping[str, Cells],
        readings: Mapping[str, Readings],
        told: Told,
        by_commas: bool,
    ) -> Typed:
        trained = {column.name: column.convention for column in self.columns}
        typed = Typed({})
        for column in self.columns:
            name = column.name
            if column.kind == "category":
                typed.values[name] = map_cells(cells[name], column.code)
                continue
            if column.score:
                typed.values[name] = column.score.read(cells[name])
                continue
            found = readings[name]
            convention: str | None = next(iter(found.values))
            if (doubtful := found.first_in_doubt()) is not None:
                if told.convention(found):
                    convention = told.convention(found)
                elif column.convention:
                    now_by_commas = by_commas and not self.comma_separated
                    convention = later_convention(name, readings, trained, now_by_commas)
                    if convention != column.convention:
                        typed.resaved.append(name)
                else:
                    convention = first_convention(
                        found, usual_conventions(readings.values(), False)
                    )
                if convention is None:
                    raise InputError(
                        f"Column '{name}' has '{_cell(cells[name], doubtful)}' in data row "
                        f"{doubtful + 1}, which can be read in two ways, and nothing in the table "
                        f"settles it. {REMEDIES[next(iter(found.values))]}"
                    )
            typed.values[name] = column.finish(found.values[str(convention)], found, told)
            if len(unreadable := np.flatnonzero(found.unreadable & np.isnan(typed.values[name]))):
                typed.unreadable[name] = len(unreadable)
                typed.examples[name] = _cell(cells[name], unreadable[0])[:24]
        return typed


def _cell(cells: Cells, position: int) -> str:
    return as_text(cells.iloc[position] if isinstance(cells, pd.Series) else cells[position])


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

"""A typed table's columns as the model's features."""

from collections.abc import Iterable

import numpy as np
from sqlglot import exp

from bakeoff.features.feature import Feature
from bakeoff.features.layout import Layout
from bakeoff.shipped.sql import formulas
from bakeoff.shipped.sql.calendar import Day, seconds
from bakeoff.shipped.sql.terms import (
    Stages,
    Term,
    as_float32,
    call,
    case,
    clipped,
    double,
    is_null,
    number,
    over,
    remainder,
    text,
    times,
    whole,
)
from bakeoff.tables.dates import DAY, YEAR
from bakeoff.tables.schema import UNSEEN, Column
from bakeoff.tables.words import BLANKS, NO_VALUE, YES_NO, label_key

TABLE = "t"
LARGEST = 1e30  # as in the feature matrix
FAR_ABOVE = 2  # times training's largest percentage: such a number is in points, not a fraction
BOUNDS = "<>=+"
ZEROS = ("", ".0", ".00", ".000000000")  # how databases write a whole number as text


class Columns:
    """Each column is read once, however many terms use it."""

    def __init__(self, layout: Layout, stages: Stages, dialect: str, percent: str) -> None:
        self._layout, self._stages, self._dialect, self._percent = layout, stages, dialect, percent
        self._formulas = {each.name: each for each in layout.derived.formulas}
        self._read: dict[str, Term] = {}
        self._days: dict[str, Day] = {}
        self.faults: list[Term] = []  # where one is true, the row's cell cannot be read safely

    def own(self, name: str) -> Term:
        # SQLite would take a bare unknown name in quotes as a text.
        return exp.column(exp.to_identifier(name, True), TABLE)

    def typed(self, name: str) -> Term:
        """A number, seconds since 1970, or a category's text in lower case."""
        if name not in self._read:
            self._read[name] = self._stages.name(
                self._derive(name) if name in self._formulas else self._cell(name)
            )
        return self._read[name].copy()

    def feature(self, feature: Feature) -> Term:
        """As it stands in the feature matrix."""
        first, column = self.typed(feature.columns[0]), feature.sources[0]
        if feature.part:
            value = self._of_dates(feature, first)
        elif column.kind == "category":
            return self._stages.name(_code(column, first))
        else:
            value = exp.paren(first - number(feature.offset)) if feature.offset else first
            value = clipped(value, -LARGEST, LARGEST)
        return self._stages.name(as_float32(value))

    def day(self, moment: Term) -> Day:
        return self._days.setdefault(moment.sql(), Day(moment, self._stages.name))

    def _of_dates(self, feature: Feature, first: Term) -> Term:
        last, day = self.typed(feature.columns[-1]), self.day(first)
        if feature.part == "exact days":
            return over(last - first, DAY)
        if feature.part == "days":
            return exp.paren(self.day(last).number - day.number)
        if feature.part == "weekday":
            return remainder(day.number + number(3), 7)
        if feature.part == "age":
            today = self.day(self._stages.name(seconds(exp.CurrentDate(), self._dialect)))
            middle = today.number - today.part("day") + number(15)
            return over(times(DAY, middle) - first, YEAR)
        part = day.part(str(feature.part))
        assert part is not None
        return exp.paren(part - number(1)) if feature.part == "month" else part

    def _derive(self, name: str) -> Term:
        formula = self._formulas[name]
        kinds = {each.name: each.kind for each in self._layout.derived.sources.columns}
        kinds |= {each.name: each.kind for each in self._formulas.values()}
        sources = [(self._source(each, kinds[each]), kinds[each]) for each in formula.sources]
        value = formulas.portable(formula, sources, self.day)
        read_as = self._layout.schema.only([name]).columns
        if read_as and read_as[0].kind == "category":
            return _key(value) if formula.kind != "flag" else _key(exp.cast(value, "int"))
        return value

    def _source(self, name: str, kind: str) -> Term:
        value = self.typed(name)
        return case([(exp.not_(_among(value, BLANKS)), value)]) if kind == "category" else value

    def _cell(self, name: str) -> Term:
        column, cell = self._layout.columns[name], self.own(name)
        if column.kind == "category":
            return _key(cell)
        if column.kind == "date":
            moment = seconds(cell, self._dialect)
            if self._dialect == "sqlite":  # which takes a bare number for a Julian day
                is_iso = exp.cast(cell, "text").like(text("____-__-__%"))
                self._fault(cell, exp.or_(exp.not_(is_iso), is_null(moment)))
            return moment
        if column.kind == "flag":
            return _answer(column, _key(cell))
        return self._number(column, cell)

    def _number(self, column: Column, cell: Term) -> Term:
        marks, plain = ["%"] * column.percent, cell
        marks += [column.unit + ending for ending in ("s.", "s", ".", "") if column.unit]
        if marks:  # a warehouse may well hold these as text: 36 months, 10+ years, 83.7%
            plain = call("lower", exp.cast(cell, "text"))
            for mark in (*marks, *BOUNDS):
                plain = call("replace", plain, text(mark.lower()), text(""))
            plain = call("nullif", call("trim", plain), text(""))
        value = double(plain)
        if self._dialect == "sqlite":  # which takes any text for a number, if need be for 0
            is_number = exp.cast(plain, "real").eq(plain.copy())
            self._fault(cell, exp.not_(is_number))
            value = case([(is_number, value)])
        else:
            value = case([(call("abs", value) < number(1e308), value)])  # NaN and infinity are gaps
        if not column.percent:
            return value
        if self._percent == "points":
            return over(value, 100)
        has_sign = exp.cast(cell, "text").neq(
            call("replace", exp.cast(cell, "text"), text("%"), text(""))
        )
        self._fault(
            cell, exp.and_(exp.not_(has_sign), value > number(FAR_ABOVE * max(column.largest, 1)))
        )
        return case([(has_sign, over(value, 100))], value)

    def _fault(self, cell: Term, condition: Term) -> None:
        self.faults.append(exp.and_(exp.not_(_among(_key(cell), NO_VALUE)), condition))


def _key(cell: Term) -> Term:
    single_spaced: Term = exp.cast(cell, "text")
    for _ in range(2):
        single_spaced = call("replace", single_spaced, text("  "), text(" "))
    return call("lower", call("trim", single_spaced))


def _among(key: Term, spellings: Iterable[str]) -> Term:
    """A database lowers letters beyond ASCII in its own way, so it gets to lower both sides."""
    plain = {each.lower() if each.isascii() else each for each in spellings}
    texts = [text(each) if each.isascii() else call("lower", text(each)) for each in sorted(plain)]
    return exp.In(this=key.copy(), expressions=texts)


def _spellings(label: str) -> set[str]:
    key = label_key(label)
    found = {" ".join(label.split()), key}
    found |= {form for each in found for form in (each.lower(), each.upper(), each.title())}
    return found | {key + zeros for zeros in ZEROS if key.isdigit()}


def _code(column: Column, key: Term) -> Term:
    answers = [*YES_NO, *(f"{digit}{zeros}" for digit in "01" for zeros in ZEROS)]
    by_code: dict[float, set[str]] = {}
    for spelling in {each for label in column.labels for each in _spellings(label)}.union(answers):
        if (code := column.code(spelling)) >= 0:
            by_code.setdefault(code, set()).add(spelling)
    branches = [
        (_among(key, spellings), whole(int(code))) for code, spellings in sorted(by_code.items())
    ]
    is_filled = exp.not_(_among(key, BLANKS))
    return case([*branches, (is_filled, whole(int(UNSEEN)))])


def _answer(column: Column, key: Term) -> Term:
    branches = []
    for answer in (0, 1):
        words = [word for word, value in YES_NO.items() if value == answer]
        branches.append(
            (_among(key, [*words, *(f"{answer}{zeros}" for zeros in ZEROS)]), number(answer))
        )
    if not np.isnan(column.yes_share):
        branches.append((exp.not_(_among(key, NO_VALUE)), number(column.yes_share)))
    return double(case(branches))

"""A derived column's expression, rewritten to mean the same in any database.

It was written for DuckDB, where text compares in any letter case, and what has no answer is NULL.
Here text is in lower case throughout, a date is seconds since 1970, and yes and no are 1 and 0.
"""

import re
from collections.abc import Callable, Sequence
from functools import reduce

import pandas as pd
import sqlglot
from sqlglot import exp

from bakeoff.core.errors import InputError
from bakeoff.features.derived import Formula
from bakeoff.features.expressions import DIALECT
from bakeoff.shipped.sql.calendar import Day
from bakeoff.shipped.sql.terms import (
    Term,
    as_float32,
    call,
    case,
    double,
    floor,
    is_null,
    number,
    over,
    text,
    times,
)
from bakeoff.tables.dates import DAY

PARTS: dict[type[Term], str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Day: "day",
    exp.DayOfWeek: "dow",
}
SPANS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY}
MONTHS = {"month": 1, "quarter": 3, "year": 12}
TESTS = (exp.Predicate, exp.Connector, exp.Not)
TEXTS = (exp.Lower, exp.Upper, exp.Trim, exp.Left, exp.Right, exp.Substring, exp.Concat, exp.DPipe)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:]+)?")


def portable(
    formula: Formula, sources: Sequence[tuple[Term, str]], day: Callable[[Term], Day]
) -> Term:
    """`sources` are the terms for `c0`, `c1`, ..., each with its kind."""
    tree = sqlglot.parse_one(formula.sql, DIALECT)
    assert isinstance(tree, Term)
    value = _Rewriter(formula, sources, day).value(tree)
    return value if formula.kind == "category" else double(value)


class _Rewriter:
    def __init__(
        self, formula: Formula, sources: Sequence[tuple[Term, str]], day: Callable[[Term], Day]
    ) -> None:
        self._formula, self._sources, self._day = formula, sources, day
        self._has_dates = formula.kind == "date" or any(kind == "date" for _, kind in sources)

    def test(self, node: Term) -> Term:
        """As a condition."""
        node = node.unnest()
        if isinstance(node, exp.Connector):
            return exp.paren(
                type(node)(this=self.test(node.left), expression=self.test(node.right))
            )
        if isinstance(node, exp.Not):
            return exp.paren(exp.Not(this=self.test(node.this)))
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            found = call("coalesce", self.value(node.this), number(-1)).eq(
                number(node.expression.this)
            )
            return exp.paren(exp.not_(found) if node.args.get("negate") else found)
        if isinstance(node, exp.ILike):
            return exp.paren(exp.Like(**self._arguments(node)))
        if isinstance(node, exp.Predicate):
            return exp.paren(type(node)(**self._arguments(node)))
        return exp.paren(self.value(node).neq(number(0)))

    def value(self, node: Term) -> Term:
        node = node.unnest()
        if isinstance(node, TESTS):
            return case([(self.test(node), number(1)), (exp.not_(self.test(node)), number(0))])
        for rewrite in (self._plain, self._arithmetic, self._of_dates, self._of_text):
            if (found := rewrite(node)) is not None:
                return found
        found = type(node)(**self._arguments(node))
        return exp.paren(found) if isinstance(node, exp.Binary | exp.Neg) else found

    def _arguments(self, node: Term) -> dict:
        def each(argument: object) -> object:
            if isinstance(argument, list):
                return list(map(each, argument))
            return self.value(argument) if isinstance(argument, Term) else argument

        return {name: each(argument) for name, argument in node.args.items()}

    def _plain(self, node: Term) -> Term | None:
        match node:
            case exp.Column():
                return self._sources[int(node.name[1:])][0].copy()
            case exp.Boolean():
                return number(node.this)
            case exp.Literal() if not node.is_string:
                return double(number(float(node.name)))
            case exp.Literal() if self._has_dates and _DATE.fullmatch(node.name):
                return number(pd.Timestamp(node.name).timestamp())
            case exp.Literal():
                return call("lower", text(node.name))
            case exp.Try():
                return self.value(node.this)
            case exp.If():
                otherwise = node.args.get("false")
                return case(
                    [(self.test(node.this), self.value(node.args["true"]))],
                    otherwise and self.value(otherwise),
                )
            case exp.Case():
                read, otherwise = self.value if node.this else self.test, node.args.get("default")
                branches = [
                    (read(each.this), self.value(each.args["true"])) for each in node.args["ifs"]
                ]
                return case(
                    branches,
                    otherwise and self.value(otherwise),
                    node.this and self.value(node.this),
                )
            case exp.Greatest() | exp.Least():
                found = self.value(node.this)
                for other in map(self.value, node.expressions):
                    wins = other > found if isinstance(node, exp.Greatest) else other < found
                    found = case([(exp.or_(wins, is_null(found)), other)], found)
                return found
            case exp.Cast():
                return self._cast(node)
        return None

    def _arithmetic(self, node: Term) -> Term | None:
        if not isinstance(
            node, exp.Div | exp.Mod | exp.Sqrt | exp.Ln | exp.Log | exp.Pow | exp.Round
        ):
            return None
        x, zero = self.value(node.this), number(0)
        second = node.args.get("expression") or node.args.get("decimals")
        y = self.value(second) if second else None
        match node:
            case exp.Sqrt():
                return case([(x >= zero, call("sqrt", x))])
            case exp.Ln():
                return case([(x > zero, call("ln", x))])
            case exp.Log():
                base, x = (double(number(10)), x) if y is None else (x, y)
                has_answer = exp.and_(x > zero, base > zero, base.neq(number(1)))
                return case([(has_answer, over(call("ln", x), call("ln", base)))])
            case exp.Round():
                scale = number(1) if y is None else call("power", double(number(10)), y)
                return over(call("sign", x) * floor(call("abs", x) * scale + number(0.5)), scale)
        assert y is not None
        if isinstance(node, exp.Pow):
            has_answer = exp.or_(
                x > zero, exp.and_(x.eq(zero), y >= zero), exp.and_(x < zero, y.eq(floor(y)))
            )
            return case([(has_answer, call("power", x, y))])
        if isinstance(node, exp.Mod):
            return exp.paren(x - y * call("sign", over(x, y)) * floor(call("abs", over(x, y))))
        return over(x, y)

    def _of_dates(self, node: Term) -> Term | None:
        if isinstance(node, exp.TimeToUnix | exp.TsOrDsToDate):
            return self.value(node.this)
        if type(node) in PARTS:
            return self._part(node.this, PARTS[type(node)])
        if isinstance(node, exp.Extract):
            return self._part(node.expression, node.name.lower())
        if not isinstance(node, exp.DateDiff):
            return None
        unit, counts = node.args["unit"].name.lower(), []
        for end in (node.this, node.expression):
            if unit in SPANS:
                counts.append(floor(over(self.value(end), SPANS[unit])))
            elif unit in MONTHS:
                months = times(12, self._part(end, "year")) + self._part(end, "month") - number(1)
                counts.append(floor(over(months, MONTHS[unit])))
            else:
                raise self._refusal(f"counts in {unit}s")
        return exp.paren(counts[0] - counts[1])

    def _part(self, date: Term, name: str) -> Term:
        if (part := self._day(self.value(date)).part(name)) is None:
            raise self._refusal(f"takes a date's {name}")
        return part

    def _of_text(self, node: Term) -> Term | None:
        if isinstance(node, exp.Lower | exp.Upper):
            return self.value(node.this)
        if isinstance(node, exp.Concat):
            parts = [call("coalesce", self._text(each), text("")) for each in node.expressions]
            return exp.paren(
                reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)
            )
        if isinstance(node, exp.DPipe):
            return exp.paren(
                exp.DPipe(this=self._text(node.left), expression=self._text(node.right))
            )
        if not isinstance(node, exp.Left | exp.Right | exp.Substring):
            return None
        counts = [node.args.get(name) for name in ("expression", "start", "length")]
        if not all(each.is_int and int(each.to_py()) > 0 for each in counts if each):
            raise self._refusal("cuts a text at a place that is no whole number above 0")
        whole = self._text(node.this)
        count, start, length = (each and each.copy() for each in counts)
        if isinstance(node, exp.Right):
            size = call("length", whole)
            start = case([(size > count, size - count + 1)], exp.convert(1))
        return exp.Substring(this=whole, start=start or exp.convert(1), length=count or length)

    def _text(self, node: Term) -> Term:
        if not self._is_text(node):
            raise self._refusal("writes a number as text")
        return self.value(node)

    def _is_text(self, node: Term) -> bool:
        node = node.unnest()
        if isinstance(node, exp.Column):
            return self._sources[int(node.name[1:])][1] == "category"
        if isinstance(node, exp.Coalesce | exp.Nullif | exp.Try):
            return self._is_text(node.this)
        if isinstance(node, exp.Case | exp.If):
            return self._is_text((node.args.get("ifs") or [node])[0].args["true"])
        return (
            node.is_string
            or isinstance(node, TEXTS)
            or (isinstance(node, exp.Cast) and node.is_type("text", "varchar"))
        )

    def _cast(self, node: exp.Cast) -> Term:
        if node.is_type("text", "varchar"):
            return self._text(node.this)
        if node.this.is_string and _DATE.fullmatch(node.this.name):
            return number(pd.Timestamp(node.this.name).timestamp())
        if self._is_text(node.this):
            raise self._refusal("reads a text as a number or a date")
        value = self.value(node.this)
        if node.is_type("date"):
            return times(DAY, floor(over(value, DAY)))
        if node.is_type("boolean"):
            return call("abs", call("sign", value))
        if node.is_type("float"):
            return as_float32(value)
        if not node.is_type("int", "bigint"):
            return value
        nearest = floor(value + number(0.5))  # a half goes to the even neighbour
        is_half = exp.paren(nearest - value).eq(number(0.5))
        return case([(is_half, times(2, floor(over(nearest, 2))))], nearest)

    def _refusal(self, what: str) -> InputError:
        return InputError(
            f"The expression for '{self._formula.name}' {what}, which databases do in different "
            "ways. Make it a column of the table instead, and train again."
        )

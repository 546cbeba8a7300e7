"""The small pieces that a query is built of. Names and texts always go through sqlglot."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

Term = exp.Expr
SUM_GROUP = 30  # databases limit an expression's depth, and a plain sum is as deep as it is long
SPLITTER = 2**29 + 1


def number(value: float) -> Term:
    """With an exponent, so that every database takes it as a double and not as a decimal."""
    return (
        exp.Literal(this=digits(value), is_string=False)
        if value >= 0
        else exp.paren(exp.Neg(this=number(-value)))
    )


def digits(value: float) -> str:
    text = repr(float(value) + 0)
    return text if "e" in text else f"{text}e0"


def whole(value: int) -> Term:
    return exp.convert(int(value)) if value >= 0 else exp.paren(exp.convert(int(value)))


def text(value: str) -> Term:
    return exp.Literal.string(value)


def double(term: Term) -> Term:
    return exp.cast(term, "double")


def call(name: str, *arguments: Term) -> Term:
    return exp.func(name, *arguments)


def case(
    branches: Iterable[tuple[Term, Term]], otherwise: Term | None = None, of: Term | None = None
) -> Term:
    ifs = [exp.If(this=when.copy(), true=then.copy()) for when, then in branches]
    if not ifs:
        return exp.null() if otherwise is None else otherwise
    return exp.Case(this=of and of.copy(), ifs=ifs, default=otherwise and otherwise.copy())


def total(terms: Sequence[Term]) -> Term:
    if len(terms) > SUM_GROUP:
        groups = range(0, len(terms), SUM_GROUP)
        return total([total(terms[start : start + SUM_GROUP]) for start in groups])
    found = terms[0]
    for term in terms[1:]:
        found = exp.Add(this=found, expression=term)
    return exp.Paren(this=found)


def times(weight: float, term: Term) -> Term:
    return term if weight == 1 else exp.Mul(this=number(weight), expression=exp.Paren(this=term))


def over(top: Term, bottom: Term | float) -> Term:
    """For doubles, which need none of the casts that sqlglot would add against whole division."""
    below = exp.paren(bottom) if isinstance(bottom, Term) else number(bottom)
    return exp.Paren(this=exp.Div(this=exp.paren(top), expression=below, typed=True, safe=True))


def floor(term: Term) -> Term:
    return call("floor", term)


def remainder(term: Term, divisor: float) -> Term:
    return exp.paren(term - times(divisor, floor(over(term, divisor))))


def clipped(term: Term, low: float, high: float) -> Term:
    """GREATEST and LEAST treat a gap in different ways from one database to the next."""
    ends = list[tuple[Term, Term]]()
    ends += [(term < number(low), number(low))] if np.isfinite(low) else []
    ends += [(term > number(high), number(high))] if np.isfinite(high) else []
    return case(ends, term)


def as_float32(term: Term) -> Term:
    """Rounded as the model rounds its features, by Veltkamp's splitting of a double."""
    scaled = times(SPLITTER, term.copy())
    return exp.paren(scaled - exp.paren(scaled - exp.paren(term)))


def just_below(value: Any) -> float:
    """Between that float32 and the one before it, where no error in reading a literal matters."""
    own = np.float32(value)
    return (float(own) + float(np.nextafter(own, np.float32("-inf")))) / 2 if own else -1e-46


def is_null(term: Term) -> Term:
    return term.is_(exp.null())


class Stages:
    """A chain of WITH clauses. Each named term stands in the first that has all that it reads."""

    def __init__(self) -> None:
        self._terms: dict[str, tuple[int, Term, set[str]]] = {}

    def name(self, term: Term, reads: Iterable[str] = ()) -> exp.Column:
        """`reads` are names that stand in it as plain text."""
        own = {each.name for each in term.find_all(exp.Column) if not each.table} | set(reads)
        stage = max((self._terms[each][0] + 1 for each in own), default=0)
        self._terms[name := f"v{len(self._terms)}"] = stage, term, own
        return exp.column(name)

    def select(self, outputs: dict[str, Term], table: exp.Table, *, fenced: bool) -> exp.Select:
        """A `fenced` subquery is not merged into the next, where its terms would be copied."""
        columns = [
            exp.Alias(this=term, alias=exp.to_identifier(name, True))
            for name, term in outputs.items()
        ]
        needed = {each.name for term in outputs.values() for each in term.find_all(exp.Column)}
        query = outer = exp.Select(expressions=columns)
        steps = list[exp.CTE]()
        for stage in range(max(self._terms[name][0] for name in needed), -1, -1):
            inner, further = exp.Select(), set()
            for name, (own, term, reads) in self._terms.items():
                if name in needed:
                    is_here = own == stage
                    inner.append(
                        "expressions",
                        exp.Alias(this=term, alias=exp.to_identifier(name))
                        if is_here
                        else exp.column(name),
                    )
                    further |= reads if is_here else {name}
            if fenced:
                inner.offset(0, copy=False)
            alias = exp.to_identifier(f"bakeoff_{stage}")
            steps.insert(0, exp.CTE(this=inner, alias=exp.TableAlias(this=alias)))
            outer.from_(exp.Table(this=alias.copy()), copy=False)
            outer, needed = inner, further
        outer.from_(table, copy=False)
        query.set("with_", exp.With(expressions=steps))
        return query

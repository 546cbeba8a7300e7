"""Dates as seconds since 1970. Their parts come by arithmetic, the same in every dialect."""

from collections.abc import Callable
from functools import cached_property

from sqlglot import exp

from bakeoff.shipped.sql.terms import Term, double, floor, number, over, remainder, text, times
from bakeoff.tables.dates import DAY

ERA_DAYS, MARCH_OF_YEAR_0 = 146_097, 719_468  # 400 years; and the days from there to 1970


def seconds(moment: Term, dialect: str) -> Term:
    if dialect == "sqlite":
        return double(exp.Anonymous(this="STRFTIME", expressions=[text("%s"), moment]))
    stamp = exp.cast(moment, "timestamp")
    if dialect in ("duckdb", "postgres"):
        return double(exp.Extract(this=exp.var("EPOCH"), expression=stamp))
    start = exp.cast(text("1970-01-01 00:00:00"), "timestamp")
    # In minutes, since some databases count in 32 bits.
    minutes = exp.DateDiff(this=stamp, expression=start, unit=exp.var("MINUTE"))
    return exp.paren(
        times(60, double(minutes)) + exp.Extract(this=exp.var("SECOND"), expression=stamp.copy())
    )


class Day:
    """Hinnant's civil date from a count of days, in which a year begins in March."""

    def __init__(self, moment: Term, name: Callable[[Term], Term]) -> None:
        self._moment, self._name = moment, name
        self.number = floor(over(moment, DAY))

    @cached_property
    def _parts(self) -> tuple[Term, Term, Term]:
        """The year that began in March, the months since then, and the day of the month."""
        days = self.number + number(MARCH_OF_YEAR_0)
        of_era = remainder(days, ERA_DAYS)
        leaps = (
            floor(over(of_era, 1460))
            - floor(over(of_era, 36_524))
            + floor(over(of_era, ERA_DAYS - 1))
        )
        years = self._name(floor(over(of_era - exp.paren(leaps), 365)))
        before = times(365, years.copy()) + floor(over(years, 4)) - floor(over(years, 100))
        of_year = exp.paren(of_era - exp.paren(before))
        months = floor(over(times(5, of_year.copy()) + number(2), 153))
        day = of_year - floor(over(times(153, months.copy()) + number(2), 5)) + number(1)
        return years + times(400, floor(over(days, ERA_DAYS))), months, exp.paren(day)

    def part(self, name: str) -> Term | None:
        """As DuckDB counts it: months from 1, and weekdays from 0 for Sunday."""
        if name in ("hour", "minute", "second"):
            length, count = {"hour": (3600, 24), "minute": (60, 60), "second": (1, 60)}[name]
            return remainder(floor(over(self._moment, length)), count)
        if name == "dow":
            return remainder(self.number + number(4), 7)
        if name not in ("year", "quarter", "month", "day"):
            return None
        year, months, day = (each.copy() for each in self._parts)
        month = exp.paren(remainder(months + number(2), 12) + number(1))
        return {
            "year": exp.paren(year + floor(over(months, 10))),
            "quarter": floor(over(month + number(2), 3)),
            "month": month,
            "day": day,
        }[name]

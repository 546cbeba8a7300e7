"""How features are made of logs. It ships in the model."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, Self

from bakeoff.tables.schema import Schema
from bakeoff.tables.words import name_key

AS_OF = "as_of"  # the column that holds each row's decision date, where the table has none
How = Literal[
    "count",
    "since first",
    "since last",
    "total",
    "change",
    "mean",
    "highest",
    "lowest",
    "share",
    "latest",
]


@dataclass(frozen=True)
class Aggregate:
    """One feature. Without a `column`, it rests only on when the lines were written."""

    name: str
    how: How
    column: str = ""
    days: int = 0  # its window; 0 is all the past
    labels: tuple[str, ...] = ()  # the category of a share, or those that `latest` tells apart

    @property
    def is_category(self) -> bool:
        return self.how == "latest" and bool(self.labels)

    @property
    def counts_lines(self) -> bool:
        """Whether it moves with the number and the timing of lines, and not only their values."""
        return not self.column or self.how in ("total", "change")


@dataclass(frozen=True)
class LogRecipe:
    name: str
    key: str
    time: str
    delay_days: float
    schema: Schema  # the time, and the columns that are aggregated
    aggregates: tuple[Aggregate, ...] = ()
    # Of training's log, to hold a later one against:
    span_days: float = 0.0  # how far back it reached from the latest decision
    matched: float = 0.0  # the share of rows that had a line

    def source_of(self, aggregate: Aggregate) -> str:
        """What `data.keep` and `data.exclude` call all the features that are made of the same."""
        return f"{self.name}.{aggregate.column}" if aggregate.column else self.name


@dataclass(frozen=True)
class LogOutcome:
    """The event is that a key has no line, or any, in the days from its decision date on."""

    name: str
    log: str
    when: Literal["none", "any"]
    within_days: int
    active_days: int  # a key is decided on if it has a line in so many days before


@dataclass(frozen=True)
class Recipe:
    """With no logs, it adds nothing."""

    id: str = ""
    logs: tuple[LogRecipe, ...] = ()
    time: Schema | None = None  # the column of each row's own decision date
    as_of: str | None = None  # `history.as_of` in training
    outcome: LogOutcome | None = None

    def __getitem__(self, name: str) -> LogRecipe:
        return next(log for log in self.logs if log.name == name)

    @property
    def aggregates(self) -> list[Aggregate]:
        return [each for log in self.logs for each in log.aggregates]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.aggregates]

    def made_of(self, source: str) -> list[str]:
        """The features of a log, or of `log.column`."""
        return [
            each.name
            for log in self.logs
            for each in log.aggregates
            if name_key(source) in (name_key(log.name), name_key(log.source_of(each)))
        ]

    def only(self, names: Collection[str]) -> Self:
        """Without other features, and without the columns and logs that only those need."""
        logs = []
        for log in self.logs:
            kept = tuple(each for each in log.aggregates if each.name in names)
            if kept or (self.outcome and self.outcome.log == log.name):
                schema = log.schema.only([log.time, *(each.column for each in kept)])
                logs.append(replace(log, schema=schema, aggregates=kept))
        return replace(self, logs=tuple(logs))

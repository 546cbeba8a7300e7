"""How features are made of logs. It ships in the model."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from bakeoff.tables.schema import Schema
from bakeoff.tables.words import name_key

AS_OF = "as_of"  # the column that holds each row's decision date, where the table has none
IS_ACTIVE = "is active in the log"  # a batch's column, where the outcome is in a log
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
    def grows(self) -> bool:
        """Whether it rises merely because the log gets longer."""
        return not self.days and self.how in ("count", "total", "since first")

    @property
    def counts_lines(self) -> bool:
        """Whether it moves with the number and the timing of lines, and not only their values."""
        return not self.column or self.how in ("total", "change")


@dataclass(frozen=True)
class LogProfile:
    """What training's log was like at its latest decision date, to hold a later one against."""

    span_days: float = 0.0  # how far back it reached
    matched: float = 0.0  # the share of rows that had a line
    returning: float = 0.0  # the lowest share of keys that came again
    repeated: float = 0.0  # the share of lines that were copies
    filled: dict[str, float] = field(default_factory=dict)  # by column, the share with a value
    simultaneous: float = 0.0  # the share of lines that had another's key and time


@dataclass(frozen=True)
class LogRecipe:
    name: str
    key: str
    time: str
    delay_days: float
    schema: Schema  # the time, and the columns that are aggregated
    aggregates: tuple[Aggregate, ...] = ()
    quiet_days: float | None = None
    profile: LogProfile = field(default_factory=LogProfile)

    @property
    def columns(self) -> list[str]:
        """Those besides the key and the time."""
        return [name for name in self.schema.names if name != self.time]

    def source_of(self, aggregate: Aggregate) -> str:
        """What `data.keep` and `data.exclude` call all the features that are made of the same."""
        return f"{self.name}.{aggregate.column}" if aggregate.column else self.name

    def with_only(self, aggregates: tuple[Aggregate, ...]) -> Self:
        """Without the columns that only its other aggregates need."""
        schema = self.schema.only([self.time, *(each.column for each in aggregates)])
        profile = self.profile
        if schema.names != self.schema.names:
            # Lines that differ only in a column which is no longer read will look like copies.
            profile = replace(profile, repeated=profile.simultaneous)
        return replace(self, schema=schema, aggregates=aggregates, profile=profile)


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
    """The empty one adds nothing."""

    id: str = ""
    logs: tuple[LogRecipe, ...] = ()
    time: Schema | None = None  # the column of each row's own decision date
    as_of: str | None = None  # `history.as_of` in training
    outcome: LogOutcome | None = None

    def __bool__(self) -> bool:
        return bool(self.id)

    def __getitem__(self, name: str) -> LogRecipe:
        return next(log for log in self.logs if log.name == name)

    @property
    def aggregates(self) -> list[Aggregate]:
        return [each for log in self.logs for each in log.aggregates]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.aggregates]

    @property
    def growing(self) -> set[str]:
        return {each.name for each in self.aggregates if each.grows}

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
                logs.append(log.with_only(kept))
        return replace(self, logs=tuple(logs)) if logs or AS_OF in names else type(self)()

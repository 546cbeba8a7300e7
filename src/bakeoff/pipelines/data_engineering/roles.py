"""Which columns cannot be features: by the settings, and then by their values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.features.feature import is_constant
from bakeoff.features.history.recipe import AS_OF
from bakeoff.parameters import Data, Economics, Split
from bakeoff.pipelines.data_engineering.deriving import dates_of_snapshots, days_since
from bakeoff.pipelines.data_engineering.entities import find_keys
from bakeoff.pipelines.data_engineering.identifiers import Ruling, identifies
from bakeoff.pipelines.data_engineering.profiles import ColumnProfile
from bakeoff.pipelines.data_engineering.texts import is_free_text
from bakeoff.pipelines.data_engineering.typed import TypedTable
from bakeoff.tables.ids import are_rounded, check_ids
from bakeoff.tables.words import find_column


@dataclass(frozen=True)
class Roles:
    out: dict[str, Ruling]
    kept: frozenset[str]
    id: str | None
    group: str | None
    time: str | None
    incumbent: str | None
    protected: tuple[str, ...]
    test_column: str | None
    amounts: dict[str, str]  # the column of each amount that has one
    weight: str | None = None
    are_snapshots: bool = False
    is_in_order: bool = True  # false where an experiment's own holdout need not be the later rows
    known_key: str | None = None  # a key that repeats, though the rows are not grouped by it
    texts: tuple[str, ...] = ()  # free text, which enters as a score


def told_roles(table: TypedTable, data: Data, split: Split, economics: Economics) -> Roles:
    schema, target, recipe = table.schema, table.target.name, table.recipe

    def find(name: str, setting: str) -> str:
        column = find_column(name, [*schema.names, target], setting)
        if column == target:
            raise InputError(f"{setting} names the target, '{target}'. Name another column.")
        return column

    def optional(name: str | None, setting: str) -> str | None:
        return find(name, setting) if name else None

    def find_all(names: tuple[str, ...], setting: str) -> list[str]:
        """A log's name stands for its features, and `log.column` for those of that column."""
        columns = []
        for name in names:
            made = [] if name in schema.names else recipe.made_of(name)
            columns += made or [find(name, setting)]
        return columns

    kept = frozenset(find_all(data.keep, "data.keep"))
    weight = optional(data.weight, "data.weight")
    id_, time = optional(data.id, "data.id"), optional(data.time, "data.time")
    group = optional(data.group or None, "data.group")
    incumbent = optional(data.incumbent, "data.incumbent")
    test_column = optional(split.test_column, "split.test_column")
    protected = tuple(find(name, "data.protected") for name in data.protected)
    treatment = optional(data.treatment, "data.treatment")
    block = optional(data.block, "data.block")
    if time and schema[time].kind == "category":
        raise InputError(
            f"data.time names '{time}', whose values ({', '.join(schema[time].labels[:3])}) have "
            "no order. Name a column of numbers or dates, or set its type in data.types."
        )

    told = _made_for_use(table)
    told |= dict.fromkeys(
        find_all(data.exclude, "data.exclude"), Ruling("excluded", "Listed in data.exclude.")
    )
    told |= dict.fromkeys(protected, Ruling("protected", "Results are broken down by it."))
    for name, ruling in (
        (
            time if time and schema[time].kind != "date" else None,
            Ruling("time", "Orders the splits."),
        ),
        (
            incumbent if incumbent not in kept else None,
            Ruling("incumbent", "The present rule, tested beside the finalists."),
        ),
        (test_column, Ruling("holdout", "Marks the client's own test rows.")),
        (weight, Ruling("weight", "How many rows each stands for.")),
        (block if block not in kept else None, Ruling("block", "The arms were drawn within it.")),
        (treatment, Ruling("treatment", "What each row was given, at random.")),
        (group, Ruling("group", "Rows that share it stay on one side of every split.")),
        (id_, Ruling("identifier", "Carried to the outputs as the id.")),
    ):
        if name:
            told[name] = ruling
    if clash := sorted(kept & told.keys()):
        raise InputError(
            f"'{clash[0]}' is in data.keep, but another setting makes it no feature "
            f"({told[clash[0]].decision}). Remove it from one of them."
        )

    amounts = {key: find(name, f"economics.{key}") for key, name in economics.columns.items()}
    if treatment in table.derived.behind([*amounts.values(), *(kept & set(table.derived.names))]):
        raise InputError(
            f"An amount or a derived column reads '{treatment}', the treatment, which no later row "
            "will have. Give each arm its own amounts under economics.actions."
        )
    if recipe.outcome and test_column:
        raise InputError(
            "With history.outcome the latest snapshot is the test. Remove split.test_column."
        )
    return Roles(
        out=told,
        kept=kept,
        id=id_,
        group=group,
        time=time,
        incumbent=incumbent,
        protected=protected,
        test_column=test_column,
        amounts=amounts,
        weight=weight,
        are_snapshots=bool(recipe.outcome),
        is_in_order=not (treatment and test_column),
    )


def _made_for_use(table: TypedTable) -> dict[str, Ruling]:
    """Columns that serve as amounts or as dates of deciding, and those that others stand in for."""
    recipe = table.recipe
    found = {
        each.name: Ruling("amount", "An amount of the economics.")
        for each in table.derived.formulas
        if each.name == each.text
    }
    if recipe.logs and not recipe.time:
        found[AS_OF] = Ruling("time", "The decision date. Only earlier lines count.")
    dates = dates_of_snapshots(table.schema) if recipe.outcome else []
    for name in dates:
        if name not in table.derived.names:
            found[name] = Ruling("date", f"Gives '{days_since(name)}', once it lies in the past.")
    return found


def with_found_roles(
    told: Roles,
    profiles: Mapping[str, ColumnProfile],
    made: Mapping[str, ColumnProfile],
    cells: pd.DataFrame,
    data: Data,
) -> Roles:
    """Add the constants, the group, and the columns that identify.

    `made` are the columns from expressions and logs, and `profiles` the table's own.
    """
    out = {}
    for name, column in profiles.items():
        if is_constant(column.values):
            what = "The same in every row." if column.distinct else "Empty in every row."
            out[name] = Ruling("constant", what)
    varied = [column for name, column in profiles.items() if name not in out]
    _check_for_rounded_ids(told, varied, cells)

    types = {
        find_column(name, [*profiles, *made], "data.types"): kind
        for name, kind in data.types.items()
    }
    texts = [
        column.name
        for column in varied
        if (types[column.name] == "text" if column.name in types else is_free_text(column))
    ]
    of_the_draw = [n for n, ruling in told.out.items() if ruling.decision in ("treatment", "block")]
    # An excluded key still says which rows belong together.
    candidates = [
        c
        for c in varied
        if c.name
        not in (told.time, told.incumbent, told.weight, *told.protected, *texts, *of_the_draw)
    ]
    keys = find_keys(candidates, varied)
    every = {**profiles, **made}
    if told.id and every[told.id].distinct < every[told.id].counts.sum():
        keys.insert(0 if told.are_snapshots else len(keys), every[told.id])
    unkept = [key for key in keys if key.name not in told.kept]
    for key in unkept:
        out[key.name] = Ruling("identifier", f"A key, with {key.distinct:,} values.")
    group = told.group
    if data.group is None and unkept:
        group = unkept[0].name
        out[group] = Ruling(
            "group",
            f"A key that repeats ({unkept[0].distinct:,} values): rows that share it stay on one "
            "side of every split.",
        )
    person = every[group] if group else next(iter(keys), None)
    for column in (*varied, *(each for each in made.values() if each.is_category)):
        is_open = column.name not in {*out, *told.out, *told.kept, *texts}
        if is_open and (ruling := identifies(column, person)):
            out[column.name] = ruling
    known_key = person.name if person and not group else None
    return replace(
        told,
        out=out | told.out,
        group=group,
        known_key=known_key,
        texts=tuple(n for n in texts if n not in out and n not in told.out),
    )


def _check_for_rounded_ids(told: Roles, columns: list[ColumnProfile], cells: pd.DataFrame) -> None:
    for column in columns:
        if column.name in (told.id, told.group):
            check_ids(column.name, cells[column.name])
        elif column.name not in told.out.keys() | told.kept:
            # Amounts of that size differ in size; the ids of one system do not.
            numbers = column.whole_numbers
            like_ids = column.named_as_key or (len(numbers) and 1e11 < numbers[-1] < 2 * numbers[0])
            repeats = column.distinct < column.counts.sum()
            if like_ids and repeats and are_rounded(cells[column.name]):
                check_ids(column.name, cells[column.name], ", or list it in data.exclude")

"""Which columns of a log are worth aggregating, which features they give, and their names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.features.history.lines import Lines
from bakeoff.features.history.recipe import Aggregate, How, LogRecipe
from bakeoff.parameters import Data, LogSettings
from bakeoff.tables.conventions import zone_of
from bakeoff.tables.inference import infer_schema
from bakeoff.tables.schema import Column
from bakeoff.tables.words import find_column, name_words

NUMBERS, CATEGORIES = 3, 3  # columns of one log; a yes/no column counts as a category
SHARES, LATEST = 3, 12  # of a category's values, those with a share, and those told apart as latest
COMMON = 0.02  # the share of lines from which a category's value is common
EARLIER = 1.9  # windows that a log has to reach back, for a change between two
TYPING_LINES = 200_000
MAX_FEATURES = 400  # of all logs together
_KEY_NAME = re.compile(r"\b(?:u?u?id|guid|no|nr|number|key|ref|index)$|^unnamed")
_BY_WINDOW: tuple[How, ...] = ("total", "mean", "highest", "lowest")


def plan_columns(
    name: str, settings: LogSettings, first: pd.DataFrame, data: Data, before: float
) -> tuple[LogRecipe, list[str]]:
    """From the lines of the log's first piece that lie `before` a moment. Also gives notes."""
    setting = f"history.logs.{name}"
    key, time = (
        find_column(getattr(settings, k), first, f"{setting}.{k}") for k in ("key", "time")
    )
    excluded = [find_column(each, first, f"{setting}.exclude") for each in settings.exclude]
    types = {
        find_column(each, first, f"{setting}.types"): kind for each, kind in settings.types.items()
    }
    reading = Data(
        decimal=settings.decimal or data.decimal,
        day_first=data.day_first if settings.day_first is None else settings.day_first,
        percent=data.percent,
    )
    clock, typed = infer_schema(first[[time]], reading.model_copy(update={"types": {time: "date"}}))
    earlier = typed.values[time] < before
    # Which offset is the commonest must not depend on later lines either.
    offsets = (
        clock[time].readings(first[time][earlier]).offsets
        if earlier.any() and clock[time].zone != "none"
        else None
    )
    moment = clock[time] if offsets is None else replace(clock[time], zone=zone_of(offsets))
    others = first.drop(columns=[key, time, *excluded])[earlier if earlier.any() else slice(None)]
    types = {each: kind for each, kind in types.items() if each in others}
    schema, typed = infer_schema(
        others.head(TYPING_LINES), reading.model_copy(update={"types": types})
    )

    left_out, numbers, categories = {}, list[Column](), list[Column]()
    for column in sorted(
        schema.columns,
        key=lambda c: (
            c.name not in types,
            np.isnan(typed.values[c.name]).mean() > 0.5,
            c.name.lower(),
        ),
    ):
        chosen, most = (numbers, NUMBERS) if column.kind == "number" else (categories, CATEGORIES)
        if column.name not in types and (why := _why_not(column, typed.values[column.name])):
            left_out[column.name] = why
        elif column.kind != "date" and len(chosen) < most:
            chosen.append(replace(column, labels=()) if column.kind == "category" else column)
        else:
            left_out[column.name] = f"one too many; {setting}.exclude makes room"
    used = replace(schema, columns=(moment, *numbers, *categories))
    reasons = ", ".join(f"'{each}' ({why})" for each, why in left_out.items())
    notes = [f"No features are made of {reasons}."] if left_out else []
    recipe = LogRecipe(name, key, time, settings.delay_days, used, quiet_days=settings.quiet_days)
    return recipe, notes


def _why_not(column: Column, values: np.ndarray) -> str:
    seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if column.kind == "date":
        return "another date, which may have been filled in later"
    if not len(seen) or (len(seen) == 1 and column.kind != "number"):
        return "it never varies"
    if column.kind == "category":
        return "" if counts.max() >= max(COMMON * counts.sum(), 3) else "no value is common"
    is_whole = not np.any(seen % 1) and len(seen) > counts.sum() / 10
    counts_up = len(seen) == counts.sum() and np.mean(np.diff(seen) <= 2) > 0.25
    is_named = _KEY_NAME.search(name_words(column.name))
    return "an id" if is_whole and (counts_up or is_named or np.median(seen) > 1e9) else ""


def plan_aggregates(
    lines: Lines, windows: Sequence[int], before: float, reach: float
) -> tuple[Aggregate, ...]:
    """Lines from `before` on have no say in which categories are common.

    `reach` is the days of history that a typical row has. A change from a window that is mostly
    before the log began would be learnt as growth, so there is none.
    """
    recipe = lines.recipe
    many, one = nouns(recipe.name)
    planned = [
        Aggregate(f"{many} so far", "count"),
        Aggregate(f"days since the first {one}", "since first"),
        Aggregate(f"days since the last {one}", "since last"),
    ]
    for days in windows:
        planned.append(Aggregate(f"{many} {_within(days)}", "count", days=days))
        planned.append(Aggregate(f"change in {many}, {_against(days)}", "change", days=days))
    for column in (recipe.schema[name] for name in recipe.columns):
        if column.kind == "category":
            planned += _of_category(
                column.name, _common(lines, column.name, before), recipe.name, windows
            )
        else:
            planned += _of_number(column, recipe.name, windows)
    return tuple(each for each in planned if each.how != "change" or EARLIER * each.days <= reach)


def _of_number(column: Column, log: str, windows: Sequence[int]) -> Iterator[Aggregate]:
    (many, one), name = nouns(log), column.name
    yield Aggregate(f"{name} of the last {one}", "latest", name)
    if column.kind == "flag":
        for days in windows:
            yield Aggregate(f"share of {many} with {name} {_within(days)}", "mean", name, days)
        return
    yield Aggregate(f"total {name} of {many} so far", "total", name)
    yield Aggregate(f"mean {name} of {many} so far", "mean", name)
    for days in windows:
        for how in _BY_WINDOW:
            yield Aggregate(f"{how} {name} of {many} {_within(days)}", how, name, days)
        yield Aggregate(f"change in total {name} of {many}, {_against(days)}", "change", name, days)


def _of_category(
    name: str, common: list[str], log: str, windows: Sequence[int]
) -> Iterator[Aggregate]:
    many, one = nouns(log)
    if common:
        yield Aggregate(f"{name} of the last {one}", "latest", name, labels=tuple(sorted(common)))
    # Of two values, the share of the commoner would only mirror the other's.
    if len(common) == 2:
        shared = common[1:]
    else:
        shared = common if len(common) <= SHARES + 1 else common[:SHARES]
    for label in shared:
        for days in windows:
            words = f"share of {many} with {name} = {label} {_within(days)}"
            yield Aggregate(words, "share", name, days, (label,))


def _common(lines: Lines, name: str, before: float) -> list[str]:
    value = lines.column(name)
    counts = lines.query(
        f"SELECT {value}, count(*) / sum(count(*)) OVER () AS share FROM {lines.table} "
        f"WHERE time < ? AND {value} IS NOT NULL GROUP BY {value} "
        f"ORDER BY share DESC, {value} LIMIT 50",
        before,
    )
    labels = lines.labels[name]
    found = zip(counts[0].to_pylist(), counts[1].to_pylist(), strict=True)
    return [labels[each] for each, share in found if share >= COMMON and each in labels][:LATEST]


def nouns(log: str) -> tuple[str, str]:
    """What a log's lines are called: several, and one."""
    many = " ".join(log.replace("_", " ").split())
    if not re.search(r"[^su]s$", many):
        return f"{many} lines", f"{many} line"
    return many, re.sub(
        r"(?<=[^aeiou])ies$", "y", re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<!ie)s$", "", many)
    )


def check_count(features: int) -> None:
    if features > MAX_FEATURES:
        raise InputError(
            f"The logs would give {features:,} features; the limit is {MAX_FEATURES}. Name fewer "
            "history.windows, or list columns in a log's exclude."
        )


def _within(days: int) -> str:
    return f"in the last {days} days" if days > 1 else "on the last day"


def _against(days: int) -> str:
    return (
        f"last {days} days against the {days} before"
        if days > 1
        else "last day against the one before"
    )

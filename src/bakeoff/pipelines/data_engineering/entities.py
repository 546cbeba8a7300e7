"""Finding the column that says who a row is about, where one of them has several rows.

The evidence is that other columns stay constant within its values, and that rows with one value
have alike outcomes, so that a model would remember them. A name decides only between a person and
a thing, which values cannot tell apart.
"""

from collections.abc import Sequence

import numpy as np

from bakeoff.pipelines.data_engineering.profiles import ColumnProfile

MANY = 20  # with fewer values a column is a category, whatever it is called
FEW_ROWS, SOME_ROWS = 15, 40  # for each value. Beyond them a key needs ever more evidence
POPULAR_ROWS = 100  # of one value
CROSSING_CODES, CODE_VALUES = 3, 100
MIN_PAIRS, MAX_PAIRS = 20, 500
CONSTANT = 0.9  # agreement within pairs, beyond chance
ALIKE, SURE = 0.05, 4  # the correlation of outcomes, and its z


def find_keys(
    candidates: Sequence[ColumnProfile], columns: Sequence[ColumnProfile]
) -> list[ColumnProfile]:
    """The keys that repeat. The first is the group: the coarsest holds the finer ones together."""
    keys = [each for each in candidates if _repeats(each) and _is_key(each, columns)]
    return sorted(
        keys,
        key=lambda key: (
            not key.named_as_person,
            key.distinct,
            not key.looks_like_code,
            not key.is_category,
        ),
    )


def find_hidden_key(columns: Sequence[ColumnProfile]) -> ColumnProfile | None:
    """A quantity, such as an exact income, that marks one person's rows where no key does."""
    hidden = [
        each
        for each in columns
        if not each.is_category
        and _repeats(each)
        and each.usual_count <= SOME_ROWS
        and _is_remembered(each)
        and _constant_within(each, columns)
    ]
    return max(hidden, key=lambda each: each.distinct, default=None)


def _repeats(column: ColumnProfile) -> bool:
    return column.column.kind != "date" and MANY <= column.distinct < column.counts.sum()


def _is_remembered(column: ColumnProfile) -> bool:
    return column.memory.correlation >= ALIKE and column.memory.z >= SURE


def _is_key(key: ColumnProfile, columns: Sequence[ColumnProfile]) -> bool:
    if key.named_as_thing or not (key.is_category or len(key.whole_numbers)):
        return False
    if key.named_as_person:
        return (
            key.is_category
            or key.looks_like_code
            or _is_remembered(key)
            or bool(_constant_within(key, columns))
        )
    if (not key.is_category and not key.looks_like_code) or _is_a_crossed_code(key, columns):
        return False
    if key.usual_count <= FEW_ROWS and _is_remembered(key):
        return (key.looks_like_code and key.distinct >= 2 * MANY) or bool(
            _constant_within(key, columns)
        )
    if key.usual_count <= FEW_ROWS:
        return key.is_category and len(_constant_within(key, columns)) >= 2
    if not _is_remembered(key):
        return False
    # Another name for the same values says nothing about what they stand for.
    traits = [
        each
        for each in _constant_within(key, columns)
        if not (each.is_category and each.distinct == key.distinct)
    ]
    if key.usual_count <= SOME_ROWS:
        return len(traits) >= 2 or any(each.distinct >= key.distinct / 4 for each in traits)
    return len(traits) >= max(2, (len(columns) - 1) / 2)


def _is_a_crossed_code(key: ColumnProfile, columns: Sequence[ColumnProfile]) -> bool:
    """A row can be a meeting of several things, such as a product, a shop and a seller.

    Each then varies within the others, and a few of its values are far commoner than the rest.
    """
    if key.counts.max() < max(POPULAR_ROWS, 10 * key.counts.mean()):
        return False
    traits = _constant_within(key, columns)
    crossing = [
        each
        for each in columns
        if each is not key
        and all(each is not trait for trait in traits)
        and (each.is_category or len(each.whole_numbers))
        and each.distinct >= CODE_VALUES
        and each.memory.z >= SURE
    ]
    return len(crossing) >= max(CROSSING_CODES, len(traits))


def _constant_within(key: ColumnProfile, columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """The other columns on which two rows with one value of the key agree."""
    order = np.flatnonzero(key.codes >= 0)
    order = order[np.lexsort((np.random.default_rng(0).random(len(order)), key.codes[order]))]
    pairs = np.flatnonzero(np.diff(key.codes[order]) == 0)
    if len(pairs) < MIN_PAIRS:
        return []
    pairs = np.random.default_rng(0).permutation(pairs)[:MAX_PAIRS]
    one, other = order[pairs], order[pairs + 1]
    constant = []
    for column in columns:
        shares = np.append(column.counts, np.count_nonzero(column.codes < 0)) / len(column.codes)
        chance, agree = shares @ shares, np.mean(column.codes[one] == column.codes[other])
        if column is not key and chance < 0.8 and agree - chance >= CONSTANT * (1 - chance):
            constant.append(column)
    return constant

"""Dividing rows so that groups stay whole and the past never learns from the future."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn import model_selection

from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows

_PLACED_ONE_BY_ONE = 200  # the largest groups; the rest are small enough to be cut into runs
_ATTEMPTS = 25
FIRST_TRAINING = 0.4  # in time order, the first fold's share: less would say little about the rest
_RETURNING = 0.25  # in time order, about the most of the training rows that groups may cost


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def has_both_classes(rows: Rows, fold: Fold) -> bool:
    return all(rows.take(side).rarer_outcome_count for side in fold)


def hold_out(rows: Rows, share: float, *, seed: int, stratify: bool = True) -> Fold:
    """Set `share` of the rows aside. Both sides come back in file order."""
    rng = np.random.default_rng(seed)
    if rows.times is not None:
        cut = _cuts(rows.times, [1 - share])
        return _around(rows, cut[0], np.inf, rng) if len(cut) else Fold(np.arange(0), np.arange(0))
    if rows.groups is not None:
        return _group_folds(rows, np.array([share, 1 - share]), rng)[0]
    train, test = model_selection.train_test_split(
        np.arange(len(rows.y)),
        test_size=share,
        stratify=rows.y if stratify else None,
        random_state=seed,
    )
    return Fold(np.sort(train), np.sort(test))


def make_folds(
    rows: Rows, folds: int, *, repeats: int = 1, seed: int, stratify: bool = True
) -> list[Fold]:
    """Folds with both classes on both sides, or a refusal that gives the counts.

    In time order they are not repeated: each trains on all that came before its block of rows.
    """
    events, others = int(rows.y.sum()), int((1 - rows.y).sum())
    made = (
        list(_folds(rows, folds, repeats, seed, stratify)) if min(events, others) >= folds else []
    )
    if made and all(has_both_classes(rows, fold) for fold in made):
        return made
    remedy = "Use more rows, or fewer folds (selection.outer_folds, selection.inner_folds)."
    where = ""
    if rows.groups is not None:
        where = f" in {len(np.unique(rows.groups)):,} groups"
        remedy += " If rows of a group may be parted, set data.group: false."
    if rows.times is not None:
        where += f" at {len(np.unique(rows.times)):,} points in time (data.time)"
    raise InputError(
        f"{events:,} events and {others:,} other rows{where} cannot be cut into {folds} folds "
        f"that each train and test on both. {remedy}"
    )


def _folds(rows: Rows, folds: int, repeats: int, seed: int, stratify: bool) -> Iterator[Fold]:
    rng = np.random.default_rng(seed)
    if rows.times is not None:
        cuts = _cuts(rows.times, np.linspace(FIRST_TRAINING, 1, folds + 1)[:-1].tolist())
        for start, end in zip(cuts, [*cuts[1:], np.inf], strict=False):
            yield _around(rows, start, end, rng)
    elif rows.groups is not None:
        for _ in range(repeats):
            yield from _group_folds(rows, np.full(folds, 1 / folds), rng)
    else:
        kind = (
            model_selection.RepeatedStratifiedKFold if stratify else model_selection.RepeatedKFold
        )
        splitter = kind(n_splits=folds, n_repeats=repeats, random_state=seed)
        yield from map(Fold._make, splitter.split(rows.y, rows.y))


def _cuts(times: np.ndarray, shares: list[float]) -> np.ndarray:
    """The moments before which about those shares of rows lie. Rows of one moment stay together."""
    moments, counts = np.unique(times, return_counts=True)
    before = np.cumsum(counts)[:-1] / len(times)
    if not len(before):
        return before
    return moments[np.unique([np.abs(before - share).argmin() + 1 for share in shares])]


def _around(rows: Rows, start: float, end: float, rng: np.random.Generator) -> Fold:
    """Test on one period. Earlier rows train, unless their group returns in that period.

    Where many return, as in a monthly panel, that would leave only those who left, who are unlike
    the rest. Then a random share of the groups is tested, and the others train.
    """
    assert rows.times is not None
    test, train = (rows.times >= start) & (rows.times < end), rows.times < start
    if rows.groups is not None:
        tested = np.isin(rows.groups, rows.groups[test])
        if tested[train].mean() > _RETURNING:
            drawn = np.unique(rows.groups)
            tested = np.isin(
                rows.groups, rng.permutation(drawn)[: math.ceil(_RETURNING * len(drawn))]
            )
        test, train = test & tested, train & ~tested
    return Fold(np.flatnonzero(train), np.flatnonzero(test))


def _group_folds(rows: Rows, shares: np.ndarray, rng: np.random.Generator) -> list[Fold]:
    """One fold per share. A few uneven groups can need several deals to fill each fold."""
    assert rows.groups is not None
    group = np.unique(rows.groups, return_inverse=True)[1]
    counts = np.column_stack([np.bincount(group, rows.y), np.bincount(group, 1 - rows.y)])
    for attempt in range(_ATTEMPTS):
        part = _deal(counts, shares, rng, shuffle=0.5 + attempt)[group]
        folds = [
            Fold(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(len(shares))
        ]
        if all(has_both_classes(rows, fold) for fold in folds):
            break
    return folds


def _deal(
    counts: np.ndarray, shares: np.ndarray, rng: np.random.Generator, shuffle: float
) -> np.ndarray:
    """A part for each group, such that each part gets its share of events and of other rows."""
    load = counts / np.maximum(counts.sum(axis=0), 1)
    order = np.argsort(-load.sum(axis=1) * rng.lognormal(0, shuffle, len(load)))
    part = np.empty(len(load), dtype=int)
    held = np.zeros((len(shares), 2))
    for group in order[:_PLACED_ONE_BY_ONE]:
        crowding = (held + load[group] / 2) @ load[group] / shares
        part[group] = np.argmin(crowding * (1 + 1e-9 * rng.random(len(shares))))
        held[part[group]] += load[group]
    rest = rng.permutation(order[_PLACED_ONE_BY_ONE:])
    for kind, members in enumerate((rest[load[rest, 0] > 0], rest[load[rest, 0] == 0])):
        sizes = load[members, kind]
        room = np.maximum(shares - held[:, kind], 1e-12)
        bounds = np.cumsum(room / room.sum())[:-1] * sizes.sum()
        part[members] = np.searchsorted(bounds, np.cumsum(sizes) - sizes / 2)
        np.add.at(held, part[members], load[members])
    return part

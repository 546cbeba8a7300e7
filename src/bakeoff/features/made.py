"""Made features: arithmetic on two numbers, and event rates and counts of combined values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.features.encoding import Encoded, teaching_splits

OPERATIONS = {"−": np.subtract, "/": np.divide, "+": np.add, "×": np.multiply}
PRIOR_ROWS = 8  # a combination's event rate is pulled towards the overall rate by this many rows
COUNTED_FEATURES = 2  # a longer combination gets a rate, but no count
COUNTED_VALUES = 20  # and so does one with fewer values, which its rate tells apart already
DEALS = 4  # ways of cutting the rows into parts, so that the rates' noise is not all alike


@dataclass(frozen=True)
class Arithmetic:
    operation: str
    features: tuple[int, ...]

    @property
    def width(self) -> int:
        return 1

    def names(self, names: Sequence[str]) -> list[str]:
        return [f" {self.operation} ".join(names[k] for k in self.features)]

    def columns(self, X: np.ndarray) -> list[np.ndarray]:
        with np.errstate(all="ignore"):
            values = OPERATIONS[self.operation](*(X[:, k] for k in self.features))
        return [np.where(np.isfinite(values), values, np.nan)]


@dataclass(frozen=True)
class Combination:
    """The values of one or more features. The last entry of each table is for an unseen one."""

    features: tuple[int, ...]
    keys: np.ndarray  # hashes
    tables: tuple[np.ndarray, ...]  # the event rate; perhaps also the share of the rows
    values: np.ndarray  # keys by features: what each hash was made of

    @classmethod
    def fit(
        cls,
        features: tuple[int, ...],
        X: np.ndarray,
        y: np.ndarray,
        splits: Sequence[tuple[np.ndarray, np.ndarray]],
    ) -> tuple[Self, list[np.ndarray]]:
        """Also gives the training rows' own columns, cross-fitted over `splits`."""
        level, keys = pd.factorize(_hash(X, features))
        width = 2 if len(features) <= COUNTED_FEATURES and len(keys) >= COUNTED_VALUES else 1

        def tables(teaching: np.ndarray | slice) -> np.ndarray:
            rows = np.bincount(level[teaching], minlength=len(keys) + 1)
            events = np.bincount(level[teaching], y[teaching], len(keys) + 1)
            rates = (events + PRIOR_ROWS * y.mean()) / (rows + PRIOR_ROWS)
            return np.array([rates, rows / max(rows.sum(), 1)][:width], dtype=np.float32)

        first = np.empty(len(keys), dtype=np.intp)
        first[level] = np.arange(len(level))
        own = np.empty((width, len(y)), dtype=np.float32)
        for held, teaching in splits:
            own[:, held] = tables(teaching)[:, level[held]]
        values = X[np.ix_(first, np.array(features))]
        return cls(features, keys, tuple(tables(slice(None))), values), list(own)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys)

    @property
    def width(self) -> int:
        return len(self.tables)

    def names(self, names: Sequence[str]) -> list[str]:
        by = " and ".join(names[k] for k in self.features)
        return [f"event rate by {by}", f"share of rows with the same {by}"][: self.width]

    def columns(self, X: np.ndarray) -> list[np.ndarray]:
        position = self._index.get_indexer(_hash(X, self.features))
        return [table[position] for table in self.tables]


Made = Arithmetic | Combination


def _hash(X: np.ndarray, features: Sequence[int]) -> np.ndarray:
    """Stored models rest on it."""
    hashes = np.zeros(len(X), dtype=np.uint64)
    for k in features:
        # Adding 0 makes -0.0 and 0.0 alike, and NaN has many bit patterns.
        values = np.where(np.isnan(X[:, k]), np.inf, X[:, k] + 0).astype(np.float32)
        hashes = (hashes + values.view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


class WithMade(Encoded):
    """Rows whose view for trees has the made features' columns after the features' own."""

    def __init__(self, base: Encoded, columns: list[np.ndarray], rows: Rows | None = None) -> None:
        super().__init__(base.encoder, base.X, rows)
        self.ordinal = np.vstack([base.ordinal.T, *columns]).T if columns else base.ordinal

    @classmethod
    def of(cls, base: Encoded, made: Sequence[Made]) -> Self:
        return cls(base, [column for each in made for column in each.columns(base.X)])


def learn_made(
    train: Encoded, combined: Sequence[tuple[int, ...]], arithmetic: Sequence[Arithmetic]
) -> tuple[tuple[Made, ...], WithMade]:
    """The made features, and the training rows with them. No row's outcome reaches its own."""
    deals = []
    for seed in range(min(DEALS, len(combined))):
        masks = teaching_splits(train.rows, seed)
        deals.append([(np.flatnonzero(held), np.flatnonzero(teaching)) for held, teaching in masks])
    made: list[Made] = list(arithmetic)
    columns = [column for each in arithmetic for column in each.columns(train.X)]
    for position, features in enumerate(combined):
        combination, own = Combination.fit(features, train.X, train.y, deals[position % DEALS])
        made.append(combination)
        columns += own
    return tuple(made), WithMade(train, columns, train.rows)


def column_sources(made: Sequence[Made]) -> list[tuple[int, ...]]:
    """The features behind each made column."""
    return [each.features for each in made for _ in range(each.width)]

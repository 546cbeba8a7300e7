"""What is learnt about the features inside one training fold, and the two views models take."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logit

from bakeoff.core.rows import Rows
from bakeoff.core.weights import or_ones, stand_ins
from bakeoff.features.rules import Rules

ONE_HOT_LEVELS = 25  # a category with more levels is represented by their event rates
ONE_HOT_WIDTH = 300  # indicator columns for all categories together
PRIOR_ROWS = 20  # a level's event rate is pulled towards the overall rate by this many rows
PARTS = 5  # a row's rate comes from the other four fifths of the rows
PERIODS = 10  # in time order, rates are learnt afresh so many times
SUMMARY_ROWS = 50_000  # medians, scales and knots are taken from at most this many rows
CLIP = 6.0  # standard deviations, so that one wild value cannot steer a linear model


def level_of(codes: np.ndarray) -> np.ndarray:
    """Codes as table positions: 0 for a gap, 1 for an unseen category, then the categories."""
    return np.where(np.isnan(codes), 0, codes + 2).astype(np.intp)


def smoothed_rates(level: np.ndarray, y: np.ndarray, size: int, prior: float) -> np.ndarray:
    events = np.bincount(level, y, minlength=size) + PRIOR_ROWS * prior
    return events / (np.bincount(level, minlength=size) + PRIOR_ROWS)


def teaching_splits(rows: Rows, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """Masks of some rows and of those they may learn from: no row of their group, and no later."""
    unit = np.arange(len(rows)) if rows.groups is None else rows.groups
    part = np.random.default_rng(seed).integers(PARTS, size=unit.max() + 1)[unit]
    splits = [(part == k, part != k) for k in range(PARTS)]
    if rows.times is not None:
        period = np.searchsorted(
            np.quantile(rows.times, np.arange(1, PERIODS) / PERIODS), rows.times
        )
        everyone = np.ones(len(rows), dtype=bool)
        splits = [
            (held & (period == k), others & (period < k))
            for held, others in ([(everyone, everyone)] if rows.groups is None else splits)
            for k in np.unique(period)
        ]
    return [(held, teaching) for held, teaching in splits if held.any()]


def cross_fitted_rates(level: np.ndarray, rows: Rows) -> np.ndarray:
    """Each row's level's event rate, learnt without that row, its group, or any later row."""
    y, rates = rows.y, np.empty(len(rows))
    for held, teaching in teaching_splits(rows):
        table = smoothed_rates(level[teaching], y[teaching], level.max() + 1, y.mean())
        rates[held] = table[level[held]]
    return rates


@dataclass(frozen=True)
class Encoder:
    """Arrays of positions count features; the tables of all categories are laid end to end."""

    categories: np.ndarray  # the features that are categories
    offsets: np.ndarray  # where each one's table starts
    log_odds: np.ndarray  # per level
    counts: np.ndarray  # per level
    slots: np.ndarray  # per level: its indicator column, or -1
    shares: np.ndarray  # per indicator column
    narrow: np.ndarray  # per category: whether it has indicator columns
    numbers: np.ndarray  # the features that the dense view holds as numbers
    gappy: np.ndarray  # per feature: whether training had gaps in it
    median: np.ndarray  # per feature
    mean: np.ndarray
    scale: np.ndarray
    rules: Rules = Rules()

    @classmethod
    def fit(cls, X: np.ndarray, rows: Rows, levels: np.ndarray) -> Self:
        """`levels` is each feature's number of categories, 0 for a number."""
        y, categories = rows.y, np.flatnonzero(levels)
        sizes = levels[categories] + 2
        offsets = np.cumsum(sizes) - sizes
        level = (level_of(X[:, categories]) + offsets).ravel()
        counts = np.bincount(level, minlength=sizes.sum())
        population = np.bincount(level, np.repeat(rows.all_weights, len(categories)), sizes.sum())
        rates = smoothed_rates(level, np.repeat(y, len(categories)), sizes.sum(), y.mean())

        owner = np.repeat(np.arange(len(categories)), sizes)
        present = np.bincount(owner[counts > 0], minlength=len(categories))
        by_size = np.argsort(present, kind="stable")
        narrow = present <= ONE_HOT_LEVELS
        narrow[by_size[np.cumsum(present[by_size]) > ONE_HOT_WIDTH]] = False
        indicated = narrow[owner] & (counts > 0)

        log_odds = logit(rates).astype(np.float32)
        summary = X[rows.typical(SUMMARY_ROWS)].astype(float)
        summary[:, categories] = log_odds[level_of(summary[:, categories]) + offsets]
        ordered = np.sort(summary, axis=0)
        middle = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0) // 2
        median = np.nan_to_num(ordered[middle, np.arange(X.shape[1])])
        summary = np.where(np.isnan(summary), median, summary)
        # A sentinel such as 999999 would otherwise squash every real value into one.
        low, high = np.quantile(summary, [0.002, 0.998], axis=0, method="nearest")
        summary = np.clip(
            summary, np.where(low < high, low, -np.inf), np.where(low < high, high, np.inf)
        )
        spread = summary.std(axis=0)
        return cls(
            categories=categories,
            offsets=offsets,
            log_odds=log_odds,
            counts=counts,
            slots=np.where(indicated, np.cumsum(indicated) - 1, -1),
            shares=(population[indicated] / rows.all_weights.sum()).astype(np.float32),
            narrow=narrow,
            numbers=np.setdiff1d(np.arange(X.shape[1]), categories[narrow]),
            gappy=np.isnan(X).any(axis=0) & (levels == 0),
            median=median.astype(np.float32),
            mean=summary.mean(axis=0).astype(np.float32),
            scale=np.where(spread > 1e-9 * np.abs(median), spread, 1).astype(np.float32),
        )

    @property
    def levels(self) -> np.ndarray:
        """Each feature's number of categories."""
        levels = np.zeros(len(self.median), dtype=int)
        levels[self.categories] = np.diff(self.offsets, append=len(self.counts)) - 2
        return levels

    @property
    def slot_levels(self) -> tuple[np.ndarray, np.ndarray]:
        """For each indicator column: which category it belongs to, and its level in that one."""
        positions = np.flatnonzero(self.slots >= 0)
        category = np.searchsorted(self.offsets, positions, side="right") - 1
        return category, positions - self.offsets[category]

    @property
    def commonest(self) -> list[int]:
        """Each category's most frequent code."""
        return [int(counts[2:].argmax()) for counts in np.split(self.counts, self.offsets)[1:]]

    @property
    def owners(self) -> np.ndarray:
        """The feature behind each column of the dense view."""
        indicators = self.categories[self.slot_levels[0]]
        return np.concatenate([self.numbers, np.flatnonzero(self.gappy), indicators])


class Encoded:
    """Rows under an encoder. With `rows`, they are the rows that it was learnt from.

    Special codes are gaps in `X` and in the views, so that no model takes one for a measure.
    """

    def __init__(self, encoder: Encoder, X: np.ndarray, rows: Rows | None = None) -> None:
        self.encoder, self.with_codes, self._rows = encoder, X, rows

    @cached_property
    def X(self) -> np.ndarray:
        return self.encoder.rules.without_codes(self.with_codes)

    @property
    def rows(self) -> Rows:
        assert self._rows is not None, "only training rows show their outcomes to a model"
        return self._rows

    @property
    def y(self) -> np.ndarray:
        return self.rows.y

    def __len__(self) -> int:
        return len(self.with_codes)

    @property
    def has_weights(self) -> bool:
        """Whether rows of one outcome count unequally."""
        return self.rows.fit_weights is not None and bool(np.any(self.rows.fit_weights != 1))

    def weights(self, class_weight: str | float | None) -> np.ndarray:
        """Row weights. `class_weight` is null, `balanced`, or how many rows an event counts as."""
        return or_ones(self.rows.fit_weights, len(self)) * self._by_class(class_weight)[self.y]

    def tilt(self, class_weight: str | float | None) -> float:
        """By how much it raises every log-odds, until calibration takes that off again."""
        other, event = self._by_class(class_weight)
        return float(np.log(event / other))

    def _by_class(self, class_weight: str | float | None) -> np.ndarray:
        rate = np.average(self.y, weights=self.rows.fit_weights)
        if class_weight == "balanced":
            return np.array([0.5 / (1 - rate), 0.5 / rate])
        if class_weight is not None and not float(class_weight) > 0:
            raise ValueError("class_weight must be null, balanced or a number above 0")
        return np.array([1, float(class_weight or 1)])

    def repeated_by_weight(self) -> np.ndarray:
        """Positions for a learner that takes no weights: a heavy row comes several times."""
        return stand_ins(self.weights(None), len(self))

    @cached_property
    def _levels(self) -> np.ndarray:
        return level_of(self.X[:, self.encoder.categories]) + self.encoder.offsets

    @cached_property
    def ordinal(self) -> np.ndarray:
        """For trees: a column per feature, with categories as their log-odds and gaps as NaN."""
        encoder = self.encoder
        view = np.where(np.isnan(self.X) & ~encoder.gappy, encoder.median, self.X)
        view[:, encoder.categories] = encoder.log_odds[self._levels]
        if self._rows is not None:
            for category in np.flatnonzero(~encoder.narrow):
                level = self._levels[:, category] - encoder.offsets[category]
                rates = cross_fitted_rates(level, self._rows)
                view[:, encoder.categories[category]] = logit(rates)
        return view

    @cached_property
    def dense(self) -> np.ndarray:
        """For all others: scaled numbers, gap indicators, then centred category indicators."""
        encoder, numbers = self.encoder, self.encoder.numbers
        first_gap = len(numbers)
        first_slot = first_gap + np.count_nonzero(encoder.gappy)
        view = np.empty((len(self), first_slot + len(encoder.shares)), dtype=np.float32)
        values = self.ordinal[:, numbers]
        np.copyto(values, encoder.median[numbers], where=np.isnan(values))
        values -= encoder.mean[numbers]
        values /= encoder.scale[numbers]
        view[:, :first_gap] = np.clip(values, -CLIP, CLIP, out=values)
        view[:, first_gap:first_slot] = np.isnan(self.X[:, encoder.gappy])

        view[:, first_slot:] = -encoder.shares
        slots = encoder.slots[self._levels]
        rows, categories = np.nonzero(slots >= 0)
        view[rows, first_slot + slots[rows, categories]] += 1
        # An unseen level is the average of the seen ones, which centring makes all zeros.
        unseen = (slots < 0) & encoder.narrow
        if unseen.any():
            view[:, first_slot:][unseen[:, encoder.slot_levels[0]]] = 0
        return view

    def with_intercept(self) -> np.ndarray:
        return np.column_stack([np.ones(len(self), dtype=np.float32), self.dense])


def encode_training(
    X: np.ndarray, rows: Rows, levels: np.ndarray, rules: Rules = Rules()
) -> Encoded:
    without_codes = rules.without_codes(X)
    train = Encoded(replace(Encoder.fit(without_codes, rows, levels), rules=rules), X, rows)
    train.X = without_codes  # which saves a second copy
    return train

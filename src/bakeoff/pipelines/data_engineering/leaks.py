"""Features that give the outcome away. Only development rows are seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bakeoff.core.rows import Rows
from bakeoff.features.encoding import cross_fitted_rates, level_of
from bakeoff.features.feature import Feature
from bakeoff.stats.metrics import roc_auc

GIVES_AWAY = 0.985  # an AUC that honest columns do not reach
SUSPECT, FAR_AHEAD = 0.89, 0.10
PURE = 0.995
PAIR_FEATURES = 200  # pairs are searched among this many, the strongest
PAIR_ROWS = 4000
SHORTLIST = 6  # pairs that each screen passes on to be measured
MIN_EVENTS = 15  # below this, chance alone finds a perfect pair


@dataclass
class Probe:
    """One feature's values on the audited rows."""

    feature: Feature
    values: np.ndarray
    rows: Rows

    @property
    def y(self) -> np.ndarray:
        return self.rows.y

    def bands(self, count: int) -> np.ndarray:
        """A small whole number per row: its category, its value, or its band of values."""
        if self.feature.labels:
            return level_of(self.values)
        gaps = np.isnan(self.values)
        edges = np.unique(self.values[~gaps])
        if len(edges) > count:
            edges = np.unique(np.quantile(self.values[~gaps], np.linspace(0, 1, count + 1)[:-1]))
        return np.where(gaps, 0, 1 + np.searchsorted(edges, self.values))

    @cached_property
    def filled(self) -> np.ndarray:
        gaps = np.isnan(self.values)
        return np.where(gaps, 0 if gaps.all() else np.median(self.values[~gaps]), self.values)

    @cached_property
    def auc(self) -> float:
        """What it reaches alone: as an order, or by the event rates of its bands."""
        banded = roc_auc(self.y, cross_fitted_rates(self.bands(20), self.rows))
        return max(banded, 0.5 if self.feature.labels else _either_way(self.y, self.filled))

    def take(self, rows: np.ndarray) -> "Probe":
        return Probe(self.feature, self.values[rows], self.rows.take(rows))


def sample_rows(y: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` rows, half of them from the rarer class where it has that many."""
    order = np.random.default_rng(0).permutation(len(y))
    rare = y[order] == (y.mean() < 0.5)
    first = order[rare][: most // 2]
    return np.sort(np.append(first, order[~rare][: most - len(first)]))


def find_leaks(probes: Sequence[Probe], kept: frozenset[str]) -> dict[str, str]:
    """Leaking columns, each with its reason. A column in `kept` is never one."""
    leaks: dict[str, str] = {}

    def remaining() -> list[Probe]:
        return [probe for probe in probes if not leaks.keys() & set(probe.feature.columns)]

    def drop(columns: Sequence[str], reason: str) -> None:
        # One column of a pair being known in time is enough to clear it, not its partner.
        leaks.update({name: reason for name in columns if name not in kept and name not in leaks})

    for probe in sorted(probes, key=lambda probe: len(probe.feature.sources)):
        if not leaks.keys() & set(probe.feature.columns) and (reason := _gives_away(probe)):
            drop(probe.feature.columns, reason)
    ranked = sorted(remaining(), key=lambda probe: -probe.auc)
    if ranked and ranked[0].auc >= SUSPECT:
        first = ranked[0]
        rest = [p.auc for p in ranked if not set(p.feature.columns) & set(first.feature.columns)]
        if rest and first.auc - rest[0] >= FAR_AHEAD:
            drop(
                first.feature.columns,
                f"{_subject(first)} reaches an AUC of {first.auc:.2f}, where the next column has "
                f"{rest[0]:.2f}.",
            )
    # Beside a feature that nearly settles the outcome, any partner would look guilty.
    modest = sorted((p for p in remaining() if p.auc < 0.95), key=lambda probe: -probe.auc)
    for one, other, auc in _leaking_pairs(modest[:PAIR_FEATURES]):
        columns = [*one.feature.columns, *other.feature.columns]
        if not leaks.keys() & set(columns) - kept:
            drop(
                columns,
                f"Together, '{one.feature.name}' and '{other.feature.name}' give the outcome away "
                f"(AUC {auc:.2f}).",
            )
    return leaks


def _subject(probe: Probe) -> str:
    return f"The feature '{probe.feature.name}'" if probe.feature.part else "Alone, it"


def _either_way(y: np.ndarray, values: np.ndarray) -> float:
    auc = roc_auc(y, values)
    return max(auc, 1 - auc)


def _gives_away(probe: Probe) -> str | None:
    gaps = np.isnan(probe.values)
    if gaps.any() and (
        _either_way(probe.y, gaps.astype(float)) >= 0.95
        or _settled(gaps.astype(int), probe.y) >= 0.25
    ):
        return "Whether it is filled in gives the outcome away."
    if probe.auc >= GIVES_AWAY:
        return f"{_subject(probe)} gives the outcome away (AUC {probe.auc:.2f})."
    # The commonest value against all others: a refund, say, that is 0 unless the event happened.
    bands = probe.bands(20)
    if (share := _settled((bands != np.bincount(bands).argmax()).astype(int), probe.y)) >= 0.5:
        return f"It departs from its usual value for one outcome only, in {share:.0%} of its rows."
    return None


def _settled(side: np.ndarray, y: np.ndarray) -> float:
    """The share of the rarer outcome that lies on a side with no other outcome."""
    rare = y == (y.mean() < 0.5)
    hits, rows = np.bincount(side, rare), np.bincount(side)
    return float(hits[(hits >= PURE * rows) & (hits >= MIN_EVENTS)].sum() / rare.sum())


def _leaking_pairs(probes: Sequence[Probe]) -> Iterator[tuple[Probe, Probe, float]]:
    """Screen all pairs with a few matrix products, then measure the likeliest, best first."""
    if len(probes) < 2 or min(probes[0].y.sum(), (1 - probes[0].y).sum()) < MIN_EVENTS:
        return
    rows = sample_rows(probes[0].y, PAIR_ROWS)
    probes = [probe.take(rows) for probe in probes]
    y = probes[0].y
    plain = np.column_stack([probe.filled for probe in probes]).astype(float)
    scales = [plain, np.sign(plain) * np.log1p(np.abs(plain) * 1e3)]
    screens = [_table_screen(probes), *(s for scale in scales for s in _line_screens(scale, y))]
    pairs = {pair for screen in screens for pair in _top_pairs(screen)}
    measured = [
        (_pair_auc(probes[i], probes[j], [s[:, [i, j]] for s in scales]), i, j) for i, j in pairs
    ]
    for auc, i, j in sorted(measured, reverse=True):
        if auc >= GIVES_AWAY:
            yield probes[i], probes[j], auc


def _top_pairs(screen: np.ndarray) -> list[tuple[int, int]]:
    first, second = np.triu_indices(len(screen), 1)
    best = np.argsort(-screen[first, second], kind="stable")[:SHORTLIST]
    return list(zip(first[best].tolist(), second[best].tolist(), strict=True))


def _table_screen(probes: Sequence[Probe]) -> np.ndarray:
    """How much of the outcome's variance each pair's cross-table of bands explains."""
    width, y = 8, probes[0].y
    bands = np.column_stack([probe.bands(width - 2) % width for probe in probes])
    cells = np.eye(width, dtype=np.float32)[bands].reshape(len(y), -1)
    rows, events = cells.T @ cells, cells[y == 1].T @ cells[y == 1]
    explained = (events - rows * y.mean()) ** 2 / (rows + 5)
    return explained.reshape(len(probes), width, len(probes), width).sum(axis=(1, 3))


def _line_screens(values: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Each pair's R squared on the outcome, and how closely the pair moves together."""
    scaled = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)
    between = scaled.T @ scaled / len(y)
    alone = scaled.T @ (y - y.mean()) / len(y) / y.std()
    joint = np.add.outer(alone**2, alone**2) - 2 * between * np.outer(alone, alone)
    return [joint / np.maximum(1 - between**2, 1e-9), np.abs(between)]


def _pair_auc(one: Probe, other: Probe, scales: list[np.ndarray]) -> float:
    y = one.y
    first, second = one.bands(10), other.bands(10)
    cell = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    aucs = [roc_auc(y, cross_fitted_rates(cell, one.rows))]
    if not one.feature.labels and not other.feature.labels:
        for pair in scales:
            centred = pair - pair.mean(axis=0)
            line = centred @ np.linalg.lstsq(centred, y - y.mean())[0]
            gap = pair[:, 0] - pair[:, 1]
            aucs += [_either_way(y, score) for score in (line, gap, np.abs(gap), pair.sum(axis=1))]
    return max(aucs)

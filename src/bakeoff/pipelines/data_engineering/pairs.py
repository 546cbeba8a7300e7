"""Features that give the outcome away together: as a difference, a ratio or a table."""

from collections.abc import Iterator, Sequence

import numpy as np

from bakeoff.engine.pool import one_thread
from bakeoff.features.encoding import cross_fitted_rates, encode_training
from bakeoff.features.feature import Feature
from bakeoff.features.made import column_sources
from bakeoff.features.prospecting import make_features
from bakeoff.pipelines.data_engineering.probes import (
    GIVES_AWAY,
    MIN_EVENTS,
    Probe,
    as_matrix,
    either_way,
    sample_rows,
)
from bakeoff.stats.metrics import roc_auc
from bakeoff.tables.schema import Column

MODEST = 0.9  # beside a feature that is stronger alone, any partner would look guilty
PAIR_FEATURES = 200  # pairs are searched among this many, the strongest
PAIR_ROWS = 4000
MADE_FEATURES = 100
SHORTLIST = 6  # pairs that each screen passes on to be measured


def leaking_pairs(probes: Sequence[Probe]) -> Iterator[tuple[Probe, Probe, float]]:
    """Screen all pairs with a few matrix products, then measure the likeliest, best first."""
    if not (probes := _partners(probes, PAIR_FEATURES)):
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


def leaking_made_feature(probes: Sequence[Probe]) -> tuple[list[Probe], float] | None:
    """Of the features that a model would make, one that gives the outcome away: its sources."""
    if not (probes := _partners(probes, MADE_FEATURES)):
        return None
    X, rows, levels = as_matrix(probes, PAIR_ROWS)
    with one_thread():
        made, with_made = make_features(encode_training(X, rows, levels))
    as_number = Feature("made", (Column("made", "number"),))
    measured = [
        (Probe(as_number, column, rows).auc, sources)
        for column, sources in zip(
            with_made.ordinal.T[len(probes) :], column_sources(made), strict=True
        )
    ]
    leaking = [(auc, sources) for auc, sources in measured if auc >= GIVES_AWAY]
    if not leaking:
        return None
    auc, sources = min(leaking, key=lambda each: (len(each[1]), -each[0]))
    return [probes[k] for k in sources], auc


def _partners(probes: Sequence[Probe], most: int) -> list[Probe]:
    """The strongest features that are modest alone; none where a search would find only chance."""
    modest = sorted((p for p in probes if p.auc < MODEST), key=lambda p: -p.auc)[:most]
    return modest if len(modest) > 1 and modest[0].rows.rarer_outcome_count >= MIN_EVENTS else []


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
            aucs += [either_way(y, score) for score in (line, gap, np.abs(gap), pair.sum(axis=1))]
    return max(aucs)

"""Columns that give the outcome away one by one. Only development rows are seen."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from bakeoff.pipelines.data_engineering.probes import (
    GIVES_AWAY,
    MIN_EVENTS,
    Probe,
    either_way,
    has_rarer_outcome,
)

SUSPECT, FAR_AHEAD = 0.89, 0.10
PURE = 0.995
BY_CHANCE = 1e-4
MARKED_SHARE = 0.15  # of the rarer outcome, from which its marks have to be asked about
STRAYS, STRAY_SHARE = 25, 0.4  # the same for several marks that are so many times rarer elsewhere
MARK_LEVELS = 25


def without(probes: Sequence[Probe], columns: Collection[str]) -> list[Probe]:
    return [probe for probe in probes if not any(name in columns for name in probe.feature.columns)]


def single_leaks(
    probes: Sequence[Probe], cleared: Collection[str], blamed: Collection[str]
) -> dict[str, str]:
    """Each with its reason. Of two dates whose gap leaks, the one in more such gaps is to blame.

    Where that leaves it open, a date that is `blamed` already is, and one that is `cleared` is not.
    """
    leaking = [(probe, reason) for probe in probes if (reason := _gives_away(probe))]
    leaks: dict[str, str] = {}
    involved = Counter(name for probe, _ in leaking for name in probe.feature.columns)
    for probe, reason in sorted(leaking, key=lambda found: len(found[0].feature.columns)):
        if not leaks.keys() & set(probe.feature.columns):
            guilt = {n: (n in blamed, n not in cleared, involved[n]) for n in probe.feature.columns}
            leaks |= {name: reason for name in guilt if guilt[name] == max(guilt.values())}
    return leaks


def far_ahead(probes: Sequence[Probe]) -> tuple[Probe, float] | None:
    """A strong feature that no other comes near, with the AUC of the next."""
    first = max(probes, key=lambda probe: probe.auc, default=None)
    # A text sums up many words, so an honest one is often far ahead.
    if first is None or first.auc < SUSPECT or first.feature.is_text:
        return None
    rest = [probe.auc for probe in without(probes, first.feature.columns)]
    return (first, max(rest)) if rest and first.auc - max(rest) >= FAR_AHEAD else None


def marks(probes: Sequence[Probe], outcome: int, *, strays: bool = False) -> dict[str, np.ndarray]:
    """Columns with a value, or a gap, that occurs with that outcome only; and the rows it marks.

    With `strays`, it may occur with the other outcome too, but many times more rarely.
    """
    found: dict[str, np.ndarray] = {}
    for probe in probes:
        if len(probe.feature.columns) > 1:
            continue
        has = probe.y == outcome
        for side in _sides(probe):
            hits = np.count_nonzero(side & has)
            is_pure = hits >= PURE * side.sum()
            if strays:
                is_pure = hits >= MIN_EVENTS and side[has].mean() >= STRAYS * side[~has].mean()
            if is_pure and has.mean() ** hits < BY_CHANCE and hits >= MIN_EVENTS / 2:
                name = probe.feature.columns[0]
                found[name] = found.get(name, False) | side
    return found


def _sides(probe: Probe) -> Iterator[np.ndarray]:
    gaps = np.isnan(probe.values)
    yield from (gaps, ~gaps)
    if probe.feature.part:
        return
    values, counts = np.unique(probe.values[~gaps], return_counts=True)
    if probe.feature.labels and len(values) <= MARK_LEVELS:
        yield from (probe.values == value for value in values)
    elif len(values):
        usual = probe.values == values[counts.argmax()]
        yield from (usual, ~gaps & ~usual)


def subject(probe: Probe) -> str:
    return f"The feature '{probe.feature.name}'" if probe.feature.part else "Alone, it"


def _gives_away(probe: Probe) -> str | None:
    gaps = np.isnan(probe.values)
    if gaps.any() and (
        either_way(probe.y, gaps.astype(float)) >= 0.95
        or _settled(gaps.astype(int), probe.y) >= 0.25
    ):
        return "Whether it is filled in gives the outcome away."
    if probe.auc >= GIVES_AWAY:
        return f"{subject(probe)} gives the outcome away (AUC {probe.auc:.2f})."
    # The commonest value against all others: a refund, say, that is 0 unless the event happened.
    bands = probe.bands()
    if (share := _settled((bands != np.bincount(bands).argmax()).astype(int), probe.y)) >= 0.5:
        return f"It departs from its usual value for one outcome only, in {share:.0%} of its rows."
    return None


def _settled(side: np.ndarray, y: np.ndarray) -> float:
    """The share of the rarer outcome that lies on a side with no other outcome."""
    rare = has_rarer_outcome(y)
    hits, rows = np.bincount(side, rare), np.bincount(side)
    return float(hits[(hits >= PURE * rows) & (hits >= MIN_EVENTS)].sum() / rare.sum())

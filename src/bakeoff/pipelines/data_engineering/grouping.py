"""Which rows have to stay on one side of every split."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from bakeoff.core.digests import hash_rows
from bakeoff.core.rows import Rows
from bakeoff.features.feature import Feature, feature_matrix, plan_features
from bakeoff.pipelines.data_engineering.copies import near_copies
from bakeoff.pipelines.data_engineering.entities import SURE, find_hidden_key
from bakeoff.pipelines.data_engineering.leaks import SUSPECT, single_leaks
from bakeoff.pipelines.data_engineering.probes import Probe, sample_rows
from bakeoff.pipelines.data_engineering.profiles import ColumnProfile
from bakeoff.pipelines.data_engineering.witness import MAX_FEATURES, WITNESS_ROWS, Witness
from bakeoff.stats.likeness import likeness

REMEMBERED = 0.12  # the correlation of a model's errors within near-copies, from which they count
WORTH_GROUPING = 0.02  # the share of the outcome's variance that remembering would explain
LARGEST_SET = 100  # more rows than this are a crowd of similar ones, not copies of one
LOPSIDED = 3  # how many times as often one outcome has copies, where they were made on purpose
TOGETHER = (
    "{:,} rows are near-copies of others, and stay together in every split. Any that were missed "
    "flatter the figures."
)
PARTED = (
    "{:,} rows are near-copies of others. The client's own holdout parts them, so the folds do "
    "too: every figure is for rows that have near-copies in training, and flatters the model on "
    "any others."
)


@dataclass
class Grouping:
    groups: np.ndarray | None = None
    duplicates: int = 0
    coarse: bool = False  # so few, coarse columns that identical rows are chance
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def group_rows(
    features: Sequence[ColumnProfile],
    key: ColumnProfile | None,
    *,
    seek_copies: bool,
    own_holdout: bool,
) -> Grouping:
    """With the client's `own_holdout`, the rows whose outcomes are hidden are its test rows."""
    rows, found = len(features[0].values), Grouping()
    twins, found.duplicates, found.coarse = _find_duplicates([each.values for each in features])
    links = [_links(key.codes)] if key else []
    if found.duplicates:
        handling = "They stay together in every split."
        if found.coarse:
            handling = (
                "With so few, coarse columns that is chance, and they are split like any others."
            )
        else:
            links.append(_links(twins))
        found.notes.append(f"Rows that repeat another's features: {found.duplicates:,}. {handling}")
    if seek_copies and not found.coarse:
        known = _join(links, rows)
        copies = _copies(features, known)
        # A leak makes rows with one outcome alike, and hides what a model would remember.
        if copies.size and len(honest := _without_leaks(features)) < len(features):
            features = honest
            copies = _copies(honest, known) if honest else copies[:, :0]
        joined = _join([*links, copies], rows) if copies.size else known
        if copies.size and _are_remembered(features, known, joined):
            count = len(np.unique(known)) - len(np.unique(joined))
            if own_holdout and _holdout_asks_about_known_rows(features[0].y, joined):
                found.warnings.append(PARTED.format(count))
                found.notes.append("To keep near-copies together, leave split.test_column unset.")
            else:
                links.append(copies)
                found.warnings.append(TOGETHER.format(count))
                found.notes.append("If a column says whose row it is, name it in data.group.")
    found.groups = _join(links, rows) if links else None
    return found


def groups_by(key: ColumnProfile) -> np.ndarray:
    return _join([_links(key.codes)], len(key.codes))


def _holdout_asks_about_known_rows(y: np.ndarray, sets: np.ndarray) -> bool:
    """Whether most test rows with a near-copy have one in development.

    Copies of one outcome only are oversampling. No later row will have those, whatever the holdout.
    """
    tested, has_copy = np.isnan(y), np.bincount(sets)[sets] > 1
    parted = np.isin(sets[tested & has_copy], sets[~tested])
    fewer, more = sorted(has_copy[y == outcome].mean() for outcome in (0, 1))
    return bool(2 * parted.sum() > len(parted) and more < LOPSIDED * fewer)


def _copies(features: Sequence[ColumnProfile], known: np.ndarray) -> np.ndarray:
    """Links between rows that are not yet together."""
    found = [_unchained(*near_copies(features, known), len(known))]
    if hidden := find_hidden_key(features):
        exact = _links(hidden.codes)
        exact = exact[:, known[exact[0]] != known[exact[1]]]
        found.append(_unchained(exact, np.ones(exact.shape[1]), len(known)))
    return min(found, key=lambda links: _join([links], len(known)).max())


def _unchained(links: np.ndarray, odds: np.ndarray, rows: int) -> np.ndarray:
    """A few false links can chain all sets into one crowd. Then only the surer links count."""
    for least in range(0, 12, 2):
        sure = links[:, odds > least]
        sets = _join([sure], rows)
        in_crowd = np.bincount(sets)[sets[sure[0]]] > min(LARGEST_SET, rows / 30)
        if np.count_nonzero(in_crowd) <= 0.05 * len(in_crowd) or odds.max() <= least + 2:
            break
    return sure[:, ~in_crowd]


def _without_leaks(features: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    seen = np.flatnonzero(~np.isnan(features[0].y))
    sample = seen[sample_rows(features[0].y[seen], WITNESS_ROWS)]
    rows = Rows(features[0].y[sample].astype(int))
    probes = [
        Probe(Feature(each.name, (each.column,)), each.values[sample], rows) for each in features
    ]
    leaks = single_leaks(probes, (), ())
    return [
        f for f, p in zip(features, probes, strict=True) if f.name not in leaks and p.auc < SUSPECT
    ]


def _are_remembered(
    features: Sequence[ColumnProfile], known: np.ndarray, joined: np.ndarray
) -> bool:
    """Whether a model that has seen none of a set's rows errs alike on all of them."""
    y = features[0].y
    firsts = np.unique(np.where(np.isnan(y), -1, known), return_index=True)[1]
    seen = firsts[~np.isnan(y[firsts])]
    lot = np.random.default_rng(0).random(joined.max() + 1)[joined[seen]]
    is_linked = np.bincount(joined[seen])[joined[seen]] > 1
    # Whole sets, and as many rows without a copy.
    parts = [
        seen[side][np.argsort(lot[side])[: WITNESS_ROWS // 2]] for side in (is_linked, ~is_linked)
    ]
    sample = np.concatenate(parts)
    values = {each.name: each.values[sample] for each in features}
    planned = plan_features([each.column for each in features], values)[:MAX_FEATURES]
    rows = Rows(y[sample].astype(int), joined[sample])
    levels = np.array([len(feature.labels) for feature in planned])
    witness = (
        Witness.across_folds(feature_matrix(planned, values), levels, rows) if planned else None
    )
    if witness is None:
        return False
    errors = rows.y - witness.ask().risk
    found = likeness(errors, joined[sample])
    if found.correlation < REMEMBERED or found.z < SURE:
        return False
    gain = found.correlation * np.mean(errors[: len(parts[0])] ** 2) * is_linked.mean()
    return bool(gain >= WORTH_GROUPING * np.nanvar(y))


def _find_duplicates(features: list[np.ndarray]) -> tuple[np.ndarray, int, bool]:
    """A code shared by identical rows, how many rows are repeats, and whether that is chance."""
    twins, kinds = pd.factorize(hash_rows(features))
    duplicates = len(twins) - len(kinds)
    if not duplicates:
        return twins, 0, False
    rng = np.random.default_rng(0)
    by_chance = len(twins) - len(pd.unique(hash_rows([rng.permutation(c) for c in features])))
    return twins, duplicates, by_chance >= max(duplicates / 4, len(twins) / 100)


def _links(codes: np.ndarray) -> np.ndarray:
    """Each row with the first that has its code. A code of -1 links nothing."""
    rows = np.flatnonzero(codes >= 0)
    _, first, position = np.unique(codes[rows], return_index=True, return_inverse=True)
    return np.array([rows, rows[first][position]])


def _join(links: list[np.ndarray], rows: int) -> np.ndarray:
    if not links:
        return np.arange(rows)
    ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(ends.shape[1], dtype=bool), tuple(ends)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1]

"""Columns that tell a protected one. One that reveals it is left out, and a weaker one is named."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bakeoff.core.rows import Rows, evenly_spaced
from bakeoff.features.feature import Feature, plan_features
from bakeoff.pipelines.data_engineering.identifiers import Ruling
from bakeoff.pipelines.data_engineering.probes import Probe
from bakeoff.tables.schema import Column
from bakeoff.tables.words import name_words

ROWS = 10_000
REVEALS, HINTS = 0.9, 0.65  # as the AUC with which a column tells the protected one
# A column also reveals it where its values settle it for so many rows, at an AUC of this.
SETTLED_SHARE, SETTLED_AUC, PURE = 1 / 3, 0.8, 0.99
FEWEST_ROWS, MOST_GROUPS = 20, 8
_PERSONAL = re.compile(
    r"\b(sex|gender|race|ethnic\w*|religio\w*|marital|nationality|foreign|disab\w*|pregnan\w*)\b"
)


class Proxy(NamedTuple):
    protected: str
    auc: float
    reveals: bool

    @property
    def ruling(self) -> Ruling:
        return Ruling(
            "proxy",
            f"It reveals '{self.protected}', which is protected (AUC {self.auc:.2f}). If it may be "
            "used all the same, list it in data.keep.",
        )


def find_proxies(
    protected: Sequence[Column],
    columns: Sequence[Column],
    values: Mapping[str, np.ndarray],
    day: float,
) -> dict[str, Proxy]:
    """By column: the protected one that it tells best."""
    if not protected:
        return {}
    sample = evenly_spaced(len(values[protected[0].name]), at_most=ROWS)
    values = {each.name: values[each.name][sample] for each in (*protected, *columns)}
    # A date of birth tells an age as the date itself, whatever features are made of it.
    features = [
        *(each for each in plan_features(columns, values, day) if len(each.columns) == 1),
        *(Feature(c.name, (c,)) for c in columns if c.kind == "date"),
    ]
    found: dict[str, Proxy] = {}
    for secret in protected:
        filled = ~np.isnan(values[secret.name])
        groups = list(_groups(secret, values[secret.name][filled]))
        for feature in features:
            own = feature.values(values)[filled]
            probes = [Probe(feature, own, Rows(group.astype(np.int64))) for group in groups]
            if told := [probe for probe in probes if probe.is_telling and probe.auc >= HINTS]:
                auc = max(probe.auc for probe in told)
                mean = np.average(
                    [probe.auc for probe in probes], weights=[group.sum() for group in groups]
                )
                reveals = mean >= REVEALS or any(_settles(probe) for probe in told)
                proxy, name = Proxy(secret.name, auc, bool(reveals)), feature.columns[0]
                found[name] = max(
                    proxy, found.get(name, proxy), key=lambda each: (each.reveals, each.auc)
                )
    return found


def sound_personal(names: Sequence[str]) -> list[str]:
    """A name proves nothing, so these are only asked about."""
    return [name for name in names if _PERSONAL.search(name_words(name))]


def _groups(column: Column, values: np.ndarray) -> Iterator[np.ndarray]:
    """Each of its commonest values against the rest or, of a number, its upper half."""
    seen, counts = np.unique(values, return_counts=True)
    if column.kind != "category" and len(seen) > 2:
        middle = np.median(values)
        groups = [values > middle if middle < seen[-1] else values == middle]
    else:
        common = seen[np.argsort(-counts, kind="stable")]
        groups = [
            values == value for value in (common[1:] if len(seen) == 2 else common[:MOST_GROUPS])
        ]
    yield from (each for each in groups if min(each.sum(), (~each).sum()) >= FEWEST_ROWS)


def _settles(probe: Probe) -> bool:
    """As `Husband` and `Wife` settle a person's sex, though `Own child` does not."""
    if not probe.feature.labels or probe.auc < SETTLED_AUC:
        return False
    band = probe.bands()
    rows = np.bincount(band)
    share = np.bincount(band, probe.y) / np.maximum(rows, 1)
    inside, outside = ((rows >= FEWEST_ROWS) & pure for pure in (share >= PURE, share <= 1 - PURE))
    return bool(inside.any() and rows[inside | outside].sum() >= SETTLED_SHARE * len(band))

"""What is odd about a batch: refused where it would change the decisions unseen, else counted."""

from collections.abc import Collection, Sequence

import numpy as np

from bakeoff.core.errors import InputError, listed
from bakeoff.features.feature import Feature
from bakeoff.shipped.profile import MISSING, Profile
from bakeoff.tables.schema import Typed
from bakeoff.tables.words import name_key

BY_CHANCE = 0.001
USUAL_GAPS = 0.2  # taken as the least, so that a few rows may all have a gap


def check_not_empty(
    features: Sequence[Feature],
    profiles: Sequence[Profile],
    typed: Typed,
    allowed: Sequence[str],
) -> None:
    """Refuse a batch that wholly lacks a column on which the model leans."""
    rows = len(next(iter(typed.values.values())))
    if USUAL_GAPS**rows >= BY_CHANCE:
        return
    excused = set(map(name_key, allowed))
    empty = {
        name: None
        for feature, profile in zip(features, profiles, strict=True)
        if profile.is_leading
        and (profile.counts[MISSING] / profile.counts.sum()) ** rows < BY_CHANCE
        for name in feature.columns
        if name_key(name) not in excused and np.isnan(typed.values[name]).all()
    }
    if name := next((name for name in empty if name in typed.examples), ""):
        raise InputError(
            f"No cell of '{name}' can be read as training's were: it has '{typed.examples[name]}'. "
            "Write them as in training or, to score without that column, name it in "
            "scoring.allow_empty, --allow-empty or allow_empty=."
        )
    if empty:
        raise InputError(
            f"{listed(empty)} is empty in all {rows:,} rows, and the model leans on "
            "it. Export it again or, to score without it, name it in scoring.allow_empty, "
            "--allow-empty or allow_empty=."
        )


def strange_values(
    features: Sequence[Feature],
    profiles: Sequence[Profile],
    X: np.ndarray,
    growing: Collection[str],
) -> dict[str, dict[str, int]]:
    unseen, outside = {}, {}
    for feature, profile, values in zip(features, profiles, X.T, strict=True):
        unseen[feature.name] = np.count_nonzero(feature.is_unseen(values))
        if not feature.is_text and feature.name not in growing:
            is_outside = (values < profile.low) | (values > profile.high)
            outside[feature.name] = np.count_nonzero(is_outside)
    return {
        kind: {name: int(count) for name, count in counts.items() if count}
        for kind, counts in (("unseen categories", unseen), ("values out of range", outside))
    }

"""The card, as it is printed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bakeoff.features.feature import Feature
from bakeoff.models.banding import MISSING, OTHER, Bands
from bakeoff.models.explaining.subject import Subject

if TYPE_CHECKING:
    from bakeoff.models.scorecard import Card

BASE = "base points"
COLUMNS = ["feature", "band", "points", "label", "band_label", "rows", "events"]


def card_table(card: "Card", subject: Subject) -> pd.DataFrame:
    """`feature` and `band` are as the table has them; the labels are what people read."""
    records: list[tuple[object, ...]] = [(BASE, "", card.base, BASE, "", None, None)]
    for line in card.lines:
        feature = subject.features[line.bands.feature]
        typed = dict(_bands(line.bands, replace(feature, value_labels=(), code_labels=())))
        read = dict(_bands(line.bands, feature))
        records += [
            (
                feature.name,
                typed[k],
                line.points[k],
                feature.title,
                read[k],
                line.rows[k],
                line.events[k],
            )
            for k in typed
        ]
    return pd.DataFrame(records, columns=COLUMNS).astype({"rows": "Int64", "events": "Int64"})


def _bands(bands: Bands, feature: Feature) -> Iterator[tuple[int, str]]:
    """Each band's number and its words, in the order of printing."""
    if len(bands.of_level):
        for band in range(2, bands.count):
            codes = np.flatnonzero(bands.of_level[2:] == band).tolist()
            yield band, " | ".join(map(feature.show, codes))
        yield OTHER, "any other"
    else:
        yield from enumerate(_stretches(bands, feature), start=bands.first_stretch)
        labels = dict(feature.code_labels)
        for band, code in enumerate(bands.codes, start=1):
            unlabelled = f"code {_exactly(feature, code)}"
            yield band, labels.get(float(str(code)) + feature.offset, unlabelled)
    yield MISSING, "missing"


def _stretches(bands: Bands, feature: Feature) -> list[str]:
    if not len(bands.edges):
        return ["any other"]
    if feature.sources[0].kind == "flag":
        return [feature.show(0), feature.show(1)]
    edges = [_exactly(feature, edge) for edge in bands.edges]
    inner = [f"from {low} to under {high}" for low, high in pairwise(edges)]
    return [f"under {edges[0]}", *inner, f"from {edges[-1]} up"]


def _exactly(feature: Feature, value: np.float32) -> str:
    shortest = float(str(value))
    return f"{shortest:.10g}" if feature.part or feature.is_text else feature.show(shortest, 15)

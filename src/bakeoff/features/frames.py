"""Encoded rows in the forms that a scikit-learn classifier can be given."""

from typing import Literal

import numpy as np
import pandas as pd

from bakeoff.features.encoding import Encoded

# Two arrays, then DataFrames: the features as they are, with categories as pandas' own or as text;
# and the dense view with names.
View = Literal["dense", "ordinal", "features", "features as text", "named dense"]
AS_THEY_ARE: tuple[View, ...] = ("features", "features as text")
# Each feature's name, with its categories; a number has none.
FeatureLabels = tuple[tuple[str, tuple[str, ...]], ...]


def estimator_input(rows: Encoded, view: View, columns: FeatureLabels) -> np.ndarray | pd.DataFrame:
    if view in AS_THEY_ARE:
        table = _features(rows, columns)
        as_text = [name for name, labels in columns if labels and view == "features as text"]
        return table.astype(dict.fromkeys(as_text, object))
    if view == "named dense":
        return pd.DataFrame(rows.dense.astype(float), columns=_dense_names(rows, columns))
    return (rows.dense if view == "dense" else rows.ordinal).astype(float)


def _features(rows: Encoded, columns: FeatureLabels) -> pd.DataFrame:
    """Numbers with their gaps, and categories as pandas' own. An unseen category is a gap."""
    table = {}
    for (name, labels), values in zip(columns, rows.X.T, strict=True):
        if labels:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            table[name] = pd.Categorical.from_codes(codes, list(labels))
        else:
            table[name] = values.astype(float)
    return pd.DataFrame(table)


def _dense_names(rows: Encoded, columns: FeatureLabels) -> list[str]:
    encoder = rows.encoder
    names = [columns[k][0] for k in encoder.numbers]
    names += [f"{columns[k][0]} is missing" for k in np.flatnonzero(encoder.gappy)]
    for category, level in zip(*encoder.slot_levels, strict=True):
        name, labels = columns[encoder.categories[category]]
        names.append(f"{name} = {labels[level - 2]}" if level else f"{name} is missing")
    return names

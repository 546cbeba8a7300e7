"""Why a row scored as it did, in the client's own column names and values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.features.feature import Feature
from bakeoff.features.layout import Layout
from bakeoff.models.fitted import Fitted
from bakeoff.tables.cells import Cells, texts

REASONS = 3
MIN_EFFECT = 0.01  # log-odds; anything smaller is no reason
BLOCK = 50_000


def give_reasons(
    fitted: Fitted,
    layout: Layout,
    cells: Mapping[str, Cells],
    typed: Mapping[str, np.ndarray],
    day: float,
    explained: np.ndarray,
    flagged: np.ndarray,
) -> np.ndarray:
    """Three texts per row, empty where there is none or the row is not among `explained`.

    A flagged row gets what raises its risk most; any other, what moves it most either way.
    """
    reasons = np.full((len(flagged), REASONS), "", dtype=object)
    for start in range(0, len(explained), BLOCK):
        rows = explained[start : start + BLOCK]
        block = {name: values[rows] for name, values in typed.items()}
        parts = fitted.contributions(layout.matrix(block, day))
        raised = flagged[rows] & (parts.max(axis=1) >= MIN_EFFECT)
        weight = np.where(raised[:, None], parts, np.abs(parts))
        top = np.argsort(-weight, axis=1, kind="stable")[:, :REASONS]
        top[np.take_along_axis(weight, top, axis=1) < MIN_EFFECT] = -1
        for k in np.unique(top[top >= 0]):
            row, rank = np.nonzero(top == k)
            feature = layout.features[k]
            shown = _show(feature, feature.values(block, day)[row], cells, rows[row])
            effect = np.where(parts[row, k] > 0, " raises the risk", " lowers the risk").astype(
                object
            )
            reasons[rows[row], rank] = f"{feature.name} = " + shown + effect
    return reasons


def _show(
    feature: Feature, values: np.ndarray, cells: Mapping[str, Cells], rows: np.ndarray
) -> np.ndarray:
    unique, position = np.unique(values, return_inverse=True)
    shown = np.array([feature.show(value, digits=10) for value in unique], dtype=object)[position]
    if (unseen := feature.is_unseen(values)).any():
        shown[unseen] = texts(pd.Series(cells[feature.columns[0]]).iloc[rows[unseen]]) + " (new)"
    return shown

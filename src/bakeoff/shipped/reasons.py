"""Why a row scored as it did, in the client's own column names and values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from bakeoff.features.feature import Feature
from bakeoff.features.layout import Layout
from bakeoff.models.effects import EffectModel
from bakeoff.models.fitted import Fitted
from bakeoff.shipped.deciding import Texts
from bakeoff.tables.cells import Cells, texts

MIN_EFFECT = 0.01  # log-odds; anything smaller is no reason
BLOCK = 50_000
OPENING = 40  # characters of a free text
EFFECT_SCALE = 10  # so that a tenth of a point of effect is a reason


@dataclass(frozen=True)
class ReasonRules:
    count: int = 3
    never: tuple[int, ...] = ()  # the features that may not be a reason
    alike: tuple[tuple[int, ...], ...] = ()  # sets of features that together give one reason


class Explainer(NamedTuple):
    parts: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from features and positions in a batch
    ways: tuple[str, str]  # what a part below 0 does, and one above


def of_risks(fitted: Fitted, word: str) -> Explainer:
    return Explainer(
        lambda X, _: fitted.contributions(X), (f" lowers the {word}", f" raises the {word}")
    )


def of_effects(effect: EffectModel, left_alone: Fitted, arms: np.ndarray, sign: int) -> Explainer:
    """Of each row's own arm, counted from 1. `sign` is that of the change which is wanted."""

    def parts(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        found = np.zeros(X.shape)
        for arm in np.unique(arms[rows][arms[rows] > 0]):
            own = arms[rows] == arm
            found[own] = effect.contributions(X[own], left_alone, arm - 1)
        return sign * EFFECT_SCALE * found

    return Explainer(parts, (" makes acting help less", " makes acting help more"))


def give_reasons(
    explainer: Explainer,
    rules: ReasonRules,
    layout: Layout,
    cells: Mapping[str, Cells],
    typed: Mapping[str, np.ndarray],
    X: np.ndarray,
    day: float,
    explained: np.ndarray,
    flagged: np.ndarray,
) -> list[Texts]:
    """A column for each reason, empty where there is none or the row is not among `explained`.

    A flagged row gets what raises its risk most; any other, what moves it most either way.
    """
    said = [""]
    chosen = np.zeros((rules.count, len(flagged)), dtype=np.intp)  # positions in all that is said
    for start in range(0, len(explained), BLOCK):
        rows = explained[start : start + BLOCK]
        parts = explainer.parts(X[rows], rows)
        parts[:, list(rules.never)] = 0
        for members in rules.alike:
            parts[:, members] = _pooled(parts[:, members])
        top = _strongest(parts, flagged[rows], rules.count)
        for k in np.unique(top[top >= 0]):
            rank, row = np.nonzero(top == k)
            feature = layout.features[k]
            values = feature.values({name: typed[name][rows[row]] for name in feature.columns}, day)
            shown, value = _show(feature, values, cells, rows[row])
            chosen[rank, rows[row]] = len(said) + 2 * value + (parts[row, k] > 0)
            said += [f"{feature.title} = {each}{way}" for each in shown for way in explainer.ways]
    return [Texts(said, positions) for positions in chosen]


def _pooled(parts: np.ndarray) -> np.ndarray:
    """In each row, the sum of the parts goes to the one that does most in that direction."""
    total, pooled = parts.sum(axis=1), np.zeros_like(parts)
    pooled[np.arange(len(parts)), (parts * total[:, None]).argmax(axis=1)] = total
    return pooled


def _strongest(parts: np.ndarray, flagged: np.ndarray, count: int) -> np.ndarray:
    """Reasons by rows: the feature, or -1 for none."""
    raised = flagged & (parts.max(axis=1) >= MIN_EFFECT)
    weight, rows = np.where(raised[:, None], parts, np.abs(parts)), np.arange(len(parts))
    top = np.empty((count, len(parts)), dtype=np.intp)
    for rank in range(count):
        best = weight.argmax(axis=1)
        top[rank] = np.where(weight[rows, best] >= MIN_EFFECT, best, -1)
        weight[rows, best] = 0
    return top


def _show(
    feature: Feature, values: np.ndarray, cells: Mapping[str, Cells], rows: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The distinct values in words, and each row's position among them."""
    position, unique = (
        (np.zeros(1, dtype=np.intp), values)
        if len(values) == 1
        else pd.factorize(values, use_na_sentinel=False)
    )
    shown = [feature.show(value, _digits(value)) for value in unique.tolist()]
    as_typed = ~np.isnan(values) if feature.is_text else feature.is_unseen(values)
    if as_typed.any():
        position[as_typed] = len(shown) + np.arange(np.count_nonzero(as_typed))
        own = texts(pd.Series(cells[feature.columns[0]]).iloc[rows[as_typed]])
        shown += [_opening(cell) if feature.is_text else f"{cell} (new)" for cell in own]
    return shown, position


def _digits(value: float) -> int:
    """Enough for two decimals, and at least four."""
    return max(4, len(f"{abs(value):.0f}") + 2)


def _opening(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line[:OPENING]}{'…' * (len(line) > OPENING)}”"

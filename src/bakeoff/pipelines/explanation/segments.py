"""The champion's test results by protected column and by leading segment."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.parameters import Label
from bakeoff.pipelines.handoffs import Development, OpenedRows
from bakeoff.stats.bands import Show, by_span, equal_bands
from bakeoff.stats.intervals import Estimate, bootstrap, rate_estimate, weighted_means
from bakeoff.stats.metrics import Resampler, ratio
from bakeoff.tables.schema import UNSEEN, Column
from bakeoff.tables.words import meaning

MAX_LEVELS = 10
SMALL_ROWS, SMALL_EVENTS = 50, 10


class Segmenter(NamedTuple):
    values: np.ndarray
    is_category: bool
    show: Show
    protected: bool


def named_segmenters(opened: OpenedRows, development: Development) -> dict[str, Segmenter]:
    """The protected columns, and the segments of the settings."""
    test = opened.sealed
    values = test.schema.read(test.cells).values
    columns = {name: test.schema[name] for name in (*test.protected, *test.segments)}
    return {
        name: Segmenter(
            values[name],
            column.kind == "category",
            _labelled(column, development),
            name in test.protected,
        )
        for name, column in columns.items()
    }


def _labelled(column: Column, development: Development) -> Show:
    labels = development.labels.get(column.name, Label()).values
    texts = {meaning(value): text for value, text in labels.items()}
    return lambda value, digits: texts.get(meaning(column.show(value)), column.show(value, digits))


def choose_segmenters(
    opened: OpenedRows, development: Development, importance: pd.DataFrame
) -> dict[str, Segmenter]:
    """The protected columns and the named segments, or else the champion's leading category."""
    test, X, segmenters = opened.sealed, opened.X, named_segmenters(opened, development)
    if not test.segments:
        features = {
            feature.name: (k, feature) for k, feature in enumerate(development.layout.features)
        }
        ranked = [(*features[row.feature], row.noise) for row in importance.itertuples()]
        k, feature, _ = next((r for r in ranked if r[1].labels and not r[2]), ranked[0])
        segmenters[feature.name] = Segmenter(X[:, k], bool(feature.labels), feature.show, False)
    return segmenters


def segment_table(
    segmenters: Mapping[str, Segmenter],
    risk: np.ndarray,
    act: np.ndarray | None,
    rows: Rows,
    is_adverse: bool = False,
) -> pd.DataFrame:
    """A row per column and level. Each ratio is to the highest such rate of a level with 50 rows.

    The gaps in error rates are to the level with the highest `favourable_rate`.
    """
    records = []
    for column, segmenter in segmenters.items():
        levels = levels_of(segmenter)
        events = {label: int(rows.y[inside].sum()) for label, inside in levels.items()}
        small = {
            label: inside.sum() < SMALL_ROWS
            or min(events[label], inside.sum() - events[label]) < SMALL_EVENTS
            for label, inside in levels.items()
        }
        found = _measure(levels, risk, act, rows, is_adverse)
        for label, inside in levels.items():
            record = {"column": column, "protected": segmenter.protected, "level": label}
            record |= {"rows": int(inside.sum()), "events": events[label], "small": small[label]}
            for (owner, figure), (value, low, high) in found.items():
                if owner == label:
                    record |= {figure: value, f"{figure}_low": low, f"{figure}_high": high}
            records.append(record)
    return pd.DataFrame(records)


def _measure(
    levels: dict[str, np.ndarray],
    risk: np.ndarray,
    act: np.ndarray | None,
    rows: Rows,
    is_adverse: bool,
) -> dict[tuple[str, str], Estimate]:
    per_row = {"observed": rows.y, "predicted": risk}
    if act is not None:
        favoured = ~act if is_adverse else act
        per_row |= {"action_rate": act, "favourable_rate": favoured, "hits": act * rows.y}
    # By rows alone: the group that fares best is often the one with few events.
    large = [label for label in levels if levels[label].sum() >= SMALL_ROWS] or list(levels)

    def highest(values: np.ndarray) -> str:
        return max(
            large,
            key=lambda label: np.average(
                values[levels[label]], weights=rows.take(levels[label]).weights
            ),
        )

    references = {} if act is None else {"action": highest(act), "favourable": highest(favoured)}
    positions = {label: np.flatnonzero(inside) for label, inside in levels.items()}
    resamplers = {label: Resampler(rows.y[own], risk[own]) for label, own in positions.items()}
    means_under = {
        label: weighted_means({name: values[own] for name, values in per_row.items()})
        for label, own in positions.items()
    }

    def figures(weights: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
        found: dict[tuple[str, str], np.ndarray] = {}
        for label, inside in positions.items():
            own = weights.take(inside, axis=1)
            means = means_under[label](own) | {"roc_auc": resamplers[label].ranking(own).roc_auc()}
            means["calibration_gap"] = means["observed"] - means["predicted"]
            if references:
                hits = means.pop("hits")
                means["false_alarm_rate"] = ratio(
                    means["action_rate"] - hits, 1 - means["observed"]
                )
                means["miss_rate"] = 1 - ratio(hits, means["observed"])
            found |= {(label, figure): values for figure, values in means.items()}
        for label in levels if references else ():
            for kind, reference in references.items():
                found[label, f"{kind}_ratio"] = ratio(
                    found[label, f"{kind}_rate"], found[reference, f"{kind}_rate"]
                )
            for error in ("false_alarm", "miss"):
                found[label, f"{error}_gap"] = (
                    found[label, f"{error}_rate"] - found[references["favourable"], f"{error}_rate"]
                )
        return found

    draws = bootstrap(figures, len(risk), rows.groups, weights=rows.weights, resamples=400)
    found = {key: draw.estimate() for key, draw in draws.items()}
    rates = {"observed": (rows.y, True)}
    if act is not None:
        rates |= {"action_rate": (act, True), "favourable_rate": (favoured, True)}
        rates |= {"false_alarm_rate": (act, rows.y == 0), "miss_rate": (~act, rows.y == 1)}
    # Resampling finds no doubt in a rate of 0 or 1, however few the rows.
    for (label, inside), (name, (values, among)) in product(levels.items(), rates.items()):
        if len(np.unique(own := values[inside & among])) == 1:
            found[label, name] = rate_estimate(1.0 * own, rows.take(inside & among).weights)
            if name == "observed":
                gap = np.subtract(found[label, name], found[label, "predicted"].value)
                found[label, "calibration_gap"] = Estimate(*gap)
    return found


def levels_of(segmenter: Segmenter) -> dict[str, np.ndarray]:
    """Each level's rows: the commonest categories, each of a few values, or quartiles."""
    values, show = segmenter.values, segmenter.show
    filled = ~np.isnan(values)
    seen, counts = np.unique(values[filled], return_counts=True)
    if segmenter.is_category or len(seen) <= 6:
        common = np.sort(seen[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
        if segmenter.is_category:
            common = common[common != UNSEEN]
        levels = by_span([values == value for value in common], values, show)
        levels["(others)"] = filled & ~np.isin(values, common)
    else:
        levels = by_span(equal_bands(values, filled, 4), values, show)
    levels["(missing)"] = ~filled
    return {label: inside for label, inside in levels.items() if inside.any()}

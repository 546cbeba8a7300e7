"""Of an experiment: what the champion's effects follow, and what acting did in each segment."""

import numpy as np
import pandas as pd

from bakeoff.models.explaining.subject import Tables
from bakeoff.pipelines.explanation.by_value import LEAST_SHARE, effect_by_value
from bakeoff.pipelines.explanation.segments import Segmenter, levels_of, named_segmenters
from bakeoff.pipelines.handoffs import Development, OpenedRows, Shortlist
from bakeoff.stats.effects import mean_among

ROWS = 600  # on which the drivers are found
DRIVERS = 4
LEADING = 2  # features to break the effects down by
MINOR = 0.2  # of the foremost feature's part


def explain_effects(shortlist: Shortlist, opened: OpenedRows, development: Development) -> Tables:
    drivers, segmenters = _drivers(shortlist, development), named_segmenters(opened, development)
    features = {each.name: (k, each) for k, each in enumerate(development.layout.features)}
    for name in drivers.loc[~drivers["noise"], "feature"].head(LEADING):
        k, feature = features[name]
        segmenters.setdefault(
            name, Segmenter(opened.X[:, k], bool(feature.labels), feature.show, False)
        )
    tables = {
        "effect_drivers": drivers,
        "effect_by_value": _by_value(drivers, shortlist, development),
        "effect_segments": _by_segment(segmenters, opened, development),
    }
    return {name: table for name, table in tables.items() if len(table)}


def _drivers(shortlist: Shortlist, development: Development) -> pd.DataFrame:
    """`spread` is the deviation of a feature's part in the effect, for the arm where it is most."""
    winner, X = shortlist.winner, development.X[development.rows.typical(ROWS)]
    assert winner.effect is not None
    arms = range(len(winner.effect.arms))
    by_arm = [winner.effect.contributions(X, winner.fitted, k).std(axis=0) for k in arms]
    spread = np.max(by_arm, axis=0)
    table = pd.DataFrame(
        {
            "model": shortlist.champion,
            "feature": [feature.name for feature in development.layout.features],
            "arm": np.array(winner.effect.arms)[np.argmax(by_arm, axis=0)],
            "spread": spread,
            "noise": spread < MINOR * spread.max(),
        }
    )
    return table[spread > 0].sort_values("spread", ascending=False, ignore_index=True)


def _by_value(
    drivers: pd.DataFrame, shortlist: Shortlist, development: Development
) -> pd.DataFrame:
    """For the leading drivers, each under the arm where it matters most. All is out of fold."""
    winner, features, tables = shortlist.winner, development.layout.features, []
    assert winner.effect is not None and winner.effects is not None
    for arm, own in drivers[~drivers["noise"]].head(DRIVERS).groupby("arm"):
        effects = winner.effects[winner.effect.arms.index(arm)]
        tried = shortlist.held_out[~np.isnan(effects)]
        leading = {k: each for k, each in enumerate(features) if each.name in set(own["feature"])}
        table = effect_by_value(
            effects[~np.isnan(effects)], leading, development.X[tried], development.rows.take(tried)
        )
        # Of all arms' variance, so that an arm whose effect hardly differs does not lead.
        weight = np.nanvar(effects) / np.nanvar(winner.effects, axis=1).sum()
        tables.append(table.assign(share=table["share"] * weight, arm=arm))
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables).sort_values(
        "share", ascending=False, kind="stable", ignore_index=True
    )
    return table[table["share"] >= LEAST_SHARE]


def _by_segment(
    segmenters: dict[str, Segmenter], opened: OpenedRows, development: Development
) -> pd.DataFrame:
    experiment, rows, records = development.experiment, opened.sealed.rows, []
    assert experiment and opened.effects is not None and opened.observed is not None
    for column, segmenter in segmenters.items():
        for level, inside in levels_of(segmenter).items():
            acted = (
                np.nan
                if opened.choice is None
                else mean_among(opened.choice > 0, rows, inside).value
            )
            for k, arm in enumerate(experiment.treated):
                among = inside & rows.comparable[k] & ~np.isnan(opened.effects[k])
                if rows.had(0)[among].any() and rows.had(k + 1)[among].any():
                    observed = mean_among(opened.observed[k + 1] - opened.observed[0], rows, among)
                    predicted = mean_among(opened.effects[k], rows, among).value
                    records.append(
                        (
                            column,
                            segmenter.protected,
                            level,
                            arm,
                            among.sum(),
                            predicted,
                            *observed,
                            acted,
                        )
                    )
    names = [
        "column",
        "protected",
        "level",
        "arm",
        "rows",
        "predicted",
        "observed",
        "low",
        "high",
        "action_rate",
    ]
    return pd.DataFrame(records, columns=names)

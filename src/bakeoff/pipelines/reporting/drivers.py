"""Which way each leading feature moves the risk, or the effect of acting."""

import numpy as np
import pandas as pd

from bakeoff.models.explaining.subject import Tables
from bakeoff.pipelines.reporting.summary import Driver
from bakeoff.stats.effects import HARM

RARE = 0.01  # of the rows: a smaller band is no example to give
MOSTLY = 0.7  # of a band: with fewer harmed, its average may come from another group within it
WIGGLE = 0.25  # a turn of less than this share of the whole move does not change the direction


def find_drivers(explanations: Tables, sign: int) -> list[Driver]:
    """`sign` is that of an effect that helps."""
    if "risk_by_value" in explanations:
        table = explanations["risk_by_value"]
        table = table.assign(value=table["risk"], height=table["risk"], arm=None, share_harmed=0)
    elif "effect_by_value" in explanations:
        table = explanations["effect_by_value"]
        harmed = table["share_lowered" if sign > 0 else "share_raised"]
        table = table.assign(
            value=table["effect"], height=sign * table["effect"], share_harmed=harmed
        )
    else:
        return []
    common = table[table["rows"] >= RARE * table.groupby("feature")["rows"].transform("sum")]
    drivers = [_driver(bands) for _, bands in common.groupby("feature") if len(bands) > 1]
    return sorted(drivers, key=lambda each: -each.share)


def _driver(bands: pd.DataFrame) -> Driver:
    feature, share, arm = bands[["feature", "share", "arm"]].iloc[0]
    ordered, shape = bands[bands["in_order"]], "levels"
    # Otherwise it is a gap or a code that matters, and not how high the number is.
    if len(ordered) > 1 and np.ptp(ordered["height"]) >= np.ptp(bands["height"]) / 2:
        bands, shape = ordered, shape_of(ordered["height"].to_numpy())
    places = {"rises": (-1, 0), "falls": (0, -1)}.get(
        shape, (bands["height"].argmax(), bands["height"].argmin())
    )
    most, least = ((bands["label"].iloc[k], bands["value"].iloc[k]) for k in places)
    is_harmed = (bands["height"] < -HARM) & (bands["share_harmed"] >= MOSTLY)
    harmed = bands.loc[is_harmed, "label"].tolist()
    return Driver(feature, share, shape, most, least, arm, harmed)


def shape_of(heights: np.ndarray) -> str:
    rise = np.max(heights - np.minimum.accumulate(heights))
    fall = np.max(np.maximum.accumulate(heights) - heights)
    if fall < WIGGLE * rise:
        return "rises"
    if rise < WIGGLE * fall:
        return "falls"
    lower_end = min(heights[0], heights[-1])
    return "dips" if lower_end - heights.min() >= WIGGLE * np.ptp(heights) else "uneven"

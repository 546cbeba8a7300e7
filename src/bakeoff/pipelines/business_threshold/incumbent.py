"""Putting the client's present rule on the scale of risk, so that it is priced as a model is."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from bakeoff.core.errors import InputError, listed
from bakeoff.core.rows import Rows
from bakeoff.features.encoding import level_of, smoothed_rates
from bakeoff.models.calibration import fit_calibration
from bakeoff.pipelines.handoffs import Incumbent, ranked_grades
from bakeoff.stats.comparison import auc_noise
from bakeoff.stats.metrics import roc_auc
from bakeoff.tables.schema import Column
from bakeoff.tables.words import fold, meaning

MOST_GRADES = 100
PRIOR_ROWS = 10  # the risk of a missing score is pulled towards the event rate, as by so many rows


def fit_incumbent(column: Column, values: np.ndarray, rows: Rows, acts: Sequence[str]) -> Incumbent:
    """Of two values, the riskier one is taken as the decision to act, unless `acts` names some."""
    ranks = _order_of_grades(column, values, rows) if column.kind == "category" else None
    found = _fit_score(column.name, values if ranks is None else ranked_grades(ranks, values), rows)
    found, seen = replace(found, ranks=ranks), np.unique(values[~np.isnan(values)])
    known = {meaning(column.show(value, 15)): value for value in seen[:MOST_GRADES].tolist()}
    if strange := [each for each in acts if meaning(each) not in known]:
        raise InputError(
            f"data.incumbent_acts names {listed(strange)}, which '{column.name}' does not have "
            "among "
            f"{listed(column.show(value, 15) for value in seen[:MOST_GRADES])}. For a cut in a "
            "score, make the decision a column "
            "in data.derived."
        )
    chosen = [known[meaning(each)] for each in acts]
    if not chosen and len(seen) == 2:
        chosen = [seen[found.risk(seen).argmax()]]
    acted_on = {float(value): column.show(value, 15) for value in chosen}
    return replace(found, acts=acted_on, is_decision=len(seen) == 2)


def _order_of_grades(column: Column, codes: np.ndarray, rows: Rows) -> np.ndarray:
    """As they are spelt (A1, A2, B1), unless their event rates clearly disagree (low, high)."""
    if len(column.labels) > MOST_GRADES:
        raise InputError(
            f"data.incumbent is '{column.name}', which has {len(column.labels):,} values that are "
            "no numbers: too many for a grade. If it is a score, set its type in data.types."
        )
    level, filled = level_of(codes), ~np.isnan(codes)
    rates = smoothed_rates(level, rows.y, len(column.labels) + 2, rows.y.mean())[2:]
    padded = [
        re.sub(r"\d+", lambda digits: digits[0].zfill(9), fold(each)) for each in column.labels
    ]
    by_spelling, by_rate = (
        np.argsort(np.argsort(each, kind="stable")).astype(float) for each in (padded, rates)
    )
    if len(np.unique(rows.y[filled])) < 2:
        return by_spelling
    spelt, rated = (
        abs(roc_auc(rows.y[filled], ranked_grades(each, codes[filled])) - 0.5)
        for each in (by_spelling, by_rate)
    )
    return by_rate if rated - spelt > auc_noise(rows.y[filled]) else by_spelling


def _fit_score(name: str, values: np.ndarray, rows: Rows) -> Incumbent:
    """The score may run either way, as credit scores do. Its order is kept."""
    y, filled = rows.y, ~np.isnan(values)
    weights = rows.take(filled).weights
    if len(np.unique(y[filled])) < 2:
        raise InputError(
            f"data.incumbent is '{name}', which is empty for one outcome or both. Fill it in."
        )
    seen, counts = np.unique(values[filled], return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / filled.sum()
    # Two far points keep values beyond the development rows' range in order.
    reach = 10 * (seen[-1] - seen[0]) + 1
    points = np.concatenate([[seen[0] - reach], seen, [seen[-1] + reach]])
    scores = np.concatenate([[logit(ranks[0]) - 1], logit(ranks), [logit(ranks[-1]) + 1]])
    scores *= 1 if roc_auc(y[filled], values[filled], weights) >= 0.5 else -1
    calibration = fit_calibration(
        "monotone", np.interp(values[filled], points, scores), y[filled], weights
    )
    gaps = ~filled * rows.all_weights / rows.all_weights.mean()
    when_missing = (gaps @ y + PRIOR_ROWS * rows.event_rate) / (gaps.sum() + PRIOR_ROWS)
    return Incumbent(points, scores, calibration, float(when_missing))

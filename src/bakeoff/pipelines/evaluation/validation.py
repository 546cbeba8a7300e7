"""What a validator asks for, and who changes sides between the present rule and the model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.core.weights import quantiles
from bakeoff.policy.allocation import best_first
from bakeoff.policy.amounts import Amounts
from bakeoff.stats.drift import stability_index
from bakeoff.stats.intervals import rate_estimate
from bakeoff.stats.metrics import ranked

BANDS, BAND_ROWS = 10, 20
CUTS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # shares of the rows


def separation(stages: Mapping[str, tuple[Rows, np.ndarray]]) -> pd.DataFrame:
    """Gini and KS of each stage's risks, and their stability index against the first stage's."""
    first, reference = next(iter(stages.values()))
    records = []
    for name, (rows, risk) in stages.items():
        ranking = ranked(rows.y, risk, rows.weights)
        index = stability_index(reference, risk, first.weights, rows.weights)
        records.append((name, len(rows), 2 * ranking.roc_auc()[0] - 1, ranking.ks()[0], index))
    return pd.DataFrame(records, columns=["stage", "rows", "gini", "ks", "stability_index"])


def score_bands(rows: Rows, risk: np.ndarray, points: np.ndarray | None) -> pd.DataFrame:
    """About equal bands, riskiest first."""
    count = int(np.clip(len(rows) // BAND_ROWS, 2, BANDS))
    band = np.searchsorted(quantiles(risk, np.arange(1, count) / count, rows.weights), risk)
    records = []
    for inside in (band == k for k in np.unique(band)[::-1]):
        own = rows.take(inside)
        record = {"risk_from": risk[inside].min(), "risk_to": risk[inside].max()}
        if points is not None:
            record |= {"score_from": points[inside].min(), "score_to": points[inside].max()}
        record |= {
            "rows": len(own),
            "events": own.y.sum(),
            "predicted": np.average(risk[inside], weights=own.weights),
        }
        observed, low, high = rate_estimate(own.y, own.weights)
        records.append(record | {"observed": observed, "low": low, "high": high})
    return pd.DataFrame(records)


def cut_offs(
    rows: Rows, risk: np.ndarray, points: np.ndarray | None, amounts: Amounts | None
) -> pd.DataFrame:
    """What follows from acting on all rows from a `risk` up, or up to a `score`."""
    weights, records = rows.all_weights, []
    gain = None if amounts is None else amounts.gain(rows.y)
    cuts = np.quantile(risk, 1 - np.array(CUTS), weights=weights, method="inverted_cdf")
    for cut in np.unique(cuts)[::-1]:
        act = risk >= cut
        if not act.all():
            record = {"risk": cut} | ({} if points is None else {"score": points[act].max()})
            record |= {
                "acted_share": np.average(act, weights=weights),
                "event_rate_acted": rows.take(act).event_rate,
                "event_rate_rest": rows.take(~act).event_rate,
                "events_reached": weights @ (act * rows.y) / (weights @ rows.y),
            }
            if gain is not None and gain.ndim == 1:  # several actions have no one profit
                record["profit_per_1000"] = 1000 * np.average(act * gain, weights=weights)
            records.append(record)
    return pd.DataFrame(records)


def swaps(
    rows: Rows, risk: np.ndarray, ours: np.ndarray | None, theirs: np.ndarray, lots: np.ndarray
) -> pd.DataFrame:
    """Who is acted on by `both`, the `model only`, the `present rule only` or `neither`.

    The model acts by its `policy`, if it has one, and on the `same number` of rows as the rule.
    """
    weights, order = rows.all_weights, best_first(risk, lots)
    as_many = np.zeros(len(rows), dtype=bool)
    as_many[order[np.cumsum(weights[order]) <= weights @ theirs * (1 + 1e-9)]] = True
    records = []
    acts = {"same number": as_many} if ours is None else {"policy": ours, "same number": as_many}
    for at, act in acts.items():
        sides = {
            "both": act & theirs,
            "model only": act & ~theirs,
            "present rule only": ~act & theirs,
            "neither": ~act & ~theirs,
        }
        for name, inside in sides.items():
            rate = rate_estimate(rows.y[inside], weights[inside]) if inside.any() else [np.nan] * 3
            records.append(
                (
                    at,
                    name,
                    inside.sum(),
                    np.average(inside, weights=weights),
                    rows.y[inside].sum(),
                    *rate,
                )
            )
    return pd.DataFrame(
        records,
        columns=["at", "acted_on_by", "rows", "share", "events", "event_rate", "low", "high"],
    )

"""Whether the rows agree with each direction, once the other columns are allowed for."""

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.core.rows import evenly_spaced
from bakeoff.pipelines.handoffs import Development, Shortlist
from bakeoff.stats.intervals import Z

BANDS, BAND_EVENTS = 8, 25
ROWS = 20_000
BY_CHANCE = 0.05  # that any direction is doubted wrongly


def direction_table(shortlist: Shortlist, development: Development) -> pd.DataFrame:
    """A row per band of each such feature, from out-of-fold rows.

    `effect` is the band's part in the log-odds: the champion's, plus what it leaves unexplained
    there. The two bands that most clearly go against the direction, if any do, have `disagrees`.
    """
    sample = evenly_spaced(len(shortlist.held_out), at_most=ROWS)
    held, risk, rules = (
        shortlist.held_out[sample],
        shortlist.winner.risk[sample],
        development.layout.rules,
    )
    X, rows, tables = development.X[held], development.rows.take(held), []
    parts, weights = shortlist.winner.fitted.contributions(X), rows.all_weights
    errors, curvature = weights * (rows.y - risk), weights * risk * (1 - risk)
    count = int(np.clip(rows.rarer_outcome_count // BAND_EVENTS, 2, BANDS))
    for k in np.flatnonzero(rules.directions).tolist():
        feature, values = development.layout.features[k], X[:, k]
        own = ~np.isnan(values) & ~np.isin(values, np.array(rules.codes_of(k), dtype=np.float32))
        if not own.any():
            continue
        edges = np.quantile(values[own], np.arange(1, count) / count, method="lower")
        band, records = (
            np.searchsorted(
                edges[edges < values[own].max()] if np.ptp(values[own]) else [], values
            ),
            [],
        )
        if len(np.unique(values[own])) <= count:
            band = np.searchsorted(np.unique(values[own]), values)
        for inside in (own & (band == each) for each in np.unique(band[own])):
            mass = curvature[inside].sum()
            spread = max(np.sum(errors[inside] ** 2), mass * weights.min())
            span = " to ".join(
                dict.fromkeys(map(feature.show, (values[inside].min(), values[inside].max())))
            )
            effect = (curvature[inside] @ parts[inside, k] + errors[inside].sum()) / mass
            records.append(
                (span, inside.sum(), rows.take(inside).event_rate, effect, np.sqrt(spread) / mass)
            )
        table = pd.DataFrame(records, columns=["band", "rows", "observed", "effect", "error"])
        effect, error = table["effect"].to_numpy(), table.pop("error").to_numpy()
        # Earlier bands by later ones: how clearly the later lies the wrong way.
        wrong = np.triu(
            rules.direction(k) * (effect[:, None] - effect) / np.hypot(error[:, None], error)
        )
        pairs = max(len(table) * (len(table) - 1) / 2, 1) * np.count_nonzero(rules.directions)
        ends = (
            np.unravel_index(wrong.argmax(), wrong.shape)
            if wrong.max() > -special.ndtri(BY_CHANCE / pairs)
            else ()
        )
        table = table.assign(
            low=effect - Z * error, high=effect + Z * error, disagrees=table.index.isin(ends)
        )
        table.insert(0, "direction", "up" if rules.direction(k) > 0 else "down")
        table.insert(0, "feature", feature.name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

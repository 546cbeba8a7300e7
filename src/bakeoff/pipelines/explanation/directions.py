"""Whether the rows agree with each direction, once the other columns are allowed for."""

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.core.rows import evenly_spaced
from bakeoff.pipelines.handoffs import Development, Shortlist
from bakeoff.stats.bands import by_span, equal_bands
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
    held, risk = shortlist.held_out[sample], shortlist.winner.risk[sample]
    X, rows, rules = development.X[held], development.rows.take(held), development.layout.rules
    parts, weights = shortlist.winner.fitted.contributions(X), rows.all_weights
    errors, curvature = weights * (rows.y - risk), weights * risk * (1 - risk)
    count = int(np.clip(rows.rarer_outcome_count // BAND_EVENTS, 2, BANDS))
    directed, tables = np.flatnonzero(rules.directions).tolist(), []
    for k in directed:
        feature, values = development.layout.features[k], X[:, k]
        own = ~np.isnan(values) & ~np.isin(values, np.array(rules.codes_of(k), dtype=np.float32))
        if not own.any():
            continue
        records = []
        for band, inside in by_span(_bands(values, own, count), values, feature.show).items():
            mass = curvature[inside].sum()
            spread = max(np.sum(errors[inside] ** 2), mass * weights.min())
            effect = (curvature[inside] @ parts[inside, k] + errors[inside].sum()) / mass
            observed = rows.take(inside).event_rate
            records.append((band, inside.sum(), observed, effect, np.sqrt(spread) / mass))
        table = pd.DataFrame(records, columns=["band", "rows", "observed", "effect", "error"])
        effect, error = table["effect"].to_numpy(), table.pop("error").to_numpy()
        ends = _clearest_fall(rules.direction(k) * effect, error, BY_CHANCE / len(directed))
        table = table.assign(
            low=effect - Z * error, high=effect + Z * error, disagrees=table.index.isin(ends)
        )
        table.insert(0, "direction", "up" if rules.direction(k) > 0 else "down")
        table.insert(0, "feature", feature.name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _bands(values: np.ndarray, own: np.ndarray, count: int) -> list[np.ndarray]:
    seen = np.unique(values[own])
    if len(seen) <= count:
        return [values == each for each in seen]
    return equal_bands(values, own, count)


def _clearest_fall(heights: np.ndarray, error: np.ndarray, by_chance: float) -> tuple[int, ...]:
    """An earlier band and a later one that is lower beyond chance, or none."""
    falls = np.triu((heights[:, None] - heights) / np.hypot(error[:, None], error))
    pairs = max(len(heights) * (len(heights) - 1) / 2, 1)
    if falls.max() <= -special.ndtri(by_chance / pairs):
        return ()
    return divmod(int(falls.argmax()), len(heights))

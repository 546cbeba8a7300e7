"""Permutation importance on test rows, which the champion did not train on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.features.encoding import Encoded
from bakeoff.features.feature import Feature
from bakeoff.pipelines.handoffs import Finalist, Shortlist
from bakeoff.stats.intervals import mean_estimate
from bakeoff.stats.metrics import log_losses

MAX_ROWS = 4000
MAX_FEATURES = 60  # of a wider table, the ones that the champion leans on most
SCREEN_ROWS = 500  # on which those are picked
SHUFFLED_ROWS = 45_000  # sets how often each feature is shuffled
NEGLIGIBLE = 0.002  # as a share of the model's log loss


def permutation_importance(
    shortlist: Shortlist, features: Sequence[Feature], X: np.ndarray, rows: Rows
) -> pd.DataFrame:
    """The rise in log loss when a feature is shuffled. The interval is over rows, or groups."""
    rng = np.random.default_rng(0)
    rarer = min(rows.y.mean(), 1 - rows.y.mean())
    kept = rng.permutation(len(X))[: int(max(MAX_ROWS, min(200 / rarer, 10 * MAX_ROWS)))]
    X, rows = X[kept], rows.take(kept)
    chosen = _leading(shortlist.winner, X)
    repeats = int(np.clip(SHUFFLED_ROWS // (len(X) * len(chosen)), 1, 10))
    typical = np.arange(len(X))[rows.typical(len(X))]
    donors = np.concatenate([rng.permutation(typical) for _ in range(repeats)])
    shuffled, y = np.tile(X, (repeats, 1)), np.tile(rows.y, repeats)

    model, records = shortlist.winner.fitted, []
    losses = log_losses(rows.y, model.risk(X))
    negligible = NEGLIGIBLE * np.average(losses, weights=rows.weights)
    for k in chosen:
        shuffled[:, k] = X[donors, k]
        rise = log_losses(y, model.risk(shuffled)).reshape(repeats, -1).mean(axis=0) - losses
        found = mean_estimate(rise, rows.groups, rows.weights)
        noise = found.low <= 0 or found.value < negligible
        records.append((shortlist.champion, features[k].name, *found, noise))
        shuffled[:, k] = np.tile(X[:, k], repeats)
    columns = ["model", "feature", "importance", "low", "high", "noise"]
    table = pd.DataFrame(records, columns=columns)
    return table.sort_values("importance", ascending=False, ignore_index=True)


def _leading(champion: Finalist, X: np.ndarray) -> np.ndarray:
    """The features to shuffle: all, or those that the champion's score moves with most."""
    fitted = champion.fitted
    seen = fitted.positions
    if len(seen) <= MAX_FEATURES:
        return seen
    sample = Encoded(fitted.encoder, X[:SCREEN_ROWS, seen])
    quick_to_split = [
        member
        for member, (candidate, _) in zip(fitted.members, champion.recipes, strict=True)
        if candidate.family.supports.reasons != "by substitution"
    ]
    if quick_to_split:
        heaviest = max(quick_to_split, key=lambda member: member.weight)
        reliance = heaviest.predictor.contributions(sample).std(axis=0)
    else:
        ordinal, scores = (
            np.nan_to_num(sample.ordinal - fitted.encoder.median),
            fitted.scores(X[:SCREEN_ROWS]),
        )
        reliance = np.abs((scores - scores.mean()) @ ordinal) / (ordinal.std(axis=0) + 1e-12)
    return np.sort(seen[np.argsort(-reliance, kind="stable")[:MAX_FEATURES]])

"""Permutation importance on test rows, which no finalist trained on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bakeoff.models.encoding import Encoded
from bakeoff.models.fitted import Fitted
from bakeoff.splits import Strata
from bakeoff.stats.intervals import mean_estimate
from bakeoff.stats.metrics import log_losses
from bakeoff.tables.features import Feature

MAX_ROWS = 4000
MAX_FEATURES = 60  # of a wider table, the ones that the champion leans on most
SHUFFLED_ROWS = 45_000  # per finalist; sets how often each feature is shuffled
NEGLIGIBLE = 0.002  # as a share of the model's log loss


def permutation_importance(
    models: Mapping[str, Fitted], features: Sequence[Feature], X: np.ndarray, strata: Strata
) -> pd.DataFrame:
    """The rise in log loss when a feature is shuffled. The interval is over rows, or groups."""
    rng = np.random.default_rng(0)
    rarer = min(strata.y.mean(), 1 - strata.y.mean())
    rows = rng.permutation(len(X))[: int(max(MAX_ROWS, min(200 / rarer, 10 * MAX_ROWS)))]
    X, strata = X[rows], strata.take(rows)
    chosen = _leading(next(iter(models.values())), X)
    repeats = int(np.clip(SHUFFLED_ROWS // (len(X) * len(chosen)), 1, 10))
    donors = np.concatenate([rng.permutation(len(X)) for _ in range(repeats)])
    shuffled, y = np.tile(X, (repeats, 1)), np.tile(strata.y, repeats)

    records = []
    for name, fitted in models.items():
        loss = log_losses(strata.y, fitted.risk(X))
        for k in chosen:
            shuffled[:, k] = X[donors, k]
            rise = log_losses(y, fitted.risk(shuffled)).reshape(repeats, -1).mean(axis=0) - loss
            shuffled[:, k] = np.tile(X[:, k], repeats)
            found = mean_estimate(rise, strata.groups)
            noise = found.low <= 0 or found.value < NEGLIGIBLE * loss.mean()
            records.append((name, features[k].name, *found, noise))
    table = pd.DataFrame(
        records, columns=["model", "feature", "importance", "low", "high", "noise"]
    )
    by_model = (
        part.sort_values("importance", ascending=False)
        for _, part in table.groupby("model", sort=False)
    )
    return pd.concat(by_model, ignore_index=True)


def _leading(fitted: Fitted, X: np.ndarray) -> np.ndarray:
    if X.shape[1] <= MAX_FEATURES:
        return np.arange(X.shape[1])
    X = X[:500]
    ordinal = np.nan_to_num(Encoded(fitted.encoder, X).ordinal - fitted.encoder.median)
    scores = fitted.scores(X)
    lean = np.abs((scores - scores.mean()) @ ordinal) / (ordinal.std(axis=0) + 1e-12)
    heaviest = max(fitted.members, key=lambda m: (hasattr(m.predictor, "contributions"), m.weight))
    if hasattr(heaviest.predictor, "contributions"):
        lean = heaviest.predictor.contributions(Encoded(fitted.encoder, X)).std(axis=0)
    return np.sort(np.argsort(-lean, kind="stable")[:MAX_FEATURES])

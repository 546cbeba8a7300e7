"""Whether the outcome moves with a date that the splits ignore."""

from dataclasses import replace

import numpy as np

from bakeoff.core.splits import has_both_classes, hold_out
from bakeoff.features.feature import is_long_ago
from bakeoff.pipelines.data_engineering.witness import MAX_FEATURES, Witness
from bakeoff.pipelines.handoffs import Development, Trend
from bakeoff.stats.comparison import auc_noise
from bakeoff.stats.intervals import mean_estimate

LATEST = 0.1  # the share of rows whose event rate is given
TESTED = 0.2  # and on which a model of the earlier ones is tried
SURE = 3.5  # standard errors
RATE_CHANGE = 0.15  # relative to the rarer outcome
AUC_DROP = 0.05
TREND_ROWS = 6000
MAX_DATES = 3


def usable_dates(dates: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Those that could say when a row arose."""
    return {
        name: moments
        for name, moments in dates.items()
        if np.isnan(moments).mean() < 0.1 and not is_long_ago(name, moments)
    }


def find_trend(development: Development, dates: dict[str, np.ndarray]) -> Trend | None:
    """For the date, among the fullest, by which the latest rows differ most clearly."""
    usable = usable_dates(dates)
    shifts = {name: _shift(development, moments) for name, moments in usable.items()}
    for name in sorted(shifts, key=lambda name: -shifts[name])[:MAX_DATES]:
        moments, rows = usable[name], development.rows
        latest = _latest(moments, LATEST)
        latest_auc, mixed_auc, z = _forward(development, moments)
        decays = z >= SURE and mixed_auc - latest_auc >= AUC_DROP
        if shifts[name] >= SURE or decays:
            return Trend(name, rows.event_rate, rows.take(latest).event_rate, latest_auc, mixed_auc)
    return None


def _latest(moments: np.ndarray, share: float) -> np.ndarray:
    return moments >= np.nanquantile(moments, 1 - share, method="higher")


def _shift(development: Development, moments: np.ndarray) -> float:
    """How clearly the later rows' event rate differs, in standard errors; 0 if only a little."""
    y, clearest = development.y, 0.0
    for share in (LATEST, 0.5):
        late = _latest(moments, share)
        if late.all():
            continue
        contrast = (y - y.mean()) * (late - late.mean()) / late.var()
        change = mean_estimate(contrast, development.rows.groups)
        if change.error and abs(change.value) >= RATE_CHANGE * min(y.mean(), 1 - y.mean()):
            clearest = max(clearest, abs(change.value) / change.error)
    return clearest


def _forward(development: Development, moments: np.ndarray) -> tuple[float, float, float]:
    """The AUC on the latest rows after training on earlier ones; with dates mixed; the gap's z.

    All are NaN where the rows are too few.
    """
    kept = np.random.default_rng(0).permutation(len(moments))[:TREND_ROWS]
    X, levels = development.X[kept, :MAX_FEATURES], development.layout.levels[:MAX_FEATURES]
    times = np.nan_to_num(moments[kept], nan=np.nanmin(moments))
    rows = replace(development.rows.take(kept), times=times)
    fold = hold_out(rows, TESTED, seed=0)
    mixed = Witness.across_folds(X, levels, rows)
    if mixed is None or len(fold.train) < len(fold.test) or not has_both_classes(rows, fold):
        return np.nan, np.nan, np.nan
    y = rows.y[fold.test]
    latest, usual = Witness(X, levels, rows, [fold]).ask().auc, mixed.ask().auc
    return latest, usual, (usual - latest) / auc_noise(y)

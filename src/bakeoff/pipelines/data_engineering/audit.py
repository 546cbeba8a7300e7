"""The audit: a decision and a reason for every column, and warnings about the table as a whole."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.features.feature import plan_features
from bakeoff.pipelines.data_engineering.leaks import Probe, find_leaks, sample_rows
from bakeoff.pipelines.data_engineering.roles import Roles, Ruling
from bakeoff.tables.schema import Schema

AUDIT_ROWS = 20_000
STRONG = 0.75
SMALL_EVENTS = 100


def audit_columns(
    schema: Schema, values: dict[str, np.ndarray], rows: Rows, roles: Roles
) -> pd.DataFrame:
    """A row per column, from development rows.

    Columns: `column`, `type`, `decision`, `reason`, `auc_alone`, `strong`, `missing` (a share).
    """
    candidates = [column for column in schema.columns if column.name not in roles.out]
    sampled = sample_rows(rows.y, AUDIT_ROWS)
    sample = {column.name: values[column.name][sampled] for column in candidates}
    audited = rows.take(sampled)
    probes = [
        Probe(feature, feature.values(sample), audited)
        for feature in plan_features(candidates, values)
    ]
    leaks = find_leaks(probes, roles.kept)
    records = []
    for column in schema.columns:
        own = [probe for probe in probes if column.name in probe.feature.columns]
        if column.name not in leaks:
            own = [probe for probe in own if not leaks.keys() & set(probe.feature.columns)]
        auc = max((probe.auc for probe in own), default=np.nan)
        if column.name in roles.out:
            ruling = roles.out[column.name]
        elif column.name in leaks:
            ruling = Ruling("leak", leaks[column.name])
        elif not own:
            ruling = Ruling("constant", "It gives nothing that varies among the development rows.")
        else:
            ruling = Ruling("used", _use(own, auc, column.name in roles.kept))
        records.append(
            {
                "column": column.name,
                "type": "yes/no" if column.kind == "flag" else column.kind,
                **ruling._asdict(),
                "auc_alone": auc,
                "strong": ruling.decision == "used" and auc >= STRONG,
                "missing": np.isnan(values[column.name]).mean(),
            }
        )
    return pd.DataFrame(records)


def _use(probes: Sequence[Probe], auc: float, kept: bool) -> str:
    feature = probes[0].feature
    if feature.part:
        parts = dict.fromkeys(
            p.feature.part if p.feature.is_calendar else "gaps to other dates" for p in probes
        )
        how = f"Gives {', '.join(map(str, parts))}."
    else:
        how = f"{len(feature.labels):,} categories." if feature.labels else "Used as it is."
    if kept:
        return f"Listed in data.keep. {how}"
    return f"Strong alone (AUC {auc:.2f}): is it known at decision time?" if auc >= STRONG else how


def sample_warnings(y: np.ndarray, test_rows: int) -> list[str]:
    """Imbalance and small samples, from the development rows' outcomes."""
    rarer = int(min(y.sum(), (1 - y).sum()))
    warnings = []
    if rarer < SMALL_EVENTS:
        warnings.append(
            f"Small sample: {len(y):,} development rows, {rarer:,} of them with the rarer outcome, "
            f"and {test_rows:,} test rows. Little can be concluded, and every interval is wide."
        )
    if rarer < 0.05 * len(y):
        warnings.append(
            f"The outcome is imbalanced: {y.mean():.1%} of development rows are events, so "
            "accuracy says little."
        )
    return warnings

"""The audit: a decision and a reason for every column, and warnings about the table as a whole."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.core.rows import Rows
from bakeoff.features.derived import Derived
from bakeoff.features.feature import Feature, plan_features
from bakeoff.features.history.recipe import Recipe
from bakeoff.pipelines.data_engineering import kinship
from bakeoff.pipelines.data_engineering.identifiers import Ruling
from bakeoff.pipelines.data_engineering.leaks import without
from bakeoff.pipelines.data_engineering.probes import Probe, sample_rows
from bakeoff.pipelines.data_engineering.roles import Roles
from bakeoff.pipelines.data_engineering.verdicts import judge
from bakeoff.tables.schema import Schema

AUDIT_ROWS = 20_000
STRONG = 0.75
SMALL_EVENTS = 100


def audit_columns(
    schema: Schema,
    values: dict[str, np.ndarray],
    rows: Rows,
    roles: Roles,
    day: float,
    derived: Derived,
    recipe: Recipe,
) -> pd.DataFrame:
    """A row per column, from development rows.

    Columns: `column`, `type`, `decision`, `reason`, `auc_alone`, `strong`, `missing` (a share), and
    for a column that the user is asked about, a quick model's `auc_with` and `auc_without` it.
    """
    # An excluded column can still expose its relatives, and an amount reaches every decision.
    excluded = {name for name, ruling in roles.out.items() if ruling.decision == "excluded"}
    # An amount's expression is no feature, so it answers through the numbers that it reads.
    amounts = derived.behind(roles.amounts.values())
    amounts -= {each.name for each in derived.formulas if each.name == each.text}
    amounts -= {name for name in amounts if schema[name].kind in ("category", "date")}
    audited = [
        column
        for column in schema.columns
        if column.name not in roles.out
        or column.name in amounts
        or (column.name in excluded and len(column.labels) < len(rows) / 10)
    ]
    sampled = sample_rows(rows.y, AUDIT_ROWS)
    sample = {column.name: values[column.name][sampled] for column in audited}
    on_rows = replace(rows.take(sampled), times=None, weights=None, fit_weights=None)
    probes = [
        Probe(f, f.values(sample), on_rows)
        for f in plan_features(audited, values, day, rows.groups)
    ]
    doubtful = kinship.open_to_doubt(probes, recipe)
    verdicts = judge(doubtful, roles.kept, {*roles.kept, *filter(None, [roles.time])}, excluded)
    leaks = kinship.settling_values(doubtful, recipe, roles.kept) | verdicts.rulings
    if recipe.outcome:
        answered = {*roles.kept, *roles.out, *kinship.timeless(schema, values, derived)}
        leaks = kinship.shown_as_of_today(probes, recipe, answered) | leaks
    leaks |= kinship.of_log_features(recipe, leaks, roles.kept)
    leaks = kinship.of_derived(derived, leaks, roles.kept) | leaks
    _check_amounts(roles, leaks, derived)
    rulings = kinship.of_derived(derived, roles.out, roles.kept) | leaks | roles.out

    by_column = defaultdict(list)
    for probe in probes:
        for name in probe.feature.columns:
            by_column[name].append(probe)
    records = []
    for column in schema.columns:
        own = by_column[column.name]
        own = own if column.name in rulings else without(own, rulings)
        auc = max((probe.auc for probe in own), default=np.nan)
        # A snapshot's features were cut at its date, so nobody needs to be asked about them.
        is_strong = auc >= STRONG and not (recipe.outcome and column.name in recipe.names)
        if column.name in rulings:
            ruling = rulings[column.name]
        elif not own:
            ruling = Ruling("constant", "It gives nothing that varies among the development rows.")
        else:
            ruling = Ruling("used", _use(own, auc, column.name in roles.kept, is_strong))
        with_it, without_it = verdicts.figures.get(column.name, (np.nan, np.nan))
        records.append(
            {
                "column": column.name,
                "type": "yes/no" if column.kind == "flag" else column.kind,
                **ruling._asdict(),
                "auc_alone": auc,
                "strong": ruling.decision == "used" and is_strong,
                "missing": np.isnan(values[column.name]).mean(),
                "auc_with": with_it,
                "auc_without": without_it,
            }
        )
    return pd.DataFrame(records)


def _check_amounts(roles: Roles, rulings: dict[str, Ruling], derived: Derived) -> None:
    for amount, name in roles.amounts.items():
        if roles.weight in derived.behind([name]):
            raise InputError(
                f"economics.{amount} reads '{roles.weight}', the weight, which no later row will "
                "have. Give the amount for one row; the weights are applied to it."
            )
        if name in rulings:
            raise InputError(
                f"economics.{amount} is '{name}', which seems to be known only after "
                f"the outcome. {rulings[name].reason} A policy priced by it would see the future. "
                "Use an amount that is known at decision time or, if this one is, list it in "
                "data.keep."
            )


def _use(probes: Sequence[Probe], auc: float, kept: bool, is_strong: bool) -> str:
    feature = probes[0].feature
    if feature.part:
        parts = dict.fromkeys(_part(probe.feature) for probe in probes)
        how = f"Gives {', '.join(map(str, parts))}."
    elif feature.is_text:
        how = "Free text, as one score learnt from its words."
    else:
        how = f"{len(feature.labels):,} categories." if feature.labels else "Used as it is."
    if kept:
        return f"Listed in data.keep. {how}"
    return f"Strong alone (AUC {auc:.2f}): is it known at decision time?" if is_strong else how


def _part(feature: Feature) -> str | None:
    if feature.part == "age":
        month = np.datetime64(int(feature.day), "s").astype("datetime64[M]")
        return f"an age in {month} (history.as_of sets when the rows were decided)"
    return feature.part if feature.is_calendar else "gaps to other dates"


def sample_warnings(rows: Rows, test_rows: int) -> list[str]:
    """From the development rows' outcomes."""
    if (rarer := rows.rarer_outcome_count) >= SMALL_EVENTS:
        return []
    return [
        f"Small sample: the models learnt from {len(rows):,} rows, {rarer:,} of them with the "
        f"rarer outcome, and were tested on {test_rows:,}. Little can be concluded."
    ]


def imbalance_notes(rows: Rows) -> list[str]:
    if min(rate := rows.event_rate, 1 - rate) >= 0.05:
        return []
    return [f"The outcome is imbalanced: the event rate is {rate:.1%}, so accuracy says little."]

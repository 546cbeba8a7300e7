"""From a table of cells to audited development rows and sealed test rows."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from bakeoff.core.digests import digest, hash_rows
from bakeoff.core.errors import InputError, listed
from bakeoff.core.rows import Rows
from bakeoff.features.derived import Derived
from bakeoff.features.feature import plan_features
from bakeoff.features.history.recipe import Recipe
from bakeoff.features.layout import Layout, hash_keys
from bakeoff.parameters import Data, Economics, Report, Split
from bakeoff.pipelines.data_engineering.annotating import annotated, column_labels
from bakeoff.pipelines.data_engineering.arms import check_enough
from bakeoff.pipelines.data_engineering.audit import audit_columns, imbalance_notes, sample_warnings
from bakeoff.pipelines.data_engineering.balance import check_random, check_unit_of_draw
from bakeoff.pipelines.data_engineering.dating import dating_column, snapshot_facts
from bakeoff.pipelines.data_engineering.grouping import Grouping, group_rows, groups_by
from bakeoff.pipelines.data_engineering.identifiers import ROW_COUNTER
from bakeoff.pipelines.data_engineering.logs import join_logs
from bakeoff.pipelines.data_engineering.profiles import ColumnProfile
from bakeoff.pipelines.data_engineering.proxies import find_proxies, sound_personal
from bakeoff.pipelines.data_engineering.roles import Roles, told_roles, with_found_roles
from bakeoff.pipelines.data_engineering.sealing import outcomes_to_look_at, seal
from bakeoff.pipelines.data_engineering.snapshots import for_folds
from bakeoff.pipelines.data_engineering.texts import rule_out, score_text
from bakeoff.pipelines.data_engineering.trend import find_trend
from bakeoff.pipelines.data_engineering.typed import TypedTable, type_columns, with_snapshots
from bakeoff.pipelines.handoffs import (
    Counts,
    Development,
    Experiment,
    Findings,
    Sampling,
    SealedRows,
)
from bakeoff.policy.policy import Policy
from bakeoff.shipped.ledger import RowSet
from bakeoff.tables.schema import Schema
from bakeoff.tables.target import Target
from bakeoff.tables.words import find_column

logger = logging.getLogger(__name__)
__all__ = ["audit_table", "build_features", "join_logs", "seal_test_rows", "type_columns"]


@dataclass(frozen=True)
class Unaudited:
    """The development rows with all their columns."""

    schema: Schema
    values: dict[str, np.ndarray]
    target: Target
    rows: Rows
    roles: Roles
    keys: pd.DataFrame  # the id and group columns
    coarse: bool
    data_checksum: str
    day: float
    encoding: str | None
    derived: Derived
    recipe: Recipe
    experiment: Experiment | None
    data: Data
    texts: dict[str, sparse.csr_array] = field(default_factory=dict)  # the n-grams of free text


def seal_test_rows(
    table: TypedTable, data: Data, split: Split, economics: Economics, report: Report
) -> tuple[Unaudited, SealedRows, Findings]:
    """Set the test rows aside. From here on, only `open_test_rows` sees them."""
    schema, values, data = table.schema, table.values, with_snapshots(data, table.recipe)
    roles = told_roles(table, data, split, economics)
    _check_amounts(table, economics)
    if economics.rest_days and not (roles.id or roles.group):
        raise InputError("economics.rest_days needs to know who a row is. Name data.id.")
    segments = [find_column(name, schema.names, "report.segments") for name in report.segments]
    seen = outcomes_to_look_at(table.cells, values, table.y, roles, split)
    roles, grouping = _find_structure(table, roles, seen, data)
    holdout = seal(table.cells, values, Rows(table.y, grouping.groups), roles, split)
    (train, test), rows = holdout.fold, holdout.rows.weighted(table.weights)
    if roles.are_snapshots:
        rows = for_folds(rows, train, pd.factorize(values[str(roles.id)])[0])
    experiment = None
    if arms := table.arms:
        # The draw makes every period a fair trial, so only the test keeps to the order in time.
        rows = arms.added_to(replace(rows, times=None))
        check_enough(arms.names, rows.take(train))
        experiment = Experiment(arms.treatment, arms.block, arms.names)
        if data.group is not False:
            check_unit_of_draw(experiment, schema.columns, values, rows)

    development_rows = rows.take(train)
    development = Unaudited(
        *_as_seen_in(train, schema, values),
        target=table.target,
        rows=development_rows,
        roles=roles,
        keys=table.cells[list({roles.id, roles.group} - {None})].iloc[train],
        coarse=grouping.coarse,
        day=table.day,
        encoding=table.encoding,
        derived=table.derived,
        recipe=table.recipe,
        experiment=experiment,
        data=data,
        data_checksum=digest(hash_rows([values[name] for name in sorted(values)]), table.y),
    )
    identity = RowSet.of(table.positions[test], table.y[test], _content_hashes(table, roles, test))
    test_rows = SealedRows(
        table.cells.iloc[test].reset_index(drop=True),
        rows.take(test),
        table.positions[test],
        identity,
        schema.only([*roles.protected, *segments]),
        roles.protected,
        tuple(segments),
    )
    warnings = (
        *sample_warnings(development_rows, len(test)),
        *grouping.warnings,
        *holdout.warnings,
        *_about_people(
            [name for name in schema.names if name not in {*roles.out, *roles.kept}], roles
        ),
    )
    # An example of a cell is given only from a column that may be a feature.
    unreadable = [note for name, note in table.unreadable.items() if name not in roles.out]
    findings = Findings(
        test_rows=identity,
        target=table.target,
        rows=Counts(len(train), len(test)),
        without_outcome=table.without_outcome,
        events=Counts(int(table.y[train].sum()), int(table.y[test].sum())),
        duplicates=grouping.duplicates,
        split=holdout.kind,
        group=roles.group,
        known_key=roles.known_key,
        time=roles.time,
        notes=(
            *table.notes,
            *unreadable,
            *grouping.notes,
            *holdout.notes,
            *imbalance_notes(development_rows),
            *warnings,
        ),
        warnings=warnings,
        event_rate=development_rows.event_rate,
        sampling=None
        if table.weights is None
        else Sampling(roles.weight, float(table.y.mean()), round(rows.all_weights[test].sum())),
        logs=[log.name for log in table.recipe.logs],
        snapshots=snapshot_facts(table, rows),
    )
    logger.info(
        "Rows: %s for development, %s sealed for the test", f"{len(train):,}", f"{len(test):,}"
    )
    for remark in table.remarks:
        logger.warning("Note: %s", remark)
    for note in findings.notes:
        logger.info("Note: %s", note)
    return _with_text_scores(development), test_rows, findings


def audit_table(unaudited: Unaudited) -> pd.DataFrame:
    """Decide on every column, with the outcomes of development rows only."""
    schema, roles = unaudited.schema, unaudited.roles
    open_ = [each for each in schema.columns if each.name not in roles.out]
    proxies = find_proxies(
        schema.only(roles.protected).columns, open_, unaudited.values, unaudited.day
    )
    revealing = {
        n: each.ruling for n, each in proxies.items() if each.reveals and n not in roles.kept
    }
    audit = audit_columns(
        unaudited.schema,
        unaudited.values,
        unaudited.rows,
        replace(roles, out=roles.out | revealing),
        unaudited.day,
        unaudited.derived,
        unaudited.recipe,
    )
    audit["proxy_of"] = (
        audit["column"].map({name: each.protected for name, each in proxies.items()}).astype("str")
    )
    audit["proxy_auc"] = (
        audit["column"].map({name: each.auc for name, each in proxies.items()}).astype(float)
    )
    dropped = audit[audit["decision"] != "used"]
    if len(dropped) == len(audit):
        reasons = ", ".join(
            f"'{row.column}' ({row.decision})" for row in dropped.head(12).itertuples()
        )
        raise InputError(
            f"The audit leaves no column to learn from: {reasons}. Name those that are known at "
            "decision time in data.keep."
        )
    logger.info("Columns: %d used, %d left out", len(audit) - len(dropped), len(dropped))
    for decision, columns in dropped.groupby("decision", sort=False)["column"]:
        logger.info("  %s: %s", decision, listed(columns))
    return audit


def build_features(unaudited: Unaudited, audit: pd.DataFrame, economics: Economics) -> Development:
    """The development rows as a matrix of the features that the audit let through."""
    used = unaudited.schema.only(audit.loc[audit["decision"] == "used", "column"])
    amounts = [find_column(name, unaudited.values, key) for key, name in economics.columns.items()]
    derived = unaudited.derived.only([*used.names, *amounts])
    needed = derived.behind([*used.names, *amounts])
    layout = Layout(
        unaudited.schema.only([*used.names, *amounts]),
        tuple(plan_features(used.columns, unaudited.values, unaudited.day, unaudited.rows.groups)),
        unaudited.target,
        unaudited.roles.id,
        unaudited.roles.group,
        derived,
        unaudited.recipe.only(needed),
    )
    layout = annotated(layout, unaudited.schema, unaudited.values, unaudited.data)
    incumbent = unaudited.roles.incumbent
    is_innocent = (audit["type"] == "date") & audit["decision"].isin(["used", "constant"])
    dates = {name: unaudited.values[name] for name in audit.loc[is_innocent, "column"]}
    dated = unaudited.roles.time or (None if unaudited.recipe.logs else dating_column(dates))
    # In a coarse table, equal features do not make two rows the same row.
    kinds = [
        "ids" if unaudited.coarse and layout.id else "rows",
        *(["groups"] if layout.group else []),
    ]
    texts = {name: ngrams for name, ngrams in unaudited.texts.items() if name in used.names}
    # A later run knows a row by its text's score under the shipped weights.
    as_read = unaudited.values | {
        column.name: column.score.of(texts[column.name]) for column in used.columns if column.score
    }
    development = Development(
        layout=layout,
        texts={k: texts[f.name] for k, f in enumerate(layout.features) if f.name in texts},
        X=layout.matrix(unaudited.values),
        rows=unaudited.rows,
        extra_columns={
            name: unaudited.values[name] for name in filter(None, [*amounts, incumbent, dated])
        },
        incumbent=unaudited.schema.only([incumbent]) if incumbent else None,
        incumbent_formula=next(
            (each.text for each in unaudited.derived.formulas if each.name == incumbent), None
        ),
        incumbent_acts=tuple(map(str, unaudited.data.incumbent_acts)),
        columns=tuple(unaudited.schema.names),
        labels=column_labels(unaudited.schema, unaudited.data),
        dated_by=unaudited.schema.only([dated]) if dated else None,
        fingerprints=layout.fingerprints(kinds, unaudited.keys, as_read),
        data_checksum=unaudited.data_checksum,
        encoding=unaudited.encoding,
        held=tuple(audit.loc[audit["decision"] == "held", "column"]),
        experiment=unaudited.experiment,
    )
    if unaudited.experiment:
        # What is left out for coming later may well differ by arm. All else came before the draw.
        is_earlier = audit["decision"].isin(["used", "constant", "protected", "time", "amount"])
        earlier = unaudited.schema.only([*audit.loc[is_earlier, "column"], *amounts]).columns
        check_random(
            unaudited.experiment,
            earlier,
            unaudited.values,
            development.X,
            layout,
            unaudited.rows,
        )
    if unaudited.roles.time:
        return development
    return replace(development, trend=find_trend(development, dates))


def _about_people(names: list[str], roles: Roles) -> list[str]:
    if roles.protected or not (found := sound_personal(names)):
        return []
    return [
        f"By its name, {listed(found)} may be a trait that decisions must not rest on. If so, "
        "list it in data.protected; if not, in data.keep."
    ]


def _find_structure(
    table: TypedTable, told: Roles, seen: np.ndarray, data: Data
) -> tuple[Roles, Grouping]:
    profiles = {c.name: ColumnProfile(c, table.values[c.name], seen) for c in table.schema.columns}
    # Counts and sums are no keys, and are often alike by chance: only the table's own columns tell.
    made = {name: profiles.pop(name) for name in (*table.recipe.names, *table.derived.names)}
    roles = with_found_roles(told, profiles, made, table.cells, data)
    features = [profile for name, profile in profiles.items() if name not in roles.out]
    if not features and made.keys() <= roles.out.keys():
        raise InputError(
            f"No column is left to learn from: {listed(roles.out)} cannot be features. Add "
            "columns, or name some in data.keep."
        )
    if roles.are_snapshots:
        return roles, Grouping()
    key = (profiles | made)[roles.group] if roles.group else None
    if not features:
        return roles, Grouping(groups_by(key) if key else None)
    grouping = group_rows(
        features, key, seek_copies=data.group is not False, own_holdout=bool(roles.test_column)
    )
    if grouping.coarse and table.recipe:  # the rows still differ in what their logs say
        grouping = replace(grouping, duplicates=0, notes=[])
    return roles, grouping


def _with_text_scores(unaudited: Unaudited) -> Unaudited:
    """Free text as cross-fitted scores, which the audit treats like any other number."""
    roles, values, texts = unaudited.roles, dict(unaudited.values), {}
    columns, out = {column.name: column for column in unaudited.schema.columns}, dict(roles.out)
    for name in roles.texts:
        text = score_text(columns[name], values[name], unaudited.rows)
        columns[name], values[name], texts[name] = text.column, text.scores, text.ngrams
        if name not in roles.kept and (ruling := rule_out(text, unaudited.rows.y)):
            out[name] = ruling
    schema = replace(unaudited.schema, columns=tuple(columns.values()))
    return replace(
        unaudited, schema=schema, values=values, texts=texts, roles=replace(roles, out=out)
    )


def _content_hashes(table: TypedTable, roles: Roles, positions: np.ndarray) -> np.ndarray:
    """A number for each of those rows that stays the same when other rows come and go."""
    columns = [table.y[positions]]
    # Another expression or window is another look at the same rows.
    made = {*table.derived.names, *table.recipe.names}
    for column in sorted(table.schema.columns, key=lambda column: column.name):
        if roles.out.get(column.name) == ROW_COUNTER or column.name in made:
            continue
        if column.kind == "category":
            columns.append(hash_keys(table.cells[column.name].iloc[positions]))
        else:
            columns.append(table.values[column.name][positions])
    return hash_rows(columns)


def _check_amounts(table: TypedTable, economics: Economics) -> None:
    """Refuse a faulty amount column now, before any model is fitted."""
    for amount, name in economics.columns.items():
        column = table.schema[find_column(name, table.schema.names, f"economics.{amount}")]
        if column.kind in ("category", "date"):
            raise InputError(f"economics.{amount} is '{name}', which does not give numbers.")
    economics.check_batch_size()
    if economics.given:
        arms = table.arms.names[1:] if table.arms else ()
        Policy.at_break_even(economics, arms).amounts(table.values)


def _as_seen_in(
    rows: np.ndarray, schema: Schema, values: dict[str, np.ndarray]
) -> tuple[Schema, dict[str, np.ndarray]]:
    """Those rows' values, under a schema that knows no category but theirs."""
    columns, taken = [], {name: column[rows] for name, column in values.items()}
    for column in schema.columns:
        codes = taken[column.name]
        filled = ~np.isnan(codes)
        if column.kind == "category":
            present, codes[filled] = np.unique(codes[filled], return_inverse=True)
            column = replace(column, labels=tuple(column.labels[int(code)] for code in present))
        columns.append(column)
    return replace(schema, columns=tuple(columns)), taken

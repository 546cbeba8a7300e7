"""From a table of cells to audited development rows and sealed test rows."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.economics import Policy
from bakeoff.engine.cache import digest
from bakeoff.errors import InputError, listed
from bakeoff.handoffs import Development, Findings, SealedRows
from bakeoff.parameters import Data, Economics, Report, Split
from bakeoff.pipelines.data_engineering.audit import audit_columns, sample_warnings
from bakeoff.pipelines.data_engineering.roles import Roles, assign_roles
from bakeoff.pipelines.data_engineering.sealing import seal
from bakeoff.splits import Strata
from bakeoff.tables.features import plan_features
from bakeoff.tables.header import tidy
from bakeoff.tables.inference import infer_schema
from bakeoff.tables.layout import Layout, hash_rows
from bakeoff.tables.schema import Schema
from bakeoff.tables.target import Target, find_target
from bakeoff.tables.words import find_column

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TypedTable:
    """The rows that have an outcome, as typed and as read."""

    cells: pd.DataFrame
    positions: np.ndarray
    schema: Schema
    values: dict[str, np.ndarray]
    target: Target
    y: np.ndarray
    without_outcome: int
    notes: list[str]


@dataclass(frozen=True)
class Unaudited:
    """The development rows with all their columns."""

    schema: Schema
    values: dict[str, np.ndarray]
    target: Target
    strata: Strata
    roles: Roles
    keys: pd.DataFrame  # the id and group columns
    coarse: bool
    sealed_rows: int


def type_columns(raw: pd.DataFrame, data: Data) -> TypedTable:
    """Find the outcome, leave out rows that lack it, and give every other column a type."""
    table = tidy(raw)
    target = find_target(table, data)
    outcome = target.read(table[target.name])
    positions = np.flatnonzero(~np.isnan(outcome))
    cells = table.drop(columns=target.name)
    notes = list(table.attrs["notes"])
    if left_out := len(table) - len(positions):
        cells = cells.iloc[positions]
        notes.append(f"{left_out:,} rows have no outcome, or one in data.ignore, and are left out.")
    if len(target.others) > 1:
        notes.append(
            f"These values of '{target.name}' all count as no event: {listed(target.others)}."
        )
    schema, typed = infer_schema(cells, data)
    notes += [
        f"'{name}' has {count:,} unreadable {'cell' if count == 1 else 'cells'}, taken as missing."
        for name, count in typed.unreadable.items()
    ]
    y = outcome[positions].astype(np.int64)
    return TypedTable(cells, positions, schema, typed.values, target, y, left_out, notes)


def seal_test_rows(
    table: TypedTable, data: Data, split: Split, economics: Economics, report: Report
) -> tuple[Unaudited, SealedRows, Findings]:
    """Set the test rows aside. From here on, only `open_test_rows` sees them."""
    schema, values = table.schema, table.values
    roles = assign_roles(schema, values, table.target.name, data, split)
    _check_amounts(table, economics)
    segments = [find_column(name, schema.names, "report.segments") for name in report.segments]
    sealed = seal(table.cells, values, table.y, roles, split)
    train, test = sealed.fold

    development = Unaudited(
        *_as_seen_in(train, schema, values),
        target=table.target,
        strata=sealed.strata.take(train),
        roles=roles,
        keys=table.cells[list({roles.id, roles.group} - {None})].iloc[train],
        coarse=sealed.coarse,
        sealed_rows=len(test),
    )
    test_rows = SealedRows(
        table.cells.iloc[test].reset_index(drop=True),
        sealed.strata.take(test),
        table.positions[test],
        schema.only([*roles.protected, *segments, *filter(None, [roles.incumbent])]),
        roles.protected,
        tuple(segments),
    )
    warnings = (*sample_warnings(table.y[train], len(test)), *sealed.warnings)
    findings = Findings(
        checksum=digest(hash_rows([values[name] for name in sorted(values)]), table.y),
        target=table.target,
        development_rows=len(train),
        without_outcome=table.without_outcome,
        development_events=int(table.y[train].sum()),
        duplicates=sealed.duplicates,
        split=sealed.kind,
        group=roles.group,
        time=roles.time,
        notes=(*table.notes, *sealed.notes, *warnings),
        warnings=warnings,
    )
    logger.info(
        "Rows: %s for development, %s sealed for the test", f"{len(train):,}", f"{len(test):,}"
    )
    for note in findings.notes:
        logger.info("Note: %s", note)
    return development, test_rows, findings


def audit_table(rows: Unaudited) -> pd.DataFrame:
    """Decide on every column, with the outcomes of development rows only."""
    audit = audit_columns(rows.schema, rows.values, rows.strata, rows.roles)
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


def build_features(rows: Unaudited, audit: pd.DataFrame, economics: Economics) -> Development:
    """The development rows as a matrix of the features that the audit let through."""
    used = rows.schema.only(audit.loc[audit["decision"] == "used", "column"])
    amounts = [find_column(name, rows.values, key) for key, name in economics.columns.items()]
    layout = Layout(
        rows.schema.only([*used.names, *amounts]),
        tuple(plan_features(used.columns, rows.values)),
        rows.target,
        rows.roles.id,
        rows.roles.group,
    )
    incumbent = rows.roles.incumbent
    # In a coarse table, equal features do not make two rows the same row.
    kinds = ["ids" if rows.coarse and layout.id else "rows", *(["groups"] if layout.group else [])]
    return Development(
        layout=layout,
        X=layout.matrix(rows.values),
        strata=rows.strata,
        beside={name: rows.values[name] for name in filter(None, [*amounts, incumbent])},
        incumbent=incumbent,
        fingerprints=layout.fingerprints(kinds, rows.keys, rows.values),
        sealed_rows=rows.sealed_rows,
    )


def _check_amounts(table: TypedTable, economics: Economics) -> None:
    """Refuse a faulty amount column now, before any model is fitted."""
    for amount, name in economics.columns.items():
        column = table.schema[find_column(name, table.schema.names, f"economics.{amount}")]
        if column.kind in ("category", "date"):
            raise InputError(f"economics.{amount} names '{name}', which does not hold numbers.")
    if economics.given:
        Policy.at_break_even(economics).amounts(table.values)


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

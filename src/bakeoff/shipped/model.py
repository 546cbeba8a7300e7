"""The shipped model: raw rows in, probabilities and decisions out."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date as calendar_date
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from bakeoff.core.errors import InputError, listed
from bakeoff.core.files import plain
from bakeoff.features.derived import Table
from bakeoff.features.feature import decision_day
from bakeoff.features.history.applying import with_history
from bakeoff.features.history.recipe import AS_OF, IS_ACTIVE
from bakeoff.features.history.sources import LogSource
from bakeoff.features.layout import Layout, hash_keys
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import check_parameters
from bakeoff.policy.amounts import Amounts
from bakeoff.policy.controls import act_around, drawn
from bakeoff.policy.money import money
from bakeoff.policy.policy import Policy, best_first
from bakeoff.shipped.batch_checks import check_not_empty, strange_values
from bakeoff.shipped.profile import Profile
from bakeoff.shipped.provenance import Provenance
from bakeoff.shipped.reasons import give_reasons
from bakeoff.stats.performance import TOP_SHARE
from bakeoff.tables.conventions import Told
from bakeoff.tables.ids import check_ids
from bakeoff.tables.schema import Schema, Typed, pick_columns
from bakeoff.tables.source import Source
from bakeoff.tables.words import match_column

logger = logging.getLogger(__name__)
Records: TypeAlias = pd.DataFrame | Mapping[str, Any] | np.ndarray
EXPLAIN_ALL_ROWS = 20_000  # in a larger batch only the rows to act on get reasons
NOBODY = np.zeros(0, dtype=np.uint64)
_FEW_ROWS = 8  # up to here plain lists are faster than pandas


@dataclass(frozen=True)
class Contents:
    """All that `model.skops` holds."""

    layout: Layout
    fitted: Fitted
    policy: Policy | None
    profiles: tuple[Profile, ...]  # one for each feature
    score_profile: Profile
    provenance: Provenance

    def risk(self, cells: Table, told: Told | None = None) -> np.ndarray:
        """For rows that have their derived columns, and those from logs, already."""
        typed = self.layout.schema.only(self.layout.inputs).read(cells, told)
        return self.fitted.risk(self.layout.matrix(typed.values))


@dataclass(frozen=True)
class Scored:
    """A batch's decisions, and what monitoring needs to know of it. Arrays are in file order."""

    actions: pd.DataFrame
    order: np.ndarray  # the position in the batch of each row of `actions`
    X: np.ndarray
    amounts: Amounts | None
    people: np.ndarray | None  # hashes of the group or id, where they were needed
    issues: dict[str, dict[str, int]]  # by kind, then by column
    reading: list[str]  # notes on unreadable cells, and on conventions

    def notes(self, model: "Model") -> list[str]:
        """The counts of odd cells, then what was decided, for a terminal."""
        lines = list(self.reading)
        lines += [
            f"{kind.capitalize()}: " + _commonest(counts)
            for kind, counts in self.issues.items()
            if counts and kind != "unreadable cells"
        ]
        line = f"Scored {len(self.actions):,} rows with version {model.version}"
        if model.policy is None:
            return [*lines, f"{line}, riskiest first. It has no economics, so no actions."]
        if len(ids := self.actions.iloc[:, 0][self.actions["expected_gain"].isna()]):
            lines.append(
                f"Undecided, for want of a usable amount in {listed(model.policy.columns)}: "
                f"{listed(ids)}. They stand last, with no action."
            )
        acted = self.actions[self.actions["act"] == 1]
        gain = money(acted["expected_gain"].sum(), model.policy.currency)
        if "control" in self.actions:
            lines.append(f"{self.actions['control'].sum():,} flagged rows are left as controls.")
        return [*lines, f"{line}: act on {len(acted):,}, for an expected gain of {gain}."]


def _commonest(counts: dict[str, int], most: int = 6) -> str:
    named = [f"{n:,} in '{name}'" for name, n in Counter(counts).most_common(most)]
    return ", ".join(named) + (
        f", and some in {len(counts) - most} more" if len(counts) > most else ""
    )


class _Read(NamedTuple):
    table: Table  # with the columns from logs and expressions
    typed: Typed
    X: np.ndarray
    day: float


class Model(ClassifierMixin, BaseEstimator):
    """A frozen classifier. `rows` is a DataFrame, or a dict for one record.

    A model that was trained with logs also takes `logs`, a DataFrame or a path for each by its
    name, and the `date` of deciding.
    """

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.classes_ = np.array([0, 1])
        self.feature_names_in_ = np.array(contents.layout.own(contents.layout.inputs), dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)
        self._inputs = contents.layout.schema.only(contents.layout.inputs)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<bakeoff model {self.contents.fitted.name}, version {self.version}>"

    def __sklearn_clone__(self) -> Self:
        return self

    def fit(self, rows: Records, y: Any = None) -> Self:
        """Does nothing, like scikit-learn's FrozenEstimator: a shipped model never retrains."""
        return self

    @property
    def provenance(self) -> dict[str, Any]:
        """Where the model came from: its version, settings, libraries and test results."""
        return plain(self.contents.provenance)

    @property
    def version(self) -> int:
        assert self.contents.provenance.version is not None  # only a version is saved as a model
        return self.contents.provenance.version

    @property
    def policy(self) -> Policy | None:
        return self.contents.policy

    def predict_proba(self, rows: Records, **options: Any) -> np.ndarray:
        """A row per row; column 1 is the risk of the event. Options are `decide`'s for reading."""
        risk = self.contents.fitted.risk(self._features(rows, **options))
        return np.column_stack([1 - risk, risk])

    def predict(self, rows: Records, **options: Any) -> np.ndarray:
        """1 where the policy acts; with no policy, where the risk is above 0.5."""
        if self.policy is None:
            return (self.predict_proba(rows, **options)[:, 1] > 0.5).astype(int)
        layout = self.contents.layout
        table, typed, X, _ = self._read(rows, layout.schema, **options)
        amounts = self.policy.amounts(typed.values, strict=False)
        risk = np.where(self._is_idle(table), 0, self.contents.fitted.risk(X))
        return self._act(risk, amounts, layout.lots(table, X)).astype(int)

    def contributions(self, rows: Records, **options: Any) -> pd.DataFrame:
        """Each feature's part in each row's log-odds before calibration, from a typical row."""
        parts = self.contents.fitted.contributions(self._features(rows, **options))
        return pd.DataFrame(parts, columns=[f.name for f in self.contents.layout.features])

    def decide(self, rows: Records | None = None, **options: Any) -> pd.DataFrame:
        """The columns of `actions.csv`, best first, under the rows' own index.

        With no rows, a model whose outcome is in a log decides on all who are active.
        `attrs["issues"]` counts unseen, unreadable and out-of-range cells. Options are `assess`'s.
        """
        scored = self.assess(rows, **options)
        scored.actions.attrs["issues"] = scored.issues
        if isinstance(rows, pd.DataFrame):
            scored.actions.index = rows.index[scored.order]
        return scored.actions

    def assess(
        self,
        rows: Records | None,
        *,
        control_share: float = 0,
        controls: np.ndarray = NOBODY,
        **options: Any,
    ) -> Scored:
        """Score a batch. A random `control_share` of the flagged rows is left untouched.

        The draw follows from the ids; `controls` adds the hashes of earlier controls. The other
        options are `logs` and the `scoring` settings `date`, `allow_empty`, `decimal`, `day_first`,
        `percent` and `zone`.
        """
        layout = self.contents.layout
        table, typed, X, day = self._read(rows, layout.schema, **options)
        risk, lots, count = self.contents.fitted.risk(X), layout.lots(table, X), len(X)
        columns: dict[str, Any] = {layout.id_name: self._ids(table, count), "probability": risk}
        # Nothing is left to prevent in those who have long gone.
        idle = self._is_idle(table)
        risk = np.where(idle, 0, risk)

        amounts, people, undecided = None, None, np.zeros(count, dtype=bool)
        if self.policy is None:
            order = best_first(risk, lots)
            flagged = np.isin(np.arange(count), order[: round(TOP_SHARE * count)])
            columns |= {"expected_gain": np.nan, "act": pd.array([None] * count, dtype="Int64")}
        else:
            amounts = self.policy.amounts(typed.values, strict=False)
            gain, flagged = amounts.gain(risk), self._act(risk, amounts, lots)
            order, undecided = best_first(gain, lots), np.isnan(gain)
            act, control = flagged, np.zeros(count, dtype=bool)
            if control_share:
                people = self.people(table)
                keys = lots if people is None else people
                spared = drawn(keys, control_share) | np.isin(keys, controls)
                rule = self.policy if count > 1 else replace(self.policy, capacity=None)
                act, control = act_around(rule, risk, amounts, lots, spared)
                flagged = act | control
            columns |= {"expected_gain": gain, "act": act.astype(int)}
            columns |= {"control": control.astype(int)} if control_share else {}

        explained = np.flatnonzero(flagged | (count <= EXPLAIN_ALL_ROWS))
        cells = pick_columns(table, layout.inputs)
        reasons = give_reasons(
            self.contents.fitted, layout, cells, typed.values, day, explained, flagged
        )
        if self.policy and undecided.any():
            why = f"Undecided: {' or '.join(self.policy.columns)} has no usable amount"
            reasons = [each.mask(undecided, "" if k else why) for k, each in enumerate(reasons)]
        if idle.any():
            why = "Not active: it has no recent line in the log"
            reasons = [each.mask(idle, "" if k else why) for k, each in enumerate(reasons)]
        columns |= {f"reason_{k}": texts for k, texts in enumerate(reasons, start=1)}
        actions = pd.DataFrame(columns).iloc[order].reset_index(drop=True)
        strange = strange_values(layout.features, self.contents.profiles, X, layout.history.growing)
        issues = {"unreadable cells": typed.unreadable, **strange}
        return Scored(actions, order, X, amounts, people, issues, typed.notes)

    def _act(self, risk: np.ndarray, amounts: Amounts, lots: np.ndarray) -> np.ndarray:
        assert self.policy is not None
        # Capacity is a limit on a batch, and one record is not one.
        if len(risk) == 1:
            return self.policy.pays(risk, amounts)
        return self.policy.act(risk, amounts, lots=lots)

    def _is_idle(self, table: Table) -> np.ndarray:
        if self.contents.layout.history.outcome and IS_ACTIVE in table:
            return ~np.asarray(table[IS_ACTIVE], dtype=bool)
        return np.zeros(1, dtype=bool)

    def people(self, table: Table) -> np.ndarray | None:
        """A hash of whom each row is about: its group or else its id, if the rows have one."""
        layout = self.contents.layout
        for name in filter(None, (layout.group, layout.id)):
            if match_column(name, map(str, table)):
                return hash_keys(pick_columns(table, [name])[name])
        return None

    def _ids(self, table: Table, count: int) -> pd.Series:
        layout = self.contents.layout
        if layout.id and count == 1 and match_column(layout.id, map(str, table)) is None:
            return pd.Series([""])
        if layout.id:
            check_ids(layout.id, pick_columns(table, [layout.id])[layout.id])
        return layout.ids(table, np.arange(count))

    def _features(self, rows: Records, **options: Any) -> np.ndarray:
        _, typed, X, _ = self._read(rows, self._inputs, **options)
        for note in typed.notes:
            logger.warning("%s", note)
        return X

    def with_history(
        self,
        rows: Records | None,
        logs: Mapping[str, Any],
        *,
        date: str | None = None,
        accept_logs: str | Sequence[str] = (),
        **told: Any,
    ) -> pd.DataFrame:
        """The rows with a column for each feature that the model takes from the `logs`."""
        if not isinstance(logs, Mapping):
            raise InputError("Pass logs as a dict by name, such as {'invoices': table}.")
        table = None if rows is None else self._table(rows)
        if table is not None and not isinstance(table, pd.DataFrame):
            table = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(table)
        sources = {
            name: each if isinstance(each, LogSource) else LogSource(each)
            for name, each in logs.items()
        }
        day = check_parameters({"scoring": {"date": date or calendar_date.today()}}).scoring.date
        excused = [accept_logs] if isinstance(accept_logs, str) else accept_logs
        return with_history(
            self.contents.layout.history, table, sources, str(day), Told(**told), excused
        )

    def _read(
        self,
        rows: Records | None,
        schema: Schema,
        *,
        logs: Mapping[str, Any] | None = None,
        accept_logs: str | Sequence[str] = (),
        date: str | None = None,
        allow_empty: str | Sequence[str] = (),
        **told: Any,
    ) -> _Read:
        layout = self.contents.layout
        if layout.history and (logs is not None or not self._has_history(rows)):
            rows = self.with_history(
                rows, {} if logs is None else logs, date=date, accept_logs=accept_logs, **told
            )
            for note in Source.of(rows).notes:
                logger.warning("%s", note)
        table, sources = layout.derived.only(schema.names).add_to(self._table(rows), Told(**told))
        typed, day = schema.read(table, Told(**told)).with_faults_of(sources), decision_day(date)
        allow_empty = [
            *([allow_empty] if isinstance(allow_empty, str) else allow_empty),
            *layout.history.names,
        ]
        check_not_empty(layout.features, self.contents.profiles, typed, allow_empty)
        return _Read(table, typed, layout.matrix(typed.values, day), day)

    def _has_history(self, rows: Records | None) -> bool:
        """Whether the rows come from `with_history`, or bring those columns some other way."""
        layout = self.contents.layout
        needed = [*layout.history.names, *{AS_OF}.intersection(layout.derived.sources.names)]
        return isinstance(rows, pd.DataFrame | Mapping) and set(needed) <= set(rows)

    def _table(self, rows: Records | None) -> Table:
        if isinstance(rows, Mapping):
            if any(isinstance(cell, list | np.ndarray | pd.Series) for cell in rows.values()):
                raise InputError("A dict is one record. Pass several rows as a DataFrame.")
            return {name: [cell] for name, cell in rows.items()}
        if isinstance(rows, np.ndarray) and rows.shape[1:] == (self.n_features_in_,):
            rows = pd.DataFrame(rows, columns=self.feature_names_in_)
        if not isinstance(rows, pd.DataFrame) or not len(rows):
            raise InputError(
                "Pass a DataFrame with at least one row, a dict for one record, or an array with "
                f"the columns {listed(self.feature_names_in_)}."
            )
        if not rows.columns.is_unique:
            repeated = rows.columns[rows.columns.duplicated()]
            raise InputError(f"Two columns are named {listed(repeated)}. Rename one of them.")
        if len(rows) <= _FEW_ROWS and not Source.of(rows).writes_points:
            return dict(zip(rows.columns, rows.to_numpy(dtype=object).T.tolist(), strict=True))
        return rows

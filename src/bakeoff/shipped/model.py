"""The shipped model: raw rows in, probabilities and decisions out."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from bakeoff.models.effects import EffectModel
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import check_parameters
from bakeoff.policy.controls import drawn
from bakeoff.policy.effects import Effects, with_effects
from bakeoff.policy.money import money
from bakeoff.policy.policy import Policy
from bakeoff.shipped.batch_checks import check_not_empty, strange_values
from bakeoff.shipped.deciding import Plan, Texts, effect_columns, make_plan, named, rank_only
from bakeoff.shipped.profile import Profile
from bakeoff.shipped.provenance import Provenance
from bakeoff.shipped.reasons import Explainer, ReasonRules, give_reasons, of_effects, of_risks
from bakeoff.tables.conventions import Told
from bakeoff.tables.ids import check_ids
from bakeoff.tables.schema import Schema, Typed, pick_columns
from bakeoff.tables.source import Source
from bakeoff.tables.words import match_column

logger = logging.getLogger(__name__)
Records: TypeAlias = pd.DataFrame | Mapping[str, Any] | np.ndarray
EXPLAIN_ALL_ROWS = 20_000  # in a larger batch only the rows to act on get reasons
NOBODY = np.zeros(0, dtype=np.uint64)
# In place of the reasons of a row that can have no action.
UNDECIDED = "Undecided: {} has no usable amount"
BEYOND_REACH = "Not measured: the experiment tried no action on rows like it"
RESTING = "Resting: it was flagged in a recent batch"
IDLE = "Not active: it has no recent line in the log"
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
    effect: EffectModel | None = None  # from an experiment; `fitted` is then the risk left alone
    reasons: ReasonRules = ReasonRules()

    def answers(self, cells: Table, told: Told | None = None) -> np.ndarray:
        """For rows that have their derived columns, and those from logs, already."""
        typed = self.layout.schema.only(self.layout.inputs).read(cells, told)
        X = self.layout.matrix(typed.values)
        risk = self.fitted.risk(X)
        return as_answers(risk, self.effect.effects(X, risk) if self.effect else None)


def as_answers(risk: np.ndarray, effects: np.ndarray | None) -> np.ndarray:
    """The risks, then any effects. One that is unknown stands as 2, which no effect can be."""
    return risk if effects is None else np.append(risk, np.nan_to_num(effects, nan=2))


@dataclass(frozen=True)
class Scored:
    """A batch's decisions, and what monitoring needs to know of it. Arrays are in file order."""

    actions: pd.DataFrame
    plan: Plan
    X: np.ndarray
    people: np.ndarray | None  # hashes of the group or id, where they were needed
    passed_over: dict[str, np.ndarray]  # by the reason why these rows can have no action
    issues: dict[str, dict[str, int]]  # by kind, then by column
    reading: list[str]  # notes on unreadable cells, and on conventions

    @property
    def order(self) -> np.ndarray:
        """The position in the batch of each row of `actions`."""
        return self.plan.order

    def notes(self, model: "Model") -> list[str]:
        """The counts of odd cells, then what was decided, for a terminal."""
        lines, policy = list(self.reading), model.policy
        lines += [
            f"{kind.capitalize()}: " + _commonest(counts)
            for kind, counts in self.issues.items()
            if counts and kind != "unreadable cells"
        ]
        if count := np.count_nonzero(self.passed_over[BEYOND_REACH]):
            lines.append(f"{count:,} rows are unlike those that the experiment tried an action on.")
        line = f"Scored {len(self.actions):,} rows with version {model.version}"
        if policy is None:
            first = "largest effect" if model.contents.effect else "riskiest"
            return [*lines, f"{line}, {first} first. It has no economics, so no actions."]
        if len(ids := self.actions.iloc[:, 0][self.passed_over[UNDECIDED][self.order]]):
            lines.append(
                f"Undecided, for want of a usable amount in {listed(policy.columns)}: "
                f"{listed(ids)}. They stand last, with no action."
            )
        if count := np.count_nonzero(self.passed_over[RESTING]):
            lines.append(f"{count:,} rows are resting after an earlier action.")
        if "control" in self.actions:
            lines.append(f"{self.actions['control'].sum():,} flagged rows are left as controls.")
        acted = self.actions[self.actions["act"] == 1]
        line += f": act on {len(acted):,}"
        if len(policy.actions) > 1 and len(acted):
            counts = acted["action"].value_counts()
            line += f" ({', '.join(f'{name}: {n:,}' for name, n in counts.items())})"
        gain = money(acted["expected_gain"].sum(), policy.currency)
        return [*lines, f"{line}, for an expected gain of {gain}."]


def _commonest(counts: dict[str, int], most: int = 6) -> str:
    named = [f"{n:,} in '{name}'" for name, n in Counter(counts).most_common(most)]
    return ", ".join(named) + (
        f", and some in {len(counts) - most} more" if len(counts) > most else ""
    )


class Read(NamedTuple):
    table: Table  # with the columns from logs and expressions
    typed: Typed
    X: np.ndarray
    day: float


class Judged(NamedTuple):
    columns: dict[str, Any]  # those of `actions.csv` after the id, in file order: arrays or `Texts`
    plan: Plan
    people: np.ndarray | None
    passed_over: dict[str, np.ndarray]


class Columnar(NamedTuple):
    """Several records that are at hand as a list of cells for each column."""

    cells: dict[str, list[Any]]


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

    @property
    def action_names(self) -> list[str]:
        """The one action of economics that name none goes by the report's word for it."""
        word = self.contents.provenance.settings["report"]["action"].removesuffix(" on")
        return [name or word for name in self.policy.names] if self.policy else []

    def predict_proba(self, rows: Records, **options: Any) -> np.ndarray:
        """A row per row; column 1 is the risk of the event. Options are `decide`'s for reading.

        >>> model.predict_proba(applications).shape
        (5, 2)
        """
        risk = self.contents.fitted.risk(self._features(rows, **options))
        return np.column_stack([1 - risk, risk])

    def predict(self, rows: Records, **options: Any) -> np.ndarray:
        """1 where the policy acts; with no policy, where the risk is above 0.5.

        >>> model.predict(applications.assign(credit_score=450, late_payments_2y=4))
        array([1, 1, 1, 1, 1])
        """
        if self.policy is None:
            return (self.predict_proba(rows, **options)[:, 1] > 0.5).astype(int)
        layout = self.contents.layout
        table, typed, X, _ = self._read(rows, layout.schema, **options)
        risk = self.contents.fitted.risk(X)
        lots, is_active = layout.lots(table, X), ~self._is_idle(table)
        return self._plan(risk, self._effects(X, risk), typed, lots, is_active).flagged.astype(int)

    def contributions(self, rows: Records, **options: Any) -> pd.DataFrame:
        """Each feature's part in each row's log-odds before calibration, from a typical row.

        >>> model.contributions(applications.assign(credit_score=450)).mean().idxmax()
        'credit_score'
        """
        parts = self.contents.fitted.contributions(self._features(rows, **options))
        return pd.DataFrame(parts, columns=[f.name for f in self.contents.layout.features])

    def decide(self, rows: Records | None = None, **options: Any) -> pd.DataFrame:
        """The columns of `actions.csv`, best first, under the rows' own index.

        With no rows, a model whose outcome is in a log decides on all who are active.
        `attrs["issues"]` counts unseen, unreadable and out-of-range cells. Options are `assess`'s.

        >>> list(model.decide(applications))[:5]
        ['application_id', 'probability', 'expected_gain', 'act', 'action']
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
        resting: np.ndarray | None = None,
        **options: Any,
    ) -> Scored:
        """Score a batch. A random `control_share` of the flagged rows is left untouched.

        The draw follows from the ids; `controls` adds the hashes of earlier controls, and
        `resting` are those of all who were acted on too lately. The other options are `logs` and
        the `scoring` settings `date`, `allow_empty`, `decimal`, `day_first`, `percent` and `zone`.
        """
        layout, policy = self.contents.layout, self.policy
        if policy and policy.rest_days and resting is None:
            logger.warning("rest_days needs a workspace's decision log, so nobody rests here.")
        read = self.read(rows, **options)
        found = self.judge(read, control_share, controls, NOBODY if resting is None else resting)
        columns = {layout.id_name: self._ids(read.table, len(read.X))}
        columns |= {
            k: each.series() if isinstance(each, Texts) else each
            for k, each in found.columns.items()
        }
        if policy is None:
            columns["act"] = pd.array(columns["act"], dtype="Int64")
        actions = pd.DataFrame(columns).iloc[found.plan.order].reset_index(drop=True)
        strange = strange_values(
            layout.features, self.contents.profiles, read.X, layout.history.growing
        )
        issues = {"unreadable cells": read.typed.unreadable, **strange}
        return Scored(
            actions, found.plan, read.X, found.people, found.passed_over, issues, read.typed.notes
        )

    def read(self, rows: Records | Columnar | None, **options: Any) -> Read:
        """The first half of `assess`."""
        return self._read(rows, self.contents.layout.schema, **options)

    def judge(
        self, read: Read, control_share: float, controls: np.ndarray, resting: np.ndarray
    ) -> Judged:
        """The second half, with no DataFrame: building one takes longer than a record does."""
        (table, typed, X, day), layout, policy = read, self.contents.layout, self.policy
        risk, count = self.contents.fitted.risk(X), len(X)
        effects = self._effects(X, risk)
        spared, rests = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
        people = self.people(table) if policy and (control_share or len(resting)) else None
        needs_lots = count > 1 or (control_share and people is None)
        lots = layout.lots(table, X) if needs_lots else np.zeros(1)
        if policy and control_share:
            keys = lots if people is None else people
            spared = drawn(keys, control_share) | np.isin(keys, controls)
        if people is not None:
            rests = np.isin(people, resting)
        idle = self._is_idle(table) | np.zeros(count, dtype=bool)
        plan = self._plan(risk, effects, typed, lots, ~idle, open_to=~rests, spared=spared)

        columns: dict[str, Any] = {"probability": risk}
        if (points := self.contents.fitted.card_points(X)) is not None:
            columns["score"] = points
        arms, beyond = plan.best, np.zeros(count, dtype=bool)
        if effects:
            if policy:
                arms = np.array([0, *(effects.arms.index(n) + 1 for n in policy.names)])[arms]
            columns |= effect_columns(effects, arms)
            beyond = np.isnan(effects.of(policy) if policy else effects.values).all(axis=0)
        act = (plan.choice > 0) & ~spared
        columns["expected_gain"] = plan.gain
        columns["act"] = act.astype(int) if policy else np.full(count, np.nan)
        columns["action"] = named(plan.choice * act, self.action_names)
        if policy and control_share:
            columns["control"] = (plan.flagged & spared).astype(int)

        passed_over = {
            UNDECIDED: np.isnan(plan.gain) & ~beyond & bool(policy),
            BEYOND_REACH: beyond,
            RESTING: rests,
            IDLE: idle,
        }
        cells = pick_columns(table, layout.inputs)
        explained = np.flatnonzero(plan.flagged | (count <= EXPLAIN_ALL_ROWS))
        explainer, rules = self._explainer(arms), self.contents.reasons
        reasons = give_reasons(
            explainer, rules, layout, cells, typed.values, X, day, explained, plan.flagged
        )
        for why, these in passed_over.items():
            if these.any():
                text = why.format(" or ".join(policy.columns if policy else ()))
                reasons = [each.where(these, "" if k else text) for k, each in enumerate(reasons)]
        columns |= {f"reason_{k}": texts for k, texts in enumerate(reasons, start=1)}
        return Judged(columns, plan, people, passed_over)

    def _effects(self, X: np.ndarray, risk: np.ndarray) -> Effects | None:
        effect = self.contents.effect
        return Effects(effect.arms, effect.effects(X, risk)) if effect else None

    def _plan(
        self,
        risk: np.ndarray,
        effects: Effects | None,
        typed: Typed,
        lots: np.ndarray,
        is_active: np.ndarray,
        **options: Any,
    ) -> Plan:
        risk = risk * is_active  # nothing is left to prevent in those who have long gone
        if self.policy is None:
            return rank_only(self._sign * effects.values if effects else risk, lots)
        amounts = self.policy.amounts(typed.values, strict=False)
        if effects:
            amounts = with_effects(self.policy, amounts, risk, effects)
        return make_plan(self.policy, risk, amounts, lots, **options)

    @property
    def _sign(self) -> int:
        """Of the change in risk that acting is meant to make."""
        if self.policy:
            return self.policy.sign
        return self.contents.effect.usual_sign if self.contents.effect else -1

    def _explainer(self, arms: np.ndarray) -> Explainer:
        fitted, effect = self.contents.fitted, self.contents.effect
        if effect and not effect.shape.follows_risk:
            return of_effects(effect, fitted, arms, self._sign)
        return of_risks(fitted, "chance" if self._sign > 0 and self.policy else "risk")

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
        """The rows with a column for each feature that the model takes from the `logs`.

        >>> features = churn_model.with_history(customers, logs, date="2026-01-01")
        >>> "tickets in the last 90 days" in features
        True
        """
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
        rows: Any,
        schema: Schema,
        *,
        logs: Mapping[str, Any] | None = None,
        accept_logs: str | Sequence[str] = (),
        date: str | None = None,
        allow_empty: str | Sequence[str] = (),
        **told: Any,
    ) -> Read:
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
        return Read(table, typed, layout.matrix(typed.values, day), day)

    def _has_history(self, rows: Records | None) -> bool:
        """Whether the rows come from `with_history`, or bring those columns some other way."""
        layout = self.contents.layout
        needed = [*layout.history.names, *{AS_OF}.intersection(layout.derived.sources.names)]
        return isinstance(rows, pd.DataFrame | Mapping) and set(needed) <= set(rows)

    def _table(self, rows: Records | Columnar | None) -> Table:
        if isinstance(rows, Columnar):
            return rows.cells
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

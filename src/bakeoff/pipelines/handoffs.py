"""What the stages hand one another through the catalog."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bakeoff.core.rows import Rows
from bakeoff.core.splits import Fold
from bakeoff.features.encoding import level_of
from bakeoff.features.layout import Layout
from bakeoff.models.calibration import Calibration
from bakeoff.models.catalogue import Candidate
from bakeoff.models.effects import EffectModel
from bakeoff.models.family import Setting
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import Label
from bakeoff.policy.amounts import Amounts
from bakeoff.policy.policy import Policy
from bakeoff.shipped.ledger import Look, Met, RowSet
from bakeoff.shipped.provenance import Provenance
from bakeoff.stats.intervals import Estimate
from bakeoff.stats.reliability import Agreement
from bakeoff.tables.schema import Schema
from bakeoff.tables.target import Target

# Beside the models, the test has `incumbent`, `everybody`, `nobody` and these.
ONE_ACTION, BY_RISK = "one_action", "by_risk"
UNAIDED = ("baseline", "constant")  # the finalists that tell no row from another


@dataclass(frozen=True)
class Trend:
    """The outcome moves with a date. The AUCs are a quick model's, on development rows."""

    column: str
    event_rate: float
    latest_event_rate: float  # in the latest tenth
    latest_auc: float  # on the latest fifth, after training on the earlier rows
    mixed_auc: float  # cross-validated, with dates mixed


@dataclass(frozen=True)
class Experiment:
    treatment: str
    block: str | None
    arms: tuple[str, ...]  # the control comes first

    @property
    def treated(self) -> tuple[str, ...]:
        return self.arms[1:]


@dataclass(frozen=True)
class Development:
    """The rows that models may learn from."""

    layout: Layout
    X: np.ndarray
    rows: Rows
    extra_columns: dict[str, np.ndarray]  # typed amount columns, and the incumbent score
    incumbent: Schema | None  # its one column, with the categories of these rows
    incumbent_acts: tuple[str, ...]
    incumbent_formula: str | None  # where that column is derived
    columns: tuple[str, ...]  # all of the table's, used or not
    labels: dict[str, Label]  # by column
    fingerprints: dict[str, np.ndarray]  # hashes by which a later run can recognise these rows
    dated_by: Schema | None  # the column that places the rows in time; it is among the extra ones
    data_checksum: str
    encoding: str | None
    held: tuple[str, ...]  # the columns that keep any model from going live
    texts: dict[int, sparse.csr_array]  # by feature: the n-grams behind a text's score
    trend: Trend | None = None
    experiment: Experiment | None = None

    @property
    def y(self) -> np.ndarray:
        return self.rows.y


@dataclass(frozen=True)
class SealedRows:
    """The test rows, as their cells were typed, so that they meet the model as a batch would."""

    cells: pd.DataFrame
    rows: Rows
    positions: np.ndarray  # among the file's data rows, from 0
    identity: RowSet
    schema: Schema  # the protected and segment columns
    protected: tuple[str, ...]
    segments: tuple[str, ...]


class Counts(NamedTuple):
    development: int
    test: int


@dataclass(frozen=True)
class Sampling:
    weight: str | None  # the column; None where the event rate was given
    extract_event_rate: float
    test_rows_stand_for: int


@dataclass(frozen=True)
class Snapshots:
    dates: list[str]  # the last one is the test
    log: str
    within_days: int
    active_days: int
    folds_follow_time: bool


@dataclass(frozen=True)
class Periods:
    """The first and the last date of each side."""

    column: str
    development: tuple[str, str]
    test: tuple[str, str]
    roc_auc: tuple[float, float] | None  # the champion's lowest and highest in any period


@dataclass(frozen=True)
class Findings:
    """What the audit found about the table as a whole."""

    test_rows: RowSet
    target: Target
    without_outcome: int
    rows: Counts
    events: Counts
    duplicates: int
    split: str  # "random", "group", "time" or "client"
    group: str | None
    known_key: str | None  # a key that repeats, and has rows on both sides of the split
    time: str | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # the notes that bear on how far the figures can be trusted
    event_rate: float  # of all that the development rows stand for
    sampling: Sampling | None
    logs: list[str]
    snapshots: Snapshots | None


@dataclass(frozen=True)
class FoldPlan:
    """Folds as positions among the development rows. With no inner folds there is one level."""

    outer: list[Fold]
    inner: list[list[Fold]]
    repeats: int
    compared_rows: int

    @property
    def first_repeat(self) -> list[Fold]:
        return self.outer[: len(self.outer) // self.repeats]

    @property
    def held_out(self) -> np.ndarray:
        """The rows that the first repeat holds out, fold after fold: the out-of-fold rows."""
        return np.concatenate([fold.test for fold in self.first_repeat])

    @property
    def test_to_train(self) -> float:
        return sum(len(f.test) for f in self.outer) / sum(len(f.train) for f in self.outer)


@dataclass(frozen=True)
class Finalist:
    title: str
    fitted: Fitted
    recipes: tuple[tuple[Candidate, Setting], ...]  # one for each member
    raw_risk: np.ndarray  # out of fold, before calibration
    risk: np.ndarray  # out of fold, calibrated without the row's own fold
    calibration_losses: dict[str, float]
    record_ms: float
    explainability: float
    grid_edges: tuple[str, ...] | None  # None where nothing was searched widely enough to tell
    fingerprint: str
    # Of an experiment. `fitted` and the risks are then those of a row that is left alone.
    effect: EffectModel | None = None
    effects: np.ndarray | None = None  # out of fold, arms by rows

    @property
    def holds_rows(self) -> bool:
        return any(candidate.family.holds_rows for candidate, _ in self.recipes)


class DirectionCost(NamedTuple):
    """Out of fold: what the champion's family does better when it is free of the directions."""

    roc_auc: Estimate
    profit_per_1000: Estimate | None


@dataclass(frozen=True)
class Shortlist:
    """The champion is `baseline` when no model beats it."""

    champion: str
    best: str
    # "best", "simplest", "steadier", "money", "constraint", "rubric", "unproven" or "no model"
    reason: str
    finalists: dict[str, Finalist]  # the champion first; the baseline is always among them
    held_out: np.ndarray  # the development rows behind each finalist's out-of-fold risks
    ruled_out: dict[str, str]
    rubric: pd.DataFrame | None
    leaderboard: pd.DataFrame  # indexed by candidate
    fitted_on: str  # a digest of the rows, the folds and the libraries
    # Of an experiment: each out-of-fold row's doubly robust outcome, as all arms by rows.
    observed: np.ndarray | None = None
    direction_cost: DirectionCost | None = None

    @property
    def identity(self) -> list[str] | None:
        """What the finalists follow from, in order; None if one runs code that is the user's."""
        recipes = [recipe for each in self.finalists.values() for recipe in each.recipes]
        if not all(candidate.family.supports.caching for candidate, _ in recipes):
            return None
        return [self.fitted_on, *(each.fingerprint for each in self.finalists.values())]

    @property
    def winner(self) -> Finalist:
        return self.finalists[self.champion]

    @property
    def has_model(self) -> bool:
        return self.champion != "baseline"

    @property
    def models(self) -> dict[str, Fitted]:
        """The finalists but the baseline."""
        return {name: each.fitted for name, each in self.finalists.items() if name != "baseline"}


@dataclass(frozen=True)
class Incumbent:
    """The client's present score, grade or decision as a risk, by a rising map."""

    values: np.ndarray
    scores: np.ndarray
    calibration: Calibration
    rate_when_missing: float
    ranks: np.ndarray | None = None  # of a grade: each category's place in its order
    acts: dict[float, str] = field(default_factory=dict)  # the values acted on today, if known
    is_decision: bool = False  # it has two values, and so ranks nothing

    def risk(self, values: np.ndarray) -> np.ndarray:
        values = values if self.ranks is None else ranked_grades(self.ranks, values)
        risk = self.calibration.risk(np.interp(np.nan_to_num(values), self.values, self.scores))
        return np.where(np.isnan(values), self.rate_when_missing, risk)


def ranked_grades(ranks: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A gap, and a grade that development did not have, are NaN."""
    return np.append([np.nan, np.nan], ranks)[level_of(codes)]


@dataclass(frozen=True)
class CapacityFacts:
    """What the limit costs, as expected values."""

    batch_size: int
    actions: int
    out_of_fold_actions: int
    actions_without_limit: float
    binds: bool
    cost_per_batch: float
    one_more_action: float
    lowest_risk_acted_on: float | None


@dataclass(frozen=True)
class OutOfFoldFacts:
    """A policy on the out-of-fold rows. Profits are per 1,000 rows."""

    rows: int
    acted_share: float
    profit_per_1000: Estimate
    everybody_per_1000: float
    everybody_gets: int  # the number of the action that earns most if all get it
    # The rest is known only of one action whose effect is assumed.
    at_half_per_1000: float | None = None
    near_best_thresholds: tuple[float, float] | None = None
    shared_break_even: float | None = None  # also where the amounts are in proportion
    rows_near_cut: int | None = None
    lowest_success_rate: float | None = None
    capacity: CapacityFacts | None = None


@dataclass(frozen=True)
class ActionFacts:
    """One action in a usual batch, as expected values."""

    amounts: dict[str, float | str]
    typical_amounts: dict[str, float]  # on the rows where each falls; a measured success rate is 1
    rows: float
    risks: tuple[float, float] | None  # of nine in ten of the rows that get it
    cost: float
    expected_gain: float
    gain_alone: float  # of a policy with no other action, under the same limits
    success_rate: float | None  # the assumed one, on average
    lowest_success_rate: float | None  # at which it still pays on those rows


@dataclass(frozen=True)
class LimitFacts:
    """A capacity or the budget, in a usual batch."""

    most: float
    used: float
    one_more: float  # what another unit of it would earn


@dataclass(frozen=True)
class PolicyFacts:
    break_even: float | None  # None, as is the threshold, unless one serves all rows
    threshold: float | None
    amounts: dict[str, float | str]
    typical_amounts: dict[str, float]
    currency: str
    capacity: float | None
    out_of_fold: OutOfFoldFacts
    batch_size: int
    actions: dict[str, ActionFacts]  # the one action of economics that name none is ""
    limits: dict[str, LimitFacts]
    rest_days: int | None
    event_is_wanted: bool

    @property
    def best_alone(self) -> str:
        """The action that would earn most as the only one."""
        return max(self.actions, key=lambda name: self.actions[name].gain_alone)


@dataclass(frozen=True)
class Decision:
    """Policies by finalist, and the study of the champion's. All is empty with no economics."""

    policies: dict[str, Policy] = field(default_factory=dict)
    incumbent: Incumbent | None = None
    batch_size: int | None = None  # the rows that a capacity count is meant for
    facts: PolicyFacts | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    """Estimates by model and measure. A model may also be a simple rule."""

    estimates: dict[tuple[str, str], Estimate]
    leads: dict[tuple[str, str], Estimate]  # the champion's estimate less that model's, paired
    rows: int
    events: int
    tables: dict[str, pd.DataFrame]
    agreement: Agreement  # of the champion's risks with the test outcomes
    look: Look
    met: Met  # by these test rows, this run's champion and policy included
    ledger_is_whole: bool
    periods: Periods | None
    alternatives: tuple[str, ...]  # what the client could do without the champion

    def of(self, model: str) -> dict[str, Estimate]:
        return {measure: each for (name, measure), each in self.estimates.items() if name == model}


@dataclass(frozen=True)
class OpenedRows:
    """The test rows after the test, with the champion's risks and decisions for them."""

    sealed: SealedRows
    X: np.ndarray
    amounts: Amounts | None
    risk: np.ndarray
    choice: np.ndarray | None
    fingerprints: dict[str, np.ndarray]
    # Of an experiment: the champion's effects, and the doubly robust outcomes under all arms.
    effects: np.ndarray | None = None
    observed: np.ndarray | None = None
    coverage: np.ndarray | None = None  # see `EffectModel.coverage`


@dataclass(frozen=True)
class Check:
    title: str
    status: str  # "passed", "failed" or "not applicable"
    detail: str


@dataclass(frozen=True)
class MethodChecks:
    by_code: dict[str, Check]
    test_agrees: dict[str, bool]  # with cross-validation, by finalist


@dataclass(frozen=True)
class AgainstLive:
    """The new champion against the live model, on test rows that neither trained on."""

    live_version: int
    advice: str  # "promote", "keep" or "unknown"
    why: str
    rows: int | None = None
    leads: dict[str, Estimate] = field(default_factory=dict)


@dataclass(frozen=True)
class Release:
    """What publishing will do. Until then, nothing of it is in the client's models."""

    provenance: Provenance  # its `version` is None when no model is shipped
    live: int | None  # the live version afterwards
    files: dict[str, bytes]  # the version's own; the reports join them
    trust: tuple[str, ...] = ()  # the types that loading the model has to be told of
    against_live: AgainstLive | None = None


@dataclass(frozen=True)
class Message:
    """Lines for the terminal, printed when the run ends."""

    lines: tuple[str, ...]

"""Every number that the recommendation quotes. `summary.json` has the same names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bakeoff.core.files import plain
from bakeoff.pipelines.handoffs import (
    AgainstLive,
    Check,
    Counts,
    DirectionCost,
    Periods,
    PolicyFacts,
    Sampling,
    Snapshots,
    Trend,
)
from bakeoff.shipped.ledger import Met
from bakeoff.shipped.provenance import Provenance
from bakeoff.stats.intervals import Estimate


@dataclass(frozen=True)
class Words:
    """The client's words. Without one for the `event`, the target's labels stand in."""

    title: str | None
    source: str | None
    row: str
    rows: str
    event: str | None
    events: str
    action: str
    success: str | None
    period: str | None  # "batch" where only its size is known
    costs: bool
    target: str
    labels: tuple[str, ...]
    event_is_wanted: bool
    action_is_adverse: bool
    columns: dict[str, str]  # the labels of those columns and features that have one

    @property
    def risk(self) -> str:
        return "chance" if self.event_is_wanted else "risk"

    @property
    def riskiest(self) -> str:
        return "likeliest" if self.event_is_wanted else "riskiest"


class Question(NamedTuple):
    """A quick model's cross-validated AUC with a column that the audit asks about, and without."""

    auc_with: float
    auc_without: float


class Proxy(NamedTuple):
    protected: str
    auc: float
    is_used: bool  # by the champion


class Gap(NamedTuple):
    """A protected group that fares otherwise on the test rows."""

    column: str
    level: str
    reference: str  # the group that most often gets the favourable outcome
    measure: str  # "favourable_ratio", "false_alarm_gap" or "calibration_gap"
    size: Estimate
    rates: tuple[float, float]  # the group's, and what it is held against
    is_clear: bool


class Driver(NamedTuple):
    """A leading feature, and its bands of the most and the least risk, or help from acting."""

    feature: str
    share: float  # of the differences between rows that it accounts for
    shape: str  # "rises", "falls", "dips", "uneven" or "levels"
    most: tuple[str, float]  # the band, and the risk or the effect there
    least: tuple[str, float]
    arm: str | None
    harmed: list[str]  # the bands in which that arm does harm


class Plan(NamedTuple):
    """What one way of deciding does in a usual batch, by the test rows."""

    acted: float
    reached: float  # the events among those acted on, if they were left alone
    changed: float  # the events prevented or added
    cost: float
    gain: Estimate  # over doing nothing
    lead: Estimate  # of the champion over it
    by_action: dict[str, float]  # the rows that get each
    costs_take: dict[str, float]  # by action: its cost, as a share of what it brings in


@dataclass(frozen=True)
class Headline:
    """The advice, and the champion's lead over the best that the client could do without it."""

    advice: str  # "model", "act", "keep", "everybody", "nobody", "rank", "no model" or "ask"
    alternative: str | None  # one of the `plans`; with no economics, only ever "incumbent"
    lead: Estimate | None  # in money, for a batch


class Swap(NamedTuple):
    rows: int
    event_rate: Estimate


@dataclass(frozen=True)
class Columns:
    used: list[str]
    dropped: dict[str, str]  # with the audit's decision
    strong: dict[str, float]  # with the AUC alone
    questions: dict[str, Question]  # on held columns, and on one that is far ahead
    leading: list[str]
    noise: list[str]
    screened: list[str] | None  # the features that the screen of a wide table kept
    made: list[str]  # the made features that the champion uses most
    proxies: dict[str, Proxy]  # those that tell a protected column, used or not
    directions: dict[str, str]  # `up` or `down`
    disagreements: dict[str, tuple[str, str]]  # with the two bands that go against the direction

    @property
    def leaks(self) -> list[str]:
        return [name for name, decision in self.dropped.items() if decision == "leak"]


@dataclass(frozen=True)
class TableFacts:
    split: str
    group: str | None
    known_key: str | None
    time: str | None
    duplicates: int
    without_outcome: int
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    trend: Trend | None
    event_rate: float  # that every figure assumes
    sampling: Sampling | None
    logs: list[str]
    snapshots: Snapshots | None


@dataclass(frozen=True)
class Standing:
    """A candidate's line on the leaderboard."""

    title: str
    mean: float
    std: float
    roc_auc_mean: float
    verdict: str
    tied: bool
    difference: float
    low: float
    high: float
    p_naive: float
    p_corrected: float
    p_adjusted: float
    problems: str


@dataclass(frozen=True)
class Comparison:
    metric: str
    effort: str
    prefer: str
    margin: float
    reason: str
    outer_folds: int
    repeats: int
    inner_folds: int
    compared_rows: int
    candidates: dict[str, Standing]
    # With economics: each one's out-of-fold profit per 1,000 rows, less that of the best.
    profit_differences: dict[str, Estimate]
    ruled_out: dict[str, str]
    rubric: dict[str, dict[str, float]] | None
    direction_cost: DirectionCost | None


class Confusion(NamedTuple):
    tp: int
    fp: int
    fn: int
    tn: int


@dataclass(frozen=True)
class Tested:
    """One model or simple rule on the test rows. `tested["roc_auc"]` is an estimate."""

    estimates: Mapping[str, Estimate]
    confusion: Confusion | None  # under its policy
    confusion_at_half: Confusion | None
    champion_lead: Mapping[str, Estimate]

    def __getitem__(self, measure: str) -> Estimate:
        return self.estimates[measure]

    def as_json(self) -> dict[str, Any]:
        stored = plain(self)
        estimates = {"profit": None, "profit_per_1000": None} | stored.pop("estimates")
        return estimates | {"confusion": None} | {key: part for key, part in stored.items() if part}


@dataclass(frozen=True)
class TestedFinalist:
    title: str
    members: dict[str, float]  # with their weights
    calibration: str
    calibration_log_loss: dict[str, float]
    record_ms: float
    explainability: float
    threshold: float | None
    agrees_with_cross_validation: bool
    test: Tested


@dataclass(frozen=True)
class ArmFacts:
    """An arm against the control, by plain event rates on all rows that could have had either."""

    rows: int
    controls: int
    reach: float  # the share of all rows that those are
    event_rate: float
    control_rate: float
    effect: Estimate
    predicted: float  # the champion's mean effect on the test rows
    harmed_share: float  # of the test rows: those for which the champion predicts harm
    harm: Estimate  # the effect on those
    is_used: bool  # false where the development rows showed no effect of it


@dataclass(frozen=True)
class ExperimentFacts:
    treatment: str
    control: str
    block: str | None
    arms: dict[str, ArmFacts]
    sign: int  # of the change in risk that counts as helping

    @property
    def has_limited_reach(self) -> bool:
        return any(arm.reach < 1 for arm in self.arms.values())


@dataclass(frozen=True)
class ModelFacts(Provenance):
    live_version: int | None = None


@dataclass(frozen=True)
class DataSummary:
    rows: Counts
    events: Counts
    columns: Columns
    held: list[str]
    data: TableFacts
    words: Words
    gaps: list[Gap]


@dataclass(frozen=True)
class SelectionSummary:
    champion: str
    best: str
    selection: Comparison


@dataclass(frozen=True)
class TestSummary:
    policy: PolicyFacts | None
    test: Tested  # the champion
    without_model: dict[str, Tested]  # `everybody`, `nobody`, and maybe `one_action` and `by_risk`
    incumbent: Tested | None
    incumbent_acts: list[str]  # its values on which the client acts today, where known
    incumbent_is_decision: bool
    incumbent_formula: str | None
    swaps: dict[str, Swap]  # the test rows that the `model only` or the `present rule only` acts on
    finalists: dict[str, TestedFinalist]
    checks: dict[str, Check]
    test_rows_have_met: Met
    periods: Periods | None
    experiment: ExperimentFacts | None
    plans: dict[str, Plan]  # of the finalists, the simple rules and the `incumbent`
    alternatives: tuple[str, ...]
    drivers: list[Driver]


@dataclass(frozen=True)
class Summary(TestSummary, DataSummary, SelectionSummary):
    headline: Headline
    shipped: bool
    model: ModelFacts
    against_live: AgainstLive | None

    @property
    def has_model(self) -> bool:
        """Whether one beat the baseline. It is `shipped` unless columns are `held`."""
        return self.champion != "baseline"

    @property
    def unseen_score(self) -> str | None:
        """The present score or grade, where the model was not given it."""
        names = (name for name, why in self.columns.dropped.items() if why == "incumbent")
        return None if self.incumbent_is_decision else next(names, None)

    def as_json(self) -> dict[str, Any]:
        stored = plain(self)
        stored["test"] = self.test.as_json()
        stored["incumbent"] = self.incumbent.as_json() if self.incumbent else None
        rules = {name: tested.as_json() for name, tested in self.without_model.items()}
        stored["without_model"] = rules or None
        for name, finalist in self.finalists.items():
            stored["finalists"][name]["test"] = finalist.test.as_json()
        del stored["model"]["test"], stored["model"]["settings"]
        return stored

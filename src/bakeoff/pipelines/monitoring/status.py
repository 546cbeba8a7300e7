"""What monitoring finds. `monitoring.json` has the same names."""

from dataclasses import dataclass

from bakeoff.stats.intervals import Estimate
from bakeoff.stats.reliability import Agreement


@dataclass(frozen=True)
class Drift:
    """Of the score, or of one feature. The last three are shares of the rows."""

    name: str
    columns: list[str]
    size: float
    p_value: float
    drifted: bool
    missing_before: float
    missing: float
    new_categories: float


@dataclass(frozen=True)
class Expected:
    """What a batch gives if its probabilities are true. The last four need economics."""

    mean_risk: float
    events: float
    acted: int | None = None
    precision: float | None = None
    recall: float | None = None
    profit: float | None = None


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class AgainstShipped(Interval):
    shipped: Estimate
    worse: bool


@dataclass(frozen=True)
class AgainstExpected(Interval):
    expected: float


@dataclass(frozen=True)
class SuccessRate(Interval):
    control_rows: int


@dataclass(frozen=True)
class Judged:
    """The rows that can judge the model. With under two, nothing is measured."""

    rows: int
    events: int
    enough: bool
    predicted: float
    observed: float
    gap: float
    p_value: float
    bands: list[dict[str, float]]  # the rows of a reliability table
    roc_auc: AgainstExpected | None


@dataclass(frozen=True)
class Realised:
    """A batch's rows that have an outcome."""

    date: str
    file: str | None
    rows: int
    events: int
    touched: int
    figures: dict[str, AgainstShipped]
    judged: Judged
    acted_on: Agreement | None
    success_rate: SuccessRate | None


@dataclass(frozen=True)
class BatchFacts:
    date: str
    file: str | None
    version: int
    rows: int
    currency: str
    issues: dict[str, dict[str, int]]


@dataclass(frozen=True)
class TrendPoint:
    date: str
    file: str | None
    version: int
    rows: int
    verdict: str
    drifted: list[str]
    mean_risk: float
    acted: int | None
    score_shift: float
    outcomes: int
    event_rate: float | None


@dataclass(frozen=True)
class Status:
    verdict: str
    reasons: list[str]
    drifted: list[str]
    batch: BatchFacts
    drift: list[Drift]  # the score's first
    expected: Expected
    realised: Realised | None  # the latest for this version
    notes: list[str]
    trend: list[TrendPoint]

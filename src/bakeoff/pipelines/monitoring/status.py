"""What monitoring finds. `monitoring.json` has the same names."""

from dataclasses import dataclass
from typing import NamedTuple

from bakeoff.stats.intervals import Estimate

LEVELS = ("ok", "watch", "retrain")


class Reason(NamedTuple):
    level: str
    text: str


def worst(reasons: list[Reason]) -> str:
    return max((reason.level for reason in reasons), key=LEVELS.index, default="ok")


class Share(NamedTuple):
    label: str
    before: float
    now: float


@dataclass(frozen=True)
class Drift:
    """Of the score, or of one feature."""

    name: str
    columns: list[str]
    size: float
    p_value: float
    drifted: bool
    missing_before: float
    missing: float
    new_categories: float
    change: str  # its direction and size, in the client's units
    shares: list[Share]  # of the rows in each band, where it has drifted


@dataclass(frozen=True)
class Expected:
    """What a batch gives if its probabilities are true. All but the first two need economics."""

    mean_risk: float
    events: float
    acted: int | None = None
    precision: float | None = None
    recall: float | None = None
    profit: float | None = None
    actions: dict[str, int] | None = None  # how many get each


@dataclass(frozen=True)
class Measured:
    """With its 95% interval, beside what the model's risks imply for the same rows."""

    value: float
    low: float
    high: float
    expected: float
    worse: bool = False


@dataclass(frozen=True)
class Segment:
    """Rows whose event rate departs from their risks."""

    feature: str
    band: str
    rows: int
    predicted: float
    observed: Estimate
    level: str


@dataclass(frozen=True)
class Judged:
    """The rows that can judge the model: those that nobody acted on."""

    rows: int
    events: int
    enough: bool
    predicted: float
    observed: float
    bands: list[Segment]  # of the score


@dataclass(frozen=True)
class SuccessRate:
    value: float
    low: float
    high: float
    control_rows: int


@dataclass(frozen=True)
class Effect:
    """What acting achieved, pooled over all batches that had controls."""

    batches: int
    acted_rows: int
    success_rate: SuccessRate
    assumed_rate: float  # by the models that flagged those rows
    break_even: float  # the success rate at which acting pays
    untouched_ratio: Estimate  # the events that those rows would have had, over their risks
    prevented: Estimate  # events or, of wanted ones, those added
    gain: Estimate
    months_to_settle: int | None  # until it should be clear whether acting pays; None if years


@dataclass(frozen=True)
class Realised:
    """The outcomes that the verdict rests on: those of the batches from `since` to `date`."""

    since: str
    date: str
    file: str | None
    batches: int
    rows: int
    events: int
    touched: int
    figures: dict[str, Measured]  # on the judged rows; the gain is on all
    judged: Judged
    segments: list[Segment]
    success_rate: SuccessRate | None


@dataclass(frozen=True)
class BatchFacts:
    date: str
    file: str | None
    version: int
    rows: int
    currency: str
    issues: dict[str, dict[str, int]]
    event_is_wanted: bool


@dataclass(frozen=True)
class TrendPoint:
    date: str
    file: str | None
    version: int
    rows: int
    verdict: str
    evidence: str
    drifted: list[str]
    mean_risk: float
    acted: int | None
    score_shift: float
    outcomes: int
    event_rate: float | None
    figures: dict[str, Measured]  # from its own outcomes


@dataclass(frozen=True)
class Status:
    verdict: str
    evidence: str  # "enough", or "too little" where outcomes cannot yet bear out an "ok"
    reasons: list[str]
    drifted: list[str]
    batch: BatchFacts
    drift: list[Drift]  # the score's first
    expected: Expected
    realised: Realised | None
    effect: Effect | None
    effect_by_action: dict[str, Effect]  # where there are several
    notes: list[str]
    trend: list[TrendPoint]
    commands: dict[str, str]  # what to run next, by its purpose

    @property
    def headline(self) -> str:
        is_unproven = self.verdict == "ok" and self.evidence != "enough"
        return self.verdict + (" so far, but unproven: too few outcomes" if is_unproven else "")

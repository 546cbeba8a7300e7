"""What the stages hand one another through the catalog."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.economics import Policy
from bakeoff.models.calibration import Calibration
from bakeoff.models.catalogue import Candidate
from bakeoff.models.family import Setting
from bakeoff.models.fitted import Fitted
from bakeoff.shipped.profile import Profile
from bakeoff.splits import Fold, Strata
from bakeoff.stats.intervals import Estimate
from bakeoff.stats.reliability import Agreement
from bakeoff.tables.layout import Layout
from bakeoff.tables.schema import Schema
from bakeoff.tables.target import Target


@dataclass(frozen=True)
class Development:
    """The rows that models may learn from."""

    layout: Layout
    X: np.ndarray
    strata: Strata
    beside: dict[str, np.ndarray]  # typed amount columns, and the incumbent score
    incumbent: str | None
    fingerprints: dict[str, np.ndarray]  # hashes by which a later run can recognise these rows
    sealed_rows: int

    @property
    def y(self) -> np.ndarray:
        return self.strata.y


@dataclass(frozen=True)
class SealedRows:
    """The test rows, as their cells were typed, so that they meet the model as a batch would."""

    cells: pd.DataFrame
    strata: Strata
    positions: np.ndarray  # among the file's data rows, from 0
    schema: Schema  # the incumbent, protected and segment columns
    protected: tuple[str, ...]
    segments: tuple[str, ...]


@dataclass(frozen=True)
class Findings:
    """What the audit found about the table as a whole."""

    checksum: str
    target: Target
    without_outcome: int
    development_rows: int
    development_events: int
    duplicates: int
    split: str  # "random", "group", "time" or "client"
    group: str | None
    time: str | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # the notes that bear on how far the figures can be trusted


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

    @property
    def holds_rows(self) -> bool:
        return any(candidate.family.holds_rows for candidate, _ in self.recipes)


@dataclass(frozen=True)
class Shortlist:
    """The champion is `baseline` when no model beats it."""

    champion: str
    best: str
    reason: str  # "best", "simplest", "constraint", "rubric" or "no model"
    finalists: dict[str, Finalist]  # the champion first; the baseline is always among them
    rows: np.ndarray  # the development rows behind each finalist's out-of-fold risks
    ruled_out: dict[str, str]
    rubric: pd.DataFrame | None

    @property
    def winner(self) -> Finalist:
        return self.finalists[self.champion]

    @property
    def has_model(self) -> bool:
        return self.champion != "baseline"


@dataclass(frozen=True)
class Incumbent:
    """The client's present score as a risk, by a rising map learnt on development rows."""

    values: np.ndarray
    scores: np.ndarray
    calibration: Calibration
    rate_when_missing: float

    def risk(self, values: np.ndarray) -> np.ndarray:
        risk = self.calibration.risk(np.interp(np.nan_to_num(values), self.values, self.scores))
        return np.where(np.isnan(values), self.rate_when_missing, risk)


@dataclass(frozen=True)
class Decision:
    """Policies by finalist, and the study of the champion's. All is empty with no economics."""

    policies: dict[str, Policy] = field(default_factory=dict)
    incumbent: Incumbent | None = None
    batch_size: int | None = None  # the rows that a capacity count is meant for
    facts: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    """Figures by model, where a model may also be `incumbent`, `everybody` or `nobody`."""

    figures: dict[tuple[str, str], Estimate]
    leads: dict[tuple[str, str], Estimate]  # the champion's figure less that model's, paired
    rows: int
    events: int
    score_profile: Profile  # of the champion's risks, for monitoring
    tables: dict[str, pd.DataFrame]
    agreement: Agreement  # of the champion's risks with the test outcomes
    champions_seen: int  # by these test rows, this run's included
    policies_seen: int
    against_live: dict[str, Any] | None
    on_all_rows: tuple[Fitted, dict[str, np.ndarray]] | None  # a refit, and the added fingerprints


@dataclass(frozen=True)
class Release:
    """What became of the champion."""

    version: int | None  # None when no model is shipped
    live: int | None
    provenance: dict[str, Any]

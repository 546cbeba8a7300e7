"""A scorecard: whole points for each band of a few columns. More points mean less risk.

Bands that are searched for in the outcomes follow their noise. So a smooth additive model is fitted
first, and the card is the few bands that come nearest to it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.encoding import SUMMARY_ROWS, Encoded, encode_training
from bakeoff.features.rules import Rules
from bakeoff.models import spline
from bakeoff.models.banding import Bands, cut_category, cut_number, find_codes
from bakeoff.models.explaining.scorecard import card_table
from bakeoff.models.explaining.subject import Subject, Tables
from bakeoff.models.family import Family, Predictor, Setting, Supports, positive
from bakeoff.stats.logistic import newton, step_within

SMOOTH = {"knots": 12, "pairs": 0, "C": 1}
# What a band has to add, as a chi-square: at least the first, and that share of all the signal.
LEAST_GAIN, SHARE_OF_SIGNAL = 0.5, 0.001
CODE_RIDGE = 2.0


@dataclass(frozen=True)
class Line:
    """One column of the card. Arrays are by band."""

    bands: Bands
    points: np.ndarray
    rows: np.ndarray
    events: np.ndarray

    @property
    def mean(self) -> float:
        return float(self.points @ self.rows / self.rows.sum())


@dataclass(frozen=True)
class Card(Predictor):
    base: int
    lines: tuple[Line, ...]
    at_even_odds: float  # the points of a risk of one half
    per_log_odds: float

    def card_points(self, rows: Encoded) -> np.ndarray:
        total = np.full(len(rows), self.base)
        for line in self.lines:
            total += line.points[line.bands.of(rows.with_codes)]
        return total

    def scores(self, rows: Encoded) -> np.ndarray:
        return (self.at_even_odds - self.card_points(rows)) / self.per_log_odds

    def contributions(self, rows: Encoded) -> np.ndarray:
        parts = np.zeros(rows.X.shape)
        for line in self.lines:
            parts[:, line.bands.feature] = line.mean - line.points[line.bands.of(rows.with_codes)]
        return parts / self.per_log_odds

    def features_read(self) -> list[int]:
        return [line.bands.feature for line in self.lines]

    def explain(self, subject: Subject) -> Tables:
        return {"scorecard": card_table(self, subject)} if subject.is_finalist else {}


def fit(train: Encoded, setting: Setting) -> Card:
    """A setting may have a `shift` and a `stretch` of the log-odds, from calibration."""
    sample, encoder = evenly_spaced(len(train), at_most=SUMMARY_ROWS), train.encoder
    X, y, weights = train.with_codes[sample], train.y[sample], train.weights(None)[sample]
    codes, plain = _without_codes(train, X)
    smooth = spline.fit(plain, SMOOTH | {"class_weight": None})
    seen = Encoded(plain.encoder, plain.X[sample])
    effects, scores = smooth.main_effects(seen), smooth.scores(seen)
    for k, own in codes.items():
        for is_code in (X[:, k] == code for code in own):
            risk, counted = expit(scores[is_code]), weights[is_code]
            shift = counted @ (y[is_code] - risk) / (counted @ (risk * (1 - risk)) + CODE_RIDGE)
            effects[is_code, k] += shift
            scores[is_code] += shift

    risk, most = expit(scores), int(positive(setting, "max_bands"))
    curvature = weights * risk * (1 - risk)
    effects -= curvature @ effects / curvature.sum()
    signal = curvature @ effects**2
    price, found = max(LEAST_GAIN, SHARE_OF_SIGNAL * signal.sum()), []
    for k in np.argsort(-signal, kind="stable")[: np.count_nonzero(signal > price)].tolist():
        effect, values = effects[:, k], seen.X[:, k]
        if levels := encoder.levels[k]:
            bands = cut_category(k, values, levels, effect, curvature, most, price)
        else:
            bands = cut_number(k, values, codes.get(k, values[:0]), effect, curvature, most, price)
        band = bands.of(X)
        gain = np.sum(
            np.bincount(band, curvature * effect) ** 2 / (np.bincount(band, curvature) + 1e-9)
        )
        if gain > price * len(np.unique(band)):
            found.append((gain, bands))
    found.sort(key=lambda each: -each[0])
    chosen = [bands for _, bands in found[: int(positive(setting, "max_columns"))]]
    directions = encoder.rules.directions_of(bands.feature for bands in chosen)
    return _in_points(chosen, *_log_odds(chosen, directions, X, risk, weights), train, setting)


def _without_codes(train: Encoded, sample: np.ndarray) -> tuple[dict[int, np.ndarray], Encoded]:
    """Each feature's codes, and the rows with gaps for them. Only the user can exempt a value from
    a direction.
    """
    encoder, codes = train.encoder, dict[int, np.ndarray]()
    for k in np.flatnonzero(encoder.levels == 0).tolist():
        told = np.array(encoder.rules.codes_of(k), dtype=np.float32)
        own = told if encoder.rules.direction(k) else np.union1d(told, find_codes(sample[:, k]))
        if len(own):
            codes[k] = own
    if not codes:
        return codes, train
    found = tuple(tuple(codes.get(k, ())) for k in range(len(encoder.levels)))
    X = Rules(codes=found).without_codes(train.X)
    return codes, encode_training(X, train.rows, encoder.levels, encoder.rules)


def _log_odds(
    chosen: list[Bands],
    directions: np.ndarray,
    X: np.ndarray,
    risk: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, list[np.ndarray]]:
    """The intercept and each band's part, fitted together to the smooth model's risks."""
    ends = np.cumsum([1, *(bands.count for bands in chosen)])
    design, limits = np.zeros((len(X), ends[-1]), dtype=np.float32), [np.zeros((0, ends[-1]))]
    design[:, 0] = 1
    for bands, direction, start in zip(chosen, directions, ends, strict=False):
        design[np.arange(len(X)), start + bands.of(X)] = 1
        if direction:
            stretches = np.eye(len(bands.edges) + 1, ends[-1], start + bands.first_stretch)
            limits.append(direction * np.diff(stretches, axis=0))
    ridge, step = np.append(0, np.full(ends[-1] - 1, 0.1)), step_within(np.vstack(limits))
    start_at = np.eye(1, ends[-1])[0] * np.log(risk.mean() / (1 - risk.mean()))
    coef, _ = newton(design, risk, ridge, weights=weights, start=start_at, step=step, tolerance=0.5)
    parts = np.split(coef, ends)[1:-1]
    for part, bands, sign in zip(parts, chosen, directions, strict=True):
        if sign:
            part[bands.first_stretch :] = sign * np.maximum.accumulate(
                sign * part[bands.first_stretch :]
            )
    return float(coef[0]), parts


def _in_points(
    chosen: list[Bands], intercept: float, parts: list[np.ndarray], train: Encoded, setting: Setting
) -> Card:
    """Each column's worst band has 0 points. A band that training never met is an average one."""
    per_log_odds = positive(setting, "points_to_double") / np.log(2)
    at_even_odds = positive(setting, "points") - per_log_odds * np.log(positive(setting, "odds"))
    stretch, lines = setting.get("stretch", 1), []
    base = at_even_odds - per_log_odds * (setting.get("shift", 0) + stretch * intercept)
    for bands, part in zip(chosen, parts, strict=True):
        exact, band = -per_log_odds * stretch * part, bands.of(train.with_codes)
        rows = np.bincount(band, minlength=bands.count)
        mean = np.average(exact, weights=rows)
        is_unmet = rows == 0
        if len(bands.edges):  # an empty stretch keeps its place among the others
            is_unmet[bands.first_stretch :] = False
        exact[is_unmet] = mean
        points = np.round(exact - exact.min()).astype(int)
        line = Line(bands, points, rows, np.bincount(band, train.y, bands.count).astype(int))
        base += mean - line.mean
        if points.any():
            lines.append(line)
    return Card(round(base), tuple(lines), float(at_even_odds), float(per_log_odds))


SCORECARD = Family(
    "a scorecard",
    5,
    fit,
    {
        "max_columns": [15],
        "max_bands": [6],
        "points": [600],
        "odds": [50],
        "points_to_double": [20],
    },
    supports=Supports(
        reasons="exact", reading=True, directions=True, sql=True, points=True, blending=False
    ),
)

"""An experiment's finalists on the test rows, by doubly robust outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bakeoff.core.rows import Rows
from bakeoff.pipelines.evaluation.contest import Estimates, simple_choices
from bakeoff.pipelines.evaluation.plans import Pricing
from bakeoff.pipelines.handoffs import BY_RISK, Decision, Shortlist
from bakeoff.policy.allocation import best_first, pick
from bakeoff.policy.amounts import Amounts
from bakeoff.policy.effects import Effects, measured_benefits, measured_gains, with_effects
from bakeoff.stats.effects import HARM, doubly_robust, event_rates, mean_among, qini
from bakeoff.stats.influence import standard_error
from bakeoff.stats.intervals import Estimate, Z

POINTS = 100
BAND_EVENTS, MOST_BANDS = 60, 8  # the rarer outcome's rows that a band should have


@dataclass(frozen=True)
class Trial:
    """The test rows under the frozen models."""

    arms: tuple[str, ...]  # without the control
    rows: Rows
    risk: np.ndarray
    effects: dict[str, np.ndarray]  # by finalist, the champion first
    observed: np.ndarray
    coverage: np.ndarray

    @classmethod
    def of(cls, shortlist: Shortlist, X: np.ndarray, rows: Rows) -> "Trial":
        winner = shortlist.winner
        assert winner.effect is not None
        arms = winner.effect.arms
        predicted = np.array([replace(winner.fitted, arm=k).risk(X) for k in range(len(arms) + 1)])
        effects = {
            name: each.effect.effects(X, predicted[0])
            for name, each in shortlist.finalists.items()
            if each.effect
        }
        return cls(
            arms,
            rows,
            predicted[0],
            effects,
            doubly_robust(rows, predicted),
            winner.effect.coverage(X, rows.comparable),
        )

    @property
    def champion(self) -> str:
        return next(iter(self.effects))

    @property
    def observed_effects(self) -> np.ndarray:
        return self.observed[1:] - self.observed[0]

    def measured(self, arm: int) -> np.ndarray:
        """The rows that were in that arm's trial, and that the models have an effect for."""
        return self.rows.comparable[arm] & ~np.isnan(self.effects[self.champion][arm])


def choices(
    trial: Trial, decision: Decision, amounts: Amounts, lots: np.ndarray
) -> dict[str, np.ndarray]:
    policy, weights = decision.policies[trial.champion], trial.rows.weights
    own = {
        name: with_effects(policy, amounts, trial.risk, Effects(trial.arms, effects))
        for name, effects in trial.effects.items()
    }
    found = {
        name: policy.choose(trial.risk, each, decision.batch_size, lots, weights)
        for name, each in own.items()
    }
    simple = simple_choices(policy, decision, trial.risk, own[trial.champion], lots, weights)
    is_known = ~np.isnan(Effects(trial.arms, trial.effects[trial.champion]).of(policy))
    simple["everybody"] *= pick(is_known, simple["everybody"]) > 0
    return found | simple | {BY_RISK: found["proportional"]}


def values(
    trial: Trial, decision: Decision, amounts: Amounts, chosen: dict[str, np.ndarray]
) -> tuple[Estimates, Estimates]:
    """Each policy's figures, and the champion's paired leads over it."""
    policy, rows = decision.policies[trial.champion], trial.rows
    gains = measured_gains(policy, amounts, trial.arms, trial.observed, trial.coverage)
    benefits = measured_benefits(policy, trial.arms, trial.observed, trial.coverage)
    by_row = {
        (name, measure): each
        for name, choice in chosen.items()
        for measure, each in {
            "acted_share": 1.0 * (choice > 0),
            "profit": rows.all_weights.sum() * pick(gains, choice),
            "profit_per_1000": 1000 * pick(gains, choice),
            "events_changed_per_1000": 1000 * pick(benefits, choice),
        }.items()
    }
    estimates = {key: mean_among(each, rows) for key, each in by_row.items()}
    leads = {
        (name, measure): mean_among(by_row[trial.champion, measure] - each, rows)
        for (name, measure), each in by_row.items()
        if name != trial.champion
    }
    return estimates, leads


def pricing(trial: Trial, decision: Decision, amounts: Amounts) -> Pricing:
    assert decision.facts is not None
    policy, predicted = decision.policies[trial.champion], trial.effects[trial.champion]
    effects = Effects(trial.arms, np.nan_to_num(predicted))
    return Pricing(
        decision.facts,
        trial.rows,
        trial.risk,
        trial.observed[0],
        amounts,
        lambda each: with_effects(policy, each, trial.risk, effects).gain(trial.risk),
        lambda each: measured_gains(policy, each, trial.arms, trial.observed, trial.coverage),
    )


def qinis(trial: Trial) -> tuple[Estimates, Estimates]:
    found = {
        name: qini(effects, trial.observed_effects, trial.rows)
        for name, effects in trial.effects.items()
    }

    def estimate(area: float, influence: np.ndarray) -> Estimate:
        reach = Z * standard_error(influence, trial.rows.groups)
        return Estimate(area, area - reach, area + reach)

    ours, our_influence = found[trial.champion]
    estimates = {(name, "qini"): estimate(*each) for name, each in found.items()}
    leads = {
        (name, "qini"): estimate(ours - area, our_influence - influence)
        for name, (area, influence) in found.items()
        if name != trial.champion
    }
    return estimates, leads


def average_effects(trial: Trial, development: Rows, sign: int) -> pd.DataFrame:
    """Each arm against the control, by plain event rates, on the development and the test rows.

    With blocks, each block counts by its rows. `predicted` is the champion's mean on the test rows,
    and `harm` the effect on the test rows for which it predicts harm.
    """
    rows = development.followed_by(trial.rows)
    observed, records = doubly_robust(rows, event_rates(rows)), []
    for k, (arm, among) in enumerate(zip(trial.arms, rows.comparable, strict=True)):
        effect = mean_among(observed[k + 1] - observed[0], rows, among)
        predicted = mean_among(trial.effects[trial.champion][k], trial.rows, trial.measured(k))
        is_harmed = trial.measured(k) & (sign * trial.effects[trial.champion][k] < -HARM)
        harm = mean_among(trial.observed_effects[k], trial.rows, is_harmed)
        records.append(
            {
                "arm": arm,
                "rows": np.count_nonzero(among & (rows.arms == k + 1)),
                "controls": np.count_nonzero(among & (rows.arms == 0)),
                "reach": np.average(among, weights=rows.weights),
                "event_rate": mean_among(observed[k + 1], rows, among).value,
                "control_rate": mean_among(observed[0], rows, among).value,
                "effect": effect.value,
                "low": effect.low,
                "high": effect.high,
                "predicted": predicted.value,
                "harmed_share": mean_among(is_harmed, trial.rows, trial.measured(k)).value,
                **dict(zip(("harm", "harm_low", "harm_high"), harm, strict=True)),
            }
        )
    return pd.DataFrame(records)


def qini_curves(trial: Trial, sign: int) -> pd.DataFrame:
    """The events changed for the better per 1,000 rows, going down each list, by arm."""
    parts, shares = [], np.linspace(0, 1, POINTS + 1)
    for k, arm in enumerate(trial.arms):
        among = trial.measured(k)
        if not among.any():
            continue
        weights, found = trial.rows.all_weights[among], sign * trial.observed_effects[k, among]
        lists = {
            trial.champion: sign * trial.effects[trial.champion][k, among],
            BY_RISK: trial.risk[among],
        }
        if trial.champion in ("constant", "baseline"):
            del lists[trial.champion]
        for name, merit in lists.items():
            order = best_first(merit)
            reached, changed = (
                np.append(0, np.cumsum(each[order])) / weights.sum()
                for each in (weights, weights * found)
            )
            curve = {
                "share_of_rows": shares,
                "events_per_1000": 1000 * np.interp(shares, reached, changed),
            }
            parts.append(pd.DataFrame({"arm": arm, "model": name} | curve))
    return pd.concat(parts, ignore_index=True)


def effect_bands(trial: Trial) -> pd.DataFrame:
    """Observed against predicted effect, in equal bands of the champion's prediction."""
    records = []
    for k, arm in enumerate(trial.arms):
        among, predicted = trial.measured(k), trial.effects[trial.champion][k]
        count = np.clip(trial.rows.take(among).rarer_outcome_count // BAND_EVENTS, 2, MOST_BANDS)
        edges = np.quantile(predicted[among], np.arange(1, count) / count) if among.any() else []
        band = np.searchsorted(edges, predicted)
        for number, own in enumerate(np.unique(band[among]), start=1):
            inside = among & (band == own)
            observed = mean_among(trial.observed_effects[k], trial.rows, inside)
            records.append(
                (
                    arm,
                    number,
                    inside.sum(),
                    mean_among(predicted, trial.rows, inside).value,
                    *observed,
                )
            )
    return pd.DataFrame(
        records, columns=["arm", "band", "rows", "predicted", "observed", "low", "high"]
    )

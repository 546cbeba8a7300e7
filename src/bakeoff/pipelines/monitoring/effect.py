"""What acting achieved: by the controls of all batches together, and in money."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.parameters import AMOUNTS
from bakeoff.pipelines.monitoring.evidence import amounts_of, were_touched
from bakeoff.pipelines.monitoring.status import Effect, Measured, SuccessRate
from bakeoff.stats.intervals import Estimate, Z

KEPT = ["outcome", "probability", "act", "action", "person", *AMOUNTS]
MONTH = 30.4  # days
LONGEST_WAIT = 36  # months
SETTLED = 2.58  # standard errors: more than the interval's, since the question is asked monthly


def trial_rows(rows: pd.DataFrame) -> pd.DataFrame | None:
    """Of a batch's rows with an outcome, those acted on and the controls, if it has both."""
    if "control" not in rows or not (rows["control"].any() and rows["act"].any()):
        return None
    rows = rows.assign(person=rows.get("person", rows["id"]))
    return rows[(rows["act"] == 1) | (rows["control"] == 1)].filter(KEPT)


def added_up(pooled: Effect, of_each: Sequence[Effect]) -> Effect:
    """The actions are worth different sums and are tried on different rows, so theirs are added."""

    def total(parts: list[Estimate]) -> Estimate:
        values, lows, highs = np.transpose(parts)
        below, above = np.linalg.norm([values - lows, highs - values], axis=1)
        return Estimate(values.sum(), values.sum() - below, values.sum() + above)

    if not of_each:
        return pooled
    return replace(
        pooled,
        prevented=total([e.prevented for e in of_each]),
        gain=total([e.gain for e in of_each]),
    )


def effects_by_action(
    trials: Sequence[pd.DataFrame], dates: Sequence[str], wanted: bool
) -> dict[str, Effect]:
    """Where there are several. Each is measured on the rows that were flagged for it."""
    named = [(rows, day) for rows, day in zip(trials, dates, strict=True) if "action" in rows]
    names = sorted({name for rows, _ in named for name in rows["action"].unique()})
    if len(names) < 2:
        return {}
    found = {}
    for name in names:
        own = [(rows[rows["action"] == name], day) for rows, day in named]
        if own := [(rows, day) for rows, day in own if rows["act"].nunique() == 2]:
            found[name] = pooled_effect([rows for rows, _ in own], [day for _, day in own], wanted)
    return found


def pooled_effect(
    trials: Sequence[pd.DataFrame], dates: Sequence[str], wanted: bool = False
) -> Effect:
    """Where the event is `wanted`, success is the events that acting adds."""
    rows = pd.concat(trials, keys=range(len(trials)), names=["batch", None]).reset_index(level=0)
    relative, error = _relative_risk(rows)
    sign = 1 if wanted else -1
    ratios = relative * np.exp([0, -sign * Z * error, sign * Z * error])  # from worse to better

    acted = rows[rows["act"] == 1]
    events, risk = acted["outcome"].sum(), acted["probability"]
    event_cost = np.average(acted["event_cost"], weights=risk)
    spared_cost = np.average(acted["false_alarm_cost"], weights=risk)
    costs = acted["action_cost"].sum() + acted["false_alarm_cost"].sum()
    # The events that the rows acted on would have had, left alone.
    otherwise = np.minimum(max(events, 0.5) / ratios, len(acted))
    prevented = sign * (events - otherwise)
    gain = prevented * event_cost + otherwise * spared_cost - costs
    at_break_even = (costs - sign * events * event_cost) / (spared_cost - sign * event_cost)
    pays_from = max(events, 0.5) / max(at_break_even, 0.5)
    value, low, high = sign * (ratios - 1)
    return Effect(
        batches=len(trials),
        acted_rows=len(acted),
        success_rate=SuccessRate(value, low, high, len(rows) - len(acted)),
        assumed_rate=float(np.average(acted.get("success_rate", risk * np.nan), weights=risk)),
        break_even=float(
            np.clip((costs - otherwise[0] * spared_cost) / (otherwise[0] * event_cost), 0, None)
        ),
        untouched_ratio=Estimate(otherwise[0] / risk.sum(), *sorted(otherwise[1:] / risk.sum())),
        prevented=Estimate(*prevented.tolist()),
        gain=Estimate(gain[0], *sorted(gain[1:])),
        months_to_settle=_months_to_settle(abs(math.log(relative / pays_from)), error, dates),
    )


def gain_per_1000(
    rows: pd.DataFrame, acted: bool, effect: Effect | None, wanted: bool
) -> Measured | None:
    """A batch's gain, with the events that acting prevented counted as gained.

    Where nobody acted it is what the list would have earned. Otherwise the events that the rows
    acted on would have had come from the controls or, with none, from their risks.
    """
    amounts = amounts_of(rows)
    if amounts is None or not rows["act"].any():
        return None
    act = rows["act"].to_numpy(dtype=bool)
    risk, y = rows["probability"].to_numpy(), rows["outcome"].to_numpy()
    earned, doubt = amounts.gain(y), 0.0
    if were_touched(rows, acted).any():
        scale = effect.untouched_ratio if effect else Estimate(1, 1, 1)
        worth = amounts.event_cost * (1 if wanted else -1)  # of one event
        swing = amounts.false_alarm_cost - worth
        earned = (
            scale.value * risk * swing + y * worth - amounts.action_cost - amounts.false_alarm_cost
        )
        doubt = scale.error * np.sum((risk * swing)[act])
    noise = np.hypot(np.sqrt(np.sum((risk * (1 - risk) * amounts.event_cost**2)[act])), doubt)
    value, reach = 1000 * earned[act].sum() / len(y), 1000 * Z * noise / len(y)
    return Measured(
        value, value - reach, value + reach, 1000 * amounts.gain(risk)[act].sum() / len(y)
    )


def _relative_risk(rows: pd.DataFrame) -> tuple[float, float]:
    """Acted on against controls, by Mantel and Haenszel, and the standard error of its logarithm.

    Events count against the risks of their rows, batch by batch. A returning person counts once.
    """
    batch, acted = rows["batch"].to_numpy(), rows["act"].to_numpy(dtype=bool)
    y, risk = rows["outcome"].to_numpy(), rows["probability"].to_numpy()
    events, exposure = (
        [np.bincount(batch, each * side) for side in (acted, ~acted)] for each in (y, risk)
    )
    share = exposure[0] / (exposure[0] + exposure[1])
    counts = np.sum(events, axis=1)
    if not counts.all():
        # Half an event on each side keeps the ratio finite.
        rates = (counts + 0.5) / np.sum(exposure, axis=1)
        return float(rates[0] / rates[1]), float(np.sqrt(np.sum(1 / (counts + 0.5))))
    top = events[0] @ (1 - share)
    relative = top / (events[1] @ share)
    level = ((events[0] + events[1]) / (relative * exposure[0] + exposure[1]))[batch]
    influence = np.where(
        acted,
        (y - relative * level * risk) * (1 - share[batch]),
        -relative * (y - level * risk) * share[batch],
    )
    by_person = np.bincount(pd.factorize(rows["person"])[0], influence)
    # A handful of controls can agree by chance, so their number sets a floor.
    floor = np.sum((1 - counts / (np.array([acted.sum(), (~acted).sum()]) + 1)) / counts) * 0.7
    return float(relative), float(np.sqrt(max(by_person @ by_person / top**2, floor)))


def _months_to_settle(distance: float, error: float, dates: Sequence[str]) -> int | None:
    """At the present pace, if the estimate stays where it is."""
    if distance >= SETTLED * error:
        return 0
    gaps = np.diff(np.array(dates, dtype="datetime64[D]")).astype(float)
    months_each = np.median(gaps) / MONTH if gaps.any() and np.median(gaps) else 1
    months = len(dates) * months_each * ((SETTLED * error / max(distance, 1e-9)) ** 2 - 1)
    return math.ceil(months) if months <= LONGEST_WAIT else None

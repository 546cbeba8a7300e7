"""How a batch differs from training, and what its probabilities promise."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import logit

from bakeoff.core.errors import listed
from bakeoff.core.pages import percent
from bakeoff.pipelines.monitoring.evidence import Tally, amounts_of
from bakeoff.pipelines.monitoring.status import Drift, Expected, Reason, Share
from bakeoff.pipelines.monitoring.verdict import SURE
from bakeoff.shipped.log import Bands, Batch
from bakeoff.shipped.profile import MISSING, NEW, USUAL
from bakeoff.stats.drift import find_shifts
from bakeoff.stats.metrics import ratio

LARGE_SHIFT = 0.5  # of the score, as a stability index
OUTSIDE_ROWS, OUTSIDE_SHARE = 10, 0.25  # of a column's unusual values, beyond training's range
NAMED = 8
LARGE_MOVE, MANY_NEW = 0.1, 0.05  # shares of the rows, from which a change is told by its band
APART_ODDS, FAR_ODDS, FAR_OUTCOMES = np.log([1.1, 1.2, 2])


def find_drift(batch: Batch) -> list[Drift]:
    """The score, then each feature. Rows of one group count as one."""
    pairs = [(np.array(each.reference), np.array(each.counts)) for each in batch.bands]
    weight = min(batch.units / max(pairs[0][1].sum(), 1), 1)
    whole = find_shifts([(before, after * weight) for before, after in pairs])
    unusual = [_unusual(each) for each in batch.bands]
    among_unusual = find_shifts([(before, after * weight) for before, after in unusual])
    outside = batch.issues.get("values out of range", {})
    found = []
    for k, bands in enumerate(batch.bands):
        (before, after), beyond = pairs[k], outside.get(bands.name, 0)
        shift = among_unusual[k] if among_unusual[k].drifted and not whole[k].drifted else whole[k]
        leaves_range = unusual[k][0].any() and beyond >= max(
            OUTSIDE_ROWS, OUTSIDE_SHARE * unusual[k][1].sum()
        )
        drifted = bool(shift.drifted or leaves_range)
        shares = [
            Share(label, was, now)
            for label, was, now in zip(
                _labels(bands), before / before.sum(), after / after.sum(), strict=True
            )
            if drifted and (was or now)
        ]
        found.append(
            Drift(
                name=bands.name,
                columns=bands.columns,
                **shift._replace(drifted=drifted)._asdict(),
                missing_before=before[MISSING] / before.sum(),
                missing=after[MISSING] / after.sum(),
                new_categories=after[NEW] / after.sum(),
                change=_change(bands, beyond if leaves_range else 0, bool(unusual[k][0].any()))
                if drifted
                else "",
                shares=shares,
            )
        )
    return found


def drift_reasons(drift: list[Drift], *, twice: bool, borne_out: bool) -> Iterator[Reason]:
    """`twice`: the last batch's risks had shifted too. `borne_out`: such risks proved right."""
    score, *features = drift
    moved = sorted((each for each in features if each.drifted), key=lambda each: -each.size)
    for feature in moved[:NAMED]:
        yield Reason("watch", f"'{feature.name}' has drifted: {feature.change}.")
    if moved[NAMED:]:
        yield Reason("watch", f"So have {listed(feature.name for feature in moved[NAMED:])}.")
    if score.drifted:
        is_grave = (score.size >= LARGE_SHIFT or twice) and not borne_out
        again = ", for the second batch running" if twice else ""
        yield Reason(
            "retrain" if is_grave else "watch", f"The risks have shifted{again}: {score.change}."
        )
    if not moved and not score.drifted:
        yield Reason("ok", "Neither the risks nor any column has drifted.")


def sampling_reasons(batch: Batch, expected: Expected, judged: Tally | None) -> Iterator[Reason]:
    """A model that learnt from a sample of one outcome meets other risks, and outcomes, in use.

    `judged` are its rows with outcomes, if they are enough.
    """
    assumed, mean = batch.event_rate, expected.mean_risk
    if assumed is None:
        return
    advice = (
        "A likely cause is sampling: if the training rows were picked by their outcome, every risk "
        "and gain is off. Then set data.event_rate or data.weight before you retrain."
    )
    rate = f"the event rate of {percent(assumed, 1)} that the model assumes"
    shift, error = judged.shift if judged else (0.0, 0.0)
    if abs(shift) - SURE * error >= FAR_OUTCOMES:
        yield Reason("watch", f"The outcomes are far from {rate}. {advice}")
        return
    apart = abs(logit(mean) - logit(assumed))
    # A mean of risks varies less than a mean of outcomes would.
    is_sure = abs(mean - assumed) >= SURE * np.sqrt(assumed * (1 - assumed) / batch.units)
    if is_sure and apart >= APART_ODDS and judged is None:
        level = "watch" if apart >= FAR_ODDS else "ok"
        yield Reason(level, f"The mean risk is {percent(mean, 1)}, well off {rate}. {advice}")


def expected(rows: pd.DataFrame) -> Expected:
    risk = rows["probability"].to_numpy()
    if (amounts := amounts_of(rows)) is None:
        return Expected(risk.mean(), risk.sum())
    act = rows["act"].to_numpy(dtype=bool)
    return Expected(
        mean_risk=risk.mean(),
        events=risk.sum(),
        acted=int(act.sum()),
        precision=float(ratio(risk[act].sum(), act.sum())),
        recall=float(ratio(risk[act].sum(), risk.sum())),
        profit=amounts.gain(risk)[act].sum(),
        actions=rows["action"][act].value_counts().to_dict() if "action" in rows else None,
    )


def _labels(bands: Bands) -> list[str]:
    return bands.labels or [
        "missing",
        "new",
        *(f"band {k}" for k in range(1, len(bands.counts) - 1)),
    ]


def _unusual(bands: Bands) -> tuple[np.ndarray, np.ndarray]:
    """Of a number that is mostly one value, the counts without that value; else nothing."""
    before, after = np.array(bands.reference[2:]), np.array(bands.counts[2:])
    others = np.arange(len(before)) != before.argmax()
    if bands.is_category or before.max() <= USUAL * sum(bands.reference) or not after[others].any():
        return np.zeros(1), np.zeros(1)
    return before[others], after[others]


def _change(bands: Bands, beyond: int, has_usual_value: bool) -> str:
    before, now = (np.array(counts) / sum(counts) for counts in (bands.reference, bands.counts))
    most = int(np.abs(now - before).argmax())

    def of_band(k: int) -> str:
        return f"{percent(now[k])} {_labels(bands)[k]}, against {percent(before[k])} in training"

    if abs(now[MISSING] - before[MISSING]) > LARGE_MOVE:
        return of_band(MISSING)
    if now[NEW] - before[NEW] > MANY_NEW:
        return f"{percent(now[NEW])} of rows have a new category"
    if len(set(bands.middles)) == 2 and not (
        has_usual_value and abs(now[most] - before[most]) > LARGE_MOVE
    ):
        was, is_now = bands.middles
        ranks = [np.average(np.arange(len(each[2:])), weights=each[2:]) for each in (before, now)]
        of = "apart from its usual value, the median" if has_usual_value else "the median"
        return f"{of} {'rose' if ranks[1] >= ranks[0] else 'fell'} from {was} to {is_now}"
    if beyond:
        return f"{beyond:,} values lie outside the range of training"
    way = "rose" if now[most] > before[most] else "fell"
    return (
        f"the share of rows where it is {_labels(bands)[most]} {way} from {percent(before[most])} "
        f"to {percent(now[most])}"
    )

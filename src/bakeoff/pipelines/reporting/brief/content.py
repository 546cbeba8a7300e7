"""What each slide says and shows. Nothing here knows of PowerPoint."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from bakeoff.core.pages import percent
from bakeoff.models.explaining.subject import Tables
from bakeoff.pipelines.handoffs import BY_RISK, ONE_ACTION
from bakeoff.pipelines.reporting.prose import recommendation
from bakeoff.pipelines.reporting.prose.key_figures import KeyFigure, key_figures
from bakeoff.pipelines.reporting.prose.opening import opening
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, capital

MOST_BARS = 6
SLIM = 0.2  # of the lead: below this, the low end of its interval is no figure to boast of


@dataclass(frozen=True)
class Chart:
    """Horizontal bars, the first on top."""

    title: str
    bars: list[tuple[str, float]]
    number_format: str  # as in a spreadsheet
    stressed: str | None = None  # the bar that the slide is about; by default all are


@dataclass(frozen=True)
class Slide:
    title: str
    points: list[str]
    chart: Chart | None = None
    figures: list[KeyFigure] = field(default_factory=list)


def plan_slides(say: Vocabulary, tables: Tables) -> Iterator[Slide]:
    s, (decision, *reasons) = say.summary, opening(say)
    said = {key: [p.text for p in own] for key, own in recommendation.shortened(say).items()}
    yield Slide(decision, reasons, figures=list(key_figures(say)))
    if s.has_model and s.policy:
        yield Slide(_money_title(say), said["money"], _gains(say))
    elif s.has_model and not s.experiment:
        top = percent(s.test["capture_at_20"].value)
        title = f"The first fifth of the list holds {top} of the {say.events}"
        yield Slide(title, list(_studied(say)), _by_fifths(say, tables))
    else:
        yield Slide("What was studied", [*_studied(say), *said["money"]], _arms(say))
    yield Slide(_evidence_title(say), said["evidence"], _range(say))
    if s.drivers:
        yield Slide(recommendation.titles(say)["drivers"], said["drivers"], _drivers(say, tables))
    yield Slide("What could go wrong", said["risks"], _if_it_works_less(say))
    yield Slide("Next steps", said["steps"])


def _studied(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    yield (
        f"The table has {sum(s.rows):,} {say.rows}, with {sum(s.events):,} {say.events} among them."
    )
    yield f"The models could use {say.labels(s.columns.used, 8)}."


def _money_title(say: Vocabulary) -> str:
    headline = say.summary.headline
    if not say.plan.acted or headline.lead is None:
        return "At these amounts, acting does not pay"
    if headline.advice != "model":
        return "What each way of deciding would earn"
    amount = say.roughly(headline.lead)
    return f"The model earns {amount} {say.per} more than {say.alternative}"


def _evidence_title(say: Vocabulary) -> str:
    s, lead = say.summary, say.summary.headline.lead
    if not s.has_model or s.held or lead is None or lead.low == lead.high:
        return "How sure this is"
    if lead.low > SLIM * lead.value > 0:
        return f"The lead is clear: very likely over {say.money(say.rough(lead).low)} {say.per}"
    if lead.low > 0:
        return "The model is ahead, but its lead may be small"
    if lead.high < 0:
        return "The model is clearly behind"
    return "The model’s lead may be luck" if lead.value > 0 else "The model shows no lead"


def _as_money(say: Vocabulary, title: str, bars: dict[str, float], stressed: str) -> Chart:
    currency = say.policy.currency
    return Chart(
        f"{title}, {f'{currency} ' if currency else ''}{say.per}",
        [(capital(name), value) for name, value in bars.items()],
        "#,##0.00" if any(value % 1 for value in bars.values()) else "#,##0",
        capital(stressed),
    )


def _gains(say: Vocabulary) -> Chart:
    s = say.summary
    names = [s.champion, s.headline.alternative]
    if s.headline.advice in ("model", "act"):
        names += [ONE_ACTION] if s.champion == "proportional" else [ONE_ACTION, BY_RISK]
    # A ruinous rule would leave the other bars too short to compare.
    if not say.policy.limits and s.plans["everybody"].gain.value > -abs(say.plan.gain.value):
        names.append("everybody")
    shown = [name for name in names if name in s.plans and name != "nobody"]
    gains = {say.plan_label(name): say.rough(say.gain(name)).value for name in shown}
    gains[say.plan_label("nobody")] = 0
    rival = s.headline.alternative or "nobody"
    is_advised = s.headline.advice in ("everybody", "nobody") or (
        s.headline.advice == "keep" and rival == "incumbent"
    )
    stressed = say.plan_label(rival if is_advised else s.champion)
    return _as_money(say, "Net gain", gains, stressed)


def _by_fifths(say: Vocabulary, tables: Tables) -> Chart:
    curve = tables["test_curves"].groupby("model").get_group(say.summary.champion)
    shares = np.diff(np.interp(np.linspace(0, 1, 6), curve["share_of_rows"], curve["recall"]))
    names = [f"{capital(say.summary.words.riskiest)} fifth", "Second", "Third", "Fourth", "Last"]
    return Chart(
        f"Share of all {say.events}", list(zip(names, shares.round(2), strict=True)), "0%", names[0]
    )


def _arms(say: Vocabulary) -> Chart | None:
    if (experiment := say.summary.experiment) is None:
        return None
    effects = [(name, round(100 * arm.effect.value, 1)) for name, arm in experiment.arms.items()]
    return Chart(f"Change in the {say.risk}, in points", effects, "+0.0;-0.0")


def _range(say: Vocabulary) -> Chart | None:
    s, lead, middle = say.summary, say.summary.headline.lead, "Best estimate"
    ends = ("Low end", middle, "High end")
    if s.experiment and (lead is None or not s.has_model):
        return None
    if not s.has_model:
        return _against_chance(say)
    if lead is None:
        top = s.test["capture_at_20"]
        bars = [*zip(ends, (top.low, top.value, top.high), strict=True), ("A random pick", 0.2)]
        title = f"Share of the {say.events} in the {s.words.riskiest} fifth"
        return Chart(title, [(name, round(value, 2)) for name, value in bars], "0%", middle)
    title = f"The model’s lead over {say.alternative}"
    if lead.low == lead.high:
        title, lead = "Net gain", say.plan.gain
    value, low, high = say.rough(lead)
    values = dict(zip(ends, (low, value, high), strict=True))
    return _as_money(say, title, values, middle) if low < high else None


def _against_chance(say: Vocabulary) -> Chart:
    bars = [
        (capital(each.title), round(each.roc_auc_mean, 2))
        for name, each in say.summary.selection.candidates.items()
        if name != "baseline" and each.verdict != "failed"
    ]
    title = "How well each model ranks (ROC AUC; 1 is perfect)"
    return Chart(title, [*bars[: MOST_BARS - 1], ("Chance", 0.5)], "0.00", "Chance")


def _drivers(say: Vocabulary, tables: Tables) -> Chart:
    drivers = say.summary.drivers[:MOST_BARS]
    if (first := drivers[0]).arm:
        bands = tables["effect_by_value"].groupby("feature").get_group(first.feature)
        effects = [(row.label, round(100 * row.effect, 1)) for row in bands.itertuples()]
        title = f"Effect of {first.arm} in points, by {say.label(first.feature)}"
        return Chart(title, effects, "+0.0;-0.0")
    bars = [(say.label(each.feature), round(each.share, 2)) for each in drivers]
    return Chart(f"Share of the differences in {say.summary.words.risk}", bars, "0%")


def _if_it_works_less(say: Vocabulary) -> Chart | None:
    """The list stays as it is, so the benefit shrinks and the cost does not."""
    s = say.summary
    if s.headline.advice not in ("model", "act", "everybody"):
        return None
    over = "incumbent" if s.incumbent else "nobody"
    plan, rival = say.advised, s.plans[over]
    gain, cost = plan.gain.value - rival.gain.value, plan.cost - rival.cost
    assumed = "as measured" if s.experiment else "as assumed"
    shares = {assumed: 1, "25% less": 0.75, "50% less": 0.5, "75% less": 0.25}
    stated = rival.lead if s.incumbent else plan.gain
    gains = {
        name: say.rough(stated._replace(value=share * (gain + cost) - cost)).value
        for name, share in shares.items()
    }
    doubt = f"{say.events} cost less" if say.is_refusal else "acting achieves less"
    title = f"Gain of the same list over {say.plan_name(over)} if {doubt}"
    return _as_money(say, title, gains, assumed)

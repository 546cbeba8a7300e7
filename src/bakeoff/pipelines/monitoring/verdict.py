"""From a batch's measures to `ok`, `watch` or `retrain`, with reasons."""

from collections.abc import Iterator

from bakeoff.core.errors import listed
from bakeoff.pipelines.monitoring.status import Drift, Realised, SuccessRate
from bakeoff.stats.reliability import Agreement

LEVELS = ("ok", "watch", "retrain")
LARGE_SHIFT = 0.5  # of the score, as a stability index
AUC_DROP = 0.03
Reason = tuple[str, str]


def drift_reasons(drift: list[Drift], score_drifted_before: bool) -> Iterator[Reason]:
    score, *features = drift
    moved = [feature for feature in features if feature.drifted]
    for feature in moved[:8]:
        how = f"stability index {feature.size:.2f}"
        if abs(feature.missing - feature.missing_before) > 0.1:
            how = f"{feature.missing:.0%} missing, against {feature.missing_before:.0%} in training"
        elif feature.new_categories > 0.05:
            how = f"{feature.new_categories:.0%} of rows have a new category"
        yield "watch", f"'{feature.name}' has drifted: {how}."
    if moved[8:]:
        yield "watch", f"So have {listed(feature.name for feature in moved[8:])}."
    if score.drifted:
        level = "retrain" if score.size >= LARGE_SHIFT or score_drifted_before else "watch"
        again = ", for the second batch running" if score_drifted_before else ""
        yield level, f"The scores have shifted (stability index {score.size:.2f}){again}."
    if not moved and not score.drifted:
        yield "ok", "Neither the scores nor any column has drifted."


def outcome_reasons(found: Realised) -> Iterator[Reason]:
    judged, touched = found.judged, found.touched
    where = "Among untouched rows" if touched else "Among rows with an outcome"
    reasons: list[Reason] = []
    if judged.p_value < 0.005:
        rate = min(judged.predicted, 1 - judged.predicted)
        level = "retrain" if judged.gap > min(0.05, 0.6 * rate) else "watch"
        if judged.gap > min(0.03, 0.4 * rate):
            text = (
                f"{where} the probabilities are off by {100 * judged.gap:.1f} points on average "
                f"({judged.predicted:.1%} predicted, {judged.observed:.1%} observed)."
            )
            reasons.append((level, text))
    if touched:
        auc = judged.roc_auc
        if auc and auc.expected - auc.high > AUC_DROP:
            text = f"{where} ROC AUC is {auc.value:.3f}, where {auc.expected:.3f} was expected."
            reasons.append(("retrain", text))
    elif (now := found.figures["roc_auc"]).worse and now.shipped.value - now.value > AUC_DROP:
        text = f"ROC AUC has fallen to {now.value:.3f} from {now.shipped.value:.3f}."
        reasons.append(("retrain", text))
    yield from reasons

    if not judged.enough:
        yield (
            "ok",
            (
                f"{judged.rows:,} {'untouched ' if touched else ''}rows with "
                f"{judged.events:,} events are too few to certify anything."
            ),
        )
    elif not reasons:
        yield "ok", f"{where} the outcomes agree with the model."
    if found.acted_on:
        yield from _campaign_reasons(found.acted_on, found.success_rate)


def _campaign_reasons(acted_on: Agreement, success: SuccessRate | None) -> Iterator[Reason]:
    rates = f"{acted_on.observed:.1%} against {acted_on.predicted:.1%} predicted"
    clear = acted_on.p_value < 0.005
    if clear and acted_on.observed > 1.25 * acted_on.predicted:
        yield "watch", f"Rows acted on had more events than predicted: {rates}."
    elif clear and acted_on.observed < acted_on.predicted and success is None:
        yield (
            "ok",
            (
                f"Rows acted on had fewer events ({rates}), as they should if the action works. "
                "Only a control group (scoring.control_share) can tell that from a model that "
                "overrates them; if nobody acted, set monitoring.acted to false."
            ),
        )
    if success is not None:
        yield (
            "ok",
            (
                f"By the {success.control_rows:,} control rows, the action prevents "
                f"{success.value:.0%} of events (95% interval {success.low:.0%} to "
                f"{success.high:.0%})."
            ),
        )


def overall(reasons: list[Reason]) -> str:
    return max((level for level, _ in reasons), key=LEVELS.index)

"""Which candidates the constraints rule out, and what the directions cost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bakeoff.core.errors import InputError
from bakeoff.engine.runner import Engine
from bakeoff.features.rules import Rules
from bakeoff.models.catalogue import BLEND, Candidate
from bakeoff.parameters import Economics, Selection
from bakeoff.pipelines.handoffs import Development, DirectionCost, Finalist, FoldPlan
from bakeoff.pipelines.model_selection.fold_scores import calibrated_risks
from bakeoff.pipelines.model_selection.trials import Entry, run_candidates

FREE = "without directions"


def unfit(candidates: Sequence[Candidate], selection: Selection, rules: Rules) -> dict[str, str]:
    """The families that cannot ship, alone or in the blend, each with why."""
    found = {}
    for each in candidates:
        if rules.has_directions and not each.family.supports.directions:
            found[each.name] = "it cannot be held to the directions"
        elif selection.exportable and not each.family.supports.sql:
            found[each.name] = "it cannot be written as SQL"
    return found


def rule_out(
    names: list[str],
    entries: Mapping[str, Entry],
    fitted: Mapping[str, Finalist],
    selection: Selection,
    rules: Rules,
) -> dict[str, str]:
    """The candidates that break a constraint, each with how."""
    ruled_out = unfit([c for name in names if (c := entries[name].candidate)], selection, rules)
    for name in (name for name in names if name not in ruled_out):
        if selection.explainable and entries[name].explainability < 1:
            ruled_out[name] = "it is not explainable"
        elif (limit := selection.max_latency_ms) and fitted[name].record_ms > limit:
            took = fitted[name].record_ms
            ruled_out[name] = f"it takes {took:.2g} ms a record, over the limit of {limit:g}"
    if len(ruled_out) == len(names):
        reasons = "; ".join(f"{name}: {reason}" for name, reason in ruled_out.items())
        raise InputError(
            f"The constraints rule out every candidate ({reasons}). Relax them, or add a simpler "
            "family such as logistic_l2 to selection.candidates."
        )
    return ruled_out


def cost_of_directions(
    champion: str,
    entries: Mapping[str, Entry],
    engine: Engine,
    plan: FoldPlan,
    development: Development,
    selection: Selection,
    economics: Economics,
) -> DirectionCost | None:
    """The champion against its own family left free, on the same folds."""
    rules = engine.problem.rules
    if not rules.has_directions or champion == "baseline":
        return None
    members = [
        c for name in entries[champion].members or [champion] if (c := entries[name].candidate)
    ]
    free = replace(engine, problem=replace(engine.problem, rules=replace(rules, directions=())))
    rival = run_candidates(free, members, plan, blend=champion == BLEND)[champion]
    if rival.failed:
        return None
    risks = calibrated_risks(
        {champion: entries[champion], FREE: rival}, plan, development, selection.calibration
    )
    return DirectionCost(
        roc_auc=risks.by_metric("roc_auc").difference(FREE, champion),
        profit_per_1000=risks.by_profit(economics).difference(FREE, champion)
        if economics.given
        else None,
    )

"""What to advise: the model, only where it clearly beats what the client could do without it."""

import math

import pandas as pd

from bakeoff.pipelines.handoffs import UNAIDED, Results
from bakeoff.pipelines.reporting.summary import DataSummary, Headline, Plan, TestSummary
from bakeoff.stats.intervals import Estimate, Z

NO_LEAD = Estimate(0.0, 0.0, 0.0)


def find_plans(results: Results, champion: str, batch: int | None) -> dict[str, Plan]:
    """The champion's comes first. With no economics there are none."""
    if batch is None:
        return {}

    by_plan = results.tables["plans"].groupby("plan", sort=False)
    gains = {name: results.estimates[name, "profit_per_1000"] for name in by_plan.groups}
    # The champion's lead over nobody is its gain, and has the more careful interval.
    gains[champion] = results.leads["nobody", "profit_per_1000"]

    def in_batch(per_1000: Estimate) -> Estimate:
        return Estimate(*(each * batch / 1000 for each in per_1000))

    def plan(name: str, rows: pd.DataFrame) -> Plan:
        return Plan(
            acted=rows["rows"].sum(),
            reached=rows["reached"].sum(),
            changed=rows["changed"].sum(),
            cost=rows["cost"].sum(),
            gain=in_batch(gains[name]),
            lead=in_batch(results.leads.get((name, "profit_per_1000"), NO_LEAD)),
            by_action=dict(zip(rows["action"], rows["rows"], strict=True)),
            costs_take={
                row.action: row.cost / (row.gain + row.cost)
                for row in rows.itertuples()
                if row.cost > 0 and row.gain + row.cost > 0
            },
        )

    return {name: plan(name, rows) for name, rows in by_plan}


def find_headline(test: TestSummary, data: DataSummary, *, has_model: bool) -> Headline:
    alternative, lead = next(iter(test.alternatives), None), None
    if test.plans:
        alternative = max(test.alternatives, key=lambda name: test.plans[name].gain.value)
        lead = test.plans[alternative].lead
    if data.held:
        advice = "ask"
    elif not has_model:
        advice = "no model"
    elif alternative and test.plans:
        advice = _by_money(test, alternative, data.words.action_is_adverse)
    else:
        advice = "rank" if _ranks_better(test) else "keep"
    return Headline(advice, alternative, lead)


def _by_money(test: TestSummary, alternative: str, is_adverse: bool) -> str:
    assert test.policy is not None
    rival, acts = test.plans[alternative], test.policy.out_of_fold.acted_share > 0
    if rival.lead.low > 0:
        return "model" if acts else "nobody"
    # Nobody who has a business turns everybody away, so that cannot be what they do today.
    if alternative == "everybody" and rival.gain.low > 0 and not is_adverse:
        return "everybody"
    # The limit is worth filling, by whichever list. The client may well not fill it today.
    gain = next(iter(test.plans.values())).gain
    if alternative in UNAIDED and gain.low > 0 and rival.lead.high >= 0:
        return "act"
    return "keep" if acts or alternative == "incumbent" else "nobody"


def _ranks_better(test: TestSummary) -> bool:
    """Than the present rule, or than chance. An experiment's effect is shown if it has a model."""
    if test.experiment:
        return True
    if test.incumbent_is_decision:
        # It ranks nothing, so the model picks as many rows, and those that differ are compared.
        ours, theirs = (test.swaps[f"{who} only"].event_rate for who in ("model", "present rule"))
        return ours.value - theirs.value > Z * math.hypot(ours.error, theirs.error)
    if test.incumbent:
        return test.incumbent.champion_lead["roc_auc"].low > 0
    return test.test["roc_auc"].low > 0.5

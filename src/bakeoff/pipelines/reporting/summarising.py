"""From each stage's results to its part of the summary."""

from dataclasses import fields
from typing import Any

import pandas as pd

from bakeoff.models.explaining.subject import Tables
from bakeoff.parameters import Economics, Report, Selection, is_adverse
from bakeoff.pipelines.handoffs import (
    BY_RISK,
    ONE_ACTION,
    Decision,
    Development,
    Findings,
    FoldPlan,
    MethodChecks,
    Release,
    Results,
    Shortlist,
)
from bakeoff.pipelines.reporting.drivers import find_drivers
from bakeoff.pipelines.reporting.gaps import find_gaps
from bakeoff.pipelines.reporting.headline import find_headline, find_plans
from bakeoff.pipelines.reporting.summary import (
    ArmFacts,
    Columns,
    Comparison,
    Confusion,
    DataSummary,
    ExperimentFacts,
    ModelFacts,
    Proxy,
    Question,
    SelectionSummary,
    Standing,
    Summary,
    Swap,
    TableFacts,
    Tested,
    TestedFinalist,
    TestSummary,
    Words,
)
from bakeoff.stats.intervals import Estimate

MADE_FEATURES = 10
SIMPLE_RULES = ("everybody", "nobody", ONE_ACTION, BY_RISK)


def summarise_data(
    findings: Findings,
    audit: pd.DataFrame,
    development: Development,
    explanations: Tables,
    shortlist: Shortlist,
    report: Report,
    economics: Economics,
) -> DataSummary:
    facts: dict[str, Any] = vars(findings) | {"trend": development.trend}
    return DataSummary(
        rows=findings.rows,
        events=findings.events,
        columns=_columns(audit, explanations, shortlist, development),
        held=list(development.held),
        data=TableFacts(*(facts[field.name] for field in fields(TableFacts))),
        words=_words(report, findings, economics, development),
        gaps=find_gaps(explanations.get("segments")),
    )


def summarise_selection(
    shortlist: Shortlist, plan: FoldPlan, selection: Selection
) -> SelectionSummary:
    board, rubric = shortlist.leaderboard, shortlist.rubric
    standings = board.reindex(columns=[field.name for field in fields(Standing)]).to_dict("index")
    earnings = board.filter(["profit_difference", "profit_low", "profit_high"])
    comparison = Comparison(
        metric=board["metric"].iloc[0],
        effort=selection.effort,
        prefer=selection.prefer,
        margin=board["margin"].iloc[0],
        reason=shortlist.reason,
        outer_folds=len(plan.outer),
        repeats=plan.repeats,
        inner_folds=selection.inner_folds if plan.inner else 0,
        compared_rows=plan.compared_rows,
        candidates={name: Standing(**row) for name, row in standings.items()},
        profit_differences={
            name: Estimate(*figures) for name, *figures in earnings.dropna().itertuples() if figures
        },
        ruled_out=shortlist.ruled_out,
        rubric=None if rubric is None else rubric.set_index("candidate").to_dict("index"),
        direction_cost=shortlist.direction_cost,
    )
    return SelectionSummary(shortlist.champion, shortlist.best, comparison)


def summarise_test(
    shortlist: Shortlist,
    decision: Decision,
    results: Results,
    checks: MethodChecks,
    development: Development,
    explanations: Tables,
) -> TestSummary:
    experiment = _experiment(development, shortlist, decision, results)
    tested = {name: _tested(results, name) for name in {name for name, _ in results.estimates}}
    finalists = {
        name: TestedFinalist(
            title=finalist.title,
            members={member.name: member.weight for member in finalist.fitted.members},
            calibration=finalist.fitted.calibration.method,
            calibration_log_loss=finalist.calibration_losses,
            record_ms=finalist.record_ms,
            explainability=finalist.explainability,
            threshold=decision.policies[name].threshold if decision.policies else None,
            agrees_with_cross_validation=checks.test_agrees[name],
            test=tested[name],
        )
        for name, finalist in shortlist.finalists.items()
    }
    return TestSummary(
        policy=decision.facts,
        test=tested[shortlist.champion],
        without_model={name: tested[name] for name in SIMPLE_RULES if name in tested},
        incumbent=tested.get("incumbent"),
        incumbent_acts=list(decision.incumbent.acts.values()) if decision.incumbent else [],
        incumbent_is_decision=bool(decision.incumbent and decision.incumbent.is_decision),
        incumbent_formula=development.incumbent_formula,
        swaps=_swaps(results.tables.get("swaps")),
        finalists=finalists,
        checks=checks.by_code,
        test_rows_have_met=results.met,
        periods=results.periods,
        experiment=experiment,
        plans=find_plans(results, shortlist.champion, decision.batch_size),
        alternatives=results.alternatives,
        drivers=find_drivers(explanations, experiment.sign if experiment else 1)
        if experiment or tested[shortlist.champion]["roc_auc"].low > 0.5
        else [],
    )


def _experiment(
    development: Development, shortlist: Shortlist, decision: Decision, results: Results
) -> ExperimentFacts | None:
    experiment, model = development.experiment, shortlist.winner.effect
    if experiment is None or model is None:
        return None
    used = (model.averages != 0) | (model.slopes != 0)
    arms = {
        row.arm: ArmFacts(
            *(row.rows, row.controls, row.reach, row.event_rate, row.control_rate),
            effect=Estimate(row.effect, row.low, row.high),
            predicted=row.predicted,
            harmed_share=row.harmed_share,
            harm=Estimate(row.harm, row.harm_low, row.harm_high),
            is_used=bool(is_used),
        )
        for row, is_used in zip(results.tables["average_effects"].itertuples(), used, strict=True)
    }
    sign = decision.policies[shortlist.champion].sign if decision.policies else model.usual_sign
    return ExperimentFacts(experiment.treatment, experiment.arms[0], experiment.block, arms, sign)


def summarise(
    data: DataSummary, selection: SelectionSummary, test: TestSummary, release: Release
) -> Summary:
    """The words of the recommendation come from nothing else."""
    return Summary(
        **vars(data),
        **vars(selection),
        **vars(test),
        headline=find_headline(test, data, has_model=selection.champion != "baseline"),
        shipped=release.provenance.version is not None,
        model=ModelFacts(**vars(release.provenance), live_version=release.live),
        against_live=release.against_live,
    )


def _words(
    report: Report, findings: Findings, economics: Economics, development: Development
) -> Words:
    target = findings.target
    unnamed = target.name if findings.snapshots else None
    return Words(
        title=report.title,
        source=report.source,
        row=report.row,
        rows=report.many_rows,
        event=report.event if report.event != Report().event else unnamed,
        events=report.many_events,
        action=report.action,
        success=report.success,
        period=report.period or ("batch" if economics.batch_size else None),
        costs=report.costs,
        target=target.name,
        labels=target.events,
        event_is_wanted=economics.event_value is not None,
        action_is_adverse=is_adverse(report, economics),
        columns={name: each.name for name, each in development.labels.items() if each.name}
        | {each.name: each.label for each in development.layout.features if each.label},
    )


def _made(explanations: Tables, shortlist: Shortlist) -> list[str]:
    if "made_features" not in explanations:
        return []
    table, members = explanations["made_features"], shortlist.winner.fitted.members
    used = table[table["model"].isin([member.name for member in members])]
    return used["made_feature"].head(MADE_FEATURES).tolist()


def _columns(
    audit: pd.DataFrame, explanations: Tables, shortlist: Shortlist, development: Development
) -> Columns:
    importance = explanations.get("importance", explanations.get("effect_drivers"))
    kept, features = shortlist.winner.fitted.kept, development.layout.features
    used, dropped = audit[audit["decision"] == "used"], audit[audit["decision"] != "used"]
    strong = audit[audit["strong"]].sort_values("auc_alone", ascending=False)
    own_features = [features[k] for k in shortlist.winner.fitted.read if k < len(features)]
    read = {name for f in own_features for name in (*f.columns, *development.layout.reads(f))}
    leading, noise = [], []
    if importance is not None:
        leading = importance.loc[~importance["noise"], "feature"].tolist()
        noise = importance.loc[importance["noise"], "feature"].tolist()
    return Columns(
        used=used["column"].tolist(),
        dropped=dict(zip(dropped["column"], dropped["decision"], strict=True)),
        strong=dict(zip(strong["column"], strong["auc_alone"], strict=True)),
        questions={
            row.column: Question(row.auc_with, row.auc_without)
            for row in audit.dropna(subset="auc_with").itertuples()
        },
        leading=leading,
        noise=noise,
        screened=None if kept is None else [features[k].name for k in kept[kept < len(features)]],
        made=_made(explanations, shortlist),
        proxies={
            row.column: Proxy(row.proxy_of, row.proxy_auc, row.column in read)
            for row in audit.dropna(subset="proxy_auc")
            .sort_values("proxy_auc", ascending=False)
            .itertuples()
        },
        directions={f.name: "up" if f.direction > 0 else "down" for f in features if f.direction},
        disagreements=_disagreements(explanations.get("directions")),
    )


def _disagreements(table: pd.DataFrame | None) -> dict[str, tuple[str, str]]:
    if table is None:
        return {}
    return {
        name: tuple(bands) for name, bands in table[table["disagrees"]].groupby("feature")["band"]
    }


def _swaps(table: pd.DataFrame | None) -> dict[str, Swap]:
    """Under the policy, if there is one."""
    return {
        row.acted_on_by: Swap(row.rows, Estimate(row.event_rate, row.low, row.high))
        for row in (() if table is None else table[table["at"] == table["at"].iloc[0]].itertuples())
        if row.acted_on_by.endswith("only")
    }


def _tested(results: Results, model: str) -> Tested:
    confusion = {}
    if (table := results.tables.get("confusion")) is not None:
        counts = table[table["model"] == model].set_index("at")[list(Confusion._fields)]
        confusion = {at: Confusion(**row) for at, row in counts.to_dict("index").items()}
    leads = {measure: lead for (name, measure), lead in results.leads.items() if name == model}
    return Tested(results.of(model), confusion.get("policy"), confusion.get("0.5"), leads)

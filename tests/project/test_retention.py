"""The demo of docs/experiments.md: from e-mail-or-call, through three months, to the effect."""

import numpy as np
import pandas as pd

import bakeoff
from bakeoff import demo


def test_from_assumed_success_rates_to_a_model_of_the_effect(workspace):
    def kedro(pipeline, params):
        return workspace.run(
            "kedro", "run", "--env", "members", "--pipeline", pipeline, "--params", params
        )

    def true_gain(actions):
        rates = demo.member_success_rates(table)
        saved = {name: risk * rate * 8 * table["monthly_fee"] for name, rate in rates.items()}
        given = actions.sort_index()["action"]
        return (saved["call"] - 15)[given == "call"].sum() + (saved["email"] - 2)[
            given == "email"
        ].sum()

    kedro("reporting", "selection.effort=quick,selection.outer_folds=2")
    live = workspace.path("members", "06_models/model.skops")
    assert "No batch has been scored" in workspace.refused("bakeoff", "experiment", "members")
    for month in (1, 2, 3):
        table, risk = demo.members(seed=month)
        table.drop(columns="left").to_csv(workspace.folder / "batch.csv", index=False)
        kedro("scoring", f"batch=batch.csv,scoring.date=2026-0{month}-01")
        actions = workspace.csv("members", "07_model_output/actions.csv")
        demo.member_outcomes(table, risk, actions, month).to_csv(
            workspace.folder / "left.csv", index=False
        )
        output = kedro("monitoring", "outcomes=left.csv")
    assert "bakeoff experiment members" in output
    assert workspace.json("members", "monitoring")["effect_by_action"].keys() == {"call", "email"}

    output = workspace.run("bakeoff", "experiment", "members")
    assert "only among rows that could have been flagged" in output
    logged = pd.read_parquet(workspace.path("members", "01_raw/logged_experiment.parquet"))
    assert (len(logged), (logged["action"] == "call").sum()) == (36_000, 6000)
    assert not logged["member_id"].isin(table["member_id"]).any()
    assert "Version 2 is waiting" in workspace.run(*output.splitlines()[-1].split())

    table, risk = demo.members(seed=4)
    before = bakeoff.load(live).decide(table)
    workspace.run("bakeoff", "promote", "members")
    after = bakeoff.load(live).decide(table)
    assert true_gain(after) > 1.4 * true_gain(before)
    is_safe = after["probability"] < np.quantile(after["probability"], 0.1)
    assert after.loc[is_safe, "effect"].isna().mean() > 0.9
    table.to_csv(workspace.folder / "batch.csv", index=False)
    assert "with version 2" in kedro("scoring", "batch=batch.csv,scoring.date=2026-04-01")

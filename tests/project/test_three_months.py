"""The walk-through of docs/in-use.md: train, score, calm, drift, outcomes, retrain, go back."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from bakeoff.demo import loans


def downturn(rows, seed):
    """Incomes fall, and car loans begin to fail."""
    table, risk = loans(rows, seed)
    risk = expit(logit(risk) + 3 * (table["purpose"] == "car"))
    default = (np.random.default_rng(seed).random(rows) < risk).astype(int)
    return table.assign(income_kusd=(0.7 * table["income_kusd"]).round(1), default=default)


def test_three_months_of_a_client(workspace):
    def kedro(pipeline, params=None):
        extra = ("--params", params) if params else ()
        return workspace.run("kedro", "run", "--env", "acme", "--pipeline", pipeline, *extra)

    def save(table, name):
        table.to_csv(workspace.folder / name, index=False, sep=";", decimal=",")

    history, january, february = loans(2500)[0], loans(800, 1)[0], downturn(4000, 2)
    january["application_id"] = [f"{k:05d}" for k in range(800)]
    save(history, "history.csv")
    new = ("bakeoff", "new", "acme", "--data", "history.csv", "--target", "default")
    assert "kedro run --env acme" in workspace.run(*new)
    assert "never overwritten" in workspace.refused(*new)
    settings = workspace.folder / "conf/acme/parameters.yml"
    text = settings.read_text().replace("event_cost: null", "event_cost: 8000")
    text = text.replace("false_alarm_cost: 0", "false_alarm_cost: 1200")
    settings.write_text(text + "selection: {effort: quick, candidates: [spline_logistic]}\n")
    assert "version 1 is live" in kedro("reporting")
    live = workspace.path("acme", "06_models/model.skops")
    first = live.read_bytes()

    save(january.drop(columns="default"), "january.csv")
    kedro("scoring", "batch=january.csv,scoring.date=2024-01-31")
    actions = workspace.path("acme", "07_model_output/actions.csv")
    assert (
        sorted(pd.read_csv(actions, dtype=str)["application_id"])
        == january["application_id"].tolist()
    )
    workspace.run("bakeoff", "score", live, "january.csv", "--output", "same.csv")
    assert (workspace.folder / "same.csv").read_bytes() == actions.read_bytes()
    assert "Verdict: ok" in kedro("monitoring")

    save(february.drop(columns="default"), "february.csv")
    kedro("scoring", "batch=february.csv,scoring.date=2024-02-29")
    assert "Verdict: watch" in kedro("monitoring")
    assert workspace.json("acme", "monitoring")["drifted"] == ["income_kusd"]

    save(february[["application_id", "default"]], "outcomes.csv")
    assert "Verdict: retrain" in kedro("monitoring", "outcomes=outcomes.csv")
    assert [point["outcomes"] for point in workspace.json("acme", "monitoring")["trend"]] == [
        0,
        4000,
    ]

    save(pd.concat([history, february]), "march.csv")
    assert "Version 2 is waiting; version 1 stays live" in kedro("reporting", "data.file=march.csv")
    against = workspace.json("acme", "summary")["against_live"]
    tested = workspace.csv("acme", "07_model_output/test_predictions.csv")["application_id"]
    assert against["advice"] == "promote"
    assert tested.str.startswith("A02").sum() <= against["rows"] < len(tested) - 300
    assert live.read_bytes() == first

    workspace.run("bakeoff", "promote", "acme")
    assert live.read_bytes() != first
    assert "no version 7" in workspace.refused("bakeoff", "promote", "acme", 7)
    workspace.run("bakeoff", "promote", "acme", 1)
    assert live.read_bytes() == first

"""Extracts of all events and a tenth of the rest, on synthetic worlds with known truth."""

import numpy as np
from sklearn.metrics import roc_auc_score

import worlds
from bakeoff.demo import subscriber_logs, subscribers
from bakeoff.parameters import Economics, check_parameters
from bakeoff.policy.policy import Policy
from bakeoff.project.in_memory import MemoryRun
from bakeoff.shipped.model import Model
from bakeoff.stats.performance import Contestant, measure

KEPT = 0.1
FRESH = 10_000


def covered(declared, test_rows, draws, seed):
    """How often the intervals on the AUC and the gain of one fixed policy hold the truth."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(-3.5, 1.3, 300_000)
    risk, score = (1 / (1 + np.exp(-x)) for x in (signal, signal + rng.normal(0, 0.5, len(signal))))
    policy = Policy.at_break_even(Economics(event_cost=300, action_cost=25))
    amounts, act = policy.amounts({}), score > policy.threshold
    both = np.repeat([1, 0], len(risk)), np.tile(score, 2)
    truth = {
        "roc_auc": roc_auc_score(*both, sample_weight=np.append(risk, 1 - risk)),
        "profit_per_1000": 1000 * np.mean(act * amounts.gain(risk)),
    }
    hits = []
    for draw in range(draws):
        y = (rng.random(len(risk)) < risk).astype(int)
        rows = rng.choice(np.flatnonzero(rng.random(len(y)) < np.where(y, 1, KEPT)), test_rows)
        y, weights = y[rows], np.where(y[rows], 1, 1 / KEPT)
        if declared == "event_rate":
            weights = np.where(y, risk.mean() / y.mean(), (1 - risk.mean()) / (1 - y.mean()))
        model = {"": Contestant(score[rows], {"": act[rows]})}
        found = measure(model, y, amounts.stakes(y), seed=draw, weights=weights)
        estimates = {name: found["", name].estimate() for name in truth}
        hits.append([e.low <= truth[name] <= e.high for name, e in estimates.items()])
    return np.mean(hits, axis=0)


def claimed_gain(declared, rows, selection, seed):
    """The gain per 1,000 that a whole run claims, and what its model earns on new subscribers."""
    table, _ = subscribers(rows, seed)
    has_left = table["churned"] == "yes"
    extract = table[has_left | (np.random.default_rng([seed, 1]).random(rows) < KEPT)]
    settings = worlds.subscriber_settings(subscriber_logs(rows, seed))
    if declared == "weight":
        extract = extract.assign(stands_for=np.where(has_left[extract.index], 1, 1 / KEPT))
        settings["data"]["weight"] = "stands_for"
    elif declared == "event_rate":
        settings["data"]["event_rate"] = has_left.mean()
    else:
        for log in settings["history"]["logs"].values():
            log["partial"] = True
    run = MemoryRun(
        extract, check_parameters(settings | {"selection": selection, "compute": {"workers": 1}})
    )
    model = Model(run["assembled_model"].contents)

    (fresh, risk), logs = subscribers(20_000, FRESH + seed), subscriber_logs(20_000, FRESH + seed)
    act = model.predict(fresh, logs=logs, date="2026-01-01")
    money = settings["economics"]
    gain = risk * money["success_rate"] * 6 * fresh["monthly_charges"] - money["action_cost"]
    return run["test_results"].of(run["shortlist"].champion)["profit_per_1000"], 1000 * np.mean(
        act * gain
    )

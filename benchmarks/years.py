"""Simulated years of monitoring, through the scoring and monitoring nodes and a real log.

A year is twelve monthly batches. Nine in ten customers return, with a lasting trait that the model
cannot see, and a fifth of them with new values in their columns.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import bakeoff
import worlds
from bakeoff.parameters import History, Monitoring, Report, Scoring
from bakeoff.pipelines.monitoring import nodes
from bakeoff.pipelines.monitoring.joining import join_outcomes
from bakeoff.pipelines.scoring.nodes import score_batch
from bakeoff.shipped.log import Log

ROWS = 2000
TRAIT = 0.7  # its deviation, in log-odds
SUCCESS = 0.3
MONEY = {"currency": "EUR", "event_cost": 900, "success_rate": SUCCESS, "action_cost": 70}
OUTCOMES = ("all", "partial", "late", "accepted")
WORLDS = (worlds.loans, worlds.straight, worlds.tangled)
FAULTS = {
    "odds doubled": lambda score, part: score + np.log(2),
    "half the signal lost": lambda score, part: (score + score.mean()) / 2 + 0.2,
    "a segment fails": lambda score, part: score + 2 * part,
}


def customers(world, rows, seed):
    """A table without outcomes, and each row's true log-odds."""
    table, risk = world(rows, seed)
    trait = np.random.default_rng([seed, 7]).normal(0, TRAIT, rows)
    return table.drop(columns="y"), logit(risk.clip(1e-6, 1 - 1e-6)) + trait


class Client:
    """One model with its log, in a folder."""

    def __init__(self, model, folder, report=None):
        self.model, self.models = model, Path(folder) / "acme" / "06_models"
        self.log, self.report = Log(self.models.with_name("log")), report or Report()
        self.models.mkdir(parents=True, exist_ok=True)

    def score(self, table, **scoring):
        """The actions, in the order of the table."""
        entry, actions, _, _, self.message = score_batch(
            self.model, table, {}, Scoring(**scoring), History(), self.models, self.log.folder
        )
        self.log.add_decisions(entry)
        id_ = self.model.contents.layout.id
        return (
            actions.set_index(id_).loc[table[id_]].reset_index()
            if id_ and table[id_].is_unique
            else actions
        )

    def add(self, outcomes, **settings):
        joined, notes = join_outcomes(
            outcomes, self.model.contents.layout, self.log, Monitoring(**settings)
        )
        self.log.add_outcomes(joined)
        return notes

    def status(self, **settings):
        return nodes.assess_batches(
            self.log, self.log, [], Monitoring(**settings), self.report, History(), self.models
        )


def train(world, seed):
    table, score = customers(world, 5000, seed)
    y = np.random.default_rng(seed).random(5000) < expit(score)
    selection = {"candidates": ["logistic_l2", "spline_logistic"], "effort": "quick"}
    table = table.assign(id=np.arange(5000).astype(str), y=y)
    return bakeoff.fit(
        table, "y", data={"id": "id"}, economics=MONEY, selection=selection, compute={"workers": 1}
    ).model


def live_a_year(client, world, seed, *, outcomes="all", fault=None, from_month=6, months=12):
    """`outcomes` are `all`, `partial` (a random half), `late` (by two months) or `accepted`."""
    rng = np.random.default_rng([seed, 1])
    pool, scores = customers(world, 12 * ROWS, 10_000 + seed)
    trait = np.random.default_rng([10_000 + seed, 7]).normal(0, TRAIT, len(pool))
    ids, looks, due = np.arange(ROWS), np.arange(ROWS), []
    for month in range(months):
        fresh = month * ROWS + np.arange(ROWS)
        leaves = rng.random(ROWS) < 0.1
        ids, looks = (
            np.where(leaves, fresh, ids),
            np.where(leaves | (rng.random(ROWS) < 0.2), fresh, looks),
        )
        table = pool.iloc[looks].reset_index(drop=True).assign(id=[f"C{k}" for k in ids])
        score = scores[looks] - trait[looks] + trait[ids]
        if fault and month >= from_month:
            column = table.select_dtypes("number").iloc[:, 1]
            score = FAULTS[fault](score, (column > column.quantile(0.8)).to_numpy())
        date = f"2026-{month + 1:02d}-01"
        share = 0 if outcomes == "accepted" else 0.1
        act = (
            client.score(table, date=date, control_share=share, name=f"month_{month + 1}.csv")[
                "act"
            ].to_numpy()
            == 1
        )
        y = rng.random(ROWS) < expit(score) * np.where(act, 1 - SUCCESS, 1)
        known = {"accepted": ~act, "partial": rng.random(ROWS) < 0.5}.get(
            outcomes, np.ones(ROWS, bool)
        )
        due.append((pd.DataFrame({"id": table["id"], "y": y})[known], date))
    for given, date in due[: -2 if outcomes == "late" else None]:
        client.add(given, outcomes_for=date)
    return client.status()


def year(model, world, seed, **story):
    """The status at the year's end. Its trend has the verdict as each batch's outcomes came in."""
    with tempfile.TemporaryDirectory() as folder:
        return live_a_year(Client(model, folder), world, seed, **story)


def trial(world, seed):
    """One model through four healthy years, and through a year with each fault."""
    model = train(world, seed)
    healthy = [year(model, world, seed + 1000 * k, outcomes=how) for k, how in enumerate(OUTCOMES)]
    found = {
        "false retrain": np.mean([any(p.verdict == "retrain" for p in s.trend) for s in healthy])
    }
    found["watch"] = np.mean([p.verdict == "watch" for s in healthy for p in s.trend])
    rates = [s.effect.success_rate for s in healthy if s.effect]
    found["covered"] = np.mean([rate.low <= SUCCESS <= rate.high for rate in rates])
    for fault in FAULTS:
        verdicts = [p.verdict for p in year(model, world, seed, fault=fault).trend]
        found[f"{fault}: caught"] = "retrain" in verdicts[6:8]
        found[f"{fault}: back to ok"] = (
            "retrain" in verdicts and "ok" in verdicts[verdicts.index("retrain") :]
        )
    return found

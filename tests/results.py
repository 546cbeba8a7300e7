"""A small finished run for each kind of result, made once in each process."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import campaigns
import worlds
from bakeoff.demo import loans, members
from support import MONEY, small_run

LENDER = {"row": "applicant", "event": "default", "action": "reject"}
GYM = {
    "row": "member",
    "event": "leaving",
    "events": "leavers",
    "action": "call",
    "success": "stay",
}
CALLS = {"currency": "EUR", "event_cost": 300, "success_rate": 0.3, "action_cost": 15}
Y = {"target": "y", "id": None}
SCRIPT = "</script><img src=x onerror=alert(1)>"
ODD_NAMES = {
    "credit_score": '=HYPERLINK("x") a<x $1 & $2',
    "utilization": "size [cm]",
    "purpose": SCRIPT,
    "late_payments_2y": "Просрочки " * 9,
}
_folders = tempfile.TemporaryDirectory()


def gym(economics, **report):
    return {
        "table": members(5000)[0],
        "data": {"target": "left", "id": "member_id"},
        "economics": economics,
        "report": GYM | report,
    }


def with_rule(score):
    table, risk = loans(3000)
    return {"table": table.assign(old=score(table, risk)), "data": {"incumbent": "old"}}


def crowded():
    """As much to say as a run can have."""
    table = loans(420)[0].assign(part=np.arange(420) % 4, old=lambda t: t["credit_score"])
    table["a strong one"] = 1.3 * table["default"] + np.random.default_rng(1).normal(size=420)
    leaks = {f"a very long name for leak number {k}": table["default"] for k in range(12)}
    economics = MONEY | {"capacity": 9, "batch_size": 300}
    return {"table": table.assign(**leaks), "data": {"incumbent": "old"}, "economics": economics}


def held():
    table, rng = loans(2500)[0], np.random.default_rng(1)
    later = {f"score_{k}": 1.8 * table["default"] + rng.normal(size=2500) for k in range(4)}
    return {"table": table.assign(**later)}


def in_time_order():
    days = np.datetime64("2024-01-01") + np.arange(2500) // 4
    return {"table": loans(2500)[0].assign(day=days.astype(str)), "data": {"time": "day"}}


def odd_names():
    table = loans(3000)[0].replace({"rent": "<=50K", "own": SCRIPT}).rename(columns=ODD_NAMES)
    families = ["logistic_l2", "spline_logistic", "tree", "xgboost", "blend"]
    return {
        "table": table,
        "data": {"protected": "home_ownership"},
        "selection": {"candidates": families, "rubric": {"ranking": 1}},
        "report": LENDER | {"title": f"{SCRIPT}\x01"},
    }


SEVERAL = {
    "event_cost": "8 * monthly_fee",
    "actions": {
        "email": {"action_cost": 2, "success_rate": 0.05},
        "call": {"action_cost": 15, "success_rate": 0.3, "capacity": 600},
    },
    "budget": 11_000,
    "batch_size": 4000,
}
KINDS = {
    "odd names": odd_names,
    "no economics": lambda: {"economics": {}},
    "per-row amounts": lambda: gym(CALLS | {"event_cost": "8 * monthly_fee", "action_cost": 25}),
    "a capacity": lambda: gym(CALLS | {"capacity": 300, "batch_size": 4000}, period="month"),
    "several actions": lambda: gym(SEVERAL),
    "two actions, no limit": lambda: gym(
        {
            "event_cost": 300,
            "actions": {
                "email": {"action_cost": 1, "success_rate": 0.05},
                "call": {"action_cost": 30, "success_rate": 0.3},
            },
        }
    ),
    "a sale": lambda: gym(
        {"event_value": 300, "success_rate": 0.02, "action_cost": 1.5},
        event="buying",
        events="sales",
        success=None,
    ),
    "an experiment": lambda: {
        "table": campaigns.campaign("partly harmful", 14_000, 0)[0],
        "data": Y | campaigns.DATA,
        "selection": {"candidates": ["doubly_robust", "logistic_l2"]},
        "economics": campaigns.MONEY,
        "report": GYM,
    },
    "a poor present rule": lambda: with_rule(lambda table, risk: table["employment_years"]),
    "a better present rule": lambda: (
        with_rule(lambda table, risk: risk) | {"selection": {"candidates": ["logistic_l2"]}}
    ),
    "a time split": in_time_order,
    "a held model": held,
    "no model": lambda: {"table": worlds.noise(800, 0)[0], "data": Y},
    "nearly everyone": lambda: gym(CALLS | {"action_cost": 0.005}),
    "nearly all refused": lambda: {"economics": MONEY | {"false_alarm_cost": 150}},
    "a limit worth filling": lambda: gym(CALLS | {"action_cost": 1, "capacity": 0.02}),
    "nobody": lambda: {"economics": {"event_cost": 1000, "action_cost": 999}},
    "143 rows": lambda: {"table": loans(143)[0]},
    "crowded": crowded,
}
DRAWN = ("odd names", "an experiment")  # the others go without figures, which take time


@cache
def finished(kind):
    store = Path(_folders.name, kind)
    run = small_run(store=store, **{"report": LENDER} | KINDS[kind]())
    run["slides"]
    run["closing_message"] if kind in DRAWN else run.ship()
    (store / "report.html").write_text(run.report, "utf-8")
    return run

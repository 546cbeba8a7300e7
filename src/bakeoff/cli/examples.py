"""The synthetic files of the manual's worked examples."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from bakeoff import demo
from bakeoff.core.errors import InputError
from bakeoff.core.files import shown
from bakeoff.tables.read import read_table
from bakeoff.tables.write import write_csv

FOLDER = Path("example")
SUBSCRIBERS, APRIL = 12_000, "2026-04-01"
CALL_SAVES = 0.4  # of the churners who are called; the example assumes 0.3


def write_example(name: str, actions: Path | None) -> list[Path]:
    if name == "outcomes":
        tables = {"april/outcomes.csv": _outcomes(actions)}
    else:
        tables = _lender() if name == "lender" else _retention()
    paths = {FOLDER / file: table for file, table in tables.items()}
    if taken := [path for path in paths if path.exists()]:
        raise InputError(f"{shown(taken[0])} is there already. Remove it, or use it as it is.")
    for path, table in paths.items():
        if path.suffix == ".csv":
            write_csv(table, path)
            continue
        with closing(sqlite3.connect(path)) as database:
            table.to_sql("applications", database, index=False)
    return list(paths)


def _lender() -> dict[str, pd.DataFrame]:
    def applications(rows: int, seed: int) -> pd.DataFrame:
        table = demo.loans(rows, seed)[0].drop(columns=["noise_1", "noise_2", "noise_3"])
        grade = pd.cut(table["credit_score"], [0, 600, 640, 690, 740, 900], labels=list("EDCBA"))
        sex = np.random.default_rng([seed, 1]).choice(["female", "male"], rows)
        return table.assign(grade=grade.astype(str), sex=sex)

    past, new = applications(12_000, 10), applications(200, 11).drop(columns="default")
    past["recovered"] = (past["default"] * past["loan_amount_kusd"] * 300).round()
    return {"applications.csv": past, "new_applications.csv": new, "warehouse.db": new}


def _retention() -> dict[str, pd.DataFrame]:
    table, _, logs = demo.subscriptions(SUBSCRIBERS, 10)
    files = {"january/customers.csv": table} | {f"january/{n}.csv": log for n, log in logs.items()}
    table, _, logs = demo.subscriptions(SUBSCRIBERS, 11, APRIL)
    return files | {
        "april/customers.csv": table.drop(columns="churned"),
        "april/invoices.csv": logs["invoices"][logs["invoices"]["issued"] < APRIL],
        "april/tickets.csv": logs["tickets"][logs["tickets"]["opened"] < APRIL],
    }


def _outcomes(actions: Path | None) -> pd.DataFrame:
    """Who of April's customers left, once those in `actions` were called."""
    table = demo.subscriptions(SUBSCRIBERS, 11, APRIL)[0]
    decided = read_table(actions) if actions else pd.DataFrame()
    if not {"customer_id", "act"} <= set(decided):
        raise InputError("Name the actions.csv of the retention example, after `outcomes`.")
    called = table["customer_id"].isin(
        decided.loc[decided["act"].astype(str) == "1", "customer_id"]
    )
    is_saved = called & (np.random.default_rng(0).random(len(table)) < CALL_SAVES)
    return table[["customer_id"]].assign(churned=table["churned"].mask(is_saved, "no"))

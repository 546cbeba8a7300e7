"""Features from logs: `python benchmarks/logs.py featuretools PEERS_PYTHON`, or `... long`."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv

from bakeoff.features.history.applying import with_history
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import check_parameters
from bakeoff.pipelines.data_engineering.logs import join_logs
from bakeoff.tables.conventions import Told
from timing import HERE, kedro, timed, workspace

DATES = ["1997-07-01", "1997-10-01", "1998-01-01", "1998-04-01"]
ALIKE = {
    "COUNT(purchases)": "purchases so far",
    "90 COUNT(purchases)": "purchases in the last 90 days",
    "TIME_SINCE_FIRST(purchases.date)": "days since the first purchase",
    "TIME_SINCE_LAST(purchases.date)": "days since the last purchase",
}
for column in ("number_of_cds", "dollar_value"):
    for theirs, ours in {"SUM": "total", "MEAN": "mean", "MAX": "highest", "MIN": "lowest"}.items():
        ALIKE[f"90 {theirs}(purchases.{column})"] = (
            f"{ours} {column} of purchases in the last 90 days"
        )
        if theirs in ("SUM", "MEAN"):
            ALIKE[f"{theirs}(purchases.{column})"] = f"{ours} {column} of purchases so far"


def featuretools(folder, python):
    """Both start from the same DataFrames, and make the same 16 features."""
    log = pd.read_csv(Path(os.environ["BAKEOFF_DATA"]) / "CDNOW_master.txt", sep=r"\s+")
    log["date"] = pd.to_datetime(log["date"].astype(str), format="%Y%m%d").astype("datetime64[ns]")
    rows = (
        log[["customer_id"]]
        .drop_duplicates()
        .merge(pd.DataFrame({"as_of": pd.to_datetime(DATES).as_unit("ns")}), "cross")
    )
    log.to_parquet(folder / "log.parquet")
    rows.to_parquet(folder / "rows.parquet")
    theirs_seconds = float(timed(python, HERE / "peer_features.py", folder).output)
    theirs = rows.merge(
        pd.read_parquet(folder / "theirs.parquet"),
        left_on=["customer_id", "as_of"],
        right_on=["customer_id", "time"],
    )

    purchases = {"file": log, "key": "customer_id", "time": "date"}
    settings = check_parameters(
        {
            "data": {"id": "customer_id", "time": "as_of"},
            "history": {"logs": {"purchases": purchases}},
        }
    )
    sources = {"purchases": LogSource(log)}
    _, recipe = join_logs(rows, sources, settings.data, settings.history)
    for what, own in (
        ("the same 16", recipe.only(ALIKE.values())),
        (f"all {len(recipe.names)}", recipe),
    ):
        started = time.process_time()
        ours = with_history(own, rows, sources, DATES[-1], Told())
        seconds = time.process_time() - started
        yield (
            f"{what} features for {len(rows):,} rows: {theirs_seconds / seconds:.0f} times as "
            f"fast as Featuretools' 16 ({seconds:.2f} processor seconds, {theirs_seconds:.1f})"
        )
    for name, own in ALIKE.items():
        expected = theirs[name].astype(float) / (86_400 if name.startswith("TIME") else 1)
        np.testing.assert_allclose(ours[own], expected, rtol=1e-8, err_msg=name)
    yield "their values are equal"


def write_long_log(path, lines, customers):
    """Synthetic purchases over two years, in time order, with the time of day."""
    rng = np.random.default_rng(0)
    pace, stops = rng.gamma(2, size=customers), rng.exponential(80, customers)
    ids, writer = pa.array([f"C{k:07d}" for k in range(customers)]), None
    for part in range(50):
        chance = pace * np.where(stops > part, 1, 0.01)
        who = rng.choice(customers, lines // 50, p=chance / chance.sum())
        seconds = np.sort((part + rng.random(len(who))) * 730 * 86_400 / 50).astype(
            "timedelta64[s]"
        )
        piece = {
            "customer": ids.take(who),
            "at": np.datetime64("2024-01-01") + seconds,
            "amount": rng.gamma(2, 15, len(who)).round(2),
            "channel": pa.array(["web", "shop", "phone"]).take(rng.integers(3, size=len(who))),
        }
        writer = writer or csv.CSVWriter(path, pa.table(piece).schema)
        writer.write(pa.table(piece))
    writer.close()
    left = (stops < 44) & (rng.random(customers) < 0.3) | (rng.random(customers) < 0.05)
    pd.DataFrame({"customer": ids, "left": left}).to_csv(
        path.with_name("customers.csv"), index=False
    )


def long(folder, lines=50_000_000, customers=1_000_000):
    write_long_log(folder / "purchases.csv", int(lines), int(customers))
    purchases = {"file": "purchases.csv", "key": "customer", "time": "at"}
    history = {"logs": {"purchases": purchases}}
    lapse = {"log": "purchases", "when": "none", "within_days": 90}
    for name, settings in {
        "alone": {"history": history | {"outcome": lapse}},
        "table": {
            "data": {"file": "customers.csv", "target": "left", "id": "customer"},
            "history": history | {"as_of": "2025-10-01"},
        },
    }.items():
        (folder / "conf" / name).mkdir()
        (folder / "conf" / name / "parameters.yml").write_text(yaml.safe_dump(settings))
    scoring = ("--pipeline", "scoring", "--params", "history.as_of=2025-12-31")
    for what, arguments in {
        "the whole run, from the log alone": ("alone",),
        "scoring all who are active": ("alone", *scoring),
        "the whole run, with a table of all customers": ("table",),
    }.items():
        run = kedro(folder, *arguments, memory=True)
        yield f"{what}: {run.seconds:.0f} s, {run.gigabytes:.1f} GB"


if __name__ == "__main__":
    with workspace() as scratch:
        for line in {"featuretools": featuretools, "long": long}[sys.argv[1]](
            scratch, *sys.argv[2:]
        ):
            print(line, flush=True)

"""Speed as ratios from one run: `python benchmarks/speed.py [NAME ...]`, with nothing else running.

BAKEOFF_DATA names the folder of public tables. Commands are timed whole, with a cold cache.
"""

import json
import sys
import timeit
from functools import cache

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import bakeoff
import public
import textbook
import worlds
from timing import HERE, add_client, kedro, timed, workspace

MONEY = {"event_cost": 8000, "false_alarm_cost": 1200}
HOLDOUT = {"test_column": "part", "test_value": "test"}
SELECTION = ("--pipeline", "model_selection")
IN_ORDER = "monitoring.by_position=true"  # the synthetic tables have no ids


@cache
def yardstick(folder, table):
    return timed(sys.executable, HERE / "textbook.py", public.write_split(table, 0, folder))


def selection(folder, tables=("german", "telecom", "loans")):
    for table in tables:
        path, theirs = public.write_split(table, 0, folder), yardstick(folder, table)
        same = {"candidates": list(textbook.FAMILIES), "repeats": 2}
        data = add_client(folder, f"s_{table}", path, split=HOLDOUT, selection=same)
        add_client(folder, f"d_{table}", path, split=HOLDOUT)
        ours, default = (kedro(folder, f"{k}_{table}", *SELECTION).seconds for k in "sd")
        means = pd.read_csv(data / "08_reporting/leaderboard.csv", index_col="candidate")["mean"]
        gaps = (means - pd.Series(json.loads(theirs.output))).drop("baseline")
        yield (
            f"{table}: {theirs.seconds / ours:.1f} times the textbook's speed ({ours:.1f} s "
            f"against {theirs.seconds:.0f} s), {theirs.seconds / default:.1f} with the default "
            f"candidates; AUC differences {gaps.round(4).to_dict()}"
        )


def wide(folder):
    """The same rows and signal, with and without the columns of noise."""
    table, aucs = worlds.wide(5000, 1, 1900)[0], []
    for name, columns in (("narrow", [*table.columns[:5], "c0", "y"]), ("wide", table.columns)):
        table[columns].to_csv(folder / f"{name}.csv", index=False)
        data = add_client(folder, name, f"{name}.csv", selection={"prefer": "best"})
        seconds = kedro(folder, name).seconds
        summary = json.loads((data / "08_reporting/summary.json").read_bytes())
        aucs.append(summary["test"]["roc_auc"]["value"])
    yield (
        f"5,000 by 1,900: {seconds / yardstick(folder, 'loans').seconds:.2f} times the textbook on "
        f"loans ({seconds:.0f} s), {aucs[0] - aucs[1]:.4f} AUC lost"
    )


def rerun(folder):
    add_client(
        folder, "rerun", public.write_split("loans", 0, folder), split=HOLDOUT, economics=MONEY
    )
    stage = ("--pipeline", "business_threshold")
    kedro(folder, "rerun", *stage)
    again = min(
        kedro(folder, "rerun", *stage, "--params", f"economics.event_cost={c}").seconds
        for c in (3000, 4000, 5000)
    )
    imports = min(
        timed(sys.executable, "-c", "import kedro, sklearn, xgboost").seconds for _ in range(3)
    )
    yield (
        f"another amount: {again / imports:.2f} times the imports ({again:.1f} s against "
        f"{imports:.1f} s)"
    )
    rest, theirs = kedro(folder, "rerun").seconds - again, yardstick(folder, "loans").seconds
    yield (
        f"testing, explaining and reporting: 1/{theirs / rest:.0f} of the textbook's time "
        f"({rest:.1f} s)"
    )


def _whole_run(folder, rows, columns, categories):
    name = f"w_{rows}_{columns}_{categories}"
    worlds.wide(rows, 0, columns, categories)[0].to_csv(folder / f"{name}.csv", index=False)
    add_client(folder, name, f"{name}.csv", economics=MONEY, selection={"prefer": "best"})
    return name, kedro(folder, name, memory=True)


def growth(folder):
    _, base = _whole_run(folder, 5000, 20, 12)
    for what, shape in (
        ("rows", (50_000, 20, 12)),
        ("columns", (5000, 200, 12)),
        ("categories", (5000, 20, 120)),
    ):
        _, run = _whole_run(folder, *shape)
        yield (
            f"ten times the {what}: {run.seconds / base.seconds:.1f} times the time, "
            f"{run.gigabytes / base.gigabytes:.1f} times the memory"
        )


def million(folder):
    name, run = _whole_run(folder, 1_000_000, 30, 12)
    ratio = run.seconds / yardstick(folder, "loans").seconds
    yield (
        f"whole run: {ratio:.1f} times the textbook on loans ({run.seconds:.0f} s), "
        f"{run.gigabytes:.1f} GB"
    )
    for cost, stage in ((3000, "business_threshold"), (4000, "__default__")):
        again = kedro(folder, name, "--pipeline", stage, "--params", f"economics.event_cost={cost}")
        share = again.seconds / run.seconds
        yield f"another amount, through {stage}: {share:.2f} of that ({again.seconds:.1f} s)"
    for what, arguments in (
        ("scoring with reasons", ("--pipeline", "scoring", "--params", f"batch={name}.csv")),
        (
            "monitoring with outcomes",
            ("--pipeline", "monitoring", "--params", f"outcomes={name}.csv,{IN_ORDER}"),
        ),
    ):
        run = kedro(folder, name, *arguments, memory=True)
        yield f"{what}: {run.seconds:.0f} s, {run.gigabytes:.1f} GB"
    run = timed(
        "bakeoff", "new", "fresh", "--data", f"{name}.csv", "--target", "y", cwd=folder, memory=True
    )
    yield f"bakeoff new: {run.seconds:.0f} s, {run.gigabytes:.1f} GB"


def scoring(folder):
    path = public.write_split("loans", 0, folder)
    features, y, _, _ = public.read_split(path)
    batch = features.sample(200_000, replace=True, random_state=0, ignore_index=True)
    splines = make_pipeline(SplineTransformer(), LogisticRegression(max_iter=1000))
    for family in ("logistic_l2", "spline_logistic", "xgboost", "random_forest"):
        data = add_client(folder, family, path, split=HOLDOUT, selection={"candidates": [family]})
        kedro(folder, family)
        ours = bakeoff.load(data / "06_models/model.skops")
        plain = (
            textbook.pipeline(splines) if family == "spline_logistic" else textbook.search(family)
        )
        plain = getattr(plain.fit(features, y), "best_estimator_", plain)

        def best(model, rows, repeats):
            return min(timeit.repeat(lambda: model.predict_proba(rows), number=1, repeat=repeats))

        record, one = features.iloc[0].to_dict(), best(plain, features.head(1), 30)
        yield (
            f"{family}: one record {one / best(ours, record, 30):.1f} times as fast as a dict, "
            f"{one / best(ours, features.head(1), 30):.1f} as a DataFrame (plain: {1000 * one:.1f} "
            f"ms); 200,000 rows {best(plain, batch, 3) / best(ours, batch, 3):.1f} times as fast"
        )


def commands(folder):
    table = worlds.loans(100_000, 0)[0]
    table.head(1000).to_csv(folder / "small.csv", index=False)
    table.to_csv(folder / "large.csv", index=False)
    table.to_excel(folder / "large.xlsx", index=False)
    model = "data/small_csv/06_models/model.skops"
    steps = {"bakeoff --help": ("bakeoff", "--help")}
    for file in ("small.csv", "large.csv", "large.xlsx"):
        steps[f"bakeoff new, {file}"] = (
            "bakeoff",
            "new",
            file.replace(".", "_"),
            "--data",
            file,
            "--target",
            "y",
        )
    run = ("kedro", "run", "--env", "small_csv")
    steps["whole run, small.csv"] = run
    for file in ("small.csv", "large.csv"):
        steps[f"bakeoff score, {file}"] = ("bakeoff", "score", model, file, "--output", "out.csv")
        steps[f"scoring, {file}"] = (*run, "--pipeline", "scoring", "--params", f"batch={file}")
        steps[f"monitoring, {file}"] = (
            *run,
            "--pipeline",
            "monitoring",
            "--params",
            f"outcomes={file},{IN_ORDER}",
        )
    for file in ("small.csv", "large.csv"):
        steps[f"bakeoff.fit, {file}"] = (
            sys.executable,
            "-c",
            f"import bakeoff; bakeoff.fit('{file}', 'y')",
        )
    for what, command in steps.items():
        yield f"{what}: {timed(*command, cwd=folder).seconds:.1f} s"


MEASURES = {f.__name__: f for f in (selection, wide, rerun, growth, million, scoring, commands)}

if __name__ == "__main__":
    with workspace() as scratch:
        for name in sys.argv[1:] or MEASURES:
            print(f"\n{name}")
            for line in MEASURES[name](scratch):
                print(f"  {line}", flush=True)

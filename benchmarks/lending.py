"""A lender's model.

python benchmarks/lending.py card PEERS_PYTHON   the scorecard beside OptBinning's
python benchmarks/lending.py serve               the service beside a plain pipeline's, and killed
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import uvicorn
import yaml
from fastapi import FastAPI, Request
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import textbook
from bakeoff.demo import loans
from bakeoff.features.encoding import Encoded, encode_training
from bakeoff.features.layout import hash_keys
from bakeoff.models.scorecard import SCORECARD
from bakeoff.parameters import check_parameters
from bakeoff.project.in_memory import MemoryRun
from bakeoff.shipped.log import Log
from load import as_records, under_load
from public import read_split, write_split

HERE = Path(__file__).parent
CREDIT = ("german", "lending", "loans", "polish")
PLAIN = {"logistic_l2": LogisticRegression(max_iter=1000), "xgboost": XGBClassifier(n_jobs=1)}
SECONDS = 8


def our_card(path):
    """One fit on typed columns, as the peer's is, on all the rows that it gets."""
    features, y, test, outcome = read_split(path)
    both = pd.concat([features.assign(y=y), test.assign(y=outcome)], ignore_index=True)
    settings = {
        "data": {"target": "y", "time": "part", "keep": list(features), "group": False},
        "split": {"test_size": len(test) / len(both)},
    }
    run = MemoryRun(both.assign(part=1 * (both.index >= len(y))), check_parameters(settings))
    development = run["development_rows"]
    layout, setting = development.layout, {k: v[0] for k, v in SCORECARD.grid.items()}
    started = time.perf_counter()
    train = encode_training(development.X, development.rows, layout.levels, layout.rules)
    card = SCORECARD.fit(train, setting)
    seconds = time.perf_counter() - started
    scores = card.scores(Encoded(train.encoder, layout.matrix(layout.schema.read(test).values, 0)))
    bands = sum(np.count_nonzero(line.rows) for line in card.lines)
    return roc_auc_score(outcome, scores), bands, seconds


def card(folder, python, first_seed=200):
    rows = {}
    for name in CREDIT:
        found = []
        for seed in range(int(first_seed), int(first_seed) + (8 if name == "german" else 3)):
            path = write_split(name, seed, folder)
            peer = subprocess.check_output([python, HERE / "peer_scorecard.py", path], text=True)
            found.append([*our_card(path), *json.loads(peer.splitlines()[-1])])
        rows[name] = np.mean(found, axis=0)
    names = [f"{who} {what}" for who in ("our", "their") for what in ("AUC", "bands", "seconds")]
    table = pd.DataFrame(rows, index=names).T
    table.loc["mean"] = table.mean()
    print(table.assign(time=table["our seconds"] / table["their seconds"]).round(4).to_string())


def plain(_, family):
    """The yardstick, which gives no reasons and logs nothing."""
    table, app = loans()[0].drop(columns="application_id"), FastAPI()
    y = table.pop("default")
    model = textbook.pipeline(PLAIN[family]).fit(table, y)

    @app.post("/decide")
    async def decide(request: Request):
        row = pd.DataFrame([await request.json()])
        return [{"probability": float(model.predict_proba(row)[0, 1])}]

    with socket.create_server(("127.0.0.1", 0)) as listening, threadpool_limits(1):
        print(f"127.0.0.1:{listening.getsockname()[1]}/", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listening])


def _killed_under_load(command, folder):
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as service:
        try:
            port = int(re.search(r":(\d+)/", service.stdout.readline())[1])
            records = as_records(loans(1000, 1)[0].drop(columns="default"))
            under_load(port, records, lambda _: time.sleep(1))
            answers, seconds, _ = under_load(
                port, records, lambda _: (time.sleep(SECONDS), service.kill())
            )
        finally:
            service.kill()
    assert {status for status, _ in answers.values()} == {200}
    return list(answers), len(answers) / seconds


def serve(folder):
    subprocess.run(["bakeoff", "init", folder], check=True, capture_output=True)
    for family in PLAIN:
        (folder / "conf" / family).mkdir()
        loans()[0].to_csv(folder / "loans.csv", index=False)
        settings = {
            "data": {"file": "loans.csv", "target": "default", "id": "application_id"},
            "selection": {"candidates": [family]},
            "economics": {"event_cost": 8000, "false_alarm_cost": 1200},
        }
        (folder / "conf" / family / "parameters.yml").write_text(yaml.safe_dump(settings))
        subprocess.run(["kedro", "run", "-e", family], cwd=folder, check=True, capture_output=True)
        ids, ours = _killed_under_load(["bakeoff", "serve", family, "--port", "0"], folder)
        _, theirs = _killed_under_load([sys.executable, __file__, "plain", family], folder)
        log = Log(folder / "data" / family / "07_model_output" / "log")
        logged = np.concatenate([log.rows(batch, ["id"])["id"] for batch in log.batches()])
        print(
            f"{family}: {ours:,.0f} requests a second against {theirs:,.0f}, {ours / theirs:.1f} "
            f"times; of {len(ids):,} answered, {np.sum(~np.isin(hash_keys(ids), logged))} lost"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"card": card, "serve": serve, "plain": plain}[sys.argv[1]](Path(scratch), *sys.argv[2:])

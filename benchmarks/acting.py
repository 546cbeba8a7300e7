"""Choosing actions, and learning effects.

python benchmarks/acting.py allocation
python benchmarks/acting.py econml PEERS_PYTHON [LEARNER ...]
"""

import sys
import time

import numpy as np
import pandas as pd
import yaml

import bakeoff
import campaigns
import worlds
from bakeoff import demo
from timing import HERE, kedro, timed, workspace

PEERS = ("DRLearner", "ForestDRLearner", "DRLearner with small boosters")


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def allocation(rows=1_000_000):
    """The allocation alone, beside the model's `predict_proba` and its whole `decide`."""
    actions = {
        "email": {"action_cost": 1, "success_rate": 0.05},
        "call": {"action_cost": 25, "success_rate": 0.3, "capacity": 0.05},
        "text": {"action_cost": 3, "success_rate": 0.1, "capacity": 0.2},
        "visit": {"action_cost": 80, "success_rate": 0.5, "capacity": 0.005},
    }
    batch = demo.loans(rows, 101)[0]
    for count in (1, 2, 4):
        economics = {
            "event_cost": "60 * loan_amount_kusd",
            "actions": dict(list(actions.items())[:count]),
        }
        economics |= {"budget": rows * (0.3 if count == 1 else 1.5), "batch_size": rows}
        model = bakeoff.fit(demo.loans(5000, 100)[0], "default", economics=economics).model
        risk = model.predict_proba(batch)[:, 1]
        amounts = model.policy.amounts(
            {economics["event_cost"]: 60 * batch["loan_amount_kusd"].to_numpy()}
        )
        own = seconds(model.policy.choose, risk, amounts)
        scoring, whole = (seconds(method, batch) for method in (model.predict_proba, model.decide))
        print(f"{count} actions: {own:.2f} s; predict_proba {scoring:.2f} s; decide {whole:.2f} s")


def econml(python, *peers, seed=2200):
    """Whole commands with a cold cache. Ours also audit and test; `kedro run` also reports."""
    records = []
    with workspace() as folder:
        for k, effect in enumerate(campaigns.EFFECTS):
            table = campaigns.campaign(effect, 20_000, seed + k, worlds.straight)[0]
            fresh, _, benefit = campaigns.campaign(
                effect, 50_000, campaigns.FRESH + k, worlds.straight
            )
            most, name = campaigns.gain(benefit, campaigns.pays(benefit)), f"campaign{k}"
            table.to_csv(folder / "all.csv", index=False)
            fresh.to_csv(folder / "fresh.csv", index=False)
            settings = {"data": campaigns.DATA | {"file": "all.csv"}, "economics": campaigns.MONEY}
            (folder / "conf" / name).mkdir()
            (folder / "conf" / name / "parameters.yml").write_text(yaml.safe_dump(settings))
            took, own = kedro(folder, name).seconds, folder / "data" / name
            model = own / "06_models" / "model.skops"
            act = bakeoff.load(model).predict(fresh) if model.exists() else 0
            records.append(("kedro run", effect, took, most - campaigns.gain(benefit, act)))
            files = "all.csv", "fresh.csv", "found.npy"
            took = timed(sys.executable, HERE / "own_effects.py", *files, cwd=folder).seconds
            act = np.load(folder / "found.npy")
            records.append(("bakeoff.fit", effect, took, most - campaigns.gain(benefit, act)))
            tested = pd.read_csv(own / "07_model_output" / "test_predictions.csv")["row"] - 1
            table.drop(index=tested).to_csv(folder / "train.csv", index=False)
            for peer in peers or PEERS:
                files = "train.csv", "fresh.csv", "found.npy"
                took = timed(python, HERE / "peer_effects.py", peer, *files, cwd=folder).seconds
                act = campaigns.pays(-np.load(folder / "found.npy"))
                records.append((peer, effect, took, most - campaigns.gain(benefit, act)))
            print(*(each for each in records if each[1] == effect), flush=True)
    found = pd.DataFrame(records, columns=["learner", "effect", "seconds", "regret"])
    print(found.pivot(index="learner", columns="effect", values="regret").round().to_string())
    print(found.groupby("learner")[["seconds", "regret"]].mean().round(1))


if __name__ == "__main__":
    {"allocation": allocation, "econml": econml}[sys.argv[1]](*sys.argv[2:])

"""bakeoff against AutoML tools on the same splits: `python benchmarks/automl.py PYTHON [SEED ...]`.

PYTHON is the interpreter of an environment with requirements-peers.txt. Add `flaml` to run it too.
"""

import json
import sys

import pandas as pd

import public
from speed import HOLDOUT, SELECTION
from timing import HERE, add_client, kedro, timed, workspace

TABLES = ("loans", "bank_churn", "card_attrition", "telco")


def ours(folder, path, effort):
    """A quick run is timed through model selection; its test figures come from the cache after."""
    name = f"{path.stem}_{effort}"
    data = add_client(
        folder, name, path, split=HOLDOUT, selection={"effort": effort, "prefer": "best"}
    )
    seconds = kedro(folder, name, *(SELECTION if effort == "quick" else ())).seconds
    if effort == "quick":
        kedro(folder, name)
    test = json.loads((data / "08_reporting/summary.json").read_bytes())["test"]
    return {"seconds": seconds} | {
        figure: test[figure]["value"] for figure in ("roc_auc", "log_loss")
    }


def peer(python, name, path):
    run = timed(python, HERE / "peer.py", name, path)
    return {"seconds": run.seconds} | json.loads(run.output.splitlines()[-1])


def main(python, *arguments):
    seeds = [int(word) for word in arguments if word.isdigit()] or [0, 1, 2]
    peers = [
        "autogluon_default",
        "autogluon_best",
        *(word for word in arguments if not word.isdigit()),
    ]
    records = []
    with workspace() as folder:
        for seed in seeds:
            for table in TABLES:
                path = public.write_split(table, seed, folder)
                found = {
                    f"bakeoff_{effort}": ours(folder, path, effort)
                    for effort in ("quick", "standard")
                }
                found |= {name: peer(python, name, path) for name in peers}
                for tool, figures in found.items():
                    records.append({"table": table, "seed": seed, "tool": tool, **figures})
                    print(records[-1], flush=True)
    results = pd.DataFrame(records).drop(columns="seed")
    print(results.groupby(["table", "tool"]).mean().round(4))
    print(results.drop(columns="table").groupby("tool").mean().round(4))


if __name__ == "__main__":
    main(*sys.argv[1:])

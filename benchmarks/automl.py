"""bakeoff against AutoGluon on the same splits: `python benchmarks/automl.py PYTHON [options]`.

PYTHON is the interpreter of an environment with requirements-peers.txt.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

import public
from speed import HOLDOUT, SELECTION
from timing import HERE, add_client, kedro, timed, workspace

PEERS = ["autogluon_default", "autogluon_best"]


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


def peer(options, path, key):
    """A peer's figures, from the file of kept results where that has them."""
    kept = options.keep.read_text().splitlines() if options.keep and options.keep.exists() else []
    for record in map(json.loads, kept):
        if key.items() <= record.items():
            return record
    run = timed(options.python, HERE / "peer.py", key["tool"], path)
    record = key | {"seconds": run.seconds} | json.loads(run.output.splitlines()[-1])
    if options.keep:
        options.keep.write_text("\n".join([*kept, json.dumps(record)]) + "\n")
    return record


def main(options):
    records = []
    with workspace() as folder:
        for seed in options.seeds:
            for table in options.tables:
                path, key = public.write_split(table, seed, folder), {"table": table, "seed": seed}
                for effort in ("quick", "standard"):
                    records.append(key | {"tool": f"bakeoff_{effort}"} | ours(folder, path, effort))
                records += [peer(options, path, key | {"tool": name}) for name in options.peers]
                print(*records[-2 - len(options.peers) :], sep="\n", flush=True)
    results = pd.DataFrame(records).drop(columns="seed")
    print(results.groupby(["table", "tool"]).mean().round(4).to_string())
    print(results.drop(columns="table").groupby("tool").mean().round(4))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    parser.add_argument("--tables", nargs="+", choices=public.TABLES, default=public.HELD_OUT)
    parser.add_argument("--peers", nargs="*", choices=[*PEERS, "flaml"], default=PEERS)
    parser.add_argument("--keep", type=Path, help="a file that keeps the peers' results")
    main(parser.parse_args())

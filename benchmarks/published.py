"""The published studies, rerun: `python benchmarks/published.py`; needs BAKEOFF_DATA."""

import os
from pathlib import Path

import yaml

import bakeoff

HERE = Path(__file__).parent
STUDIES = yaml.safe_load((HERE / "studies.yml").read_text())


def reproduce(name):
    """`summary.json` for one study."""
    study = STUDIES[name]
    client = HERE.parent / "conf" / study["client"] / "parameters.yml"
    settings = yaml.safe_load(client.read_text()) | study["settings"]
    file = Path(os.environ["BAKEOFF_DATA"]) / Path(settings["data"]["file"]).name
    return bakeoff.fit(file, **settings).summary


if __name__ == "__main__":
    for name in STUDIES:
        summary = reproduce(name)
        print(f"\n{name}: champion {summary['champion']}, {summary['events']['test']} test events")
        for candidate, row in summary["selection"]["candidates"].items():
            print(f"  {candidate}: {row['mean']:.4f}, {row['verdict']}")
        test = summary["test"]
        for figure in (
            "roc_auc",
            "accuracy_at_half",
            "recall_at_half",
            "precision_at_half",
            "profit",
            "profit_at_half",
        ):
            if test.get(figure):
                print(f"  test {figure}: {test[figure]['value']:,.3f}")
        print(f"  at 0.5: {test['confusion_at_half']}; by the policy: {test['confusion']}")
        print(f"  rubric: {summary['selection']['rubric']}; noise: {summary['columns']['noise']}")

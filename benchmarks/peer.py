"""One AutoML peer on one table, run by the peers' own Python. Prints its test figures as JSON."""

import json
import sys
import tempfile

from sklearn.metrics import log_loss, roc_auc_score

from public import read_split


def autogluon(features, y, test, **options):
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor("y", eval_metric="roc_auc", path=folder, verbosity=0)
        predictor.fit(features.assign(y=y), excluded_model_types=["NN_TORCH", "FASTAI"], **options)
        return predictor.predict_proba(test)[1]


def flaml(features, y, test):
    from flaml import AutoML

    automl = AutoML()
    automl.fit(features, y, task="classification", metric="roc_auc", time_budget=60, verbose=0)
    return automl.predict_proba(test)[:, 1]


PEERS = {
    "autogluon_default": autogluon,
    "autogluon_best": lambda *data: autogluon(*data, presets="best_quality", time_limit=120),
    "flaml": flaml,
}

if __name__ == "__main__":
    features, y, test, outcome = read_split(sys.argv[2])
    risk = PEERS[sys.argv[1]](features, y, test)
    figures = {"roc_auc": roc_auc_score(outcome, risk), "log_loss": log_loss(outcome, risk)}
    print(json.dumps(figures))

"""OptBinning's scorecard with its defaults, run by the peers' own Python. Prints JSON."""

import json
import sys
import time
import warnings

from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from public import read_split

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    features, y, test, outcome = read_split(sys.argv[1])
    categories = [name for name in features if features[name].dtype.kind not in "biuf"]
    features, test = (each.astype(dict.fromkeys(categories, object)) for each in (features, test))
    binning = BinningProcess(list(features), categorical_variables=categories)
    card = Scorecard(binning, LogisticRegression(max_iter=1000))
    started = time.perf_counter()
    card.fit(features, y, metric_missing="empirical")
    seconds = time.perf_counter() - started
    bands = int((card.table(style="detailed")["Count"] > 0).sum())
    print(json.dumps([roc_auc_score(outcome, card.predict_proba(test)[:, 1]), bands, seconds]))

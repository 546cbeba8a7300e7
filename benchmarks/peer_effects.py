"""One of EconML's doubly robust learners, run by the peers' own Python.

Arguments: the learner, the training table, the table to predict, and the file for the effects.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from econml.dr import DRLearner, ForestDRLearner
from sklearn.dummy import DummyClassifier
from xgboost import XGBClassifier, XGBRegressor

SMALL_TREES = {"n_estimators": 100, "max_depth": 3, "learning_rate": 0.05}
LEARNERS = {
    "DRLearner": lambda: DRLearner(discrete_outcome=True, random_state=0),
    "ForestDRLearner": lambda: ForestDRLearner(discrete_outcome=True, random_state=0),
    "DRLearner with small boosters": lambda: DRLearner(
        model_propensity=DummyClassifier(),
        model_regression=XGBClassifier(**SMALL_TREES),
        model_final=XGBRegressor(**SMALL_TREES),
        discrete_outcome=True,
        random_state=0,
    ),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    train, fresh = (pd.read_csv(path) for path in sys.argv[2:4])
    X, new = (
        pd.get_dummies(each.drop(columns=["arm", "y"]), dtype=float) for each in (train, fresh)
    )
    model = LEARNERS[sys.argv[1]]().fit(train["y"], train["arm"] == "call", X=X.fillna(X.median()))
    np.save(sys.argv[4], model.effect(new.fillna(X.median()), T0=False, T1=True).ravel())

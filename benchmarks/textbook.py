"""The yardstick: nested cross-validation as a scikit-learn textbook writes it.

`python benchmarks/textbook.py TABLE.csv` prints each family's mean ROC AUC as JSON.
"""

import json
import sys

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from public import read_split

STRENGTHS = {"C": [0.01, 0.1, 1, 10]}
FAMILIES = {
    "baseline": (DummyClassifier(), {}),
    "logistic_l2": (LogisticRegression(max_iter=1000), STRENGTHS),
    "logistic_l1": (LogisticRegression(l1_ratio=1, solver="liblinear"), STRENGTHS),
    "knn": (KNeighborsClassifier(), {"n_neighbors": [15, 31, 61, 121]}),
    "tree": (DecisionTreeClassifier(random_state=0), {"max_depth": [3, 5, 8]}),
    "svm": (SVC(), {"C": [0.3, 1, 3], "gamma": [0.01, 0.05]}),
    "random_forest": (
        RandomForestClassifier(300, random_state=0),
        {"min_samples_leaf": [1, 5, 20]},
    ),
    "xgboost": (
        XGBClassifier(learning_rate=0.05, subsample=0.8, n_jobs=1),
        {"n_estimators": [100, 200, 400], "max_depth": [2, 4]},
    ),
}


def pipeline(estimator):
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    return Pipeline([("prepare", prepare), ("model", estimator)])


def search(family):
    estimator, grid = FAMILIES[family]
    grid = {f"model__{name}": values for name, values in grid.items()}
    return GridSearchCV(pipeline(estimator), grid, cv=3, scoring="roc_auc")


def main(path):
    features, y, _, _ = read_split(path)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    means = {}
    for family in FAMILIES:
        found = cross_validate(search(family), features, y, cv=folds, scoring="roc_auc", n_jobs=-1)
        means[family] = found["test_score"].mean()
    print(json.dumps(means))


if __name__ == "__main__":
    main(sys.argv[1])

"""The search goes past the edge of a grid where that pays, and only there."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import worlds
from support import Run


def nested_conditions(rows=5000):
    """The outcome turns on eight answers at once."""
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(rows, 8))
    effect = rng.normal(0, 2.5, 2**8)[X @ 2 ** np.arange(8)]
    return pd.DataFrame(X).add_prefix("x").assign(y=rng.random(rows) < expit(effect))


def shipped_setting(table, family, grid=None, effort="standard"):
    selection = {"candidates": [family], "grids": {family: grid or {}}, "effort": effort}
    selection |= {"outer_folds": 3, "repeats": 1}
    run = Run(table, data={"target": "y", "group": False}, selection=selection)
    return run.shortlist.winner.recipes[0][1]


@pytest.mark.parametrize("effort", ["standard", "quick"])
def test_boosted_trees_grow_as_deep_as_the_table_needs(effort):
    assert shipped_setting(nested_conditions(), "xgboost", effort=effort)["max_depth"] > 4
    assert shipped_setting(worlds.straight(4000, 0)[0], "xgboost", effort=effort)["max_depth"] == 2


def test_a_users_own_depths_are_not_passed():
    assert shipped_setting(nested_conditions(), "xgboost", {"max_depth": [2, 4]})["max_depth"] == 4


def test_a_forest_gets_leaves_of_one_row_where_rows_recur():
    rng = np.random.default_rng(0)
    X, y, person = rng.normal(size=(300, 6)), rng.random(300) < 0.3, np.arange(1500) % 300
    table = pd.DataFrame(X[person] + rng.normal(0, 0.05, (1500, 6))).add_prefix("x")
    assert shipped_setting(table.assign(y=y[person]), "random_forest")["min_samples_leaf"] == 1
    assert shipped_setting(worlds.straight(3000, 0)[0], "random_forest")["min_samples_leaf"] > 1

import pytest

import worlds
from bakeoff.features.encoding import Encoded, encode_training
from support import Run


@pytest.fixture(scope="module")
def development():
    return Run(worlds.loans(3750, 0)[0], data={"target": "y"}).development_rows


@pytest.fixture(scope="module")
def fold(development):
    """Training rows, validation rows, and the outcomes of these."""
    X, rows = development.X, development.rows
    train = encode_training(X[:2000], rows.take(slice(2000)), development.layout.levels)
    return train, Encoded(train.encoder, X[2000:]), rows.y[2000:]

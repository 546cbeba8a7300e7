import numpy as np
from sklearn.metrics import roc_auc_score

from bakeoff.core.rows import Rows
from bakeoff.features.encoding import Encoded, encode_training


def test_zero_is_a_value_and_a_gap_gets_an_indicator():
    X = np.array([[0], [np.nan], [2], [0], [8]], dtype=np.float32)
    train = encode_training(X, Rows(np.array([0, 1, 0, 1, 0])), np.array([0]))
    assert train.dense[:, 1].tolist() == [0, 1, 0, 0, 0]
    np.testing.assert_array_equal(train.ordinal, X)


def test_a_category_that_the_fold_lacks_is_the_average_one():
    X = np.array([[0], [0], [1], [1]], dtype=np.float32)
    encoder = encode_training(X, Rows(np.array([1, 1, 0, 0])), np.array([3])).encoder
    later = Encoded(encoder, np.array([[2], [-1], [np.nan]], dtype=np.float32))
    assert not later.dense.any()
    assert not later.ordinal.any()


def test_many_categories_stay_narrow_and_leak_no_outcome_within_a_group():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(800), 5)
    y = rng.integers(2, size=800)[groups]
    train = encode_training(groups[:, None].astype(np.float32), Rows(y, groups), np.array([800]))
    assert train.dense.shape == (4000, 1)
    assert roc_auc_score(y, train.ordinal[:, 0]) == 0.5

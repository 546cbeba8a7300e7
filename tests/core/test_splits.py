import numpy as np
import pytest
from sklearn.model_selection import RepeatedStratifiedKFold

from bakeoff import InputError
from bakeoff.core.rows import Rows
from bakeoff.core.splits import has_both_classes, hold_out, make_folds


def test_plain_folds_are_scikit_learns():
    y = (np.random.default_rng(0).random(200) < 0.3).astype(int)
    expected = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=7).split(y, y)
    for fold, (_, test) in zip(make_folds(Rows(y), 5, repeats=2, seed=7), expected, strict=True):
        np.testing.assert_array_equal(fold.test, test)


@pytest.mark.parametrize("seed", range(12))
def test_groups_stay_whole_and_folds_stay_balanced(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers((40, 300, 3000)[seed % 3], size=3000)
    strata = Rows((rng.random(3000) < 0.15).astype(int), groups)
    folds = make_folds(strata, 5, seed=seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(3000))
    for train, test in (*folds, hold_out(strata, 0.2, seed=seed)):
        assert not set(groups[train]) & set(groups[test])
        assert len(test) == pytest.approx(600, rel=0.2)
        assert strata.y[test].mean() == pytest.approx(strata.y.mean(), abs=0.03)


def test_six_uneven_groups_give_both_classes_or_a_refusal():
    groups = np.repeat(np.arange(6), [400, 40, 20, 10, 5, 3])
    mixed = Rows(np.arange(478) % 3 // 2, groups)
    assert all(has_both_classes(mixed, fold) for fold in make_folds(mixed, 5, seed=0))
    with pytest.raises(InputError, match="in 6 groups"):
        make_folds(Rows(mixed.y * (groups < 2), groups), 5, seed=0)


def test_too_few_events_are_refused_with_the_counts():
    with pytest.raises(InputError, match=r"4 events and 96 other rows.*5 folds"):
        make_folds(Rows((np.arange(100) < 4).astype(int)), 5, seed=0)


def test_time_folds_train_on_the_past_and_on_other_groups():
    rng = np.random.default_rng(0)
    strata = Rows(
        rng.integers(2, size=900), rng.integers(600, size=900), rng.integers(30, size=900)
    )
    for train, test in (*make_folds(strata, 5, seed=0), hold_out(strata, 0.2, seed=0)):
        assert strata.times[train].max() < strata.times[test].min()
        assert not set(strata.groups[train]) & set(strata.groups[test])
    assert strata.times[test].max() == 29


def test_a_panel_in_time_does_not_train_only_on_those_who_left():
    last_month = np.random.default_rng(0).geometric(0.03, 2000)
    groups, times = np.nonzero(np.arange(1, 13) <= last_month[:, None])
    strata = Rows((times + 1 == last_month[groups]).astype(int), groups, times)
    train, test = hold_out(strata, 0.2, seed=0)
    assert times[train].max() < times[test].min()
    assert not set(groups[train]) & set(groups[test])
    assert strata.y[train].mean() == pytest.approx(0.03, abs=0.005)

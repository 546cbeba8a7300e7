"""Nothing that was shipped is lost or rewritten, and what is live is what was tested."""

import json
import shutil
import sys

import pytest

import bakeoff
from bakeoff.cli.versions import list_versions
from bakeoff.shipped.store import Store
from support import MONEY, small_run

ESTIMATOR = """
from sklearn.linear_model import LogisticRegression
import helper

class Mine(LogisticRegression):
    def fit(self, X, y):
        self.columns_ = helper.COLUMNS
        return super().fit(X[:, :self.columns_], y)

    def decision_function(self, X):
        return super().decision_function(X[:, :self.columns_])
"""


def ship(store, cost=8000):
    return small_run(store=store.folder, economics=MONEY | {"event_cost": cost}).ship()


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_live_is_what_was_tested(run):
    assert run.ship() == Store(run.store).live()
    risk = run.model.predict_proba(run.test_rows.cells)[:, 1]
    assert risk.tolist() == run.test_predictions["probability"].tolist()


@pytest.fixture(scope="module")
def two_versions(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("models"))
    assert (ship(store), ship(store, 3000), store.live()) == (1, 2, 2)
    return store.folder


@pytest.fixture
def store(two_versions, tmp_path):
    return Store(shutil.copytree(two_versions, tmp_path / "models"))


def test_an_estimators_other_params_make_another_version(tmp_path):
    for version, C in enumerate((1, 1e-4), start=1):
        own = {"mine": {"type": "sklearn.linear_model.LogisticRegression", "params": {"C": C}}}
        run = small_run(
            selection={"candidates": [], "estimators": own}, store=tmp_path, cache=tmp_path
        )
        assert_live_is_what_was_tested(run)
        assert run.model.version == version


def test_editing_a_module_that_an_estimator_imports_is_noticed(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(ESTIMATOR)
    (tmp_path / "helper.py").write_text("COLUMNS = 6")
    monkeypatch.syspath_prepend(tmp_path)
    selection, scores = {"candidates": [], "estimators": {"mine": {"type": "mine.Mine"}}}, []
    for _ in range(2):
        run = small_run(selection=selection, store=tmp_path / "models", cache=tmp_path / "cache")
        assert_live_is_what_was_tested(run)
        scores.append(run.board.loc["mine", "mean"])
        monkeypatch.setattr(sys.modules["helper"], "COLUMNS", 12)
    assert scores[0] != scores[1]


def test_a_workspace_loads_the_xgboost_classifier_that_it_shipped(tmp_path):
    own = {"mine": {"type": "xgboost.XGBClassifier", "params": {"n_estimators": 9, "max_depth": 2}}}
    run = small_run(selection={"candidates": [], "estimators": own}, store=tmp_path)
    assert_live_is_what_was_tested(run)
    assert "xgboost.core.Booster" in run.closing_message.lines[-1]


def test_a_version_keeps_its_run_and_the_list_shows_what_changed(store):
    folder, before = store.folder_of(1), files(store.folder / "versions")
    assert (
        json.loads((folder / "summary.json").read_bytes())["policy"]["amounts"]["event_cost"]
        == 8000
    )
    assert "event_cost: 8000" in (folder / "parameters.yml").read_text()
    assert "Model: version 1." in (folder / "recommendation.md").read_text()
    assert "version 1" in (folder / "report.html").read_text("utf-8")
    assert list(list_versions(store))[-1].strip() == "economics.event_cost: 8000 -> 3000"
    assert (ship(store), store.live()) == (1, 1)
    assert files(store.folder / "versions") == before


@pytest.mark.parametrize("content", [None, b"", b"{}", b'{"format": 2, "versions": 1}'])
def test_a_lost_index_is_rebuilt_and_no_version_is_overwritten(store, content):
    before, index = files(store.folder / "versions"), store.folder / "versions.json"
    index.unlink()
    if content is not None:
        index.write_bytes(content)
    assert (ship(store, 5000), store.live()) == (3, 2)
    assert [each.version for each in store.index().versions] == [1, 2, 3]
    assert files(store.folder / "versions").items() > before.items()


def test_a_damaged_version_never_goes_live(store):
    live, damaged = store.live_path.read_bytes(), store.folder_of(1) / "model.skops"
    damaged.write_bytes(damaged.read_bytes()[:5000])
    with pytest.raises(bakeoff.InputError, match="damaged"):
        store.promote(1)
    assert store.live_path.read_bytes() == live
    assert (ship(store), bakeoff.load(store.live_path).version) == (3, 3)


def test_a_damaged_copy_of_the_live_version_is_restored(store):
    live = store.live_path.read_bytes()
    (store.folder_of(2) / "model.skops").write_bytes(b"")
    store.promote(1)
    store.promote(2)
    assert store.live_path.read_bytes() == live


def test_a_model_that_comes_into_use_during_a_run_is_not_replaced(store):
    run = small_run(store=store.folder, economics=MONEY | {"event_cost": 5000})
    assert run.release.live == 3
    store.mark_in_use()
    with pytest.raises(bakeoff.InputError, match="Nothing is published"):
        run.ship()
    assert (store.live(), store.next_number()) == (2, 3)


def test_with_index_and_live_file_gone_a_new_model_still_waits(store):
    (store.folder / "versions.json").unlink()
    store.live_path.unlink()
    assert (ship(store, 5000), store.live()) == (3, None)

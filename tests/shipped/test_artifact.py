import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn

import bakeoff
from bakeoff.demo import loans
from bakeoff.models.catalogue import FAMILIES
from support import small_run

FORMAT_1 = Path(__file__).with_name("format_1")
RELOAD = """
import sys, bakeoff, numpy, pandas
rows = pandas.read_csv("rows.csv")
for name in sys.argv[1:]:
    model = bakeoff.load(f"{name}/model.skops")
    numpy.save(name, model.predict_proba(rows)[:, 1])
    assert model.decide(rows)["reason_1"].iloc[0].endswith("raises the risk"), name
    if name == "blend":
        assert not {"kedro", "matplotlib"} & sys.modules.keys()
"""


def test_every_family_round_trips_in_a_new_process(tmp_path):
    rows = loans(200, 1)[0]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    few = {"n_estimators": [20]}
    grids = dict.fromkeys(("catboost", "lightgbm", "extra_trees"), few)
    grids["hist_gradient_boosting"] = {"max_iter": [20], "max_depth": [2]}
    expected = {}
    for name in ["blend", *list(FAMILIES)[1:]]:
        candidates = ["knn", "tree", name] if name == "blend" else [name]
        selection = {"candidates": candidates, "grids": grids, "prefer": "best"}
        selection |= {"effort": "quick", "outer_folds": 2}
        run = small_run(selection=selection, store=tmp_path / name)
        assert run.ship() == 1
        assert run.release.provenance.champion == name
        holds_rows = name in ("knn", "svm", "xgboost_made", "blend")
        assert run.release.provenance.holds_training_rows == holds_rows
        expected[name] = run.risk(rows)
    subprocess.run([sys.executable, "-c", RELOAD, *expected], cwd=tmp_path, check=True)
    for name, risk in expected.items():
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), risk, name)


def test_a_model_of_format_1_still_gives_its_decisions():
    rows, expected = (
        pd.read_csv(FORMAT_1 / name, keep_default_na=False) for name in ("rows.csv", "actions.csv")
    )
    found = bakeoff.load(FORMAT_1 / "model.skops").decide(rows).reset_index(drop=True)
    assert (found.pop("action") != "").tolist() == found["act"].tolist()
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-2, rtol=1e-5)


@pytest.mark.parametrize(
    "file", sorted((FORMAT_1 / "families").glob("*.skops")), ids=lambda f: f.stem
)
def test_every_family_of_format_1_still_gives_its_decisions(file):
    rows, expected = (
        pd.read_csv(file.with_name(name), keep_default_na=False)
        for name in ("rows.csv", "actions.csv")
    )
    expected = expected[expected.pop("model") == file.stem].reset_index(drop=True)
    model = bakeoff.load(file, trust="worlds.LeastSquares")
    found = model.decide(rows).drop(columns="action")
    assert found["expected_gain"].is_monotonic_decreasing
    pd.testing.assert_frame_equal(
        *(each.set_index("application_id").sort_index() for each in (found, expected)),
        check_dtype=False,
        rtol=1e-5,
    )
    assert model.provenance["test"]["roc_auc"]["low"] > 0.5


def test_a_users_estimator_loads_only_when_named(tmp_path):
    own = {"mine": {"type": "worlds.LeastSquares", "params": {"columns": [0, 1, 2, 3, 4]}}}
    assert small_run(selection={"candidates": [], "estimators": own}, store=tmp_path).ship()
    with pytest.raises(bakeoff.InputError, match=r"'worlds\.LeastSquares'.*trust"):
        bakeoff.load(tmp_path / "model.skops")
    assert (
        bakeoff.load(tmp_path / "model.skops", trust=["worlds.LeastSquares"]).provenance["champion"]
        == "mine"
    )


def test_the_file_holds_no_identifier(tmp_path):
    assert small_run(store=tmp_path).ship()
    with zipfile.ZipFile(tmp_path / "model.skops") as archive:
        assert not any(b"A00000" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 3}, "newer bakeoff"), ({"risks": [0.5] * 24}, "no longer gives the answers")],
)
def test_a_newer_file_or_changed_answers_are_refused(tmp_path, change, message):
    with (
        zipfile.ZipFile(FORMAT_1 / "model.skops") as old,
        zipfile.ZipFile(tmp_path / "m", "w") as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            new.writestr(
                name,
                json.dumps(json.loads(content) | change) if name == "bakeoff.json" else content,
            )
    with pytest.raises(bakeoff.InputError, match=message):
        bakeoff.load(tmp_path / "m")


def test_a_damaged_file_is_refused(tmp_path):
    whole = (FORMAT_1 / "model.skops").read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole[:3000] + bytes(500) + whole[3500:]):
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(bakeoff.InputError, match="damaged"):
            bakeoff.load(tmp_path / "m")


def rewritten(source, target, change):
    """A copy of a model file whose checksums hold, with `change(name, content)` applied."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_a_file_from_another_scikit_learn_loads_or_says_so(tmp_path):
    own = {"mine": {"type": "sklearn.naive_bayes.GaussianNB"}}
    small_run(selection={"candidates": [], "estimators": own}, store=tmp_path).ship()

    def older(name, content):
        return (
            content.replace(sklearn.__version__.encode(), b"1.0.2")
            if name.endswith(".json")
            else content
        )

    file = rewritten(tmp_path / "model.skops", tmp_path / "older", older)
    assert bakeoff.load(file).provenance["libraries"]["scikit-learn"] == "1.0.2"
    file = rewritten(file, tmp_path / "changed", lambda name, c: c.replace(b"theta_", b"means_"))
    with pytest.raises(bakeoff.InputError, match=r"saved with scikit-learn 1\.0\.2") as refusal:
        bakeoff.load(file)
    assert "damaged" not in str(refusal.value)


def far_child(content):
    """Point the first split of a stored tree far outside it, in whichever form the tree has."""
    if content.startswith(b"\x93NUMPY"):
        array = np.load(io.BytesIO(content))
        for field in {"left_child", "left"} & set(array.dtype.names or ()):
            array[field][0] = 10**8
            np.save(changed := io.BytesIO(), array)
            return changed.getvalue()
    content = re.sub(rb"(left_children\[\$l#L.{8}).{4}", rb"\1zzzz", content, count=1, flags=re.S)
    return re.sub(rb"left_child=-?\d+", b"left_child=99999999", content, count=1)


@pytest.mark.parametrize(
    "name", ["xgboost", "random_forest", "extra_trees", "hist_gradient_boosting", "lightgbm"]
)
def test_a_bad_tree_index_is_refused_before_it_is_followed(tmp_path, name):
    file = rewritten(FORMAT_1 / f"families/{name}.skops", tmp_path / "m", lambda _, c: far_child(c))
    with pytest.raises(bakeoff.InputError, match="a tree points outside itself"):
        bakeoff.load(file)

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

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
        run = small_run(selection=selection, store=tmp_path / name)
        assert run.release.provenance["champion"] == name
        assert run.release.provenance["holds_training_rows"] == (name in ("knn", "svm", "blend"))
        expected[name] = run.risk(rows)
    subprocess.run([sys.executable, "-c", RELOAD, *expected], cwd=tmp_path, check=True)
    for name, risk in expected.items():
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), risk, name)


def test_a_model_of_format_1_still_gives_its_decisions():
    rows, expected = (
        pd.read_csv(FORMAT_1 / name, keep_default_na=False) for name in ("rows.csv", "actions.csv")
    )
    found = bakeoff.load(FORMAT_1 / "model.skops").decide(rows).reset_index(drop=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-2, rtol=1e-5)


def test_a_users_estimator_loads_only_when_named(tmp_path):
    own = {"mine": {"type": "worlds.LeastSquares", "params": {"columns": [0, 1, 2, 3, 4]}}}
    assert small_run(
        selection={"candidates": [], "estimators": own}, store=tmp_path
    ).release.version
    with pytest.raises(bakeoff.InputError, match=r"'worlds\.LeastSquares'.*trust"):
        bakeoff.load(tmp_path / "model.skops")
    assert (
        bakeoff.load(tmp_path / "model.skops", trust=["worlds.LeastSquares"]).provenance["champion"]
        == "mine"
    )


def test_the_file_holds_no_identifier(tmp_path):
    assert small_run(store=tmp_path).release.version
    with zipfile.ZipFile(tmp_path / "model.skops") as archive:
        assert not any(b"A00000" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "newer bakeoff"), ({"risks": [0.5] * 24}, "no longer gives the answers")],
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

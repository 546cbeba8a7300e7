"""A workspace of the first release, as `tests/shipped/format_1/workspace` keeps it."""

import json
import shutil

import pandas as pd
import pytest
import yaml

from bakeoff import InputError
from bakeoff.cli.merging import merge
from bakeoff.cli.upgrading import RELEASED, upgrade_workspace
from bakeoff.demo import loans
from support import ROOT

ACME = ("kedro", "run", "--env", "acme")


@pytest.fixture
def old(workspace):
    shutil.rmtree(workspace.folder / "conf/base")
    shutil.copytree(RELEASED / "1", workspace.folder / "conf/base")
    shutil.copytree(ROOT / "tests/shipped/format_1/workspace", workspace.folder, dirs_exist_ok=True)
    return workspace


def edit(path, before, after):
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


def test_it_goes_on_scoring_and_monitoring_with_its_history(old):
    stored = {
        p: p.read_bytes()
        for p in old.path("acme", "").rglob("*")
        if p.suffix in (".skops", ".parquet")
    }
    status, actions = old.json("acme", "monitoring"), old.csv("acme", "07_model_output/actions.csv")
    assert "Run `bakeoff upgrade`" in old.refused(*ACME, "--pipeline", "monitoring")
    old.run("bakeoff", "upgrade")
    assert upgrade_workspace(old.folder) == ["The workspace is up to date."]
    for file in (ROOT / "conf/base").iterdir():
        assert (old.folder / "conf/base" / file.name).read_bytes() == file.read_bytes()

    loans(300, 2)[0].to_csv(old.folder / "february.csv", index=False)
    old.run(
        *ACME,
        "--pipelines",
        "scoring,monitoring",
        "--params",
        "batch=february.csv,scoring.control_share=0.2",
    )
    again = old.csv("acme", "07_model_output/actions.csv")
    assert again.pop("action").notna().tolist() == again["act"].tolist()
    pd.testing.assert_frame_equal(again, actions)
    now = old.json("acme", "monitoring")
    assert [(p["date"], p["outcomes"]) for p in now["trend"]] == [
        ("2024-01-31", 300),
        ("2024-02-29", 0),
    ]
    assert (now["verdict"], now["effect"]["batches"]) == (status["verdict"], 1)

    old.path("acme", "01_raw").mkdir()
    loans(1200)[0].to_csv(old.path("acme", "01_raw/history.csv"), index=False)
    assert "Version 3 is waiting; version 1 stays live" in old.run(
        *ACME, "--params", "data.exclude=noise_1"
    )
    assert old.json("acme", "summary")["test_rows_have_met"]["champions"] == 3
    assert old.json("acme", "summary")["against_live"]["rows"] == 240
    assert {path: path.read_bytes() for path in stored} == stored


def test_edits_and_comments_are_kept_and_moved_folders_followed(old):
    base = old.folder / "conf/base"
    edit(base / "parameters_model_selection.yml", "margin: 0.005 ", "margin: 0.01  # ours;")
    edit(base / "catalog.yml", "08_reporting/report.html", "for_the_client.html")
    edit(base / "catalog.yml", "07_model_output/actions.csv", "list.csv  # the CRM reads this")
    edit(base / "catalog.yml", "07_model_output/log", "our_log")
    edit(base / "catalog.yml", "\nbatch:\n", "\n# Ours\nextra: {type: MemoryDataset}\n\nbatch:\n")
    own = old.folder / "conf/acme/catalog.yml"
    own.write_text("model_store: {type: bakeoff.datasets.Folder, filepath: /models/acme}\n")
    upgrade_workspace(old.folder)

    text = (base / "catalog.yml").read_text()
    catalog = yaml.safe_load(text)
    assert "margin: 0.01  # ours;" in (base / "parameters_model_selection.yml").read_text()
    assert "# Ours\nextra:" in text
    assert "list.csv  # the CRM reads this" in text
    assert catalog["actions"]["metadata"]["kedro-viz"]["layer"] == "scoring"
    assert catalog["report"]["filepath"].endswith("/for_the_client.html")
    assert {catalog[n]["filepath"] for n in ("decision_log", "outcome_log")} == {
        "data/${globals:client}/our_log"
    }
    assert yaml.safe_load(own.read_text())["model"]["filepath"] == "/models/acme/model.skops"
    assert "our_log" in next(old.folder.glob("conf-before-upgrade-*/base/catalog.yml")).read_text()


def test_a_file_that_cannot_be_merged_changes_nothing(old):
    catalog = old.folder / "conf/base/catalog.yml"
    catalog.write_text(
        text := json.dumps(yaml.safe_load(catalog.read_text()) | {"x": {"type": "y"}})
    )
    with pytest.raises(InputError, match="cannot be merged"):
        upgrade_workspace(old.folder)
    assert catalog.read_text() == text


def test_a_merge_by_hand():
    released = "a:\n  x: 1\n  y: 1\nb: 1\nc: 1\n"
    edited = "a:\n  x: 2\n  y: 1\nb: 2\nc: 1\nown: 1\n"
    current = "a:\n  x: 1\n  y: 3\n  z: 3\nb: 3\n"
    assert merge(released, edited, current) == "a:\n  x: 2\n  y: 3\n  z: 3\nb: 2\nown: 1\n"

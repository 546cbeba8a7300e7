"""The package away from this checkout, the notebooks, and kedro-viz."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from bakeoff.demo import loans
from support import ROOT, Workspace


def test_a_wheel_makes_a_workspace_and_runs_a_new_client(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    outside = Workspace(tmp_path / "outside")
    outside.environment["PYTHONPATH"] = str(tmp_path / "site")
    assert str(tmp_path) in outside.run("python", "-c", "import bakeoff; print(bakeoff.__file__)")
    outside.run("bakeoff", "init", tmp_path / "made")
    assert "already has" in outside.refused("bakeoff", "init", tmp_path / "made")

    outside.folder = tmp_path / "made"
    loans(500)[0].rename(columns={"default": "${late}?"}).to_excel(tmp_path / "t.xlsx", index=False)
    new = ("bakeoff", "new", "acme", "--data", tmp_path / "t.xlsx")
    assert "Likely columns: '${late}?'" in outside.refused(*new)
    outside.run(*new, "--target", "${late}?")
    assert "Champion" in outside.run(
        "kedro", "run", "--env", "acme", "--params", "selection.effort=quick,compute.workers=2"
    )
    assert outside.json("acme", "summary")["policy"] is None
    assert (outside.folder / ".telemetry").read_text() == "consent: false\n"
    outside.run("git", "init", "--quiet", "--initial-branch", "main")
    secrets = ["data/acme/01_raw/t.xlsx", "conf/acme/credentials.yml"]
    assert (
        outside.run("git", "check-ignore", *secrets, "conf/acme/parameters.yml").split() == secrets
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("finished"), all_figures=True)
    workspace.run("kedro", "run", "--params", "selection.effort=quick")
    return workspace


@pytest.mark.parametrize("name", ["tour.ipynb", "without_a_project.ipynb"])
def test_a_notebook_runs(finished, name):
    shutil.copytree(ROOT / "notebooks", finished.folder / "notebooks", dirs_exist_ok=True)
    output, errors, code = finished.finish("jupyter-execute", f"notebooks/{name}")
    assert code == 0, output + errors


def test_kedro_viz_shows_its_stages_with_layers_and_previews(finished):
    output, errors, code = finished.finish("kedro", "viz", "build", "--include-previews")
    assert code == 0, output + errors
    api = finished.folder / "build/api"
    graph = json.loads((api / "main").read_bytes())
    stages = {
        "data_engineering",
        "model_selection",
        "business_threshold",
        "evaluation",
        "explanation",
        "release",
        "reporting",
    }
    assert stages <= graph["modular_pipelines"].keys()
    assert (graph["layers"][0], graph["layers"][-1]) == ("raw", "reporting")
    details = {
        n["name"]: json.loads((api / "nodes" / n["id"]).read_bytes())
        for n in graph["nodes"]
        if n["type"] == "data"
    }
    previewed = {name for name, detail in details.items() if detail.get("preview")}
    assert {"audit", "leaderboard", "figures", "recommendation", "summary"} <= previewed
    assert "A00000" not in json.dumps(details)
    assert max(len(str(cell)) for cell in details["leaderboard"]["preview"]["data"][0]) <= 30
    assert details["development_rows"]["stats"]["rows"] == 4000
    status = json.loads((api / "run-status").read_bytes())
    assert status["pipeline"]["status"] == "success"
    assert status["nodes"].keys() == {n["id"] for n in graph["nodes"] if n["type"] == "task"}
    assert not (finished.folder / ".viz").exists()

"""Results of different runs are never combined, nor left side by side unmarked."""

import shutil

import pytest

import bakeoff
from bakeoff.demo import loans
from support import Workspace

ACME = ("kedro", "run", "--env", "acme")
DEARER = ("--params", "economics.event_cost=3000")
INTERRUPTED = """
import os, signal, sys
from pathlib import Path
from unittest import mock
from kedro.framework.session import KedroSession
from kedro.framework.startup import bootstrap_project
from bakeoff.datasets import Json
from bakeoff.pipelines.reporting.figures import gallery
from bakeoff.workspace import locked

bootstrap_project(Path.cwd())
save = Json.save

def interrupt_and_save(*arguments):
    os.kill(os.getpid(), signal.SIGINT)
    save(*arguments)

fault = {
    "figures": mock.patch.object(gallery, "draw_all", side_effect=KeyboardInterrupt),
    "publishing": mock.patch.object(Json, "save", interrupt_and_save),
}[sys.argv[1]]
try:
    with fault:
        KedroSession.create(env="acme", runtime_params={"economics": {"event_cost": 3000}}).run()
except KeyboardInterrupt:
    with locked(Path("data/acme")):
        print("interrupted, and unlocked")
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("finished"))
    workspace.add_client(
        "acme", loans(1000)[0], selection={"candidates": ["logistic_l2"], "effort": "quick"}
    )
    loans(200, 1)[0].to_csv(workspace.folder / "january.csv", index=False)
    loans(300, 2)[0].to_csv(workspace.folder / "february.csv", index=False)
    workspace.run(*ACME)
    return workspace


@pytest.fixture
def acme(finished, workspace):
    shutil.copytree(finished.folder, workspace.folder, dirs_exist_ok=True)
    return workspace


def live_and_reported(workspace):
    live = bakeoff.load(workspace.path("acme", "06_models/model.skops")).version
    text = workspace.path("acme", "08_reporting/recommendation.md").read_text("utf-8")
    assert f"Model: version {workspace.json('acme', 'summary')['model']['version']}." in text
    return live, workspace.json("acme", "summary")["model"]["version"]


def outdated(workspace):
    marker = workspace.path("acme", "08_reporting/OUTDATED.txt")
    return (
        {line.split("/")[-1] for line in marker.read_text().split() if "/" in line}
        if marker.exists()
        else set()
    )


def test_a_model_is_never_tested_on_another_runs_split(acme):
    acme.run(*ACME, "--pipeline", "data_engineering", "--params", "split.seed=1")
    assert {"report.html", "leaderboard.csv", "test_predictions.csv"} <= outdated(acme)
    for seed in (0, 1):
        rest = ("--namespaces", "evaluation,reporting", "--params", f"split.seed={seed}")
        assert "different runs" in acme.refused(*ACME, *rest)
    acme.run(*ACME)
    assert outdated(acme) == set()


def test_evaluation_ships_nothing_and_the_rest_can_follow(acme):
    # Amounts decide ties, so another one outdates the choice of the champion.
    assert "under economics" in acme.refused(*ACME, "--namespaces", "business_threshold", *DEARER)
    acme.run(*ACME, "--namespaces", "model_selection,business_threshold,evaluation", *DEARER)
    assert live_and_reported(acme) == (1, 1)
    assert outdated(acme) == {
        "figures",
        "tables",
        "summary.json",
        "brief.pptx",
        "recommendation.md",
        "report.html",
    }
    rest = ("--namespaces", "explanation,release,reporting")
    assert "settings under economics" in acme.refused(*ACME, *rest)
    acme.run(*ACME, *rest, *DEARER)
    assert (live_and_reported(acme), outdated(acme)) == ((2, 2), set())


@pytest.mark.parametrize(("during", "version"), [("figures", 1), ("publishing", 2)])
def test_an_interrupt_publishes_all_or_nothing_and_lets_go_of_the_client(acme, during, version):
    assert "interrupted, and unlocked" in acme.run("python", "-c", INTERRUPTED, during)
    assert live_and_reported(acme) == (version, version)
    assert len(list(acme.path("acme", "06_models/versions").iterdir())) == version


def test_a_damaged_result_is_refused(acme):
    acme.path("acme", "06_models/selection/shortlist.pickle").write_bytes(b"half")
    assert "shortlist.pickle is damaged" in acme.refused(*ACME, "--namespaces", "evaluation")


def test_monitoring_judges_the_batch_that_the_same_run_scores(acme):
    for file in ("january.csv", "february.csv"):
        acme.run(*ACME, "--pipelines", "monitoring,scoring", "--params", f"batch={file}")
        assert acme.json("acme", "monitoring")["batch"]["file"] == file


def test_the_model_that_the_command_scores_with_stays_live(acme):
    acme.run(
        "bakeoff",
        "score",
        "data/acme/06_models/model.skops",
        "january.csv",
        "-o",
        "out.csv",
        "--log",
    )
    assert len(list(acme.path("acme", "07_model_output/log/batches").iterdir())) == 1
    assert "version 1 stays live" in acme.run(*ACME, *DEARER)
    assert live_and_reported(acme) == (1, 2)


def test_an_unchanged_table_is_not_read_again_and_a_changed_one_is(acme):
    def is_read(*arguments):
        return "Columns:" in acme.run(*ACME, "--pipeline", "business_threshold", *arguments)

    assert not is_read(*DEARER)
    loans(1000, 5)[0].to_csv(acme.folder / "acme.csv", index=False)
    assert is_read()
    acme.path("acme", "05_model_input/development_rows.pickle").write_bytes(b"half")
    assert is_read()
    assert is_read("--params", "data.exclude=noise_1")

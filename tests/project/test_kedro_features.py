"""Each of Kedro's own features works, or is refused in one line."""

import shutil

import pytest

from bakeoff.demo import loans
from bakeoff.pipelines.data_engineering.pipeline import create_pipeline as engineering
from bakeoff.pipelines.model_selection.pipeline import create_pipeline as selection

FIRST_STAGE = ("kedro", "run", "--env", "acme", "--pipeline", "data_engineering")
OWN_PIPELINE = """
from kedro.pipeline import Node, Pipeline

def greet(greeting):
    print(greeting["word"])

def create_pipeline(**kwargs):
    return Pipeline([Node(greet, "params:greeting", None)])
"""
# Kedro's plugin sends with `requests.post`; here that only leaves a file.
TELEMETRY_STUB = """
import pathlib, requests
requests.post = lambda *arguments, **options: pathlib.Path("sent").touch() or requests.Response()
"""


@pytest.fixture
def acme(workspace):
    workspace.add_client("acme", loans(300)[0])
    return workspace


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "--runner", "ParallelRunner"), "Leave out --runner"),
        (("run", "--async"), "Leave out --async"),
        (("run", "--pipeline", "scoring", "--only-missing-outputs"), "an earlier run's files"),
        (("run", "--params", "batch=acme.csv"), "Add --pipeline scoring"),
        (("run", "--params", "data.file=s3://bucket/table.csv"), "local files"),
        (("run", "--conf-source", "acme.csv"), "has to be a folder"),
        (("run", "--namespaces", "nothing"), "kedro registry describe"),
        (("run", "--params", "month=3"), "A key of your own"),
        (("package",), "credentials"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(acme, arguments, message):
    assert message in acme.refused("kedro", *arguments)
    assert not [*acme.folder.glob("dist"), *acme.folder.glob("data/*/0[2-8]*")]


def test_another_conf_source_a_file_address_and_a_key_of_ones_own(acme):
    settings = acme.folder / "conf/acme/parameters.yml"
    address = acme.folder.as_uri() + "/${runtime_params:table}.csv"
    settings.write_text(settings.read_text().replace("acme.csv", address))
    shutil.move(acme.folder / "conf", acme.folder / "elsewhere")
    output = acme.run(*FIRST_STAGE, "--conf-source", "elsewhere", "--params", "table=acme")
    assert "240 for development" in output
    assert acme.path("acme", "02_intermediate/audit.csv").exists()


def test_a_pipeline_made_by_kedro_runs_by_its_name(acme):
    acme.run("kedro", "pipeline", "create", "mine")
    assert "has no nodes" in acme.refused("kedro", "run", "--pipeline", "mine")
    (acme.folder / "bakeoff/pipelines/mine/pipeline.py").write_text(OWN_PIPELINE)
    assert "hello" in acme.run(
        "kedro", "run", "--pipeline", "mine", "--params", "greeting.word=hello"
    )


def test_names_that_the_console_cannot_show_are_escaped(workspace):
    workspace.add_client("acme", loans(300)[0].assign(Страна="RU"))
    workspace.environment["PYTHONIOENCODING"] = "cp1252"
    assert "\\u0421" in workspace.run(*FIRST_STAGE)
    assert "\\u0421" in workspace.run(
        "bakeoff", "new", "b", "--data", "acme.csv", "--target", "default"
    )


def test_no_usage_is_sent_without_the_telemetry_file(acme, tmp_path):
    (acme.folder / ".telemetry").unlink()
    (tmp_path / "sitecustomize.py").write_text(TELEMETRY_STUB)
    for name in ("DO_NOT_TRACK", "KEDRO_DISABLE_TELEMETRY"):
        acme.environment.pop(name, None)
    acme.environment |= {"PYTHONPATH": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    assert "usage" not in acme.run(*FIRST_STAGE)
    assert not (acme.folder / "sent").exists()


def test_another_project_needs_only_a_table_and_the_settings_that_the_manual_names():
    inputs = (engineering() + selection()).inputs()
    sections = ("data", "split", "selection", "economics", "compute", "report")
    assert inputs == {"raw_table", "fit_cache", *(f"params:{name}" for name in sections)}

"""The manual's worked examples, run as they are written."""

import re
import shlex
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from bakeoff.cli.examples import CALL_SAVES
from support import ROOT


def follow(page, workspace):
    """Runs the page's commands and scripts, writes its settings, and checks what it quotes."""
    text, output = (ROOT / "docs" / page).read_text("utf-8"), ""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if language == "yaml":
            (workspace.folder / block.split()[1]).write_text(block)
        elif language == "python":
            output = workspace.run("python", "-c", block)
        elif language == "sh":
            for command in block.replace("\\\n", " ").splitlines():
                output = workspace.run(*shlex.split(command))
        else:
            assert block in output
    (recommendation,) = workspace.folder.glob("data/*/08_reporting/recommendation.md")
    quoted = " ".join(re.findall("(?m)^> (.*)", text))
    assert re.sub(r"[\d,]+", "9", quoted) in re.sub(
        r"[\d,]+", "9", recommendation.read_text("utf-8")
    )


def test_a_lender_from_a_file_to_a_card_in_sql(workspace):
    follow("example-lender.md", workspace)
    actions = workspace.csv("lender", "07_model_output/actions.csv").set_index("application_id")
    with closing(sqlite3.connect(workspace.folder / "example/warehouse.db")) as database:
        scores = pd.read_sql((workspace.folder / "score.sql").read_text(), database)
    scores = scores.set_index("application_id").loc[actions.index]
    assert scores["score"].tolist() == actions["score"].tolist()
    assert (scores["expected_gain"] > 0).tolist() == (actions["act"] == 1).tolist()
    assert "there already" in workspace.refused("bakeoff", "example", "lender")


def test_a_retention_team_from_logs_to_a_monitored_campaign(workspace):
    follow("example-retention.md", workspace)
    assert workspace.csv("telly", "07_model_output/actions.csv")["act"].sum() == 1200
    status = workspace.json("telly", "monitoring")
    assert status["verdict"] == "ok"
    rate = status["effect"]["success_rate"]
    assert rate["low"] < CALL_SAVES < rate["high"]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall("(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]

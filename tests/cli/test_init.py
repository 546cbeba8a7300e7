"""`bakeoff init`. `tests/project/test_installed.py` runs it from a wheel."""

import pytest
from click.testing import CliRunner

from bakeoff.cli import creating
from bakeoff.cli.commands import main


@pytest.mark.parametrize(
    ("folder", "command"), [(".", "kedro run"), ("my work", "cd 'my work' && kedro run")]
)
def test_it_says_to_change_folder_only_where_that_is_needed(tmp_path, monkeypatch, folder, command):
    monkeypatch.setattr(creating, "workspace_template", lambda: tmp_path / "no files")
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["init", folder]).output.endswith(f":\n  {command}\n")

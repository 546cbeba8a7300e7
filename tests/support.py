"""What several test modules share: small runs on a DataFrame, and a workspace for real commands."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

from bakeoff import datasets
from bakeoff.cli.creating import PYPROJECT
from bakeoff.demo import loans
from bakeoff.parameters import check_parameters
from bakeoff.pipelines.reporting.nodes import Gallery
from bakeoff.project.in_memory import MemoryRun
from claims import champions_risk
from commands import run_forked

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
MONEY = {"currency": "USD", "event_cost": 8000, "false_alarm_cost": 1200}
LOANS = {"target": "default", "id": "application_id"}
SMALL = {"candidates": ["logistic_l2", "spline_logistic"], "effort": "quick"}


class Run(MemoryRun):
    """The registered graph, with datasets as attributes. `store` and `cache` are real folders."""

    def __init__(self, table, *, store=None, cache=None, **settings):
        self.store, folders = store, {"fit_cache": datasets.Folder(str(cache))} if cache else {}
        if store:
            folders |= {
                "model_store": datasets.Folder(str(store)),
                "model_version": datasets.ModelVersions(str(store / "versions")),
                "model": datasets.LiveModel(str(store / "model.skops")),
                "test_ledger": datasets.TestLedger(str(store / "test_ledger.json")),
            }
        super().__init__(table, check_parameters({"compute": {"workers": 1}} | settings), **folders)

    def __getattr__(self, name):
        return self[name]

    @property
    def board(self):
        return self["leaderboard"].set_index("candidate")

    @property
    def summary(self):
        return self["run_summary"].as_json()

    def risk(self, table):
        return champions_risk(self, table)

    def ship(self):
        """Publish, without the time that figures and slides take. Returns the version's number."""
        if "reporting.write_brief" not in self._done:
            self._catalog["slides"].save(b"")
        self._catalog["gallery"].save(Gallery({}, self["result_tables"]))
        self._done |= {"reporting.draw_figures", "reporting.write_brief"}
        self["closing_message"]
        return self["release"].provenance.version


def small_run(table=None, *, data=None, selection=None, economics=MONEY, **settings):
    """A quick run on synthetic loans, with settings laid over the usual ones."""
    return Run(
        loans(1500)[0] if table is None else table,
        data=LOANS | (data or {}),
        selection=SMALL | (selection or {}),
        economics=economics,
        **settings,
    )


class Workspace:
    """A folder with this checkout's configuration, in which commands run as a user's would."""

    def __init__(self, folder, all_figures=False):
        self.folder, self._all_figures = folder, all_figures
        shutil.copytree(ROOT / "conf", folder / "conf")
        shutil.copy(ROOT / ".telemetry", folder)
        (folder / "pyproject.toml").write_text(PYPROJECT)
        self.environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        self._usual = dict(self.environment)

    def start(self, *command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            list(map(str, command)), cwd=self.folder, env=self.environment, **pipes
        )

    def finish(self, *command):
        if command[0] in ("kedro", "bakeoff") and self.environment == self._usual:
            return run_forked(list(map(str, command)), self.folder, self._all_figures)
        with self.start(*command) as process:
            return (*process.communicate(), process.returncode)

    def run(self, *command):
        output, errors, code = self.finish(*command)
        assert (code, errors) == (0, ""), output + errors
        return output

    def refused(self, *command):
        """The one paragraph that a bad input gets."""
        output, errors, code = self.finish(*command)
        assert code == 1, output + errors
        assert "Traceback" not in output + errors
        assert len(errors.strip().splitlines()) == 1, errors
        return errors

    def add_client(self, name, table, **settings):
        table.to_csv(self.folder / f"{name}.csv", index=False)
        settings = {"selection": SMALL, "economics": MONEY} | settings
        settings["data"] = LOANS | {"file": f"{name}.csv"} | settings.get("data", {})
        (self.folder / "conf" / name).mkdir()
        (self.folder / "conf" / name / "parameters.yml").write_text(yaml.safe_dump(settings))

    def path(self, client, name):
        return self.folder / "data" / client / name

    def json(self, client, name):
        return json.loads(self.path(client, f"08_reporting/{name}.json").read_bytes())

    def csv(self, client, name, **options):
        return pd.read_csv(self.path(client, name), **options)

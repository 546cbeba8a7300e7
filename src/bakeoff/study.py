"""`bakeoff.fit`: the whole job on one table, in memory."""

import logging
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.core.errors import InputError, listed
from bakeoff.core.files import local_path, write_bytes
from bakeoff.core.pages import render
from bakeoff.parameters import Parameters, check_parameters
from bakeoff.pipelines.reporting.page import wording
from bakeoff.pipelines.reporting.prose import recommendation
from bakeoff.pipelines.reporting.prose.closing import closing_lines
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary
from bakeoff.project.guard import uninterrupted
from bakeoff.project.in_memory import MemoryLedger, MemoryRun
from bakeoff.shipped.artifact import parse_model
from bakeoff.shipped.model import Model
from bakeoff.shipped.store import MODEL, Store
from bakeoff.tables.read import read_table
from bakeoff.tables.stored import with_index_as_columns

logger = logging.getLogger(__name__)
SAVED = ("summary.json", "recommendation.md", "report.html", "brief.pptx", "parameters.yml", MODEL)
# Every study in this process shares it, so that fitting again counts as another look.
_LEDGER = MemoryLedger()


class Study:
    """A finished study. The figures and the report are made when they are first asked for.

    >>> study.leaderboard.query("champion")["candidate"].item() == study.summary["champion"]
    True
    >>> print(study.recommendation[:16])
    # Recommendation
    """

    def __init__(self, run: MemoryRun) -> None:
        self._run = run
        run["slide_template"]  # so that a wrong one is refused before the work
        self._say = Vocabulary(run["run_summary"])

    @property
    def audit(self) -> pd.DataFrame:
        return self._run["audit"].copy()

    @property
    def leaderboard(self) -> pd.DataFrame:
        return self._run["leaderboard"].copy()

    @property
    def test_predictions(self) -> pd.DataFrame:
        return self._run["test_predictions"].copy()

    @property
    def summary(self) -> dict[str, Any]:
        return self._say.summary.as_json()

    @property
    def recommendation(self) -> str:
        """As Markdown."""
        return recommendation.markdown(self._say)

    @property
    def report(self) -> str:
        """As HTML."""
        return self._run["pages"].report

    @property
    def brief(self) -> bytes:
        """The slides, as a PowerPoint file."""
        return self._run["slides"]

    @property
    def figures(self) -> dict[str, bytes]:
        """As PNG, by name."""
        return dict(self._run["gallery"].figures)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table.copy() for name, table in self._run["gallery"].tables.items()}

    @cached_property
    def model(self) -> Model | None:
        """Loaded from the file that `save` writes. None if none is shipped."""
        release = self._run["release"]
        if MODEL not in release.files:
            return None
        return parse_model(release.files[MODEL], "The study's model", trust=release.trust)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the model, the recommendation, the report, the brief, the summary and settings.

        >>> sorted(path.name for path in study.save(folder).glob("*.*"))[:3]
        ['brief.pptx', 'model.skops', 'parameters.yml']
        """
        path = local_path(folder)
        if Store.of_live_file(path / MODEL) or path.resolve().parent.name == "versions":
            raise InputError(f"{path} holds a workspace's versions. Name another folder.")
        files = self._run["model_version"].files
        if stale := [name for name in SAVED if name not in files and (path / name).exists()]:
            raise InputError(
                f"This study ships no model, and {path / stale[-1]} is another study's. Remove "
                "it, or name another folder."
            )
        if local := [kind for kind in self._run["release"].trust if kind.startswith("__main__.")]:
            logger.warning(
                "The model loads only where %s is defined. For other programs, put that in a "
                "module that they can import, and fit again.",
                listed(local),
            )
        with uninterrupted():
            for name in SAVED:
                if name in files:
                    write_bytes(path / name, files[name])
        return path

    def __repr__(self) -> str:
        return "\n".join(closing_lines(self._say))

    def _repr_html_(self) -> str:
        return render("study.html", **wording(self._say))


def fit(
    table: pd.DataFrame | str | PathLike[str] | None = None,
    target: str | None = None,
    *,
    positive: Any = None,
    **sections: dict[str, Any],
) -> Study:
    """Audit a table, compare the families, test once and set the policy. Nothing is written.

    `target` is the outcome column, and `positive` its value for an event. Each section of
    `parameters.yml` is a keyword that takes a dict. A value of `selection["estimators"]` may be a
    scikit-learn classifier or Pipeline, and a log's `file` a DataFrame. With `history["outcome"]`,
    no table is needed.

    >>> import bakeoff
    >>> from bakeoff.demo import loans
    >>> table, _ = loans(1000)
    >>> money = {"event_cost": 8000, "false_alarm_cost": 2000}
    >>> study = bakeoff.fit(table, "default", economics=money, selection={"effort": "quick"})
    >>> study.summary["policy"]["break_even"]
    0.2
    """
    named = {"target": target, "positive": positive}
    if not isinstance(table, pd.DataFrame | None):
        if not isinstance(table, str | PathLike):
            raise InputError(
                f"Pass the table as a DataFrame or a path, not as {type(table).__name__}."
            )
        named["file"] = str(local_path(table))
    parameters = _parameters(named, sections)
    return Study(MemoryRun(_cells(table, parameters), parameters, test_ledger=_LEDGER))


def _parameters(named: dict[str, Any], sections: dict[str, Any]) -> Parameters:
    given = {name: section for name, section in sections.items() if section is not None}
    data = check_parameters({"data": given.get("data", {})}).data.model_dump(exclude_unset=True)
    named = {name: value for name, value in named.items() if value is not None}
    parameters = check_parameters(given | {"data": data | named})
    for name in (data.keys() & named.keys()) - {"file"}:
        if data[name] != getattr(parameters.data, name):
            raise InputError(f"{name} is given twice, as an argument and in data. Leave one out.")
    return parameters


def _cells(
    table: pd.DataFrame | str | PathLike[str] | None, parameters: Parameters
) -> pd.DataFrame:
    data = parameters.data
    if named := [name for name, log in parameters.history.logs.items() if log.file is None]:
        raise InputError(
            f"bakeoff.fit has no catalog. Give the log {listed(named)} a DataFrame as its file."
        )
    if table is None:
        if parameters.history.outcome is None:
            raise InputError("Pass the table as a DataFrame or a path, or set history.outcome.")
        return pd.DataFrame()
    if isinstance(table, pd.DataFrame):
        return with_index_as_columns(table)
    return read_table(
        local_path(table),
        sheet=data.sheet,
        encoding=data.encoding,
        header_row=data.header_row,
        wanted=[data.target],
    )

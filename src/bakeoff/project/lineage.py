"""What each stored result was made from, so that results of different runs are never combined.

`lineage.json` has, for each stored result, its run and its origins: digests of itself, of every
stored result behind it, of the client's table, of the settings that were read, and of the code.
A node runs only if the origins of its inputs agree with one another and with the present settings.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from kedro.io import CatalogProtocol, MemoryDataset
from kedro.pipeline import Node

from bakeoff.core.digests import code_digest, digest
from bakeoff.core.errors import InputError
from bakeoff.core.files import shown, write_bytes, write_json
from bakeoff.datasets import ClientTable, LocalDataset, Record
from bakeoff.features.feature import decision_day
from bakeoff.parameters import STUDY_SECTIONS, Parameters
from bakeoff.project.graph import TRAINING, training_graph
from bakeoff.shipped.provenance import installed_libraries
from bakeoff.tables.source import Source

Origins = dict[str, str]
REMEDY = "Run the stage with --pipeline, which includes all that comes before it."
OUTDATED = """\
These come from an earlier run. A later run has remade results that they rest on, and has not come
as far as them, so they do not go with the other files. A whole `kedro run` brings all up to date.

"""


@dataclass(frozen=True)
class Entry:
    run: str
    origins: Origins


class Lineage:
    """The bookkeeping of one run."""

    def __init__(
        self, folder: Path, catalog: CatalogProtocol, parameters: Parameters, run: str
    ) -> None:
        self._folder, self._catalog, self._run = folder, catalog, run
        self._results = training_graph().all_outputs()
        self._settings = _setting_digests(parameters)
        self._may_reuse = parameters.compute.cache
        self._day = decision_day(parameters.history.as_of)
        self._stored = _read(folder / "lineage.json")
        self._known: dict[str, Origins] = {}  # of what this run has made or checked

    def check_stored(self, name: str) -> None:
        """Admit a result of an earlier run, if its file is still as that run left it."""
        dataset, entry = self._catalog[name], self._stored.get(name)
        if name not in self._results or isinstance(dataset, Record):
            return
        if isinstance(dataset, MemoryDataset):
            raise InputError(f"'{name}' is kept only during a run. {REMEDY}")
        if entry is None or not dataset.exists():
            raise InputError(f"'{name}' has not been made yet. {REMEDY}")
        if entry.origins["code"] != code_digest():
            raise InputError(f"'{name}' was made by another version of bakeoff. {REMEDY}")
        if isinstance(dataset, LocalDataset) and dataset.checksum() != entry.origins[name]:
            raise InputError(f"{shown(dataset.path)} is damaged, or was changed by hand. {REMEDY}")
        self._known[name] = entry.origins

    def admit_if_current(self, names: Collection[str]) -> bool:
        """Admit results of `data_engineering`, if making them again would give the same."""
        table = self._catalog["raw_table"]
        if not self._may_reuse or not isinstance(table, ClientTable):
            return False
        if table.is_set and not table.path.is_file():
            return False
        checksum = table.checksum() if table.is_set else _table_digest(pd.DataFrame())
        present = self._settings | {"raw_table": checksum, "reading": self._reading()}
        present["logs"] = self._logs_digest
        present |= {name: each.origins[name] for name, each in self._stored.items()}
        entries = [self._stored.get(name) for name in names]
        if any(each is None or _differ(each.origins, present) for each in entries):
            return False
        shown_files = [
            each.for_people
            for name in names
            if isinstance(each := self._catalog[name], LocalDataset)
        ]
        if not all(file.exists() for file in shown_files if file):
            return False
        known = dict(self._known)
        try:
            for name in names:
                self.check_stored(name)
        except InputError:
            self._known = known
            return False
        return True

    def check_together(self, nodes: Sequence[Node]) -> Origins:
        """The origins that these nodes' known inputs share."""
        sources: dict[str, Origins] = {}
        for node in nodes:
            sources |= {name: self._known[name] for name in node.inputs if name in self._known}
        shared: Origins = {"code": code_digest()}
        first_holder: dict[str, str] = {}
        for name, origins in sources.items():
            for origin, value in origins.items():
                if shared.setdefault(origin, value) != value:
                    raise InputError(
                        f"'{name}' and '{first_holder[origin]}' come from different runs (they "
                        f"differ in {_in_words(origin)}), and cannot be combined. {REMEDY}"
                    )
                first_holder.setdefault(origin, name)
        if any(node.namespace in TRAINING for node in nodes):
            for origin, value in self._settings.items():
                if shared.get(origin, value) != value:
                    raise InputError(
                        f"'{first_holder[origin]}' comes from a run that differs from this one in "
                        f"{_in_words(origin)}. {REMEDY}"
                    )
        return shared

    def before_node(self, node: Node, inputs: Mapping[str, Any]) -> None:
        origins = self.check_together([node])
        if node.namespace not in TRAINING:
            return
        origins |= {name: self._settings[name] for name in self._settings_read_by(node)}
        if "raw_table" in inputs:
            origins["raw_table"] = _table_digest(inputs["raw_table"])
            origins |= {"reading": self._reading(), "logs": self._logs_digest}
        for name in node.outputs:
            if not isinstance(self._catalog[name], Record):
                self._known[name] = origins

    def after_save(self, name: str) -> None:
        dataset = self._catalog[name]
        if name not in self._known or isinstance(dataset, MemoryDataset):
            return
        own = dataset.checksum() if isinstance(dataset, LocalDataset) else self._run
        self._known[name] = self._known[name] | {name: own}
        self._stored[name] = Entry(self._run, self._known[name])
        write_json(self._folder / "lineage.json", self._stored)
        self._mark_outdated()

    @cached_property
    def _logs_digest(self) -> str:
        """A query may give other lines every time."""
        return digest(
            [each.checksum() or self._run for each in self._catalog.load("logs").values()]
        )

    def _reading(self) -> str:
        """What else the typed table depends on: the catalog's entry, libraries, and the month."""
        table = self._catalog["raw_table"]
        options = table.load_args if isinstance(table, ClientTable) else None
        return digest(options, installed_libraries(), self._day)

    def _settings_read_by(self, node: Node) -> set[str]:
        """Narrowly, so that another amount or title does not outdate the split or the fits."""
        if "parameters" in node.inputs:
            return {f"params:{section}" for section in STUDY_SECTIONS}
        read = self._settings.keys() & set(node.inputs)
        if node.namespace == "data_engineering":
            parts = {
                "params:economics": "params:economics.columns",
                "params:report": "params:report.segments",
            }
            return {parts.get(name, name) for name in read}
        return read

    def _mark_outdated(self) -> None:
        latest: Origins = {}
        for origins in self._known.values():
            latest |= origins
        latest |= {name: entry.origins[name] for name, entry in self._stored.items()}
        outdated = []
        for name in self._results - self._known.keys():
            dataset, entry = self._catalog.get(name), self._stored.get(name)
            if not isinstance(dataset, LocalDataset) or isinstance(dataset, Record):
                continue
            file = dataset.for_people
            if file and file.exists() and (entry is None or _differ(entry.origins, latest)):
                outdated.append(shown(file))
        marker = self._folder / "08_reporting" / "OUTDATED.txt"
        if outdated:
            write_bytes(marker, (OUTDATED + "\n".join(sorted(outdated)) + "\n").encode())
        else:
            marker.unlink(missing_ok=True)


def _differ(origins: Origins, others: Origins) -> bool:
    return any(others.get(origin, value) != value for origin, value in origins.items())


def _read(path: Path) -> dict[str, Entry]:
    """Without it, no stored result is admitted, and a run remakes them all."""
    try:
        stored = {name: Entry(**entry) for name, entry in json.loads(path.read_bytes()).items()}
        return {
            name: each for name, each in stored.items() if {name, "code"} <= each.origins.keys()
        }
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return {}


def _setting_digests(parameters: Parameters) -> Origins:
    settings = {section: getattr(parameters, section) for section in STUDY_SECTIONS}
    settings["economics.columns"] = parameters.economics.columns
    settings["report.segments"] = parameters.report.segments
    return {f"params:{name}": digest(value) for name, value in settings.items()}


def _table_digest(table: pd.DataFrame) -> str:
    if checksum := Source.of(table).checksum:
        return checksum
    cells = (pd.util.hash_array(cells.to_numpy()) for _, cells in table.items())
    return digest(list(table.columns), *cells)


def _in_words(origin: str) -> str:
    if origin.startswith("params:"):
        return f"the settings under {origin.removeprefix('params:')}"
    return "the client's table" if origin in ("raw_table", "reading", "logs") else f"'{origin}'"

"""The training graph on a catalog in memory, with no workspace."""

import logging
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, DataCatalog, MemoryDataset

from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import Parameters
from bakeoff.project.graph import training_graph
from bakeoff.shipped.ledger import Ledger, Look

# A failing node raises its error; Kedro would print it beforehand as well.
logging.getLogger("kedro.pipeline.node").addHandler(logging.NullHandler())


class MemoryLedger(AbstractDataset[Look, Ledger]):
    def __init__(self) -> None:
        self._ledger = Ledger()

    def load(self) -> Ledger:
        return self._ledger

    def save(self, data: Look) -> None:
        self._ledger = self._ledger.with_look(data)

    def _describe(self) -> dict[str, Any]:
        return {}


class _Absent(AbstractDataset[None, None]):
    """In place of a folder, so that nothing is read from the disk or written to it."""

    def load(self) -> None:
        return None

    def save(self, data: None) -> None:
        raise NotImplementedError

    def _describe(self) -> dict[str, Any]:
        return {}


class MemoryRun:
    """`run["leaderboard"]` runs the nodes that this dataset needs, each of them once.

    Kedro's own runners are not used, since importing them takes over the caller's logging.
    `datasets` stand in for the catalog's, by name.
    """

    def __init__(
        self, table: pd.DataFrame, parameters: Parameters, **datasets: AbstractDataset
    ) -> None:
        self._graph = training_graph()
        self._done: set[str] = set()
        given = {f"params:{name}": value for name, value in parameters if value is not None}
        given |= {"parameters": dict(parameters), "raw_table": table}
        given["logs"] = {name: LogSource.of(each) for name, each in parameters.history.logs.items()}
        self._catalog = DataCatalog()
        for name, value in given.items():
            self._catalog[name] = MemoryDataset(value, copy_mode="assign")
        for name in self._graph.all_outputs() - datasets.keys() - {"test_ledger"}:
            self._catalog[name] = MemoryDataset(copy_mode="assign")
        defaults = {"fit_cache": _Absent(), "model_store": _Absent(), "test_ledger": MemoryLedger()}
        for name, dataset in (defaults | datasets).items():
            self._catalog[name] = dataset

    def __getitem__(self, name: str) -> Any:
        for node in self._graph.to_outputs(name).nodes:
            if node.name not in self._done:
                outputs = node.run({each: self._catalog.load(each) for each in node.inputs})
                for each, output in outputs.items():
                    self._catalog.save(each, output)
                self._done.add(node.name)
        return self._catalog.load(name)

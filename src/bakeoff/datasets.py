"""The catalog's datasets. Every save replaces a file whole or not at all."""

import base64
import json
import pickle
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from kedro.io import AbstractDataset, DatasetError
from kedro_datasets._typing import HTMLPreview, ImagePreview, JSONPreview, TablePreview

from bakeoff.core.digests import digest, file_digest
from bakeoff.core.errors import InputError
from bakeoff.core.files import local_path, plain, replacing, shown, write_bytes, write_json
from bakeoff.demo import GENERATORS, LOG_GENERATORS
from bakeoff.features.history.sources import LogSource
from bakeoff.parameters import LogSettings
from bakeoff.project.sql import as_queried
from bakeoff.shipped.header import reading_hints
from bakeoff.shipped.ledger import Ledger, Look, read_ledger, write_ledger
from bakeoff.shipped.log import Decisions, Log, Outcomes
from bakeoff.shipped.model import Model
from bakeoff.shipped.store import Store, Version
from bakeoff.tables.read import read_table
from bakeoff.tables.source import Source
from bakeoff.tables.write import write_csv, write_sheet


class LocalDataset(AbstractDataset[Any, Any]):
    def __init__(self, filepath: str, metadata: dict[str, Any] | None = None) -> None:
        self.path = local_path(filepath)
        self.metadata = metadata

    def _describe(self) -> dict[str, Any]:
        return {"filepath": shown(self.path)}

    @property
    def for_people(self) -> Path | None:
        """The file or folder of this dataset that a person might open."""
        return self.path

    def checksum(self) -> str:
        return file_digest(self.path)

    def _exists(self) -> bool:
        return self.path.exists()

    def _existing(self) -> Path:
        if not self.path.exists():
            raise InputError(
                f"{shown(self.path)} has not been made yet. Run the stage with --pipeline, which "
                "includes all that comes before it."
            )
        return self.path


def _table_preview(table: pd.DataFrame) -> TablePreview:
    """A long cell would make its row taller than the whole preview."""
    shown = table.head(40).round(4).astype(object)
    shown = shown.map(
        lambda cell: (
            textwrap.shorten(cell, 30, placeholder="…")
            if isinstance(cell, str) and " " in cell
            else cell
        )
    )
    return TablePreview(plain(shown.to_dict("split")))


class ClientTable(LocalDataset):
    """A client's file as a table of cells.

    With no `filepath` it raises `unset`, or without that message gives an empty table. For an
    absent file, `origin` says where it comes from and `demo` names a generator that writes it.
    A batch is read like the file that the `model` at that path was trained on.
    """

    def __init__(
        self,
        filepath: str | None,
        *,
        unset: str | None = None,
        origin: str | None = None,
        demo: str | None = None,
        model: dict[str, str] | None = None,
        load_args: dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(filepath or "", metadata)
        self.is_set, self._unset, self._origin, self._demo = bool(filepath), unset, origin, demo
        self.load_args, self._model = load_args or {}, model and local_path(model["filepath"])

    def load(self) -> pd.DataFrame:
        if not self.is_set:
            if self._unset:
                raise InputError(self._unset)
            return pd.DataFrame()
        if not self.path.exists() and self._demo and self.path.name == f"{self._demo}_demo.csv":
            write_csv(GENERATORS[self._demo]()[0], self.path)
        if not self.path.exists() and self._origin:
            raise InputError(
                f"There is no file {shown(self.path)}. This client is set up for {self._origin}: "
                "put that file there, or name another place in data.file."
            )
        like_training = reading_hints(self._model) if self._model and self._model.exists() else {}
        table = read_table(shown(self.path), **like_training | self.load_args)
        return Source.of(table).attach(table, checksum=file_digest(self.path))

    def save(self, data: Any) -> None:
        raise InputError("A client's own file is only read, never written.")


class ClientLogs(AbstractDataset[None, dict[str, LogSource]]):
    """The client's logs by name, as `history.logs` describes them. Nodes read them piece by piece.

    `datasets` are the catalog entries that the logs name, and `demo` is as for a table.
    """

    def __init__(
        self,
        logs: dict[str, Any],
        *,
        datasets: dict[str, Any] | None = None,
        demo: str | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self._logs = {name: LogSettings(**each) for name, each in logs.items()}
        self._datasets, self._demo, self.metadata = datasets or {}, demo, metadata

    def load(self) -> dict[str, LogSource]:
        for name, log in self._logs.items():
            path = local_path(log.file or "")
            if (
                self._demo in LOG_GENERATORS
                and path.name == f"{name}_demo.csv"
                and not path.exists()
            ):
                write_csv(LOG_GENERATORS[self._demo]()[name], path)
        return {
            name: LogSource.of(
                log, partial(self._query, str(log.dataset)) if log.file is None else None
            )
            for name, log in self._logs.items()
        }

    def _query(self, name: str) -> Iterator[pd.DataFrame]:
        try:
            dataset = AbstractDataset.from_config(name, self._datasets[name])
            found = dataset.load()
        except DatasetError as error:
            raise InputError(f"{' '.join(str(error).split())} Check the catalog.") from error
        for table in [found] if isinstance(found, pd.DataFrame) else found:
            yield as_queried(dataset, table)

    def save(self, data: None) -> None:
        raise InputError("A client's own logs are only read, never written.")

    def _describe(self) -> dict[str, Any]:
        return {"logs": list(self._logs)}


class Folder(LocalDataset):
    """The path of a folder that nodes look into for themselves: the cache, the models, the log."""

    def load(self) -> Path:
        return self.path

    def save(self, data: Any) -> None:
        raise InputError("A folder is written through its path, not saved.")


class Pickle(LocalDataset):
    """A result that one stage hands to the next, remade by every run."""

    @property
    def for_people(self) -> None:
        return None

    def load(self) -> Any:
        with self._existing().open("rb") as file:
            return pickle.load(file)

    def save(self, data: Any) -> None:
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            pickle.dump(data, file, protocol=5)


class Table(LocalDataset):
    """A table as Parquet, exact for later nodes; `export` is a CSV copy for people."""

    def __init__(
        self,
        filepath: str,
        export: dict[str, str] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(filepath, metadata)
        self._export = local_path(export["filepath"]) if export else None

    @property
    def for_people(self) -> Path | None:
        return self._export

    def load(self) -> pd.DataFrame:
        return pd.read_parquet(self._existing())

    def save(self, data: pd.DataFrame) -> None:
        with replacing(self.path) as scratch:
            data.to_parquet(scratch, index=False)
        if self._export:
            write_csv(data, self._export)

    def preview(self) -> TablePreview:
        return _table_preview(self.load())


class Sheet(LocalDataset):
    """The client's own rows as CSV or Excel, by suffix. So that none leaks, it has no preview."""

    def load(self) -> pd.DataFrame:
        if self._existing().suffix == ".xlsx":
            return pd.read_excel(self.path, engine="calamine", converters={0: str})
        return pd.read_csv(self.path, converters={0: str})

    def save(self, data: pd.DataFrame) -> None:
        write_sheet(data, self.path)


class Json(LocalDataset):
    def load(self) -> Any:
        return json.loads(self._existing().read_bytes())

    def save(self, data: Any) -> None:
        write_json(self.path, data)

    def preview(self) -> JSONPreview:
        return JSONPreview(self._existing().read_text(encoding="utf-8"))


class Bytes(LocalDataset):
    def load(self) -> bytes:
        return self._existing().read_bytes()

    def save(self, data: bytes) -> None:
        write_bytes(self.path, data)


class Text(LocalDataset):
    def load(self) -> str:
        return self._existing().read_text(encoding="utf-8")

    def save(self, data: str) -> None:
        write_bytes(self.path, data.encode())


class Markdown(Text):
    def preview(self) -> HTMLPreview:
        from markdown_it import MarkdownIt

        page = MarkdownIt("commonmark", {"html": False}).render(self.load()).replace("\n", "")
        # kedro-viz takes a pair of these in one line for markup, so an unseen line end parts them.
        return HTMLPreview(re.sub(r"[_*`\[]", "\\g<0><span hidden>\u2028</span>", page))


class _Collection(LocalDataset):
    """Files of one kind in a folder, by name. A save removes those that it no longer has."""

    suffix: ClassVar[str]

    def _files(self) -> Sequence[Path]:
        return sorted(self.path.glob(f"*{self.suffix}"))

    def checksum(self) -> str:
        return digest(*((path.name, file_digest(path)) for path in self._files()))

    def _replace(self, data: Mapping[str, Any], write: Any) -> None:
        for name, item in data.items():
            write(item, self.path / f"{name}{self.suffix}")
        for path in self._files():
            if path.stem not in data:
                path.unlink()


class Tables(_Collection):
    suffix = ".csv"

    def load(self) -> dict[str, pd.DataFrame]:
        return {
            path.stem: pd.read_csv(path, keep_default_na=False, na_values="")
            for path in self._files()
        }

    def save(self, data: Mapping[str, pd.DataFrame]) -> None:
        self._replace(data, write_csv)

    def preview(self, name: str = "test_figures") -> TablePreview:
        return _table_preview(self.load()[name])


class Figures(_Collection):
    suffix = ".png"

    def load(self) -> dict[str, bytes]:
        return {path.stem: path.read_bytes() for path in self._files()}

    def save(self, data: Mapping[str, bytes]) -> None:
        self._replace(data, lambda image, path: write_bytes(path, image))

    def preview(self, name: str = "fold_scores") -> ImagePreview:
        return ImagePreview(base64.b64encode(self.load()[name]).decode())


class Record(LocalDataset):
    """What outlasts a run. A save adds to what is there, and a load gives the whole."""


class TestLedger(Record):
    def load(self) -> Ledger:
        return read_ledger(self.path)

    def save(self, data: Look) -> None:
        write_ledger(self.path, self.load().with_look(data))


class ModelVersions(Record):
    """`filepath` is the `versions` folder, among the client's models."""

    def load(self) -> Store:
        return Store(self.path.parent)

    def save(self, data: Version) -> None:
        self.load().keep(data)


class LiveModel(Record):
    """A saved version goes live unless the live one is in use. `trust` is as in `bakeoff.load`."""

    def __init__(
        self, filepath: str, trust: Sequence[str] = (), metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(filepath, metadata)
        self._store, self._trust = Store(self.path.parent), trust

    def load(self) -> Model:
        return self._store.load(None, self._trust)

    def save(self, data: Version) -> None:
        if not self._store.index().in_use:
            self._store.make_live(data.number)


class DecisionLog(Record):
    def load(self) -> Log:
        return Log(self.path)

    def save(self, data: Decisions) -> None:
        self.load().add_decisions(data)


class OutcomeLog(Record):
    def load(self) -> Log:
        return Log(self.path)

    def save(self, data: Outcomes) -> None:
        self.load().add_outcomes(data)

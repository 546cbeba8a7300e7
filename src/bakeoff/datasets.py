"""The catalog's datasets. Every save replaces a file whole or not at all."""

import base64
import hashlib
import json
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from kedro.io import AbstractDataset
from kedro_datasets._typing import HTMLPreview, ImagePreview, JSONPreview, TablePreview

from bakeoff.demo import GENERATORS
from bakeoff.errors import InputError
from bakeoff.files import plain, replacing, write_bytes, write_json
from bakeoff.tables.read import read_table
from bakeoff.tables.write import write_csv, write_sheet
from bakeoff.workspace import shown


class _Local(AbstractDataset[Any, Any]):
    def __init__(self, filepath: str, metadata: dict[str, Any] | None = None) -> None:
        self.path = Path(filepath)
        self.metadata = metadata

    def _describe(self) -> dict[str, Any]:
        return {"filepath": shown(self.path)}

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
    return TablePreview(plain(table.head(40).round(4).astype(object).to_dict("split")))


class ClientTable(_Local):
    """A client's file as a table of cells.

    With no `filepath` it raises `unset`, or without that message gives an empty table. For an
    absent file, `origin` says where it comes from and `demo` names a generator that writes it.
    """

    def __init__(
        self,
        filepath: str | None,
        *,
        unset: str | None = None,
        origin: str | None = None,
        demo: str | None = None,
        load_args: dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(filepath or "", metadata)
        self._is_set, self._unset, self._origin, self._demo = bool(filepath), unset, origin, demo
        self._load_args = load_args or {}

    def load(self) -> pd.DataFrame:
        if not self._is_set:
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
        table = read_table(shown(self.path), **self._load_args)
        with self.path.open("rb") as file:
            table.attrs["checksum"] = hashlib.file_digest(file, "sha256").hexdigest()
        return table

    def save(self, data: Any) -> None:
        raise InputError("A client's own file is only read, never written.")


class Folder(_Local):
    """The path of a folder that nodes keep for themselves: the cache, the models, the log."""

    def load(self) -> Path:
        return self.path

    def save(self, data: Any) -> None:
        raise InputError("A folder is written through its path, not saved.")


class Pickle(_Local):
    """A result that one stage hands to the next, remade by every run."""

    def load(self) -> Any:
        with self._existing().open("rb") as file:
            return pickle.load(file)

    def save(self, data: Any) -> None:
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            pickle.dump(data, file, protocol=5)


class Table(_Local):
    """A table as Parquet, exact for later nodes; `export` is a CSV copy for people."""

    def __init__(
        self,
        filepath: str,
        export: dict[str, str] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(filepath, metadata)
        self._export = export

    def load(self) -> pd.DataFrame:
        return pd.read_parquet(self._existing())

    def save(self, data: pd.DataFrame) -> None:
        with replacing(self.path) as scratch:
            data.to_parquet(scratch, index=False)
        if self._export:
            write_csv(data, Path(self._export["filepath"]))

    def preview(self) -> TablePreview:
        return _table_preview(self.load())


class Sheet(_Local):
    """The client's own rows as CSV or Excel, by suffix. So that none leaks, it has no preview."""

    def load(self) -> pd.DataFrame:
        if self._existing().suffix == ".xlsx":
            return pd.read_excel(self.path, engine="calamine", converters={0: str})
        return pd.read_csv(self.path, converters={0: str})

    def save(self, data: pd.DataFrame) -> None:
        write_sheet(data, self.path)


class Json(_Local):
    def load(self) -> Any:
        return json.loads(self._existing().read_bytes())

    def save(self, data: Any) -> None:
        write_json(self.path, data)

    def preview(self) -> JSONPreview:
        return JSONPreview(self._existing().read_text(encoding="utf-8"))


class Text(_Local):
    def load(self) -> str:
        return self._existing().read_text(encoding="utf-8")

    def save(self, data: str) -> None:
        write_bytes(self.path, data.encode())


class Markdown(Text):
    def preview(self) -> HTMLPreview:
        return HTMLPreview(self.load())


class _Collection(_Local):
    """Files of one kind in a folder, by name. A save removes those that it no longer has."""

    suffix: ClassVar[str]

    def _files(self) -> Sequence[Path]:
        return sorted(self.path.glob(f"*{self.suffix}"))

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

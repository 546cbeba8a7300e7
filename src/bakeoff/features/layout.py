"""How a client's table becomes a model's input."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.core.digests import hash_rows
from bakeoff.features.derived import Derived
from bakeoff.features.feature import Feature, feature_matrix
from bakeoff.features.history.recipe import AS_OF, Recipe
from bakeoff.features.rules import Rules
from bakeoff.tables.cells import Cells, map_cells, texts
from bakeoff.tables.schema import Column, Schema, pick_columns
from bakeoff.tables.target import Target
from bakeoff.tables.words import label_key, match_column

# Most ids look like this, and then their `label_key` is their lower case.
_PLAIN_KEY = r"[1-9][0-9]*|[A-Za-z][A-Za-z0-9_-]*"
_HASHED_KEY = r"hash:[0-9a-f]{16}"


@dataclass(frozen=True)
class Layout:
    schema: Schema  # the columns behind the features, and those that hold amounts
    features: tuple[Feature, ...]
    target: Target
    id: str | None = None
    group: str | None = None
    derived: Derived = Derived()
    history: Recipe = Recipe()

    @property
    def inputs(self) -> list[str]:
        """The columns that the features are made of, in the table's order."""
        used = {name for feature in self.features for name in feature.columns}
        return [name for name in self.schema.names if name in used]

    @property
    def columns(self) -> dict[str, Column]:
        """Those of the schema, and those that only an expression reads, by name."""
        return {each.name: each for each in (*self.derived.sources.columns, *self.schema.columns)}

    def own(self, names: list[str]) -> list[str]:
        """The columns that a row has to bring for these: none from an expression or a log."""
        sources = self.derived.only(names).sources.names
        made = {*self.derived.names, *self.history.names, *([AS_OF] if self.history else [])}
        own = [name for name in (*names, *sources) if name not in made]
        return list(dict.fromkeys([*own, *([self.history.id] if self.history else [])]))

    @property
    def id_name(self) -> str:
        return self.id or "row"

    @property
    def levels(self) -> np.ndarray:
        return np.array([len(feature.labels) for feature in self.features])

    @property
    def rules(self) -> Rules:
        codes = (tuple(code - each.offset for code in each.codes) for each in self.features)
        return Rules(tuple(each.direction for each in self.features), tuple(codes))

    def reads(self, feature: Feature) -> set[str]:
        """The columns behind a feature, through any expression."""
        return self.derived.behind(feature.columns)

    def matrix(self, typed: Mapping[str, np.ndarray], day: float | None = None) -> np.ndarray:
        return feature_matrix(self.features, typed, day)

    def lots(self, rows: pd.DataFrame | Mapping[str, Cells], X: np.ndarray) -> np.ndarray:
        """A number for each row that breaks ties. It comes from the row, not from its place."""
        content = hash_rows(list(X.T))
        if self.id and match_column(self.id, map(str, rows)):
            content ^= pd.util.hash_array(
                self.ids(rows, content).to_numpy(object), categorize=False
            )
        repeat = pd.Series(content).groupby(content).cumcount().to_numpy(dtype="uint64")
        return pd.util.hash_array(content + repeat)

    def ids(self, rows: pd.DataFrame | Mapping[str, Cells], positions: np.ndarray) -> pd.Series:
        """The rows' ids as typed; with no id column, their positions from 1."""
        if self.id is None:
            return pd.Series(positions + 1, name=self.id_name)
        return texts(pick_columns(rows, [self.id])[self.id]).rename(self.id)

    def fingerprints(
        self, kinds: Iterable[str], keys: pd.DataFrame, typed: Mapping[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Hashes that know a row in any later file: of its features (`rows`), `ids` or `groups`."""
        named = {"ids": str(self.id), "groups": str(self.group)}
        return {
            kind: hash_keys(pick_columns(keys, [named[kind]])[named[kind]])
            if kind in named
            else hash_rows([typed[name] for name in self.inputs])
            for kind in kinds
        }


def hash_keys(cells: Cells) -> np.ndarray:
    """A number per id or group key, the same for `007`, `7` and `7.0`."""
    if (
        not isinstance(cells, pd.Series)
        and len(cells) == 1
        and not str(cells[0]).startswith("hash:")
    ):
        return pd.util.hash_array(np.array([label_key(cells[0])], dtype=object), categorize=False)
    text = texts(cells)
    is_plain = text.str.fullmatch(_PLAIN_KEY).to_numpy()
    keys = text.str.lower().to_numpy(dtype=object, copy=True)
    keys[~is_plain] = map_cells(text[~is_plain], label_key, object)
    hashes = pd.util.hash_array(keys, categorize=False)
    spelt = np.flatnonzero(~is_plain)[text[~is_plain].str.fullmatch(_HASHED_KEY).to_numpy(bool)]
    hashes[spelt] = [int(key[-16:], 16) for key in keys[spelt]]
    return hashes


def as_keys(hashes: np.ndarray) -> list[str]:
    """Text that stands in for the keys behind these hashes, and joins as they do."""
    return [f"hash:{each:016x}" for each in hashes.tolist()]

"""What ships is what was tested: a model's file, loaded again, gives the test predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, first_line
from bakeoff.core.files import plain
from bakeoff.core.rows import evenly_spaced
from bakeoff.shipped.artifact import dump_model, parse_model, types_to_trust
from bakeoff.shipped.model import Contents, as_answers
from bakeoff.shipped.provenance import Provenance
from bakeoff.shipped.store import Store

PROOF_ROWS = 20_000
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Expected:
    """Test rows as they were typed, and the answers that the model has to give them."""

    cells: pd.DataFrame
    answers: np.ndarray

    @classmethod
    def of(cls, cells: pd.DataFrame, risk: np.ndarray, effects: np.ndarray | None = None) -> Self:
        kept = evenly_spaced(len(risk), at_most=PROOF_ROWS)
        return cls(
            cells.iloc[kept], as_answers(risk[kept], None if effects is None else effects[:, kept])
        )

    def gap(self, contents: Contents) -> float:
        cells, _ = contents.layout.derived.add_to(self.cells)
        return float(np.abs(contents.answers(cells) - self.answers).max())


def proven_file(contents: Contents, expected: Expected) -> tuple[bytes, list[str]]:
    """The model's file, and the types that loading it has to be told of."""
    try:
        file = dump_model(contents)
        trust = types_to_trust(file)
        gap = expected.gap(parse_model(file, "Its file", trust=trust).contents)
    except Exception as error:
        cause = error.__cause__ if isinstance(error, InputError) else None
        raise _unshippable(contents, first_line(cause or error)) from error
    if not gap <= TOLERANCE:
        raise _unshippable(contents, f"the test predictions move by {gap:.2g}")
    return file, trust


def kept_already(
    store: Store, about: Provenance, expected: Expected, trust: Sequence[str]
) -> Provenance | None:
    """The version that is this very model: by its fingerprint, its results and its answers."""
    for listed in store.index().versions:
        if listed.fingerprint != about.fingerprint:
            continue
        try:
            kept = store.load(listed.version, trust).contents
        except InputError:
            continue  # it stays as it is, and the model becomes a new version
        if plain(kept.provenance.test) == plain(about.test) and expected.gap(kept) <= TOLERANCE:
            return kept.provenance
    return None


def _unshippable(contents: Contents, cause: str) -> InputError:
    return InputError(
        f"The champion, '{contents.fitted.name}', does not survive being saved and loaded "
        f"({cause}), so nothing is shipped. An estimator of your own has to give the same answers "
        "every time, and hold no lambda or local class. Correct it, or take it out of the "
        "candidates."
    )

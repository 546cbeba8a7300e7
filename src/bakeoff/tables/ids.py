"""Ids that have lost digits on their way."""

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError
from bakeoff.tables.cells import Cells, distinct

EXACT_FLOATS = 2**53
SAMPLE = 300


def are_rounded(cells: Cells) -> bool:
    """Whether long numbers have only the six digits that a spreadsheet shows, as 4.00013E+15."""
    head = cells.head(10 * SAMPLE) if isinstance(cells, pd.Series) else cells
    numbers = pd.to_numeric(
        pd.Series(map(str, distinct(head)[0][:SAMPLE])).str.replace(",", "."), errors="coerce"
    )
    rounded = [value >= 1e11 and value == float(f"{value:.5e}") for value in numbers]
    return len(rounded) >= 5 and np.mean(rounded) > 0.5


def check_ids(name: str, cells: Cells, remedy: str = "") -> None:
    as_floats = isinstance(cells, pd.Series) and cells.dtype.kind == "f"
    if are_rounded(cells) or (
        as_floats and np.any(np.abs(np.asarray(cells, dtype=float)) >= EXACT_FLOATS)
    ):
        raise InputError(
            f"The ids in '{name}' are damaged: they have been rounded, as a spreadsheet does to "
            "long numbers, so that different ids have become one. Export that column as "
            f"text{remedy}."
        )

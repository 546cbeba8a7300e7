"""How many of the client's rows each row of an extract stands for."""

import numpy as np

from bakeoff.core.errors import InputError
from bakeoff.core.weights import Weights
from bakeoff.parameters import Data
from bakeoff.tables.schema import Schema
from bakeoff.tables.words import find_column


def sampling_weights(
    schema: Schema, values: dict[str, np.ndarray], y: np.ndarray, data: Data
) -> Weights:
    """With only an event rate, the rows stand for as many as they are."""
    if data.event_rate:
        return np.where(y == 1, data.event_rate / y.mean(), (1 - data.event_rate) / (1 - y.mean()))
    if not data.weight:
        return None
    name = find_column(data.weight, schema.names, "data.weight")
    weights = values[name]
    if schema[name].kind not in ("number", "flag"):
        raise InputError(f"data.weight names '{name}', which does not hold numbers.")
    for fault, bad in (("empty or unreadable", np.isnan(weights)), ("negative", weights < 0)):
        if bad.any():
            raise InputError(
                f"data.weight is the column '{name}', which is {fault} in {bad.sum():,} rows. "
                "Give every row the number of real rows that it stands for."
            )
    # Weights that were scaled down, as to a sum of 1, no longer say how many rows there were.
    return weights / min(weights[weights > 0].mean(), 1) if weights.any() else weights

"""Leaving some flagged rows untouched, to measure what the action achieves."""

import numpy as np
import pandas as pd

_OWN_DRAW = np.uint64(0x9E3779B97F4A7C15)  # so that the draw has nothing to do with the tie lots


def drawn(keys: np.ndarray, share: float) -> np.ndarray:
    """A random share that follows from the keys alone, and so is the same in every batch."""
    return pd.util.hash_array(keys ^ _OWN_DRAW) / 2.0**64 < share

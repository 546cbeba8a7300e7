"""What a fitted model is given in order to explain itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.features.encoding import Encoded, Encoder
from bakeoff.features.feature import Feature

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Subject:
    name: str
    setting: Mapping[str, Any]
    is_finalist: bool  # rather than only a member of the blend
    encoder: Encoder
    features: Sequence[Feature]
    X: np.ndarray  # a sample of the development rows
    # The first outer fold's training rows, held-out rows, and held-out outcomes.
    first_fold: Callable[[], tuple[Encoded, Encoded, np.ndarray]]
    sampling_shift: float = 0.0  # from the log-odds of the training rows to the population's

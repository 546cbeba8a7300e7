"""Features that move together. A model's parts for them repeat or cancel one another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.feature import Feature

ALIKE = 0.8  # a rank correlation from which two numbers say much the same
ROWS = 2000


def alike_sets(
    features: Sequence[Feature], X: np.ndarray, among: Sequence[int]
) -> tuple[tuple[int, ...], ...]:
    """Sets of two or more of the positions `among`. A category is in none."""
    numbers = [k for k in among if not features[k].labels]
    ranks = pd.DataFrame(X[evenly_spaced(len(X), at_most=ROWS)][:, numbers], columns=numbers).rank()
    centred = (ranks - ranks.mean()).fillna(0)
    centred = centred.loc[:, centred.any()]
    if len(centred.columns) < 2:
        return ()
    distances = 1 - np.abs(np.corrcoef(centred, rowvar=False))
    tree = linkage(distances[np.triu_indices_from(distances, 1)], "average")
    cluster = fcluster(tree, 1 - ALIKE, "distance")
    sets = (tuple(centred.columns[cluster == each].tolist()) for each in np.unique(cluster))
    return tuple(sorted(each for each in sets if len(each) > 1))

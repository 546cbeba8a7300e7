"""Which features the shipped model gives as reasons. Only development rows decide that."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.layout import Layout
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import Shipping
from bakeoff.pipelines.explanation.by_value import tells_alone
from bakeoff.pipelines.handoffs import Development
from bakeoff.shipped.reasons import ReasonRules
from bakeoff.tables.words import find_column

ALIKE = 0.8  # a rank correlation from which two numbers say much the same
RANKED_ROWS, TESTED_ROWS = 2000, 50_000


def reason_rules(development: Development, model: Fitted, shipping: Shipping) -> ReasonRules:
    layout, X = development.layout, development.X
    never = _barred(layout, development.columns, shipping)
    # A card's reasons have to follow from its printed points.
    if model.card_points(X[:1]) is not None:
        return ReasonRules(shipping.reasons, tuple(never))
    if not development.experiment:
        never = sorted({*never, *_idle_calendar_parts(development)})
    numbers = [k for k, feature in enumerate(layout.features) if not (feature.labels or k in never)]
    if model.kept is not None and not development.experiment:
        numbers = [k for k in numbers if k in model.kept]
    alike = _alike(X[evenly_spaced(len(X), at_most=RANKED_ROWS)], np.array(numbers, dtype=int))
    return ReasonRules(shipping.reasons, tuple(never), alike)


def _barred(layout: Layout, known: Sequence[str], shipping: Shipping) -> list[int]:
    """A column bars all that is made of it. `known` are all the table's columns."""
    barred = {
        column
        for name in shipping.never_reasons
        for column in (name not in known and layout.history.made_of(name))
        or [find_column(name, known, "shipping.never_reasons")]
    }
    return [k for k, each in enumerate(layout.features) if layout.reads(each) & barred]


def _idle_calendar_parts(development: Development) -> list[int]:
    """Every date gives a weekday and the like, to which a model gives some weight by chance."""
    sample = evenly_spaced(len(development.X), at_most=TESTED_ROWS)
    rows = development.rows.take(sample)
    return [
        k
        for k, feature in enumerate(development.layout.features)
        if feature.is_calendar and not tells_alone(feature, development.X[sample, k], rows)
    ]


def _alike(X: np.ndarray, numbers: np.ndarray) -> tuple[tuple[int, ...], ...]:
    """Sets of those features that move together. Their parts repeat or cancel one another."""
    ranks = pd.DataFrame(X[:, numbers]).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    varies = centred.any(axis=0)
    if varies.sum() < 2:
        return ()
    distances = 1 - np.abs(np.corrcoef(centred[:, varies], rowvar=False))
    tree = linkage(distances[np.triu_indices_from(distances, 1)], "average")
    cluster = fcluster(tree, 1 - ALIKE, "distance")
    sets = (tuple(numbers[varies][cluster == each].tolist()) for each in np.unique(cluster))
    return tuple(sorted(each for each in sets if len(each) > 1))

"""Which features the shipped model gives as reasons. Only development rows decide that."""

from collections.abc import Sequence

from bakeoff.core.rows import evenly_spaced
from bakeoff.features.layout import Layout
from bakeoff.models.fitted import Fitted
from bakeoff.parameters import Shipping
from bakeoff.pipelines.explanation.alike import alike_sets
from bakeoff.pipelines.explanation.by_value import tells_alone
from bakeoff.pipelines.handoffs import Development
from bakeoff.shipped.reasons import ReasonRules
from bakeoff.tables.words import find_column

TESTED_ROWS = 50_000


def reason_rules(development: Development, model: Fitted, shipping: Shipping) -> ReasonRules:
    layout, X = development.layout, development.X
    never = _barred(layout, development.columns, shipping)
    # A card's reasons have to follow from its printed points.
    if model.card_points(X[:1]) is not None:
        return ReasonRules(shipping.reasons, tuple(never))
    if not development.experiment:
        never = sorted({*never, *_idle_calendar_parts(development)})
    seen = range(len(layout.features)) if development.experiment else model.positions.tolist()
    alike = alike_sets(layout.features, X, [k for k in seen if k not in never])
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

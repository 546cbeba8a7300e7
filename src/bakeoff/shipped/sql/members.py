"""Each kind of fitted model as a term for its log-odds."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import singledispatch
from itertools import pairwise

import numpy as np
from sqlglot import exp

from bakeoff.core.errors import InputError
from bakeoff.features.encoding import CLIP, Encoder
from bakeoff.features.made import Arithmetic, Combination
from bakeoff.models.booster import Trees
from bakeoff.models.boosting import Boosted
from bakeoff.models.family import Predictor
from bakeoff.models.forest import FLOOR, Forest
from bakeoff.models.linear import Linear
from bakeoff.models.made_boosting import BoostedOnMade
from bakeoff.models.scorecard import Card
from bakeoff.models.spline import Spline
from bakeoff.models.tree import Tree
from bakeoff.shipped.sql.terms import (
    Stages,
    Term,
    as_float32,
    call,
    case,
    clipped,
    digits,
    double,
    is_null,
    just_below,
    number,
    over,
    times,
    total,
    whole,
)

MOST_BRANCHES = 300_000  # of one member: about 15 MB of SQL
GAP = -1e31  # stands for one where values are looked up; no feature is that low


class Views:
    """The encoder's views of the features, each named once and only if it is used."""

    def __init__(self, encoder: Encoder, features: Mapping[int, Term], stages: Stages) -> None:
        self.encoder, self.stages, self._features = encoder, stages, features
        self._named: dict[tuple[str, int], Term] = {}

    def with_codes(self, feature: int) -> Term:
        return self._features[feature].copy()

    def plain(self, feature: int) -> Term:
        term = self.with_codes(feature)
        if not (codes := self.encoder.rules.codes_of(feature)):
            return term
        for code in codes:
            term = call("nullif", term, number(float(np.float32(code))))
        return self._once("plain", feature, term)

    def by_level(self, feature: int, values: Sequence[Term]) -> Term:
        """`values` are for a gap, an unseen category, and each category."""
        branches = [
            (whole(code - 1), each) for code, each in enumerate(values[1:]) if each != values[0]
        ]
        return case(branches, values[0], of=self.plain(feature))

    def table(self, feature: int, values: np.ndarray) -> np.ndarray:
        """That category's part of an array with all the categories' levels."""
        category = np.searchsorted(self.encoder.categories, feature)
        return np.split(values, self.encoder.offsets)[1 + category]

    def ordinal(self, feature: int) -> Term:
        encoder = self.encoder
        if feature in encoder.categories:
            term = double(
                self.by_level(feature, list(map(number, self.table(feature, encoder.log_odds))))
            )
            return self._once("ordinal", feature, term)
        return self.plain(feature) if encoder.gappy[feature] else self.filled(feature)

    def filled(self, feature: int) -> Term:
        if feature in self.encoder.categories:
            return self.ordinal(feature)
        return self._once(
            "filled",
            feature,
            call("coalesce", self.plain(feature), number(self.encoder.median[feature])),
        )

    def dense(self, column: int) -> Term:
        feature, encoder = int(self.encoder.numbers[column]), self.encoder
        centred = as_float32(self.filled(feature) - number(encoder.mean[feature]))
        scaled = self._once("scaled", feature, as_float32(over(centred, encoder.scale[feature])))
        return clipped(scaled, -CLIP, CLIP)

    def _once(self, view: str, feature: int, term: Term) -> Term:
        if (view, feature) not in self._named:
            self._named[view, feature] = self.stages.name(term)
        return self._named[view, feature].copy()


@singledispatch
def scores(model: Predictor, views: Views) -> Term:
    raise NotImplementedError


def can_write(model: Predictor) -> bool:
    return scores.dispatch(type(model)) is not scores.dispatch(Predictor)


@scores.register
def _linear(model: Linear, views: Views) -> Term:
    encoder, terms = views.encoder, [number(model.intercept)]
    gappy, count = np.flatnonzero(encoder.gappy), len(encoder.numbers)
    of_numbers, of_gaps, of_slots = np.split(model.coef, [count, count + len(gappy)])
    terms += [times(coef, views.dense(k)) for k, coef in enumerate(of_numbers) if coef]
    terms += [
        case([(is_null(views.plain(k)), number(coef))], number(0))
        for k, coef in zip(gappy.tolist(), of_gaps, strict=True)
    ]
    for feature in encoder.categories[encoder.narrow]:
        slots = views.table(feature, encoder.slots)
        mean = of_slots[slots[slots >= 0]] @ encoder.shares[slots[slots >= 0]]
        terms.append(
            views.by_level(
                feature, list(map(number, np.where(slots >= 0, of_slots[slots] - mean, 0)))
            )
        )
    return total(terms)


@scores.register
def _spline(model: Spline, views: Views) -> Term:
    terms = [_linear(model.linear, views)]
    for column, knots, heights in zip(model.columns, model.knots, model.heights, strict=True):
        terms.append(_between(views.stages.name(views.dense(column)), knots, heights))
    for surface in model.surfaces:
        down, across = (views.filled(axis.feature) for axis in (surface.down, surface.across))
        hats = np.eye(len(surface.down.knots))
        terms += [
            _between(down, surface.down.knots, hat)
            * _between(across, surface.across.knots, heights)
            for hat, heights in zip(hats, surface.heights, strict=True)
        ]
    return total(terms)


def _between(x: Term, knots: np.ndarray, heights: np.ndarray) -> Term:
    """Straight from knot to knot, and flat beyond the ends."""
    branches = [(x <= number(knots[0]), number(heights[0]))]
    for (left, low), (right, high) in pairwise(zip(knots.tolist(), heights.tolist(), strict=True)):
        line = (
            number(low) + times((high - low) / (right - left), x - number(left))
            if high != low
            else number(low)
        )
        branches.append((x <= number(right), line))
    return case(branches, number(heights[-1]))


def points(model: Card, views: Views) -> Term:
    terms = [whole(model.base)]
    for line in model.lines:
        bands, own = line.bands, list(map(whole, line.points))
        if len(bands.of_level):
            terms.append(views.by_level(bands.feature, [own[band] for band in bands.of_level]))
            continue
        x = views.with_codes(bands.feature)
        branches = [(is_null(x), own[0])]
        branches += [(x.eq(number(code)), own[k]) for k, code in enumerate(bands.codes, start=1)]
        branches += [
            (x < number(just_below(edge)), own[k])
            for k, edge in enumerate(bands.edges, bands.first_stretch)
        ]
        terms.append(case(branches, own[-1]))
    return total(terms)


@scores.register
def _card(model: Card, views: Views) -> Term:
    return over(number(model.at_even_odds) - double(points(model, views)), model.per_log_odds)


@scores.register
def _tree(model: Tree, views: Views) -> Term:
    nodes = np.arange(len(model.left))
    # A row goes left at or below a threshold, which need not be a float32 itself.
    rounded = np.minimum(model.threshold, 1e38).astype(np.float32)
    above = np.where(rounded > model.threshold, rounded, np.nextafter(rounded, np.float32("inf")))
    tree = {
        "left_children": np.where(model.left == nodes, -1, model.left).tolist(),
        "right_children": model.right.tolist(),
        "split_indices": model.feature.tolist(),
        "split_conditions": np.where(model.left == nodes, model.score, above).tolist(),
        "default_left": model.gaps_go_left.tolist(),
    }
    return _sum_of_trees([tree], views, views.ordinal)


@scores.register
def _boosted(model: Boosted, views: Views) -> Term:
    return _margins(model, views, views.ordinal)


@scores.register
def _forest(model: Forest, views: Views) -> Term:
    risk = number(FLOOR) + times(
        1 - 2 * FLOOR, clipped(_margins(model, views, views.ordinal), 0, 1)
    )
    return call("ln", over(risk, number(1) - exp.paren(risk)))


@scores.register
def _on_made(model: BoostedOnMade, views: Views) -> Term:
    own = len(views.encoder.median)
    made, named = [(each, k) for each in model.made for k in range(each.width)], dict[int, Term]()

    def column(k: int) -> Term:
        if k >= own and k not in named:
            each, part = made[k - own]
            term = (
                _arithmetic(each, views)
                if isinstance(each, Arithmetic)
                else _looked_up(each, part, views)
            )
            named[k] = views.stages.name(term)
        return named[k] if k >= own else views.ordinal(k)

    return _margins(model.trees, views, column)


def _arithmetic(made: Arithmetic, views: Views) -> Term:
    x, y = map(views.plain, made.features)
    results = {"−": x - y, "+": x + y, "×": x * y, "/": over(x, call("nullif", y, number(0)))}
    return as_float32(results[made.operation])


def _looked_up(made: Combination, part: int, views: Views) -> Term:
    """The keys are hashes, so it goes by the values that they were made of, feature by feature."""
    _check_size(len(made.keys))
    names = [
        views.stages.name(call("coalesce", views.plain(k), number(GAP))).name for k in made.features
    ]
    values = np.where(np.isnan(made.values), GAP, made.values.astype(float))
    table = made.tables[part]

    def branch(rows: np.ndarray, depth: int) -> str:
        if depth == len(names):
            return digits(table[rows[0]])
        rows = rows[np.argsort(values[rows, depth], kind="stable")]
        seen, starts = np.unique(values[rows, depth], return_index=True)
        parts = zip(seen, np.split(rows, starts[1:]), strict=True)
        return (
            f"CASE {names[depth]} "
            f"{' '.join(f'WHEN {digits(v)} THEN {branch(own, depth + 1)}' for v, own in parts)} "
            "END"
        )

    found = call("coalesce", exp.var(branch(np.arange(len(values)), 0)), number(table[-1]))
    return views.stages.name(double(found), names)


def _margins(model: Trees, views: Views, column: Callable[[int], Term]) -> Term:
    learner = json.loads(model.booster.save_raw("json"))["learner"]
    base = float(np.float32(learner["learner_model_param"]["base_score"].strip("[]")))
    if learner["objective"]["name"] == "binary:logistic":
        base = float(np.log(base / (1 - base)))
    return exp.paren(
        number(base) + _sum_of_trees(learner["gradient_booster"]["model"]["trees"], views, column)
    )


def _sum_of_trees(trees: list[dict], views: Views, column: Callable[[int], Term]) -> Term:
    """Trees in XGBoost's form. They hold only numbers and our own names, so they are written as
    plain text: a forest would be millions of sqlglot's nodes.
    """
    _check_size(sum(len(tree["left_children"]) for tree in trees) // 2)
    used = {
        k
        for tree in trees
        for k, left in zip(tree["split_indices"], tree["left_children"], strict=True)
        if left >= 0
    }
    names = {k: column(k).name for k in sorted(used)}
    return views.stages.name(
        double(total([exp.var(_as_case(tree, names)) for tree in trees])), names.values()
    )


def _as_case(tree: dict, names: dict[int, str]) -> str:
    """The smaller side of a split is nested and the larger goes on in line, to stay shallow."""
    left, right, values = tree["left_children"], tree["right_children"], tree["split_conditions"]
    sizes = [1] * len(left)
    for node in reversed(range(len(left))):
        sizes[node] += sizes[left[node]] + sizes[right[node]] if left[node] >= 0 else 0

    def write(node: int) -> str:
        branches = []
        while left[node] >= 0:
            name = names[tree["split_indices"][node]]
            goes_left = sizes[left[node]] <= sizes[right[node]]
            test = f"{name} {'<' if goes_left else '>='} {digits(just_below(values[node]))}"
            if goes_left == bool(tree["default_left"][node]):
                test += f" OR {name} IS NULL"
            nested, node = (left[node], right[node]) if goes_left else (right[node], left[node])
            branches.append(f"WHEN {test} THEN {write(nested)}")
        leaf = digits(values[node])
        return f"CASE {' '.join(branches)} ELSE {leaf} END" if branches else f"({leaf})"

    return write(0)


def _check_size(branches: int) -> None:
    if branches > MOST_BRANCHES:
        raise InputError(
            f"A part of the model has {branches:,} branches, and more than {MOST_BRANCHES:,} are "
            "too many for one query. Take random_forest and xgboost_made out of "
            "selection.candidates, or give them fewer trees in selection.grids, and train again."
        )

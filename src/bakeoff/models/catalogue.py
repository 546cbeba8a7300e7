"""The table of families, and the candidates that a client's settings make of them."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.models import estimator
from bakeoff.models.baseline import BASELINE
from bakeoff.models.boosting import XGBOOST, XGBOOST_PRUNED
from bakeoff.models.catboost import CATBOOST
from bakeoff.models.estimator import Learner
from bakeoff.models.family import Family, Setting, expand
from bakeoff.models.forest import RANDOM_FOREST
from bakeoff.models.knn import KNN
from bakeoff.models.lightgbm import LIGHTGBM
from bakeoff.models.linear import LOGISTIC_L1, LOGISTIC_L2
from bakeoff.models.made_boosting import XGBOOST_MADE
from bakeoff.models.scorecard import SCORECARD
from bakeoff.models.spline import SPLINE_LOGISTIC
from bakeoff.models.svm import SVM
from bakeoff.models.tree import TREE
from bakeoff.parameters import Selection

BLEND, MADE = "blend", "xgboost_made"
# A function stands for a family whose library is slow to import.
FAMILIES: dict[str, Family | Callable[[], Family]] = {
    "baseline": BASELINE,
    "logistic_l2": LOGISTIC_L2,
    "logistic_l1": LOGISTIC_L1,
    "scorecard": SCORECARD,
    "spline_logistic": SPLINE_LOGISTIC,
    "tree": TREE,
    "knn": KNN,
    "svm": SVM,
    "random_forest": RANDOM_FOREST,
    "xgboost": XGBOOST,
    "xgboost_pruned": XGBOOST_PRUNED,
    MADE: XGBOOST_MADE,
    "extra_trees": estimator.extra_trees,
    "hist_gradient_boosting": estimator.hist_gradient_boosting,
    "mlp": estimator.mlp,
    "lightgbm": LIGHTGBM,
    "catboost": CATBOOST,
}
QUICK = ("baseline", "logistic_l2", "spline_logistic", "xgboost", MADE, BLEND)


@dataclass(frozen=True)
class Candidate:
    """A family with the settings to try: plain data, so that it can be hashed and sent away."""

    name: str
    settings: tuple[Setting, ...]
    own: Learner | None = None
    # Where the setting at one position leads, the search goes on to that at another.
    deeper: dict[int, int] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "family"}

    @cached_property
    def family(self) -> Family:
        return _family(self.name, self.own)

    @property
    def is_as_supplied(self) -> bool:
        """Whether it is a built-in family with its own grid, untouched by the user."""
        return self.own is None and list(self.grid) == expand(self.family.grid)

    @property
    def grid(self) -> tuple[Setting, ...]:
        """The settings that are always tried."""
        return self.settings[: len(self.settings) - len(set(self.deeper.values()))]


def _with_deeper(name: str, family: Family, grid: list[Setting], named: Set[str]) -> Candidate:
    """The grid, then all that the search may go on to. What the user has `named` is left alone."""
    settings, deeper = list(grid), {}
    searched = {key for key, values in family.grid.items() if len(values) > 1}
    if family.deeper is None or named & searched:
        return Candidate(name, tuple(grid))
    for position, setting in enumerate(settings):  # which grows as it is read
        further = family.deeper(setting)
        if further and all(further[key] == setting[key] for key in named):
            if further not in settings:
                settings.append(further)
            deeper[position] = settings.index(further)
    return Candidate(name, tuple(settings), deeper=deeper)


def _family(name: str, own: Learner | None) -> Family:
    if own is not None:
        return estimator.own_family(name, own)
    family = FAMILIES[name]
    return family if isinstance(family, Family) else family()


def candidate_names(selection: Selection) -> list[str]:
    """The baseline always runs, as does every estimator that the client defines."""
    by_default = selection.candidates == Selection().candidates
    names = QUICK if selection.effort == "quick" and by_default else selection.candidates
    return list(dict.fromkeys(["baseline", *names, *selection.estimators]))


def make_candidates(selection: Selection) -> list[Candidate]:
    """Every candidate but the blend, which is made of the others."""
    reserved = (*FAMILIES, BLEND, "incumbent", "everybody", "nobody", "one_action")
    if taken := [name for name in selection.estimators if name in reserved]:
        raise InputError(f"selection.estimators: {listed(taken)} is taken. Choose another name.")
    known = [*FAMILIES, *selection.estimators]
    for setting, named, allowed in (
        ("candidates", selection.candidates, [*known, BLEND]),
        ("grids", selection.grids, known),
    ):
        for name in (name for name in named if name not in allowed):
            hint = suggestion(name, allowed) or f" The families are {listed(allowed, 20)}."
            raise InputError(f"selection.{setting} names '{name}', which is no family.{hint}")

    names = candidate_names(selection)
    candidates = [_candidate(name, selection) for name in names if name != BLEND]
    if len(candidates) < (3 if BLEND in names else 2):
        raise InputError(
            "selection.candidates needs a family besides the baseline, and two to make a blend."
        )
    return candidates


def _candidate(name: str, selection: Selection) -> Candidate:
    own = Learner(selection.estimators[name]) if name in selection.estimators else None
    family = _family(name, own)
    if family.needs and find_spec(family.needs) is None:
        raise InputError(
            f"The family '{name}' needs an extra: in bakeoff's folder, run "
            f'pip install ".[{family.needs}]", or take it out of selection.candidates.'
        )
    grid = {**family.grid, **selection.grids.get(name, {})}
    allowed = [*family.other_settings, *(() if own else family.grid)]
    for key in (key for key in grid if key not in allowed):
        hint = suggestion(key, allowed) or f" It has {listed(sorted(set(allowed)), 30)}."
        raise InputError(f"The grid of '{name}' names '{key}', a setting it does not have.{hint}")
    if own:
        return Candidate(name, tuple(expand(grid)), own)
    return _with_deeper(name, family, expand(grid), set(selection.grids.get(name, {})))

"""Whether the arms look random: no column, alone or with the others, may tell a row's arm."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from bakeoff.core.errors import InputError, listed
from bakeoff.core.rows import Rows, evenly_spaced
from bakeoff.features.encoding import level_of
from bakeoff.features.layout import Layout
from bakeoff.pipelines.data_engineering.arms import BY_CHANCE
from bakeoff.pipelines.data_engineering.witness import MAX_FEATURES, Witness
from bakeoff.pipelines.handoffs import Experiment
from bakeoff.stats.effects import centred_ranks
from bakeoff.tables.schema import Column

MOST_ROWS, RISK_ROWS, JOINT_ROWS = 200_000, 30_000, 9000
BANDS, LEVELS = 5, 30  # of a number; the commonest of a category
# Each row also taught the other folds' models, which can double the variance of their test.
CROSS_FITTED = np.sqrt(2)


def check_random(
    experiment: Experiment,
    columns: Sequence[Column],
    values: Mapping[str, np.ndarray],
    X: np.ndarray,
    layout: Layout,
    rows: Rows,
) -> None:
    """Refuse the experiment, unless it passes."""
    sample = evenly_spaced(len(rows), at_most=MOST_ROWS)
    X, rows, levels = X[sample], rows.take(sample), layout.levels
    # Two arms tell the same of each other.
    arms = [1] if len(experiment.arms) == 2 else range(len(experiment.arms))
    tests = [_ArmTest(rows, arm) for arm in arms]
    sizes = {
        column.name: [
            test.size(view)
            for view in _views(column, values[column.name][sample])
            for test in tests
        ]
        for column in columns
    }
    bar = -special.ndtri(BY_CHANCE / 2 / max(sum(map(len, sizes.values())), 1))
    largest = {name: max(own, default=0) for name, own in sizes.items()}
    if telling := sorted((n for n in largest if largest[n] > bar), key=lambda n: -largest[n]):
        verb = "differs" if len(telling) == 1 else "differ"
        _refuse(
            experiment, f"{listed(telling, 5)} {verb} between the arms by more than chance gives"
        )
    # A column that acting changed shows best in what it tells of the outcome.
    some, drawn = slice(MAX_FEATURES), evenly_spaced(len(rows), at_most=RISK_ROWS)
    few, names = rows.take(drawn), [feature.name for feature in layout.features]
    if witness := Witness.across_folds(X[drawn, some], levels[some], Rows(few.y, few.groups)):
        said = witness.ask()
        own = [_ArmTest(few, test.arm).size(said.risk) for test in tests]
        if max(own) > -special.ndtri(BY_CHANCE / 2 / len(tests)):
            leaning = listed(names[k] for k in np.argsort(-said.weights)[:2])
            _refuse(
                experiment,
                f"the risk that the columns give, above all {leaning}, differs between the arms",
            )
    bar = -CROSS_FITTED * special.ndtri(BY_CHANCE / len(tests))
    for test in tests:
        if test.size_together(X[:, :MAX_FEATURES], levels[:MAX_FEATURES]) > bar:
            name = experiment.arms[test.arm]
            _refuse(experiment, f"the columns together tell which rows had the arm '{name}'")


def check_unit_of_draw(
    experiment: Experiment, columns: Sequence[Column], values: Mapping[str, np.ndarray], rows: Rows
) -> None:
    """Where whole stores were drawn, their rows are not separate pieces of evidence."""
    assert rows.arms is not None
    for column in columns:
        unit, seen = pd.factorize(values[column.name])
        if unit.min() < 0 or not 2 * len(experiment.arms) <= len(seen) <= len(rows) / 2:
            continue
        first = np.unique(unit, return_index=True)[1]
        is_whole = np.bincount(rows.arms[first], minlength=len(experiment.arms)).min() > 1
        is_grouped = rows.groups is not None and (rows.groups[first][unit] == rows.groups).all()
        if is_whole and not is_grouped and (rows.arms[first][unit] == rows.arms).all():
            raise InputError(
                f"All rows with the same '{column.name}' had the same arm. If its {len(seen):,} "
                "values were drawn as wholes, name it in data.group, or the effect would look far "
                "surer than it is. If it only describes what was sent, list it in data.exclude "
                "and set data.group to false."
            )


class _ArmTest:
    """Score tests of whether a row had one arm, within its block. A group counts as one draw."""

    def __init__(self, rows: Rows, arm: int) -> None:
        assert rows.blocks is not None
        self.arm, self._rows, self._blocks = arm, rows, rows.blocks
        self._weights, self._had = rows.all_weights, rows.had(arm)
        self._sizes = np.maximum(np.bincount(self._blocks, self._weights), 1e-300)
        self._chance = self._block_means(self._had)

    def _block_means(self, values: np.ndarray) -> np.ndarray:
        return (np.bincount(self._blocks, self._weights * values) / self._sizes)[self._blocks]

    def signed(self, values: np.ndarray) -> float:
        """In standard errors: how much higher the values are in the arm."""
        centred, groups = self._weights * (values - self._block_means(values)), self._rows.groups
        parts = centred * (self._had - self._chance)
        sums = parts if groups is None else np.bincount(groups, parts)
        # A rare value can fall on one side by chance, and then shows too little spread.
        variance = max(sums @ sums, centred**2 @ (self._chance * (1 - self._chance)))
        return float(parts.sum() / np.sqrt(variance)) if variance > 1e-12 else 0.0

    def size(self, values: np.ndarray) -> float:
        return abs(self.signed(values))

    def size_together(self, X: np.ndarray, levels: np.ndarray) -> float:
        """Of a quick model's guesses at the arm, on rows that it did not learn from."""
        drawn = np.flatnonzero((self._chance > 0) & (self._chance < 1))
        drawn = np.sort(np.random.default_rng(0).permutation(drawn)[:JOINT_ROWS])
        rows = self._rows.take(drawn)
        guessed = Rows(self._had[drawn].astype(np.int64), rows.groups)
        if not len(drawn) or (witness := Witness.across_folds(X[drawn], levels, guessed)) is None:
            return 0.0
        return _ArmTest(rows, self.arm).signed(witness.ask().risk)


def _views(column: Column, values: np.ndarray) -> Iterator[np.ndarray]:
    """A number's ranks and bands, or a category's commonest values; and its gaps."""
    gaps = np.isnan(values)
    if gaps.any():
        yield gaps
    if column.kind == "category":
        level = level_of(values)
        counts = np.bincount(level)
        yield from (level == k for k in np.argsort(-counts, kind="stable")[:LEVELS] if counts[k])
    elif not gaps.all():
        ranks = np.zeros(len(values))
        ranks[~gaps] = centred_ranks(values[~gaps], np.ones(np.count_nonzero(~gaps)))
        yield ranks
        band = np.where(gaps, -1, ((ranks + 0.5) * BANDS).astype(int))
        yield from (band == k for k in np.unique(band[~gaps]))


def _refuse(experiment: Experiment, cause: str) -> None:
    raise InputError(
        f"No effect can be claimed, since '{experiment.treatment}' does not look random: {cause}. "
        "A difference in outcomes may then come from who was picked. If such a column was filled "
        "in after the campaign, list it in data.exclude (--exclude). If the arms were drawn at "
        "random within its values, name it in data.block. If they were not drawn at random, "
        "excluding it only hides the fault: run a randomised trial."
    )

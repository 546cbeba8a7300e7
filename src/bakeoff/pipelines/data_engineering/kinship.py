"""Rulings that pass from a column to those that are made of it, or of the same."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bakeoff.features.derived import Derived
from bakeoff.features.history.recipe import AS_OF, Recipe
from bakeoff.pipelines.data_engineering.deriving import dates_of_snapshots, days_since
from bakeoff.pipelines.data_engineering.identifiers import Ruling
from bakeoff.pipelines.data_engineering.leaks import marks
from bakeoff.pipelines.data_engineering.probes import Probe
from bakeoff.tables.schema import Schema

SETTLED = 0.05  # the share of an outcome's rows, from which a value that marks them is asked about
TELLING = 0.55  # an AUC
AHEAD = 0.01  # the share of rows in which a date may lie ahead by mistake
CATCHING = (
    "leak",
    "held",
    "excluded",
    "protected",
    "proxy",
    "treatment",
    "weight",
    "holdout",
    "incumbent",
)


def of_derived(
    derived: Derived, rulings: Mapping[str, Ruling], kept: frozenset[str]
) -> dict[str, Ruling]:
    """What may not be a feature may not become one through an expression either."""
    found: dict[str, Ruling] = {}
    for formula in (each for each in derived.formulas if each.name not in kept):
        for source in formula.sources:
            ruling = found.get(source) or rulings.get(source)
            if ruling and ruling.decision in CATCHING:
                found[formula.name] = Ruling(
                    "leak" if ruling.decision in ("leak", "held") else "excluded",
                    f"It is derived from '{source}' ({ruling.decision}). If it may be used all the "
                    "same, list it in data.keep.",
                )
    return found


def of_log_features(
    recipe: Recipe, rulings: Mapping[str, Ruling], kept: frozenset[str]
) -> dict[str, Ruling]:
    """If one feature of a log leaks, the cause is in its lines, so its relatives leak as well."""
    found: dict[str, Ruling] = {}
    for log in recipe.logs:
        for culprit in (each for each in log.aggregates if each.name in rulings):
            source = log.source_of(culprit)
            cause = (
                f"Is '{culprit.column}' changed after a line is written?"
                if culprit.column
                else "Does the outcome's period begin before the decision date?"
            )
            why = f"It is made of the same lines as '{culprit.name}'."
            kin = (each for each in log.aggregates if culprit.column in ("", each.column))
            found |= {
                each.name: Ruling("leak", why) for each in kin if each.name not in {*rulings, *kept}
            }
            remedy = f"If not, list '{source}' in data.keep; if so, " + (
                "in data.exclude." if culprit.column else "correct history.as_of or data.time."
            )
            # A wrong date spoils every figure, so that is asked about, and not only dropped.
            decision = rulings[culprit.name].decision if culprit.column else "held"
            found[culprit.name] = Ruling(
                decision, f"{rulings[culprit.name].reason} {cause} {remedy}"
            )
    return found


def settling_values(
    probes: Sequence[Probe], recipe: Recipe, kept: frozenset[str]
) -> dict[str, Ruling]:
    """Values in a log, such as `closed`, that occur with one outcome only, be it the commoner."""
    names = {each.name for each in recipe.aggregates if not each.counts_lines} - kept
    own = [probe for probe in probes if probe.feature.name in names]
    return {
        name: Ruling("held", f"In {rows.sum():,} audited rows its value settles the outcome.")
        for outcome in (0, 1)
        for name, rows in marks(own, outcome).items()
        if rows.sum() >= SETTLED * np.sum(own[0].y == outcome)
    }


def shown_as_of_today(
    probes: Sequence[Probe], recipe: Recipe, answered: Collection[str]
) -> dict[str, Ruling]:
    """Beside snapshots, a table's column may have been set by the outcome that it foretells."""
    question = "The table shows today. Was this the same at every snapshot?"
    own = (p for p in probes if p.feature.name not in {*recipe.names, *answered})
    return {
        probe.feature.name: Ruling("held", f"It reaches an AUC of {probe.auc:.2f}. {question}")
        for probe in own
        if probe.auc >= TELLING and probe.is_telling and not probe.feature.part
    }


def timeless(schema: Schema, values: Mapping[str, np.ndarray], derived: Derived) -> set[str]:
    """Derived columns, which answer through their sources, and dates that no snapshot precedes."""
    ahead = (n for n in dates_of_snapshots(schema) if np.mean(values[n] >= values[AS_OF]) > AHEAD)
    return set(derived.names) - set(map(days_since, ahead))


def open_to_doubt(probes: Sequence[Probe], recipe: Recipe) -> list[Probe]:
    """Those that the audit has to judge. Among snapshots, when lines were written cannot leak.

    Their values still can, if the client's system overwrites them. A gap in those only says that
    there was no line, so it is filled in at random.
    """
    if recipe.outcome is None:
        return list(probes)
    aggregates = {each.name: each for each in recipe.aggregates}
    rng, doubtful = np.random.default_rng(0), []
    for probe in probes:
        aggregate, gaps = aggregates.get(probe.feature.name), np.isnan(probe.values)
        if aggregate is None:
            doubtful.append(probe)
        elif not aggregate.counts_lines and not gaps.all():
            drawn = rng.choice(probe.values[~gaps], len(gaps))
            doubtful.append(replace(probe, values=np.where(gaps, drawn, probe.values)))
    return doubtful

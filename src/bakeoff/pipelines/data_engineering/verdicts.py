"""From the evidence on leaks to a ruling on each column: dropped as a `leak`, or `held`.

A leak is left out. A held column is left out too, and keeps the model from going live until the
user has said whether it is known at decision time.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from bakeoff.pipelines.data_engineering import leaks
from bakeoff.pipelines.data_engineering.identifiers import Ruling
from bakeoff.pipelines.data_engineering.probes import Probe, as_matrix
from bakeoff.pipelines.data_engineering.suspects import Search
from bakeoff.pipelines.data_engineering.witness import MAX_FEATURES, WITNESS_ROWS, Witness

AS_STRONG = 0.8  # a column this strong alone, and no weaker than a held one, is of its family


@dataclass
class Verdicts:
    rulings: dict[str, Ruling] = field(default_factory=dict)
    figures: dict[str, tuple[float, float]] = field(default_factory=dict)  # AUC with, and without


def judge(
    probes: Sequence[Probe],
    kept: Collection[str],
    cleared: Collection[str],
    excluded: Collection[str],
) -> Verdicts:
    """The search sees kept and excluded columns too, so that a half-given answer hides nothing."""
    dropped = leaks.single_leaks(probes, cleared, excluded)
    rest = sorted(leaks.without(probes, dropped), key=lambda probe: -probe.auc)
    search = _search(rest[:MAX_FEATURES], cleared, excluded)
    held = _marks_of_the_rarer_outcome(rest)
    if search:
        found = search.run(held)
        (dropped if found.only_pairs and not held else held).update(found.reasons)
    if held:
        held |= _relatives(rest, held)
    if search and (family := held or found.reasons):
        accomplices = search.accomplices(family)
        if accomplices:
            held |= family | accomplices

    verdicts = Verdicts()
    for decision, reasons in (("leak", dropped), ("held", held)):
        verdicts.rulings |= {
            n: Ruling(decision, why) for n, why in reasons.items() if n not in kept
        }
    out = {*excluded, *verdicts.rulings}
    if ahead := leaks.far_ahead(leaks.without(rest, {*out, *held})):
        probe, runner_up = ahead
        why = (
            f"{leaks.subject(probe)} reaches an AUC of {probe.auc:.2f}, where the next column has "
            f"{runner_up:.2f}. If it is known at decision time, list it in data.keep."
        )
        doubtful = [name for name in probe.feature.columns if name not in cleared]
        verdicts.rulings |= dict.fromkeys(doubtful, Ruling("leak", why))
        out |= set(doubtful)
        verdicts.figures |= _figures(search, doubtful, out)
    verdicts.figures |= _figures(search, [n for n in held if n not in {*kept, *excluded}], out)
    return verdicts


def _search(
    probes: Sequence[Probe], cleared: Collection[str], excluded: Collection[str]
) -> Search | None:
    if not probes:
        return None
    X, rows, levels = as_matrix(probes, WITNESS_ROWS)
    witness = Witness.across_folds(X, levels, rows)
    return Search(probes, witness, cleared, excluded) if witness else None


def _figures(
    search: Search | None, columns: list[str], out: set[str]
) -> dict[str, tuple[float, float]]:
    if search is None or not columns:
        return {}
    return dict.fromkeys(columns, (search.auc_without(out - set(columns)), search.auc_without(out)))


def _marks_of_the_rarer_outcome(probes: Sequence[Probe]) -> dict[str, str]:
    """Flags that are set for that outcome only. None need be common, if together they are."""
    if not probes:
        return {}
    y = probes[0].y
    rarer = int(y.mean() < 0.5)
    for strays, columns, share in ((True, 2, leaks.STRAY_SHARE), (False, 1, leaks.MARKED_SHARE)):
        marks = leaks.marks(probes, rarer, strays=strays)
        marked = np.count_nonzero(np.any(list(marks.values()), axis=0) & (y == rarer))
        if len(marks) >= columns and marked >= max(share * np.sum(y == rarer), 25):
            return {name: _marks_reason(rows) for name, rows in marks.items()}
    return {}


def _relatives(probes: Sequence[Probe], held: Collection[str]) -> dict[str, str]:
    """Beside held columns, those that would pass by themselves are asked about too."""
    rest = leaks.without(probes, held)
    weakest = min(max(p.auc for p in probes if name in p.feature.columns) for name in held)
    reason = "Alone, it is about as strong as the held columns (AUC {:.2f})."
    found = {
        probe.feature.columns[0]: reason.format(probe.auc)
        for probe in rest
        if len(probe.feature.columns) == 1
        and min(weakest, probe.auc) >= AS_STRONG
        and probe.auc - 0.5 >= 0.75 * (weakest - 0.5)
    }
    for probe in probes:
        start, *end = probe.feature.columns
        if end and start in held and end[0] not in held and np.mean(probe.values < 0) < 0.1:
            found[end[0]] = f"It lies after '{start}', which is held."
    for outcome in (0, 1):
        found |= {name: _marks_reason(rows) for name, rows in leaks.marks(rest, outcome).items()}
    return found


def _marks_reason(rows: np.ndarray) -> str:
    return f"In {rows.sum():,} audited rows it has a value that all but settles the outcome."

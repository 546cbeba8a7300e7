"""The outcome column: which of its values is the event."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.core.errors import InputError, listed, suggestion
from bakeoff.parameters import Data
from bakeoff.tables.cells import Cells, distinct
from bakeoff.tables.words import BLANKS, NO_VALUE, as_text, match_column, meaning, name_words

_OUTCOME_NAME = re.compile(
    r"target|label|outcome|class|churn|default|exit|attrit|fraud|late|surviv|status|show|^y$"
)


@dataclass(frozen=True)
class Target:
    """The outcome column's name, and its values as typed."""

    name: str
    events: tuple[str, ...]
    others: tuple[str, ...]
    ignored: tuple[str, ...] = ()

    def read(self, cells: Cells) -> np.ndarray:
        """1 for an event, 0 for none, NaN for a row with no outcome or one to leave out."""
        known = dict.fromkeys([*NO_VALUE, *map(meaning, self.ignored)], np.nan)
        known |= dict.fromkeys(map(meaning, self.others), 0.0)
        known |= dict.fromkeys(map(meaning, self.events), 1.0)
        values, codes = distinct(cells)
        if strange := [as_text(cell) for cell in values if meaning(cell) not in known]:
            raise InputError(
                f"Column '{self.name}' has {listed(strange)}, which training did not meet: it knew "
                f"{listed(self.events)} as the event and {listed(self.others)} as none. Correct "
                "those cells, or empty them."
            )
        return np.array([known[meaning(cell)] for cell in values], dtype=float)[codes]


def find_target(table: pd.DataFrame, data: Data) -> Target:
    """Settle the outcome column and its event, or say what the user has to choose from."""
    name = match_column(data.target, table) if data.target else None
    if name is None:
        cause = (
            f"The table has no column '{data.target}'.{suggestion(data.target, table)}"
            if data.target
            else "No target is named."
        )
        raise InputError(
            f"{cause} Name the outcome column with data.target, or --target for a new client. "
            f"{_likely_targets(table)}"
        )
    counts, spelling = _count(table[name])
    # A stray "unknown" among yes and no is no outcome; "None" beside "Severe" is one.
    answers = counts.keys() - NO_VALUE <= {"0", "1"} and counts.keys() >= {"0", "1"}
    ignored = {meaning(label): as_text(label) for label in data.ignore}
    no_outcome = NO_VALUE if answers else BLANKS | {"na"}
    # A dash is a label beside a plus, where it is named, or where it is all that the others have.
    named = {meaning(label) for label in data.positive}
    if "+" in counts or len(counts.keys() - no_outcome - ignored.keys()) == 1:
        named.add("-")
    for key in [*(no_outcome - named), *ignored]:
        counts.pop(key, None)
    found = ", ".join(f"'{spelling[key]}' ({n:,})" for key, n in counts.most_common(8))
    found += f" and {len(counts) - 8:,} more values" if len(counts) > 8 else ""

    if len(counts) < 2:
        raise InputError(
            f"The target '{name}' has only one class: {found or 'no values'}. A model needs rows "
            "with the event and rows without it; check data.target and data.ignore."
        )
    if not data.positive and counts.keys() != {"0", "1"}:
        raise InputError(
            f"The target '{name}' has {found}. Say which is the event with data.positive "
            "(--positive for a new client); it takes a list, as does data.ignore, for values to "
            "leave out."
        )
    events = list(dict.fromkeys(map(meaning, data.positive))) or ["1"]
    if absent := [label for label in data.positive if meaning(label) not in counts]:
        raise InputError(
            f"data.positive names {listed(absent)}, but the target '{name}' has {found}. "
            "Name one of those."
        )
    others = [key for key in counts if key not in events]
    if not others:
        raise InputError(f"data.positive names every value of '{name}'. Leave out the non-events.")
    strays = [spelling[key] for key in others if key not in ("0", "1")]
    if strays and counts["0"] and counts["1"] and counts["0"] + counts["1"] > 0.98 * counts.total():
        raise InputError(
            f"The target '{name}' is yes or no, apart from {listed(strays)}. Correct those cells, "
            "or list the values in data.ignore (--ignore) to leave their rows out."
        )
    return Target(
        name,
        events=tuple(spelling[key] for key in events),
        others=tuple(spelling[key] for key in others),
        ignored=tuple(ignored.values()),
    )


def _count(cells: pd.Series) -> tuple[Counter[str], dict[str, str]]:
    """Rows per meaning, and a spelling of each."""
    values, codes = distinct(cells)
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for value, count in zip(values, np.bincount(codes).tolist(), strict=True):
        counts[meaning(value)] += count
        spelling.setdefault(meaning(value), as_text(value))
    return counts, spelling


def _likely_targets(table: pd.DataFrame) -> str:
    """Columns with two values or a telling name; the named ones and the last ones first."""
    likely = []
    for position, (name, cells) in enumerate(table.head(20_000).items()):
        counts, spelling = _count(cells)
        values = [spelling[key] for key, _ in counts.most_common() if key not in BLANKS]
        named = bool(_OUTCOME_NAME.search(name_words(name)))
        if len(values) == 2 or (named and 2 < len(values) <= 10):
            likely.append((named, position, f"'{name}' ({' / '.join(values[:4])})"))
    if not likely:
        return f"No column has just two values; the columns are {listed(table, 30)}."
    return f"Likely columns: {', '.join(text for *_, text in sorted(likely, reverse=True)[:6])}."

"""What travels with every row besides its features."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rows:
    """Arrays with one value per row. A new field is taken, joined and hashed with the others."""

    y: np.ndarray  # 1 for an event, 0 for none
    groups: np.ndarray | None = None  # rows that share a code stay on one side of every split
    times: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def arrays(self) -> list[np.ndarray | None]:
        return list(vars(self).values())

    @property
    def rarer_outcome_count(self) -> int:
        events = int(self.y.sum())
        return min(events, len(self) - events)

    def may_teach(self, part: np.ndarray, held: int) -> np.ndarray:
        """The rows that part `held` may learn from: the others, or in time order the earlier."""
        return part != held if self.times is None else part < held

    def take(self, positions: np.ndarray | slice) -> "Rows":
        known = {name: values for name, values in vars(self).items() if values is not None}
        return Rows(**{name: values[positions] for name, values in known.items()})

    def followed_by(self, other: "Rows") -> "Rows":
        """These rows, then others of the same table."""
        known = {name: values for name, values in vars(self).items() if values is not None}
        return Rows(**{name: np.append(known[name], getattr(other, name)) for name in known})


def evenly_spaced(count: int, *, at_most: int) -> slice:
    """Every n-th of `count` rows, with n as small as the limit allows."""
    return slice(None, None, max(math.ceil(count / at_most), 1))

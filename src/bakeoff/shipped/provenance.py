"""Where a model came from."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, NamedTuple, Self

import bakeoff
from bakeoff.stats.intervals import Estimate


class CrossValidated(NamedTuple):
    metric: str
    mean: float
    std: float


@dataclass(frozen=True)
class Provenance:
    champion: str
    members: dict[str, dict[str, Any]]  # each one's setting
    calibration: str
    trained_on: str  # "development rows" or "all rows"
    holds_training_rows: bool
    created: str
    data_checksum: str
    settings: dict[str, dict[str, Any]]  # by section, as in parameters.yml
    libraries: dict[str, str]
    cross_validation: CrossValidated
    test: dict[str, Estimate]
    fingerprint: str
    encoding: str | None = None  # the training file's, where it was not Unicode
    event_rate: float | None = None  # that its risks assume; format 1 has none
    version: int | None = None  # None where no model is shipped

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        typed: dict[str, Any] = {
            "cross_validation": CrossValidated(**stored["cross_validation"]),
            "test": {name: Estimate.from_json(each) for name, each in stored["test"].items()},
        }
        return cls(**stored | typed)


def installed_libraries() -> dict[str, str]:
    import xgboost  # whose distribution has two names

    others = ("numpy", "pandas", "scikit-learn", "scipy", "skops")
    return {
        "python": platform.python_version(),
        "bakeoff": bakeoff.__version__,
        "xgboost": xgboost.__version__,
        **{name: version(name) for name in others},
    }

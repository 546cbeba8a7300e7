"""bakeoff: which model to use, how sure we are, whom to act on, and what that is worth."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

from bakeoff.errors import InputError

if TYPE_CHECKING:
    from bakeoff.shipped.model import Model

__version__ = "0.1.0"
__all__ = ["InputError", "load"]


def load(path: str | PathLike[str], *, trust: Sequence[str] = ()) -> "Model":
    """Open a `model.skops` file. `trust` names the types of your own estimator, if it has one."""
    # Imported here so that `bakeoff --help` does not wait for scikit-learn.
    from bakeoff.shipped.artifact import load_model

    return load_model(path, trust=trust)

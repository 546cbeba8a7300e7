"""bakeoff: which model to use, how sure we are, whom to act on, and what that is worth."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from bakeoff.core.errors import InputError
from bakeoff.core.files import local_path

if TYPE_CHECKING:
    from bakeoff.shipped.model import Model
    from bakeoff.study import Study, fit

__version__ = "0.2.0"
__all__ = ["InputError", "Study", "fit", "load"]


def load(path: str | PathLike[str], *, trust: str | Sequence[str] = ()) -> "Model":
    """Open a `model.skops` file. `trust` names the types of your own estimator, if it has one.

    >>> model = bakeoff.load(study.save(folder) / "model.skops")
    >>> model.version
    1
    """
    # Imported here so that `bakeoff --help` does not wait for scikit-learn.
    from bakeoff.shipped.artifact import load_model

    return load_model(local_path(path), trust=[trust] if isinstance(trust, str) else trust)


def __getattr__(name: str) -> Any:
    """`fit` and `Study` are imported on first use, for the same reason."""
    if name not in __all__:
        raise AttributeError(f"module 'bakeoff' has no attribute '{name}'")
    from bakeoff import study

    return getattr(study, name)


def __dir__() -> list[str]:
    return __all__

"""The `model.skops` file. Loading runs no code from it, and checks that its answers still hold.

Classes named in TRUSTED are stored by module, name and fields. Moving or changing one changes the
format: raise FORMAT, and migrate the older files here.
"""

import json
import zipfile
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, listed
from bakeoff.files import replacing
from bakeoff.shipped.model import Contents, Model
from bakeoff.tables.schema import Column

FORMAT = 1
HEADER = "bakeoff.json"
PROBES = 24
PROBE_TOLERANCE = 1e-5

TRUSTED = [
    "bakeoff.economics.Policy",
    "bakeoff.models.boosting.Boosted",
    "bakeoff.models.calibration.Calibration",
    "bakeoff.models.catboost.CatTrees",
    "bakeoff.models.encoding.Encoder",
    "bakeoff.models.estimator.Wrapped",
    "bakeoff.models.fitted.Fitted",
    "bakeoff.models.fitted.Member",
    "bakeoff.models.forest.Forest",
    "bakeoff.models.knn.Neighbours",
    "bakeoff.models.lightgbm.LightTrees",
    "bakeoff.models.linear.Linear",
    "bakeoff.models.spline.Spline",
    "bakeoff.models.surfaces.Axis",
    "bakeoff.models.surfaces.Surface",
    "bakeoff.models.svm.Machine",
    "bakeoff.models.tree.Tree",
    "bakeoff.shipped.model.Contents",
    "bakeoff.shipped.profile.Profile",
    "bakeoff.tables.features.Feature",
    "bakeoff.tables.layout.Layout",
    "bakeoff.tables.schema.Column",
    "bakeoff.tables.schema.Schema",
    "bakeoff.tables.target.Target",
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
]


def save_model(contents: Contents, path: Path) -> None:
    import skops.io

    probes = _make_probes(contents)
    header = {
        "format": FORMAT,
        "version": contents.provenance["version"],
        "probes": probes,
        "risks": _answers(Model(contents), probes).tolist(),
    }
    with replacing(path) as scratch:
        skops.io.dump(contents, scratch, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        with zipfile.ZipFile(scratch, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(HEADER, json.dumps(header))


def read_header(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(
            f"There is no model at {path}. Train one with `kedro run`, or correct the path."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(HEADER))
        newer = header["format"] > FORMAT
    except Exception as error:
        raise _damaged(path, error) from error
    if newer:
        raise InputError(
            f"{path} has format {header['format']}, from a newer bakeoff; this one reads up to "
            f"format {FORMAT}. Upgrade bakeoff."
        )
    return header


def load_model(path: str | PathLike[str], *, trust: Sequence[str] = ()) -> Model:
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    path = Path(path)
    header = read_header(path)
    trusted = [*TRUSTED, *([trust] if isinstance(trust, str) else trust)]
    try:
        model = Model(skops.io.load(path, trusted=trusted))
        drift = np.abs(_answers(model, header["probes"]) - header["risks"]).max()
    except UntrustedTypesFoundException as error:
        unknown = [name for name in skops.io.get_untrusted_types(file=path) if name not in trusted]
        raise InputError(
            f"{path} holds {listed(unknown, 20)}, which bakeoff does not load unasked. If that is "
            "your own estimator, name each in trust=[...], --trust or shipping.trust."
        ) from error
    except ImportError as error:
        raise InputError(
            f"{path} needs a library that is missing here ({error}). Install it."
        ) from error
    except Exception as error:
        raise _damaged(path, error) from error
    if not drift <= PROBE_TOLERANCE:
        saved = ", ".join(f"{k} {v}" for k, v in model.provenance["libraries"].items())
        raise InputError(
            f"{path} no longer gives the answers that it gave when saved (off by {drift:.2g} on "
            f"its probe records). Install the libraries it was saved with ({saved}), or retrain."
        )
    return model


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path} is damaged, or is not a bakeoff model ({type(error).__name__}: "
        f"{str(error)[:120]}). Copy it again, restore a version with `bakeoff promote`, or retrain."
    )


def _answers(model: Model, probes: dict[str, list[str]]) -> np.ndarray:
    return model.predict_proba(pd.DataFrame(probes))[:, 1]


def _make_probes(contents: Contents) -> dict[str, list[str]]:
    """Synthetic records as text: each cell is drawn on its own, so none is a client's row."""
    rng = np.random.default_rng(0)
    features = contents.layout.features
    cuts = {f.name: p.cuts for f, p in zip(features, contents.profiles, strict=True) if not f.part}

    def cell(column: Column) -> str:
        if rng.random() < 0.1:
            return ""
        if column.kind == "category":
            labels = (*column.labels, "a new category")
            return labels[rng.integers(len(labels))]
        if column.kind == "date":
            return str(np.datetime64("2024-01-01T00:00:00") + rng.integers(60 * 86_400))
        if column.kind == "flag":
            return str(rng.integers(2))
        return f"{rng.choice([0, *cuts[column.name]]) * rng.uniform(0.9, 1.1):e}"

    schema = contents.layout.schema
    return {name: [cell(schema[name]) for _ in range(PROBES)] for name in contents.layout.inputs}

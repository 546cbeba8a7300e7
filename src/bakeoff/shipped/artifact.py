"""The `model.skops` file. Loading runs no code from it, and checks that its answers still hold."""

import io
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import InconsistentVersionWarning

from bakeoff.core.errors import InputError, first_line, listed
from bakeoff.core.files import as_json, shown
from bakeoff.shipped import format_1
from bakeoff.shipped.header import FORMAT, HEADER, Header, damaged, parse_header, read_model_file
from bakeoff.shipped.model import Contents, Model
from bakeoff.shipped.parts import put_together, take_apart
from bakeoff.shipped.profile import MISSING
from bakeoff.shipped.provenance import installed_libraries
from bakeoff.tables.conventions import Told
from bakeoff.tables.schema import Column

PROBES = 24
PROBE_WORDS = 50  # made up; some share their hash with a word that has a weight
PROBE_TOLERANCE = 1e-5
STORED = ("layout", "fitted", "policy", "profiles", "score_profile", "effect", "reasons")
# Beyond what skops trusts. The two kinds of tree are checked before they are used.
TRUSTED = [
    "numpy.dtype",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
]


class UntrustedTypes(InputError):
    """The file holds an estimator whose types the caller has not named."""


def dump_model(contents: Contents) -> bytes:
    import skops.io

    probes = _make_probes(contents)
    header = Header(FORMAT, contents.provenance, probes, _answers(contents, probes).tolist())
    file = io.BytesIO()
    parts = {name: take_apart(getattr(contents, name)) for name in STORED}
    skops.io.dump(parts, file, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(HEADER, as_json(header))
    return file.getvalue()


def types_to_trust(content: bytes) -> list[str]:
    """The types in a file that are loaded only when named."""
    import skops.io

    return [name for name in skops.io.get_untrusted_types(data=content) if name not in TRUSTED]


def load_model(path: Path, *, trust: Sequence[str] = ()) -> Model:
    return parse_model(read_model_file(path), shown(path), trust=trust)


def parse_model(content: bytes, name: str, *, trust: Sequence[str] = ()) -> Model:
    from skops.io.exceptions import UntrustedTypesFoundException

    header = parse_header(content, name)
    try:
        if header.format == 1:
            content = format_1.migrate(zipfile.ZipFile(io.BytesIO(content)))
        contents = _build(content, header, trust)
        if not all(part.is_sound() for part in (contents.fitted, contents.effect) if part):
            raise damaged(name, "a tree points outside itself")
        model = Model(contents)
        drift = np.abs(_answers(contents, header.probes) - header.risks).max()
    except InputError:
        raise
    except UntrustedTypesFoundException as error:
        unknown = [kind for kind in types_to_trust(content) if kind not in trust]
        raise UntrustedTypes(
            f"{name} holds {listed(unknown, 20)}, which bakeoff does not load unasked. If that is "
            "your own estimator, name each in trust=[...], --trust or shipping.trust."
        ) from error
    except Exception as error:
        raise _cannot_build(name, header, error, trust) from error
    if not drift <= PROBE_TOLERANCE:
        remedy = _other_libraries(header) or "Restore the code of its estimator, or retrain."
        raise InputError(
            f"{name} no longer gives the answers that it gave when saved (off by {drift:.2g} on "
            f"its probe records). {remedy}"
        )
    return model


def _build(content: bytes, header: Header, trust: Sequence[str]) -> Contents:
    import skops.io

    # Whether another scikit-learn will do is for the probe records to say.
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        stored = skops.io.loads(content, trusted=[*TRUSTED, *trust])
    parts = {name: put_together(stored[name]) for name in STORED if name in stored}
    return Contents(**parts, provenance=header.provenance)


def _cannot_build(name: str, header: Header, error: Exception, trust: Sequence[str]) -> InputError:
    """Its checksums hold, so the likelier cause is here rather than in the file."""
    if isinstance(error, ModuleNotFoundError) and "." not in (error.name or ""):
        return InputError(
            f"{name} needs the module '{error.name}', which cannot be imported here. Install it, "
            "or put its folder on PYTHONPATH."
        )
    lacking = [
        kind
        for kind in trust
        if isinstance(error, AttributeError) and kind.endswith(f".{error.name}")
    ]
    if lacking:
        return InputError(
            f"{name} needs '{lacking[0]}', which is not defined here. "
            "Define it before loading; or move it to a module that can be imported, and fit again."
        )
    if remedy := _other_libraries(header):
        return InputError(f"{name} cannot be loaded here ({first_line(error)}). {remedy}")
    return damaged(name, first_line(error))


def _other_libraries(header: Header) -> str:
    """A sentence on the libraries that differ from the file's, or nothing."""
    saved, here = header.provenance.libraries, installed_libraries()
    differences = [
        f"{library} {saved[library]} (here {here[library]})"
        for library in ("scikit-learn", "xgboost", "numpy", "scipy", "pandas", "skops")
        if saved[library] != here[library]
    ]
    if not differences:
        return ""
    return f"It was saved with {', '.join(differences)}. Install that, or retrain."


def _answers(contents: Contents, probes: dict[str, list[str]]) -> np.ndarray:
    return contents.answers(pd.DataFrame(probes), Told(percent="fractions"))


def _make_probes(contents: Contents) -> dict[str, list[str]]:
    """Synthetic records as text: each cell is drawn on its own, so none is a client's row.

    They keep to what training saw, since a user's estimator may take nothing else.
    """
    rng = np.random.default_rng(0)
    pairs = list(zip(contents.layout.features, contents.profiles, strict=True))
    offsets = {feature.name: feature.offset for feature, _ in pairs}
    profiles = {feature.name: profile for feature, profile in pairs if not feature.part}

    def cell(column: Column) -> str:
        if column.kind == "date":
            return str(np.datetime64("2024-01-01T00:00:00") + rng.integers(60 * 86_400))
        seen = profiles[column.name]
        if seen.counts[MISSING] and rng.random() < 0.1:
            return ""
        if column.kind == "category":
            return column.labels[rng.integers(len(column.labels))]
        if column.kind == "text":
            return " ".join(map(str, rng.integers(10_000, size=PROBE_WORDS)))
        if column.kind == "flag":
            return str(rng.integers(2))
        near_a_cut = rng.choice([seen.low, *seen.cuts]) * rng.uniform(0.9, 1.1)
        value = np.clip(near_a_cut, seen.low, seen.high) + offsets[column.name]
        return f"{value:.12e}"

    inputs = contents.layout.schema.only(contents.layout.inputs).columns
    return {column.name: [cell(column) for _ in range(PROBES)] for column in inputs}

"""What a model file says of itself. Reading it builds no model."""

import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bakeoff.core.errors import InputError, first_line
from bakeoff.core.files import shown
from bakeoff.shipped import format_1
from bakeoff.shipped.provenance import Provenance

FORMAT = 2
HEADER = "bakeoff.json"


@dataclass(frozen=True)
class Header:
    format: int
    provenance: Provenance
    probes: dict[str, list[str]]  # synthetic records, by column
    risks: list[float]  # what the model gave them when it was saved


def read_model_file(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(
            f"There is no model at {shown(path)}. Train one with `kedro run`, make a version "
            "live with `bakeoff promote`, or correct the path."
        )
    return path.read_bytes()


def read_header(path: Path) -> Header:
    return parse_header(read_model_file(path), shown(path))


def reading_hints(path: Path) -> dict[str, Any]:
    """Options of `read_table` for a batch of this model."""
    header = read_header(path)
    named = header.provenance.settings["data"]["encoding"]
    return {"wanted": list(header.probes), "usual_encoding": header.provenance.encoding or named}


def parse_header(content: bytes, name: str) -> Header:
    """The header of a file whose every member passes its checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            stored = json.loads(archive.read(HEADER))
            if stored["format"] <= FORMAT:
                if member := archive.testzip():
                    raise zipfile.BadZipFile(f"{member} fails its checksum")
                about = (
                    format_1.provenance(archive) if stored["format"] == 1 else stored["provenance"]
                )
                provenance = Provenance.from_json(about)
                return Header(stored["format"], provenance, stored["probes"], stored["risks"])
    except Exception as error:
        raise damaged(name, first_line(error)) from error
    raise InputError(
        f"{name} has format {stored['format']}, from a newer bakeoff; this one reads up to "
        f"format {FORMAT}. Upgrade bakeoff."
    )


def damaged(name: str, sign: str) -> InputError:
    return InputError(
        f"{name} is damaged, or is not a bakeoff model ({sign}). Copy it again, make a sound "
        "version live with `bakeoff promote`, or retrain."
    )

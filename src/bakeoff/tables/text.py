"""From a file's bytes to its text."""

import codecs
import re
from pathlib import Path

import charset_normalizer

from bakeoff.core.errors import InputError
from bakeoff.tables.source import Request, Source

UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Left to choose among all encodings, the detector takes "São Paulo" for Romanian.
CODE_PAGES = ["cp1252", "cp1251", "cp932", "cp949", "gb18030"]
REMEDY = "name its encoding with --encoding or data.encoding (for a batch, scoring.encoding)"


def read_text(path: Path, request: Request) -> tuple[str, Source]:
    return _decode(path.read_bytes(), path, request)


def read_start(path: Path, request: Request, size: int) -> tuple[str, Source]:
    """The encoding of a long file, from its first lines."""
    with path.open("rb") as file:
        start = file.read(size)
    start = start[: max(start.rfind(b"\n"), 0)]
    source = _decode(start, path, request)[1]
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return request.encoding or source.encoding or ("utf-16" if is_wide else "utf-8-sig"), source


def _decode(content: bytes, path: Path, request: Request) -> tuple[str, Source]:
    if request.encoding:
        return _as_named(content, path, request.encoding)
    among = UNICODE + ([request.usual_encoding] if request.usual_encoding else CODE_PAGES)
    readings = charset_normalizer.from_bytes(content, cp_isolation=among, threshold=1)
    if (found := readings.best()) is None:
        raise InputError(f"{path.name} cannot be read as text. Save it as CSV UTF-8, or {REMEDY}.")
    if found.encoding not in UNICODE:
        # Valid UTF-8 is no accident, though its accents can look tidier as Korean.
        found = next((each for each in readings if each.encoding == "utf_8"), found)
    text = str(found)
    if found.encoding in UNICODE:
        return text, Source()
    words = dict.fromkeys(re.findall(r"\w{0,12}[^\0-\x7f]\w{0,12}", _from_first_accent(text)))
    note = (
        f"{path.name} is not Unicode, and was read as {found.encoding}, which gives "
        f"'{' '.join(list(words)[:4])}'. If that looks wrong, {REMEDY}."
    )
    return text, Source(encoding=found.encoding, remarks=(note,))


def _as_named(content: bytes, path: Path, encoding: str) -> tuple[str, Source]:
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"There is no encoding '{encoding}'. Name one such as cp1252.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line:,} of {path.name} is not {encoding}. Name another encoding."
        ) from error
    name = codecs.lookup(encoding).name
    return text, Source(encoding=None if name.startswith(("utf", "ascii")) else name)


def _from_first_accent(text: str) -> str:
    first = re.search(r"[^\0-\x7f]", text)
    start = max(first.start() - 12, 0) if first else 0
    return text[start : start + 20_000]

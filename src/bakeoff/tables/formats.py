"""What kind of file it is, by its first bytes. Its name may say anything."""

import re
import zipfile
from pathlib import Path

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "zip": rb"PK\x03\x04",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*+LIB",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0",
    "JSON": rb'\s*(?:\[\s*[\[{\]]|\{\s*")',
    # These are only named, in the refusal.
    "an HTML page": rb"(?is)\s*(?=<).*?<(?:html|table)\b",
    "an XML document": rb"\s*<\?xml",
    "a Weka ARFF file": rb"(?i)(?:\s|%[^\n]*\n)*@relation",
    "a PDF document": rb"%PDF-",
    "a SQLite database": rb"SQLite format 3",
    "an Access database": rb"\0\x01\0\0Standard",
    "an Arrow or Feather file": rb"ARROW1|FEA1",
    "an Avro file": rb"Obj\x01",
    "an HDF5 file": rb"\x89HDF",
    "an R data file": rb"RD[XA]\d\n|X\n\0\0",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a bzip2 archive": rb"BZh\d1AY",
    "an xz archive": rb"\xfd7zXZ",
    "a Zstandard archive": rb"\x28\xb5\x2f\xfd",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb"(?s).{257}ustar",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
}
_ZIPPED = {"xl/": "workbook", "content.xml": "OpenDocument", "word/": "a Word document"}


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(1 << 16).removeprefix(b"\xef\xbb\xbf")
    found = next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), "text")
    if found == "zip":
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
        inside = (
            name for part, name in _ZIPPED.items() if any(m.startswith(part) for m in members)
        )
        return next(inside, found)
    return found

"""`bakeoff init`: a new workspace."""

from importlib.resources import files
from pathlib import Path

from bakeoff.core.errors import InputError, listed

PYPROJECT = """\
[tool.kedro]
package_name = "bakeoff"
project_name = "bakeoff"
kedro_init_version = "1.7.0"
source_dir = "."
"""


def workspace_template() -> Path:
    return Path(str(files("bakeoff_workspace") / "conf")).parent


def create_workspace(folder: Path) -> None:
    """Copy the base configuration and the demo clients from the installed package."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a new or empty folder.")
    if taken := [name for name in ("conf", "pyproject.toml") if (folder / name).exists()]:
        raise InputError(f"{folder} already has {listed(taken)}. Name a new or empty folder.")
    template = workspace_template()
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for source in (path for path in template.rglob("*") if path.is_file()):
        target = folder / source.relative_to(template)
        target.parent.mkdir(parents=True, exist_ok=True)
        # A .gitignore that is there already keeps its own lines.
        earlier = (
            target.read_bytes() + b"\n" if source.name == ".gitignore" and target.exists() else b""
        )
        target.write_bytes(earlier + source.read_bytes())
    (folder / "pyproject.toml").write_text(PYPROJECT, encoding="utf-8")

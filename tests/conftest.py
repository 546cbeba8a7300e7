import os
from pathlib import Path

import pytest

from support import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work space")


@pytest.fixture(scope="session")
def public():
    """The folder of public tables, which are not in the repository."""
    folder = os.environ.get("BAKEOFF_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("BAKEOFF_DATA does not name the folder of public tables")
    return Path(folder).resolve()

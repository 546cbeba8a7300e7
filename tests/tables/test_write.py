import openpyxl
import pandas as pd
import pytest

from bakeoff.core.files import replacing
from bakeoff.features.layout import hash_keys
from bakeoff.tables.read import read_table
from bakeoff.tables.write import write_sheet

TABLE = pd.DataFrame({"=id": ["00123", "=1+1", "@x", "-5", "+A1"], "gain": [-1.5, 0, 1, 2, None]})


def test_csv_cells_cannot_be_formulas(tmp_path):
    write_sheet(TABLE, tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["'=id,gain", "00123,-1.5", "'=1+1,0.0", "'@x,1.0", "-5,2.0", "'+A1,"]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert (
        hash_keys(read_table(tmp_path / "t.csv").iloc[:, 0]).tolist()
        == hash_keys(TABLE["=id"]).tolist()
    )


def test_excel_text_stays_text(tmp_path):
    write_sheet(TABLE, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=id", *TABLE["=id"]]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "t.csv").write_text("earlier")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "t.csv") as scratch:
        scratch.write_text("half")
        raise OSError("the disk is full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bakeoff.core.files import replacing
from bakeoff.features.layout import hash_keys
from bakeoff.tables.read import read_table
from bakeoff.tables.words import label_key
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


def test_awkward_cells_come_back_as_they_were(tmp_path, monkeypatch):
    monkeypatch.setattr("bakeoff.tables.write.BLOCK_ROWS", 2)
    table = pd.DataFrame(
        {
            "a, b": ['say "hi", <b>&', "two\nlines", "née 日本", None, "</t></is></c>"],
            "risk": [1e-7, 0.1 + 0.2, 1e22, None, 3],
            "act": pd.array([1, None, 0, 1, 0], dtype="Int64"),
        },
        index=[7, 3, 3, 1, 0],
    )
    expected = table.reset_index(drop=True).astype({"act": float})
    write_sheet(table, tmp_path / "t.csv")
    write_sheet(table, tmp_path / "t.xlsx")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "t.csv"), expected)
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "t.xlsx", engine="openpyxl"), expected)
    assert read_table(tmp_path / "t.xlsx")["a, b"][0] == expected["a, b"][0]
    assert openpyxl.load_workbook(tmp_path / "t.xlsx", read_only=True).active.max_row == 6


def test_an_id_has_the_hash_of_its_label_key():
    ids = ["7", "007", "7.0", "AB-1", " ab-1 ", "Ab_1.", "0", "É1", "", "'=1", "nan"]
    expected = pd.util.hash_array(np.array([label_key(each) for each in ids], dtype=object))
    assert hash_keys(pd.Series(ids)).tolist() == hash_keys(ids).tolist() == expected.tolist()


def test_what_xml_cannot_hold_is_coded_as_excel_codes_it(tmp_path):
    table = pd.DataFrame({"id": ["a\x01b", "a_x0041_b", "plain"], "risk": [0.1, 0.2, 0.3]})
    write_sheet(table, tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["id"].tolist() == table["id"].tolist()

import csv
import gzip
import io
import re
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

from bakeoff import InputError
from bakeoff.parameters import Data
from bakeoff.tables import limits
from bakeoff.tables.cells import texts
from bakeoff.tables.inference import infer_schema
from bakeoff.tables.read import read_table
from bakeoff.tables.source import Source


def truth(rng, rows=60):
    return pd.DataFrame(
        {
            "amount": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(0, 3000, rows).round(2)),
            "visits": rng.integers(0, 5000, rows).astype(float),
            "city": rng.choice(["São Paulo", "NA", "None", 'the "big", one', "a;b"], rows),
            "member": rng.random(rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )


def as_text(table, rng):
    """The table as one of many ways in which it could have been typed and saved."""
    pick = lambda *options: options[rng.integers(len(options))]  # noqa: E731
    marks, style = pick(",.", ".,", " ,"), pick("{:.2f}", "{:,.2f}", "${:,.2f}")
    gap, case = pick("", "NA", "n/a", "?", "NULL"), pick(str, str.upper, str.lower)
    yes_no = pick(("no", "yes"), ("N", "Y"), ("FALSE", "TRUE"), ("0", "1"))
    dates = pick("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y")
    swap, pad = str.maketrans(",.", marks), pick("", " ")
    rows = [
        [
            gap if np.isnan(row.amount) else style.format(row.amount).translate(swap),
            f"{row.visits:,.0f}".translate(swap) if "," in style else f"{row.visits:.0f}",
            pad + (case(row.city) if rng.random() < 0.2 else row.city) + pad,
            yes_no[row.member],
            row.joined.strftime(dates),
        ]
        for row in table.itertuples()
    ]
    rows.insert(20, pick([], [""] * 5))
    above = pick([], [["Members, March"], []], [["Exported", "today"], ["By", "the system"]])
    below = pick([], [["money", "count", "", "yes or no", "first day"]])
    extra = pick([], [""])
    rows = [
        *above,
        *(row + extra if row else row for row in [[case(n) + pad for n in table], *below, *rows]),
    ]
    text = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    csv.writer(
        text, delimiter=pick(*",;\t|"), lineterminator=pick("\n", "\r\n", "\r"), quoting=quoting
    ).writerows(rows)
    return text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))


def assert_reads_as(path, table):
    cells = read_table(path)
    schema, typed = infer_schema(cells, Data())
    trained, expected = infer_schema(table, Data())
    assert [c.kind for c in schema.columns] == ["number", "number", "category", "flag", "date"]
    for found in (typed, trained.read(cells)):
        assert not found.unreadable
        for values, wanted in zip(found.values.values(), expected.values.values(), strict=True):
            np.testing.assert_allclose(values, wanted)
    np.testing.assert_allclose(expected.values["amount"], table["amount"])


@pytest.mark.parametrize("seed", range(120))
def test_a_table_written_any_way_reads_back_the_same(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table = truth(rng)
    (tmp_path / "t.csv").write_bytes(as_text(table, rng))
    assert_reads_as(tmp_path / "t.csv", table)


def test_parquet_and_any_sheet_of_a_workbook(tmp_path):
    table = truth(np.random.default_rng(0))
    table.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"About": ["this export"]}).to_excel(book, sheet_name="Notes", index=False)
        table.to_excel(book, sheet_name="Members", index=False, startrow=3, startcol=1)
        book.sheets["Members"]["A1"] = "A title"
    assert_reads_as(tmp_path / "t.parquet", table)
    assert_reads_as(tmp_path / "t.XLSX", table)


def test_sheets_that_look_alike_need_a_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for month in (1, 2):
            pd.DataFrame({"a": [month], "b": [0]}).to_excel(
                book, sheet_name=f"M{month}", index=False
            )
    with pytest.raises(InputError, match=r"'M1', 'M2'.*data\.sheet"):
        read_table(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", sheet="m2")["a"].tolist() == [2]


def read(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_text(text)
    return read_table(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        'a b\n1 "x, y"\n2   z\n',
        'a, b\n1, "x, y"\n2, z\n',
        'a,b\nkg,-\n1,"x, y"\n2,z\n',
        "sep=;\na;b\n1;x, y\n2;z\n",
        'a,b\n1,"x, y"\na,b\n2,z\n',
        '```csv\na,b\n1,"x, y"\n  \n2,z\n```\n',
    ],
)
def test_other_layouts(tmp_path, text):
    assert read(tmp_path, text).to_dict("list") == {"a": ["1", "2"], "b": ["x, y", "z"]}


def test_a_row_of_totals_is_noted_and_left_out(tmp_path):
    table = read(tmp_path, "id,y\na,1\nb,0\nc,1\nTotal,2\n")
    assert len(table) == 3
    assert "totals" in Source.of(table).notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no data rows"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8\n1,2,3\n", "row 3 .* 2 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "2 names.*3 cells"),
        ("a,a,b,c\n1,2,3,4\n", "named 'a'"),
        ('a,b\n1,"x, y"\n2,x\n3,"y\n4,z\n5,z\n', "line 4 .* never closed"),
        ('a,b,c\n1,"x, y",0\n2,"big,1\n3,z,0\n4,32",1\n5,z,0\n', "line 3 .* never closed"),
        ("1 55 4\n0 61 15\n1 67 5\n", "no header"),
        ("% notes\n@relation x\n@data\n1,2\n", "ARFF"),
        ("<html><body><table><tr><td>1</td></tr></table>", "HTML"),
        ('{"rows": [{"a": {"b": 1}}], "page": 1}', "nested JSON"),
        ('[{"a": [1, 2]}]', "nested JSON"),
        ("a,b\n1,2\n1,3\nb,a\n3,4\n", "row 3 .* another order"),
        ('"a,b,c"\n"1,2,3"\n"4,5,6"\n', "quotation marks"),
        ("%PDF-1.7", "PDF"),
    ],
)
def test_a_broken_file_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_read_as_what_it_is(tmp_path, name):
    assert read(tmp_path, "a,b\n1,2\n", name).to_dict("list") == {"a": ["1"], "b": ["2"]}


def test_tables_beyond_the_limits_are_refused_unread(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="5,000,001 rows"):
        read(tmp_path, "a\n" + "1\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(InputError, match="2,001 columns"):
        read(tmp_path, ",".join(f"c{k}" for k in range(2001)) + "\n" + "1," * 2000 + "1\n")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="bytes"):
        read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(limits, "MAX_CELLS", 50)
    monkeypatch.setattr("bakeoff.tables.delimited.read_text", None)
    with pytest.raises(InputError, match="60 cells"):
        read(tmp_path, "a,b,c\n" + "1,2,3\n" * 20)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    (tmp_path / "t.gz").write_bytes(gzip.compress(bytes(2000)))
    with pytest.raises(InputError, match="unpacked"):
        read_table(tmp_path / "t.gz")
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD9"/><c r="XFD9"><v>1</v>')
    with pytest.raises(InputError, match="16,384 columns"):
        read_table(tmp_path / "t.xlsx")


WRITERS = {
    "t.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "t.csv.zip": lambda table, path: table.to_csv(path, index=False),
    "t.json": lambda table, path: table.to_json(path, orient="records", date_format="iso"),
    "columns.json": lambda table, path: table.to_json(path, date_format="iso"),
    "t.jsonl.gz": lambda table, path: table.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "t.dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "old.dta": lambda table, path: table.to_stata(path, write_index=False),
    "t.sav": lambda table, path: pyreadstat.write_sav(table, str(path)),
    "t.xpt": lambda table, path: pyreadstat.write_xport(table, str(path)),
    "workbook.csv": lambda table, path: (
        table.to_excel(path.with_suffix(".xlsx"), index=False)
        or path.with_suffix(".xlsx").rename(path)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats_read_back_the_same(tmp_path, name):
    table = truth(np.random.default_rng(0))
    WRITERS[name](table, tmp_path / name)
    assert_reads_as(tmp_path / name, table)


def test_an_archive_of_several_files_needs_a_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("one.csv", "a,b\n1,x\n")
        archive.writestr("two.csv", "a,b\n2,y\n")
    with pytest.raises(InputError, match=r"'one\.csv', 'two\.csv'"):
        read_table(tmp_path / "t.zip")
    assert read_table(tmp_path / "t.zip", sheet="two.csv")["a"].tolist() == ["2"]


@pytest.mark.parametrize("seed", range(40))
def test_with_stray_quotes_every_row_is_read_or_a_line_is_named(tmp_path, seed):
    rng = np.random.default_rng(seed)
    separator, place = rng.choice([",", "\t", ";"]), rng.integers(3)
    notes = rng.choice(["called", "mailed", f'"yes{separator} twice"'][: 2 + seed % 2], 200).astype(
        object
    )
    for row in rng.choice(200, rng.integers(1, 4), replace=False):
        notes[row] = rng.choice(['"big spender', 'screen 32"', '"'])
    rows = [[f"C{k}", str(k % 7)] for k in range(200)]
    lines = [
        [*r[:place], note, *r[place:]]
        for r, note in zip([["id", "n"], *rows], ["note", *notes], strict=True)
    ]
    try:
        table = read(tmp_path, "\n".join(map(separator.join, lines)) + "\n")
    except InputError as error:
        assert seed % 2 and re.search(r"line \d", str(error))
    else:
        assert table[["id", "n"]].to_numpy().tolist() == rows


def test_text_of_several_lines_stays_one_cell(tmp_path):
    table = read(tmp_path, 'id,address,y\n1,"Elm Street, Flat B\nLeeds, UK",0\n2,"Here\nThere",1\n')
    assert table["id"].tolist() == ["1", "2"]


def test_the_header_is_the_row_with_the_target(tmp_path):
    (tmp_path / "t.csv").write_text(",X1,X2,Y\nID,limit,age,late\n1,200,24,1\n2,900,31,0\n")
    assert list(read_table(tmp_path / "t.csv", wanted=["late"])) == ["ID", "limit", "age", "late"]
    assert read_table(tmp_path / "t.csv", wanted=["Y"])["Y"].tolist() == ["1", "0"]


def test_merged_cells_a_far_blank_cell_and_a_hidden_sheet(tmp_path):
    book = openpyxl.Workbook()
    hidden, sheet = book.active, book.create_sheet("Now")
    for row in (["region", "a", "y", "more"], ["Old", 0, 0, 0]):
        hidden.append(row)
    hidden.sheet_state, book.active = "hidden", 1
    for row in (["Title"], ["region", "a", "y"], ["North", 1, 0], [None, 2, 1], ["South", 3, None]):
        sheet.append(row)
    for cells in ("A1:C1", "A3:A4", "B5:C5"):
        sheet.merge_cells(cells)
    sheet["XFD1048576"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").to_numpy().tolist() == [
        ["North", 1, 0],
        ["North", 2, 1],
        ["South", 3, 3],
    ]


def test_parquet_keeps_every_digit_and_takes_any_type(tmp_path):
    long = [2**63 + 1, None, 2**63 + 2]
    columns = {
        "unsigned": pa.array(long, pa.uint64()),
        "exact": pa.array([Decimal(0), Decimal(10**17 + 1), None], pa.decimal128(38, 9)),
        "lists": [[1], [1, 2], None],
        "binary": [b"\xff", b"a", None],
        "codes": pa.array(["a", None, "b"]).dictionary_encode(),
    }
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert texts(table["unsigned"]).tolist() == [str(2**63 + 1), "", str(2**63 + 2)]
    assert texts(table["exact"]).tolist() == ["0", str(10**17 + 1), ""]
    assert [len(column.labels) for column in infer_schema(table, Data())[0].columns[2:]] == [2] * 3
    both = pd.DataFrame(
        {"id": pd.array(["a", None], "string"), "n": pd.array(["1", None], "string")}
    )
    both.set_index("id", drop=False).to_parquet(tmp_path / "t.parquet")
    assert infer_schema(read_table(tmp_path / "t.parquet"), Data())[1].values["n"][0] == 1


@pytest.mark.parametrize("name", ["Fuë Tégö-Meçbédî", "Naru 👩‍💻 ✅", "51 ℃ № 73"])
def test_utf_8_is_never_taken_for_a_code_page(tmp_path, name):
    (path := tmp_path / "t.csv").write_text("arm,n\n" + f"{name},1\nNo Contact,0\n" * 500, "utf-8")
    assert read_table(path)["arm"][0] == name


def test_encodings_are_used_as_named_or_shown(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("city,n\nŁódź,1\n".encode("cp1250"))
    assert "If that looks wrong" in Source.of(read_table(path)).remarks[0]
    for options in ({"encoding": "cp1250"}, {"usual_encoding": "cp1250"}):
        assert read_table(path, **options)["city"].tolist() == ["Łódź"]
    with pytest.raises(InputError, match="Line 2"):
        read_table(path, encoding="utf-8")
    path.write_bytes("city,n\nŁódź,1\n".encode("utf-8-sig"))
    for options in ({"encoding": "utf-8-sig"}, {"encoding": "UTF8"}, {"usual_encoding": "cp1250"}):
        assert read_table(path, **options)["city"].tolist() == ["Łódź"]

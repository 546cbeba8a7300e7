import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from bakeoff import InputError
from bakeoff.parameters import Data
from bakeoff.tables import limits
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
        ('a,b\n1,x\n2,x\n3,"y\n4,z\n5,z\n', "never closed"),
    ],
)
def test_a_broken_file_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read(tmp_path, "a,b\n1,2\n", name)


def test_tables_beyond_the_limits_are_refused_unread(tmp_path):
    with pytest.raises(InputError, match="5,000,001 rows"):
        read(tmp_path, "a\n" + "1\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(InputError, match="2,001 columns"):
        read(tmp_path, ",".join(f"c{k}" for k in range(2001)) + "\n" + "1," * 2000 + "1\n")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="bytes"):
        read_table(tmp_path / "huge.csv")
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD1048576"/>')
    with pytest.raises(InputError, match="16,384 columns"):
        read_table(tmp_path / "t.xlsx")

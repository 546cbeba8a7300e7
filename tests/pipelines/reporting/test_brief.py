import io
import re
import zipfile

import openpyxl
import pptx
import pytest

import bakeoff
from bakeoff.demo import loans
from bakeoff.parameters import Report
from bakeoff.pipelines.reporting.nodes import open_template, write_brief
from results import KINDS, ODD_NAMES, finished


def slides_of(content):
    return list(pptx.Presentation(io.BytesIO(content)).slides)


def charts_of(slides):
    return [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart]


@pytest.mark.parametrize("kind", KINDS)
def test_the_brief_says_what_the_recommendation_says(kind):
    run = finished(kind)
    slides, plain = slides_of(run.brief), re.sub(r"\\(.)|`|\*\*", r"\1", run.recommendation)
    assert len(slides) in (5, 6)
    assert slides[0].shapes.title.text in plain
    said = [
        p.text.replace("−", "-").replace("\N{NO-BREAK SPACE}", " ")
        for slide in slides
        for each in slide.placeholders
        for p in each.text_frame.paragraphs
    ]
    assert [line for line in re.findall("(?m)^- (.*)", plain) if line not in said] == []
    runs = [
        r
        for slide in slides
        for e in slide.placeholders
        if e.placeholder_format.idx < 2
        for p in e.text_frame.paragraphs
        for r in p.runs
    ]
    assert min(each.font.size.pt for each in runs) >= 12
    assert not [shape for slide in slides for shape in slide.shapes if hasattr(shape, "image")]
    assert (run.store / "versions/1/brief.pptx").exists() == run.summary["shipped"]


def test_charts_are_native_and_hold_the_summarys_figures():
    run = finished("a capacity")
    money, lead, *_ = (chart.plots[0] for chart in charts_of(slides_of(run.brief)))
    gain = run.summary["plans"][run.summary["champion"]]["gain"]
    assert money.categories[0] == "The model"
    assert money.series[0].values[0] == pytest.approx(
        gain["value"], abs=(gain["high"] - gain["low"]) / 8
    )
    value, low, high = run.summary["headline"]["lead"].values()
    assert lead.series[0].values == pytest.approx((low, value, high), abs=(high - low) / 8)


@pytest.mark.parametrize(
    "kind", ["a capacity", "several actions", "a poor present rule", "a better present rule"]
)
def test_the_bars_differ_by_the_lead_that_is_stated(kind):
    money, lead, *_ = (
        c.plots[0].series[0].values for c in charts_of(slides_of(finished(kind).brief))
    )
    rival = 0 if finished(kind).summary["headline"]["alternative"] == "nobody" else money[1]
    assert money[0] - rival == lead[1]


def test_a_name_in_a_charts_workbook_stays_text():
    charts = charts_of(slides_of(finished("odd names").brief))
    books = (io.BytesIO(chart.part.chart_workbook.xlsx_part.blob) for chart in charts)
    cells = [cell for book in books for row in openpyxl.load_workbook(book).active for cell in row]
    assert [cell.data_type for cell in cells if cell.value == ODD_NAMES["credit_score"]] == ["s"]


@pytest.mark.parametrize("suffix", ["pptx", "potx"])
def test_a_clients_template_gives_the_look_and_none_of_its_slides(tmp_path, suffix):
    theirs = pptx.Presentation()
    theirs.slides.add_slide(theirs.slide_layouts[0]).shapes.title.text = "Last year's secrets"
    theirs.slide_layouts[1].name = "Acme content"
    theirs.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / f"t.{suffix}", "w") as new:
        kind = b"template.main" if suffix == "potx" else b"presentation.main"
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"presentation.main", kind))
    run, template = finished("a capacity"), open_template(Report(template=f"{tmp_path}/t.{suffix}"))
    brief = write_brief(run.run_summary, run.result_tables, template)
    slides = slides_of(brief)
    assert [slide.slide_layout.name for slide in slides] == ["Acme content"] * 6
    assert all(e.left + e.width <= theirs.slide_width for slide in slides for e in slide.shapes)
    with zipfile.ZipFile(io.BytesIO(brief)) as parts:
        assert not any(b"secrets" in parts.read(name) for name in parts.namelist())


@pytest.mark.parametrize("content", [None, b"not slides"])
def test_a_wrong_template_is_refused_before_any_work(tmp_path, content):
    if content:
        (tmp_path / "t.pptx").write_bytes(content)
    with pytest.raises(bakeoff.InputError, match=r"report\.template.*cannot be opened"):
        bakeoff.fit(loans(5)[0], "default", report={"template": str(tmp_path / "t.pptx")})

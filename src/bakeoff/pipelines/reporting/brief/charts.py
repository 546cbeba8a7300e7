"""Native charts, whose numbers can be edited in PowerPoint."""

import copy
import io
import unicodedata
from collections.abc import Sequence
from typing import Any

import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.util import Pt

from bakeoff.pipelines.reporting.brief.content import Chart

LONGEST_NAME = 70
NARROW = 360  # points: a chart under this width gets smaller letters
BARS_SHARE, DIGIT_WIDTH = 0.5, 0.65  # of the chart's width, and of the font's size


def printable(text: str) -> str:
    """On one line, and without what XML cannot hold."""
    return "".join(
        c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cc", "Cs", "Cn")
    )


def add_chart(page: Any, chart: Chart, box: Sequence[int]) -> None:
    names, values = [_name(name) for name, _ in chart.bars], [float(v) for _, v in chart.bars]
    title, data = printable(chart.title).replace("`", ""), CategoryChartData(chart.number_format)
    data.categories = names
    data.add_series(title, values)
    frame = page.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *box, data)
    frame.element.xpath(".//p:cNvPr")[0].set("descr", title)
    drawn, width = frame.chart, frame.width.pt
    size = 14 if width >= NARROW else 11
    drawn.part.chart_workbook.update_from_xlsx_blob(_workbook(title, names, values))
    drawn.has_legend, drawn.font.size = False, Pt(size)
    drawn.font.color.theme_color = MSO_THEME_COLOR.TEXT_1
    run = drawn.chart_title.text_frame.paragraphs[0].add_run()
    run.text, run.font.size, run.font.bold = title, Pt(size + 1), True
    run.font.color.theme_color = MSO_THEME_COLOR.TEXT_1
    longest = max(len(f"{value:,.0f}") + 2 for value in values)
    _set_axes(drawn, values, min(max(longest, 5) * DIGIT_WIDTH * size / (BARS_SHARE * width), 0.4))
    _set_bars(drawn.plots[0], chart)


def _name(name: str) -> str:
    name = printable(name).replace("`", "")
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def _set_axes(drawn: Any, values: list[float], label: float) -> None:
    """`label` is the share of the axis that is kept free at a bar's end."""
    down, across = drawn.category_axis, drawn.value_axis
    down.reverse_order, down.major_tick_mark = True, XL_TICK_MARK.NONE
    down.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    across.visible, across.has_major_gridlines = False, False
    low, high = min(*values, 0), max(*values, 0)
    room = (high - low or 1) * label / (1 - label * (1 + (low < 0)))
    across.minimum_scale, across.maximum_scale = low - room * (low < 0), high + room


def _set_bars(plot: Any, chart: Chart) -> None:
    plot.gap_width, plot.vary_by_categories = 60, False
    (series,) = plot.series
    series.invert_if_negative = False
    labels = series.data_labels
    labels.show_value, labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
    labels.number_format, labels.number_format_is_linked = chart.number_format, False
    for place, (name, _) in enumerate(chart.bars):
        fill = series.points[place].format.fill
        fill.solid()
        fill.fore_color.theme_color = MSO_THEME_COLOR.ACCENT_1
        fill.fore_color.brightness = 0 if chart.stressed in (None, name) else 0.6
    # Without this, PowerPoint leaves a bar below zero white, whatever its series says.
    for point in plot._element.xpath(".//c:dPt"):
        point.insert(1, copy.deepcopy(plot._element.xpath("c:ser/c:invertIfNegative")[0]))


def _workbook(title: str, names: list[str], values: list[float]) -> bytes:
    """In place of python-pptx's, which makes a formula of a name that starts with `=`."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(0, 1, 40)
        sheet.write_string(0, 1, title)
        for row, (name, value) in enumerate(zip(names, values, strict=True), start=1):
            sheet.write_string(row, 0, name)
            sheet.write_number(row, 1, value)
    return file.getvalue()

"""Slides as a PowerPoint file. Fonts, colours and margins are the template's."""

import copy
import io
import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.util import Emu, Pt

from bakeoff.pipelines.reporting.brief.charts import add_chart, printable
from bakeoff.pipelines.reporting.brief.content import Slide
from bakeoff.pipelines.reporting.brief.template import (
    TITLES,
    blank_presentation,
    body_of,
    content_layout,
)
from bakeoff.pipelines.reporting.prose.key_figures import KeyFigure

# Of the font's size. They are generous, since the font that will be used is not known here.
LETTER_WIDTH, BOLD_WIDTH, LINE_HEIGHT = 0.53, 0.7, 1.22
GAP = 0.6  # between points, in lines
SMALLEST = 9
TEXT_SHARE = 0.52  # of the width, beside a chart


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @classmethod
    def of(cls, shape: Any) -> "Box":
        return cls(shape.left, shape.top, shape.width, shape.height)

    def part(self, left: float, top: float, width: float, height: float) -> "Box":
        """All four are shares of this box."""
        return Box(
            round(self.left + left * self.width),
            round(self.top + top * self.height),
            round(width * self.width),
            round(height * self.height),
        )


def write_deck(
    slides: Iterable[Slide], template: bytes | None, *, title: str, footer: str, created: str
) -> bytes:
    presentation = blank_presentation(template)
    layout = content_layout(presentation)
    for slide in slides:
        page = presentation.slides.add_slide(layout)
        _fill(page, slide)
        _add_marginals(page, f"{title}. {footer}".strip())
    about = presentation.core_properties
    about.title, about.created = printable(title)[:255], datetime.fromisoformat(created)
    about.modified, about.author, about.last_modified_by, about.comments = about.created, "", "", ""
    presentation.save(file := io.BytesIO())
    return file.getvalue()


def _fill(page: Any, slide: Slide) -> None:
    heading = next(each for each in page.placeholders if each.placeholder_format.type in TITLES)
    body = body_of(page)
    whole = text = Box.of(body)
    _write(heading, [slide.title.removesuffix(".")], 28)
    if slide.chart:
        text = whole.part(0, 0, TEXT_SHARE, 1)
        add_chart(page, slide.chart, whole.part(TEXT_SHARE + 0.03, 0, 0.97 - TEXT_SHARE, 1))
    if slide.figures:
        text = whole.part(0, 0.46, 1, 0.54)
        _add_figures(page, slide.figures, whole.part(0.008, 0.02, 0.99, 0.38))
    body.left, body.top, body.width, body.height = text
    _write(body, slide.points, 20 if slide.chart or slide.figures else 24)
    for unused in [each for each in page.placeholders if not getattr(each, "text", "")]:
        unused.element.getparent().remove(unused.element)


def _write(shape: Any, texts: Sequence[str], largest: int) -> None:
    """A paragraph for each text. Names, which stand in backticks, are set in italics."""
    frame, size = shape.text_frame, _size_to_fit(texts, Box.of(shape), largest)
    frame.word_wrap = True
    for place, text in enumerate(texts):
        paragraph = frame.add_paragraph() if place else frame.paragraphs[0]
        paragraph.space_before, paragraph.space_after = Pt(GAP * size * bool(place)), Pt(0)
        for k, part in enumerate(printable(text).split("`")):
            if part:
                run = paragraph.add_run()
                run.text = part if k % 2 else _unbreakable(part)
                run.font.size, run.font.italic = Pt(size), bool(k % 2) or None


def _unbreakable(text: str) -> str:
    """A line must not end between a figure and its minus or its currency."""
    text = re.sub(r"(?<=[ (])-(?=\d)", "−", text)
    return re.sub(r"(?<=\b[A-Z]{3}) (?=\d)", "\N{NO-BREAK SPACE}", text)


def _size_to_fit(texts: Sequence[str], box: Box, largest: int) -> int:
    """PowerPoint shrinks text to its box only once somebody edits it."""
    width, height = Emu(box.width).pt - 45, Emu(box.height).pt - 8  # less margins and the bullet
    for size in range(largest, SMALLEST, -1):
        lines = sum(math.ceil(_length(text) * LETTER_WIDTH * size / width) for text in texts)
        if size * (lines * LINE_HEIGHT + GAP * (len(texts) - 1)) <= height:
            return size
    return SMALLEST


def _length(text: str) -> int:
    """In Latin letters; East Asian ones are twice as wide."""
    return sum(1 + (ord(letter) > 0x2E7F) for letter in text)


def _add_figures(page: Any, figures: Sequence[KeyFigure], band: Box) -> None:
    """Side by side, each framed in the template's first colour."""
    boxes = [band.part(place * 0.34, 0, 0.32, 1) for place in range(len(figures))]
    lines = [(each.value, each.label, each.note) for each in figures]
    sizes = [
        min(_size_to_fit([text], boxes[0].part(0, 0, 1, height), largest) for text in texts)
        for texts, largest, height in zip(
            zip(*lines, strict=True), (36, 16, 14), (0.4, 0.36, 0.32), strict=True
        )
    ]
    one_line = (Emu(boxes[0].width).pt - 25) / BOLD_WIDTH / max(_length(e.value) for e in figures)
    sizes[0] = min(sizes[0], int(one_line))
    for box, texts in zip(boxes, lines, strict=True):
        shape = page.shapes.add_textbox(*box)
        shape.line.color.theme_color = MSO_THEME_COLOR.ACCENT_1
        frame = shape.text_frame
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        frame.vertical_anchor, frame.margin_left = MSO_ANCHOR.MIDDLE, Pt(14)
        for place, (text, size) in enumerate(zip(texts, sizes, strict=True)):
            run = (frame.add_paragraph() if place else frame.paragraphs[0]).add_run()
            run.text, run.font.size, run.font.bold = printable(text), Pt(size), place < 2
        frame.paragraphs[0].runs[0].font.color.theme_color = MSO_THEME_COLOR.ACCENT_1


def _add_marginals(page: Any, footer: str) -> None:
    """A new slide does not get its layout's footer and number by itself."""
    for own in page.slide_layout.placeholders:
        kind = own.placeholder_format.type
        if kind in (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER):
            element = copy.deepcopy(own.element)
            element.xpath(".//p:cNvPr")[0].set("id", str(max(e.shape_id for e in page.shapes) + 1))
            page.shapes.element.insert_element_before(element, "p:extLst")
            shape = page.shapes[-1]
            if kind == PP_PLACEHOLDER.FOOTER and not shape.text:
                _write(shape, [footer], 11)

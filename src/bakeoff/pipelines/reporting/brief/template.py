"""The empty presentation that the slides go into: the client's own, or a plain one."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Inches

from bakeoff.core.errors import InputError, first_line
from bakeoff.core.files import shown

TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
BODIES = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
MARGINALS = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)
COLOURS = {"dk1": "1F2933", "accent1": "0072B2", "accent2": "9AA5B1"}


def read_template(path: Path) -> bytes:
    """A .pptx or a .potx, as a presentation that has the layout which the brief needs."""
    try:
        content = _as_presentation(path.read_bytes())
        presentation = pptx.Presentation(io.BytesIO(content))
    except Exception as error:  # a damaged file can fail in the zip, the XML or the package
        raise InputError(
            f"report.template is {shown(path)}, which cannot be opened as a .pptx or .potx file "
            f"({first_line(error)}). Name such a file, or leave the setting out."
        ) from error
    if content_layout(presentation) is None:
        raise InputError(
            f"report.template is {shown(path)}, which has no layout with a title and a box for "
            "content. Add one, as PowerPoint's 'Title and Content'."
        )
    return content


def _as_presentation(content: bytes) -> bytes:
    """A .potx differs only in the type that it declares, which python-pptx refuses."""
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            part = old.read(name)
            if name == "[Content_Types].xml":
                part = part.replace(
                    b"presentationml.template.main", b"presentationml.presentation.main"
                )
            new.writestr(name, part)
    return file.getvalue()


def content_layout(presentation: Any) -> Any:
    """Of the layouts with a title, the one with the largest box for content. None if none has."""
    found = []
    for master in presentation.slide_masters:
        for layout in master.slide_layouts:
            kinds = [each.placeholder_format.type for each in layout.placeholders]
            if set(kinds) & set(TITLES) and (body := body_of(layout)) is not None:
                is_plain = sum(kind not in MARGINALS for kind in kinds) == 2
                is_object = body.placeholder_format.type == PP_PLACEHOLDER.OBJECT
                found.append(((is_plain, is_object, body.width * body.height), layout))
    return max(found, key=lambda each: each[0])[1] if found else None


def body_of(page: Any) -> Any:
    """The largest box for content on a layout or a slide."""
    boxes = [e for e in page.placeholders if e.placeholder_format.type in BODIES and e.width]
    return max(boxes, key=lambda each: each.width * each.height, default=None)


def blank_presentation(template: bytes | None) -> Any:
    if template is None:
        return _plain()
    presentation = pptx.Presentation(io.BytesIO(template))
    # python-pptx has no call that removes a slide, or the sections that list slides.
    for slide in presentation.element.xpath("p:sldIdLst/p:sldId"):
        presentation.part.drop_rel(slide.rId)
        slide.getparent().remove(slide)
    for sections in presentation.element.xpath("p:extLst/p:ext[*[local-name()='sectionLst']]"):
        sections.getparent().remove(sections)
    return presentation


def _plain() -> Any:
    """python-pptx's own, made wide, with titles at the left and the report's colours."""
    presentation: Any = pptx.Presentation()
    presentation.slide_width, presentation.slide_height = Inches(13.333), Inches(7.5)
    presentation.element.xpath("p:sldSz")[0].attrib.pop("type")
    master, kept = presentation.slide_master, content_layout(presentation)
    for layout in list(master.slide_layouts):
        if layout != kept:
            master.slide_layouts.remove(layout)
    boxes = {
        PP_PLACEHOLDER.TITLE: (0.7, 0.4, 11.9, 1.2),
        PP_PLACEHOLDER.BODY: (0.7, 1.75, 11.9, 5.0),
        PP_PLACEHOLDER.FOOTER: (0.7, 6.9, 9.0, 0.4),
        PP_PLACEHOLDER.DATE: (9.8, 6.9, 1.7, 0.4),
        PP_PLACEHOLDER.SLIDE_NUMBER: (11.6, 6.9, 1.0, 0.4),
    }
    for box in master.placeholders:
        box.left, box.top, box.width, box.height = map(Inches, boxes[box.placeholder_format.type])
    master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr/a:defRPr")[0].set("b", "1")
    master.element.xpath(".//p:sp[.//p:ph[@type='ftr']]//a:lvl1pPr")[0].set("algn", "l")
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    text = theme.blob.decode().replace("Calibri", "Arial")  # which every system has
    for name, colour in COLOURS.items():
        text = re.sub(
            f"<a:{name}>.*?</a:{name}>",
            f'<a:{name}><a:srgbClr val="{colour}"/></a:{name}>',
            text,
            count=1,
            flags=re.S,
        )
    theme.blob = text.encode()
    return presentation

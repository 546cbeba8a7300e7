"""Filling the templates. In HTML, every value is escaped."""

import base64
import re
from functools import cache
from typing import Any

from bakeoff.policy.money import money


def percent(share: float | None, digits: int = 0) -> str:
    """A share is never rounded to 0% or 100% unless it is that."""
    if share is None or share != share:
        return "–"
    while digits < 4 and 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def number(value: float | None, spec: str = ".3f") -> str:
    return "–" if value is None or value != value else format(value, spec)


def points(change: float | None) -> str:
    """A change in a share, in percentage points and with its sign."""
    return "–" if change is None else f"{100 * change:+.{1 if abs(change) >= 0.0095 else 2}f}"


def slug(name: object) -> str:
    """A name that is safe as part of a file's."""
    return re.sub(r"[^\w-]", "_", str(name))


def with_headers(rows: str, headers: list[str]) -> str:
    """Give each cell its column's header, which a narrow screen shows above it. All is HTML."""
    labelled = []
    for row in re.split("(?=<tr)", rows):
        first, *cells = row.split("<td")
        labelled += [
            first,
            *(f'<td data-label="{h}"{c}' for h, c in zip(headers, cells, strict=False)),
        ]
    return "".join(labelled)


@cache
def _environment() -> Any:
    import jinja2
    from markupsafe import Markup, escape

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bakeoff"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "percent": percent,
        "number": number,
        "money": money,
        "points": points,
        "slug": slug,
        "count": "{:,.0f}".format,
        "base64": lambda content: base64.b64encode(content).decode(),
        "with_headers": lambda rows, headers: Markup(
            with_headers(str(rows), [*map(escape, headers)])
        ),
        "prose": lambda text: Markup(re.sub("`([^`]*)`", r"<code>\1</code>", str(escape(text)))),
    }
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)

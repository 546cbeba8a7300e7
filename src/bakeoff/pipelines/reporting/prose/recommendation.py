"""The recommendation, for a manager: at most 500 words, with no setting's name."""

from bakeoff.pipelines.reporting.prose.drivers import drivers, drivers_title
from bakeoff.pipelines.reporting.prose.evidence import evidence
from bakeoff.pipelines.reporting.prose.money import money
from bakeoff.pipelines.reporting.prose.opening import opening
from bakeoff.pipelines.reporting.prose.points import Point
from bakeoff.pipelines.reporting.prose.risks import risks
from bakeoff.pipelines.reporting.prose.steps import next_steps
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, as_markdown

MAX_WORDS = 500
Sections = dict[str, list[Point]]


def sections(say: Vocabulary) -> Sections:
    """All that there is to say. A section may be empty."""
    writers = {
        "money": money,
        "evidence": evidence,
        "drivers": drivers,
        "risks": risks,
        "steps": next_steps,
    }
    return {key: list(write(say)) for key, write in writers.items()}


def titles(say: Vocabulary) -> dict[str, str]:
    return {
        "money": "The money",
        "evidence": "Evidence",
        "drivers": drivers_title(say),
        "risks": "Risks",
        "steps": "Next steps",
    }


def heading(say: Vocabulary) -> str:
    title = say.summary.words.title
    return f"Recommendation: {' '.join(title.split())}" if title else "Recommendation"


def footer(say: Vocabulary) -> str:
    source, version = say.summary.words.source, say.summary.model.version
    parts = [f"Model: version {version}."] if version else []
    return " ".join([*parts, f"Data: {source}."] if source else parts)


def shortened(say: Vocabulary) -> Sections:
    """Without the least needed points, as far as the limit asks. Each section keeps its first."""
    parts = sections(say)
    while len(_as_text(say, parts).split()) > MAX_WORDS:
        spare = [(p.rank, len(p.text), key, p) for key, points in parts.items() for p in points[1:]]
        if not spare:
            break
        *_, key, point = max(spare)
        parts[key].remove(point)
    return parts


def markdown(say: Vocabulary) -> str:
    return _as_text(say, shortened(say))


def _as_text(say: Vocabulary, parts: Sections) -> str:
    decision, *rest = map(as_markdown, opening(say))
    lines = [f"# {as_markdown(heading(say))}", "", " ".join([f"**{decision}**", *rest])]
    for key, title in titles(say).items():
        if parts[key]:
            lines += ["", f"## {title}", "", *(f"- {as_markdown(p.text)}" for p in parts[key])]
    lines += ["", as_markdown(footer(say))] if footer(say) else []
    return "\n".join(lines) + "\n"

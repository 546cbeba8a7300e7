"""What drives the risk, or the effect of acting, and in which direction."""

from collections.abc import Iterator

from bakeoff.core.pages import percent, points
from bakeoff.pipelines.reporting.prose.points import MAY, MUST, SHOULD, Point
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, quoted
from bakeoff.pipelines.reporting.summary import Driver

RANKS = (MUST, MUST, MUST, MAY)


def drivers_title(say: Vocabulary) -> str:
    if say.summary.experiment:
        return "Whom acting helps"
    return f"What drives the {_risk(say)}"


def drivers(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    for driver, rank in zip(s.drivers, RANKS, strict=False):
        name = quoted(say.label(driver.feature))
        text = _of_effect(say, driver, name) if driver.arm else f"{name}: {_of_risk(say, driver)}"
        yield Point(f"{text}.", rank)
    if s.drivers and not s.experiment:
        yield Point("These are signs, and need not be causes.", SHOULD)


def _at(driver: Driver, band: str) -> str:
    is_category = driver.shape == "levels" and not band.isdigit()
    return f"for {quoted(band)}" if is_category else f"where it is {band}"


def _of_risk(say: Vocabulary, driver: Driver) -> str:
    risk, digits = say.summary.words.risk, int(abs(driver.most[1] - driver.least[1]) < 0.03)
    (most, high), (least, low) = (
        (band, percent(value, digits)) for band, value in (driver.most, driver.least)
    )
    return {
        "rises": (
            f"the higher it is, the higher the {risk} ({low} at a value of {least}, and {high} at "
            f"{most})"
        ),
        "falls": (
            f"the higher it is, the lower the {risk} ({high} at a value of {most}, and {low} at "
            f"{least})"
        ),
        "dips": (
            f"the {risk} is higher at both ends than in the middle ({low} at a value of {least}, "
            f"and {high} at {most})"
        ),
    }.get(
        driver.shape,
        f"the {risk} is {high} {_at(driver, most)}, and only {low} {_at(driver, least)}",
    )


def _of_effect(say: Vocabulary, driver: Driver, name: str) -> str:
    assert driver.arm is not None
    arm, harmed, has_order = quoted(driver.arm), driver.harmed, driver.shape in ("rises", "falls")
    (most, large), (least, small) = driver.most, driver.least
    if harmed and has_order:
        ends = " to ".join(dict.fromkeys((harmed[0], harmed[-1])))
        finding = f"{arm} backfires where {name} is about {ends}"
    elif harmed and driver.shape == "levels":
        finding = f"{arm} backfires where {name} is {' or '.join(map(quoted, harmed[:4]))}"
    elif has_order:
        finding = f"{arm} helps more where {name} is {'high' if driver.shape == 'rises' else 'low'}"
    else:
        finding = f"{arm} helps most where {name} is {quoted(most)}"
    return (
        f"{finding}. On average it moves the {_risk(say)} by {points(large)} points "
        f"{_at(driver, most)}, and by {points(small)} {_at(driver, least)}"
    )


def _risk(say: Vocabulary) -> str:
    return say.risk if say.summary.words.event else say.summary.words.risk

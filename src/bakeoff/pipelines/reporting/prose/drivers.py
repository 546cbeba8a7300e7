"""What drives the risk, or the effect of acting, and in which direction."""

from collections.abc import Iterator

from bakeoff.core.pages import percent, points
from bakeoff.pipelines.reporting.prose.points import MAY, MUST, SHOULD, Point
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, quoted
from bakeoff.pipelines.reporting.summary import Driver

RANKS = (MUST, MUST, MUST, MAY)


def drivers_title(say: Vocabulary) -> str:
    words = say.summary.words
    if say.summary.experiment:
        return "Whom acting helps"
    return f"What drives the {say.risk if words.event else words.risk}"


def drivers(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    for driver, rank in zip(s.drivers, RANKS, strict=False):
        direction = _of_effect(say, driver) if driver.arm else _of_risk(say, driver)
        yield Point(f"{quoted(say.label(driver.feature))}: {direction}.", rank)
    if s.drivers and not s.experiment:
        yield Point("These are signs, and need not be causes.", SHOULD)


def _at(driver: Driver, band: str) -> str:
    is_category = driver.shape == "levels" and not band.isdigit()
    return f"for {quoted(band)}" if is_category else f"at {band}"


def _of_risk(say: Vocabulary, driver: Driver) -> str:
    risk = say.summary.words.risk
    digits = int(abs(driver.most[1] - driver.least[1]) < 0.03)
    most, least = (
        f"{percent(value, digits)} {_at(driver, band)}"
        for band, value in (driver.most, driver.least)
    )
    return {
        "rises": f"the higher it is, the higher the {risk}, from {least} to {most}",
        "falls": f"the higher it is, the lower the {risk}, from {most} to {least}",
        "dips": f"the {risk} is lowest in the middle ({least}), and higher at both ends ({most})",
    }.get(driver.shape, f"the {risk} is {most}, and only {least}")


def _of_effect(say: Vocabulary, driver: Driver) -> str:
    assert driver.arm is not None
    arm = quoted(driver.arm)
    (most, large), (least, small) = driver.most, driver.least
    way = {
        "rises": f"the higher it is, the more {arm} helps. It",
        "falls": f"the higher it is, the less {arm} helps. It",
    }.get(driver.shape, arm)
    return (
        f"{way} moves the {say.summary.words.risk} by {points(large)} points "
        f"{_at(driver, most)}, but by {points(small)} {_at(driver, least)}"
    )

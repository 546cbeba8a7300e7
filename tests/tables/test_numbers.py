import numpy as np
import pandas as pd
import pytest

from bakeoff.tables.cells import read_numbers
from bakeoff.tables.numbers import parse_number

WRITTEN = {
    "12": 12, " -3.5 ": -3.5, "0,25": 0.25, "1.234,5": 1234.5, "1,234.5": 1234.5,
    "1\u00a0234,5": 1234.5, "1'234.50": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567,
    "12,34,567": 1234567, "$1,200.00": 1200, "-€5": -5, "5 €": 5, "USD 7": 7, "R$ 9,5": 9.5,
    "(12.5)": -12.5, "12-": -12, "−4": -4, "9.3E-05": 9.3e-5, "1.234e3": 1234, "83.70%": 83.7,
    "\uff11\uff12": 12, "36 months": 36, ".5": 0.5, "+3": 3,
    "<15": 15, ">= 180": 180, "≤0,5": 0.5, "10+ years": 10,
}  # fmt: skip


@pytest.mark.parametrize(("text", "value"), WRITTEN.items())
def test_written_numbers(text, value):
    number = parse_number(text)
    assert number.with_point == number.with_comma == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    ["", "abc", "860xx", "1.2.3", "250/500", "inf", "1e999", "2024-01-31", "A11"],
)
def test_other_text_is_no_number(text):
    assert parse_number(text) is None


def test_a_cell_that_reads_two_ways_keeps_both():
    assert parse_number("1,234")[:3] == (1234, 1.234, None)
    assert parse_number("0,234")[:3] == (0.234, 0.234, ",")


def test_bulk_reading_equals_cell_by_cell():
    rng = np.random.default_rng(0)
    values = rng.normal(size=400) * 10.0 ** rng.integers(-2, 6, 400)
    cells = [f"{v:.{rng.integers(5)}f}".replace(".", rng.choice([".", ","])) for v in values]
    cells += [*WRITTEN, "NA", "oops", ""]
    bulk, single = read_numbers(pd.Series(cells, dtype="str")), read_numbers(cells)
    for mark in ".,":
        np.testing.assert_allclose(bulk.values[mark], single.values[mark])
    assert bulk.proofs == single.proofs
    assert np.flatnonzero(bulk.unreadable).tolist() == [cells.index("oops")]

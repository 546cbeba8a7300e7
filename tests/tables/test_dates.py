from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from bakeoff.tables.cells import read_dates
from bakeoff.tables.dates import EPOCH, parse_date, parse_date_or_serial


def seconds(*parts):
    return (datetime(*parts) - EPOCH).total_seconds()


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.24", "31 Jan 2024"),
        *(
            "January 31, 2024",
            "31-JAN-24",
            "Wed, 31 Jan 2024",
            "45322",
            20240131,
            date(2024, 1, 31),
        ),
    ],
)
def test_spellings_of_a_day(cell):
    assert parse_date_or_serial(cell)[:2] == (seconds(2024, 1, 31),) * 2


@pytest.mark.parametrize(
    "text",
    [
        *("2024-01-31T18:05:00Z", "1/31/2024 6:05 PM", "2024-01-31 18:05:00+02:00"),
        *("31/01/2024 06:05:00 p. m.", "2024-01-31 6:05 p.m.", "Jan 31 2024  6:05:00:123PM"),
        "2024-01-31 18:05 America/Lima",
    ],
)
def test_the_clock_time_is_kept_as_written(text):
    assert parse_date(text).day_first == seconds(2024, 1, 31, 18, 5)


def test_day_and_month_in_doubt():
    assert parse_date("01/02/2024")[:3] == (seconds(2024, 2, 1), seconds(2024, 1, 2), None)


@pytest.mark.parametrize(
    "text", ["may", "2024", "31/31/2024", "2024-02-30", "45322", "Marketing 2020"]
)
def test_other_text_is_no_date(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d/%m/%Y %I:%M:%S p. m.",
        "%Y-%m-%d %H:%M:%S+05:30",
        "%s",
    ],
)
def test_a_long_column_of_moments_is_read_as_its_cells_are(form):
    seconds = np.random.default_rng(0).integers(1.5e9, 1.8e9, 12_000)
    cells = pd.Series(
        [f"{pd.Timestamp(each, unit='s').to_pydatetime():{form}}" for each in seconds], dtype="str"
    )
    cells[[3, 4, 5, 6]] = ["", "soon", "2024-01-31", "2024-01-31 25:00"]
    together, alone = (read_dates(each, 2000, "") for each in (cells, cells.tolist()))
    np.testing.assert_equal(vars(together), vars(alone))

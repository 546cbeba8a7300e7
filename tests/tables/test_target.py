from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from bakeoff import InputError
from bakeoff.parameters import Data
from bakeoff.tables.target import find_target


def outcomes(cells, **data):
    table = pd.DataFrame({"age": range(len(cells)), "Status": cells})
    return find_target(table, Data(**{"target": "status"} | data)).read(table["Status"])


def test_yes_and_no_need_no_setting_and_gaps_have_no_outcome():
    found = outcomes(["Yes", " no", "TRUE", "0.0", "", "unknown"])
    np.testing.assert_array_equal(found, [1, 0, 1, 0, np.nan, np.nan])


def test_the_named_event_is_positive_even_if_it_sorts_first():
    assert outcomes(["Attrited", "Existing"], positive="attrited").tolist() == [1, 0]
    assert outcomes([0, 1], positive=0).tolist() == [1, 0]


def test_lists_of_events_and_of_values_to_leave_out():
    found = outcomes(
        ["Paid", "Late", "Default", "Current"], positive=["Late", "Default"], ignore="Current"
    )
    np.testing.assert_array_equal(found, [0, 1, 1, np.nan])


@pytest.mark.parametrize(
    ("cells", "data", "message"),
    [
        (["Attrited", "Existing"], {}, r"'Attrited' \(1\).*data\.positive"),
        (["yes", "Y"], {}, "only one class"),
        (["a", "b"], {"positive": "c"}, "names 'c'"),
        (["yes", "no"] * 50 + ["yse"], {"positive": "yes"}, "'yse'"),
        ([0, 1, 1], {"target": "Statsu"}, "Did you mean 'Status'"),
        ([0, 1, 1], {"target": None}, "Likely columns: 'Status'"),
    ],
)
def test_a_target_in_doubt_is_refused_with_the_choices(cells, data, message):
    with pytest.raises(InputError, match=message):
        outcomes(cells, **data)


def test_a_dash_is_a_label_beside_a_plus_and_a_gap_beside_yes_and_no():
    assert outcomes(["+", "-"], positive="+").tolist() == [1, 0]
    assert outcomes(["+", "-"], positive="-").tolist() == [0, 1]
    np.testing.assert_array_equal(outcomes(["yes", "no", "-"]), [1, 0, np.nan])


def test_a_decimal_zero_is_no_event():
    assert outcomes([Decimal("0E-9"), Decimal("1.000000000"), "0E-9", "1.000000000"]).tolist() == [
        0,
        1,
        0,
        1,
    ]

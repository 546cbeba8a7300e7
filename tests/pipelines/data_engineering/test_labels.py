import numpy as np
import pandas as pd

from bakeoff.demo import loans
from support import small_run


def test_a_label_replaces_its_own_column_in_a_features_title_and_no_other_word():
    table, rng = loans(1500)[0], np.random.default_rng(0)
    for name, first in (("signup_date", "2023-01-01"), ("date", "2024-06-01")):
        table[name] = pd.Timestamp(first) + pd.to_timedelta(rng.integers(300, size=1500), "D")
    layout = small_run(table, data={"labels": {"date": "Visit"}}).development_rows.layout
    titles = {feature.name: feature.title for feature in layout.features}
    assert titles["days from signup_date to date"] == "days from signup_date to Visit"
    assert titles["date (weekday)"] == "Visit (weekday)"
    assert titles["signup_date (weekday)"] == "signup_date (weekday)"

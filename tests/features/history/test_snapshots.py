import numpy as np
import pandas as pd
import pytest

import bakeoff
from bakeoff import InputError
from support import SMALL, Run

LAPSE = {"log": "orders", "when": "none", "within_days": 90}
EVENT = "no order in 90 days"


def history(log, outcome=LAPSE, delay_days=0, **others):
    orders = {"file": log, "key": "buyer", "time": "day", "delay_days": delay_days}
    return {"logs": {"orders": orders}, "outcome": outcome, **others}


def run_on(log, table=None, data=None, **settings):
    return Run(
        pd.DataFrame() if table is None else table,
        data=data or {},
        history=history(log, **settings),
        selection=SMALL,
    )


def buyers(log, start, days):
    end = start + pd.Timedelta(days=days)
    return set(log.loc[log["day"].between(*sorted([start, end]), inclusive="left"), "buyer"])


@pytest.mark.parametrize(("when", "delay"), [("none", 0), ("any", 7)])
def test_rows_and_outcomes_equal_those_worked_out_by_sets(shop, when, delay):
    run = run_on(shop, outcome=LAPSE | {"when": when, "active_days": 200}, delay_days=delay)
    rows, name = run["joined_table"], run["log_recipe"].outcome.name
    dates = sorted(rows["as_of"].unique())
    assert dates[-1] + pd.Timedelta(days=90 + delay) == pd.Timestamp("2026-01-01")
    assert set(np.diff(dates)) == {pd.Timedelta(days=90 + delay)}
    for date, own in rows.groupby("as_of"):
        active, returned = (
            buyers(shop, date - pd.Timedelta(days=200), 200 - delay),
            buyers(shop, date, 90),
        )
        assert set(own["buyer"]) == active
        events = active & returned if when == "any" else active - returned
        assert set(own.loc[own[name] == "yes", "buyer"]) == events


def test_the_latest_snapshot_is_the_test_and_its_keys_are_known(shop):
    run = run_on(shop)
    development, test, findings = run.development_rows, run.test_rows, run.findings
    assert set(test.cells["as_of"].astype(str)) == {"2025-10-03"}
    assert findings.rows.development + findings.rows.test == len(run["joined_table"])
    assert (findings.group, findings.snapshots.folds_follow_time) == (None, True)
    for train, held in run.folds.outer:
        assert (
            development.rows.times[train].max() + 90 * 86_400 <= development.rows.times[held].min()
        )
    assert run.summary["periods"]["test"] == ["2025-10-03"] * 2
    assert run.test_results.tables["periods"]["stage"].tolist()[-2:] == ["out of fold", "test"]


def test_a_short_log_is_folded_by_key_and_a_shorter_refused(shop):
    run = run_on(shop, as_of="2024-11-01")
    assert (len(run.findings.snapshots.dates), run.findings.snapshots.folds_follow_time) == (
        2,
        False,
    )
    assert len(run.folds.outer) == 5
    with pytest.raises(InputError, match="too short for an outcome of 90 days"):
        run_on(shop, as_of="2024-09-01")["joined_table"]


def test_lines_that_are_dated_ahead_do_not_make_everybody_lapse(shop):
    ahead = pd.Timestamp("2026-01-03") + pd.to_timedelta(2 * np.arange(30), "D")
    stray = pd.concat(
        [shop, shop.head(2).assign(day=pd.Timestamp("2052-01-01")), shop.head(30).assign(day=ahead)]
    )
    pd.testing.assert_frame_equal(run_on(stray)["joined_table"], run_on(shop)["joined_table"])


def test_a_table_of_today_tells_a_snapshot_nothing_of_its_future(shop):
    table = shop.groupby("buyer")["day"].agg(joined="min", last_order="max").reset_index()
    table["orders_ever"] = table["buyer"].map(shop["buyer"].value_counts())
    run = run_on(shop, table, {"id": "buyer"})
    cells = run.typed_table.cells
    past = cells["last_order"] < cells["as_of"]
    assert cells["days since last_order"].notna().equals(past)
    decisions = run.audit.set_index("column")["decision"]
    assert decisions[["joined", "last_order", "days since joined"]].tolist() == [
        "date",
        "date",
        "used",
    ]
    assert decisions["days since last_order"] in ("leak", "held")
    assert decisions["days since the last order"] == "used"
    assert decisions["orders_ever"] == "held"
    with pytest.raises(InputError, match="without those who have left"):
        run_on(shop, table[table["last_order"] > "2025-10-01"], {"id": "buyer"})["joined_table"]


def test_a_column_that_is_overwritten_later_is_found(shop):
    is_last = shop["day"] == shop.groupby("buyer")["day"].transform("max")
    gone = shop.groupby("buyer")["day"].transform("max") < "2025-10-03"
    audit = run_on(shop.assign(account=np.where(is_last & gone, "closed", "open"))).audit
    used = audit.loc[audit["decision"] == "used", "column"]
    assert not used.str.contains("account").any()
    assert "mean value of orders so far" in set(used)


@pytest.fixture(scope="module")
def study(shop):
    return bakeoff.fit(
        history=history(shop),
        selection=SMALL,
        economics={"event_cost": 100, "action_cost": 10, "capacity": 0.1},
    )


def test_those_who_have_long_gone_take_no_action_from_the_active(shop, study):
    everyone = shop[["buyer"]].drop_duplicates()
    decided = study.model.decide(everyone, logs={"orders": shop}, date="2026-01-01")
    gone = ~decided["buyer"].isin(buyers(shop, pd.Timestamp("2026-01-01"), -365))
    assert gone.sum() > 50
    assert (decided.loc[gone, "act"].sum(), decided["act"].sum()) == (0, len(everyone) // 10)
    assert decided.loc[gone, "reason_1"].str.startswith("Not active").all()
    silent = study.model.decide({"buyer": "new"}, logs={"orders": shop.head(0)}, date="2026-01-01")
    assert silent["act"].tolist() == [0]


def test_the_shipped_recipe_gives_the_test_predictions_from_the_log(shop, study):
    tested = study.test_predictions.set_index("buyer")["probability"]
    for log in (shop, shop[shop["day"] < "2025-10-03"]):
        decided = study.model.decide(logs={"orders": log}, date="2025-10-03").set_index("buyer")
        pd.testing.assert_series_equal(decided["probability"].sort_index(), tested.sort_index())
    one = tested.index[5]
    alone = study.model.predict_proba(
        {"buyer": one}, logs={"orders": shop[shop["buyer"] == one]}, date="2025-10-03"
    )
    assert alone[0, 1] == pytest.approx(tested[one], abs=1e-12)
    assert decided["reason_1"].str.contains("order").all()
    assert EVENT in study.recommendation


def test_fresh_logs_that_would_mislead_are_refused(shop, study):
    rows, is_recent = study.test_predictions[["buyer"]], shop["day"] > "2025-11-01"
    for log, date, cause in (
        (shop, "2026-03-01", "long before the decision date"),
        (shop[shop["day"] > "2025-09-01"], "2026-01-01", "every count would be too low"),
        (shop.assign(buyer="X" + shop["buyer"]), "2026-01-01", "mostly match nobody"),
        (shop[shop["buyer"] < "B0700"], "2026-01-01", "lacks keys|match nobody"),
        (
            shop[~shop["day"].between("2025-08-01", "2025-09-30")],
            "2026-01-01",
            "no line from 2025-08-01",
        ),
        (
            shop.assign(buyer=shop["buyer"].mask(is_recent, "X" + shop["buyer"])),
            "2026-01-01",
            "changed its form",
        ),
        (
            shop.assign(value=shop["value"].mask(is_recent)),
            "2026-01-01",
            "'value' has a value in 0%",
        ),
        (pd.concat([shop, shop[is_recent]]), "2026-01-01", "exports overlap"),
        (shop.drop(columns="value"), "2026-01-01", "lacks the column 'value'"),
    ):
        with pytest.raises(InputError, match=cause):
            study.model.decide(rows, logs={"orders": log}, date=date)
    doubled = {"orders": pd.concat([shop, shop])}
    assert len(
        study.model.decide(rows, logs=doubled, date="2026-01-01", accept_logs="orders")
    ) == len(rows)
    with pytest.raises(InputError, match="needs the log 'orders'"):
        study.model.decide(rows)

import gzip

import numpy as np
import pandas as pd
import pytest

import bakeoff
from bakeoff import InputError
from bakeoff.demo import subscriber_logs, subscribers
from support import SMALL, Run
from worlds import subscriber_settings

AS_OF = pd.Timestamp("2026-01-01")
TABLE, LOGS = subscribers(300)[0], subscriber_logs(300)
TIMES = {"invoices": "issued", "tickets": "opened"}


def joined(table=TABLE, *, logs=LOGS, data=None, history=None, **of_logs):
    settings = {
        name: {"file": log, "key": "customer_id", "time": TIMES[name], **of_logs}
        for name, log in logs.items()
    }
    run = Run(
        table,
        data={"target": "churned", "id": "customer_id"} | (data or {}),
        history={"logs": settings, "as_of": "2026-01-01"} | (history or {}),
    )
    return run["joined_table"].set_index("customer_id")


def test_features_equal_those_of_pandas():
    lines = LOGS["invoices"].assign(
        age=(AS_OF - pd.to_datetime(LOGS["invoices"]["issued"])).dt.days
    )
    lines = lines[lines["age"] > 0].assign(late=lines["payment"] == "late")

    def within(most, least=0):
        return lines[lines["age"].between(least + 1, most)].groupby("customer_id")

    def total(groups):
        return groups["amount"].sum().reindex(TABLE["customer_id"], fill_value=0)

    last = lines.sort_values("age").groupby("customer_id").first()
    expected = {
        "invoices so far": within(9999).size(),
        "invoices in the last 90 days": within(90).size(),
        "days since the first invoice": within(9999)["age"].max(),
        "days since the last invoice": within(9999)["age"].min(),
        "total amount of invoices in the last 30 days": total(within(30)),
        "mean amount of invoices in the last 365 days": within(365)["amount"].mean(),
        "highest amount of invoices in the last 90 days": within(90)["amount"].max(),
        "lowest amount of invoices in the last 90 days": within(90)["amount"].min(),
        "amount of the last invoice": last["amount"],
        "share of invoices with payment = late in the last 365 days": within(365)["late"].mean(),
        "change in total amount of invoices, last 90 days against the 90 before": total(within(90))
        - total(within(180, 90)),
    }
    found = joined()
    for name, values in expected.items():
        np.testing.assert_allclose(
            found[name], values.reindex(found.index), atol=1e-6, err_msg=name
        )
    assert found["payment of the last invoice"].tolist() == last["payment"].tolist()
    silent = found[found["tickets so far"] == 0]
    assert len(silent) > 20
    assert silent["days since the last ticket"].isna().all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("delay", [0, 10])
def test_adding_changing_or_deleting_later_lines_changes_no_feature(seed, delay):
    rng, changed = np.random.default_rng(seed), {}
    for name, log in LOGS.items():
        until = AS_OF - pd.Timedelta(days=delay)
        is_later = pd.to_datetime(log[TIMES[name]]) >= until
        added = log.sample(4000, replace=True, random_state=seed)
        added[TIMES[name]] = (until + pd.to_timedelta(rng.integers(3, size=4000), "D")).astype(str)
        later = pd.concat([log[is_later].sample(frac=0.5, random_state=seed), added])
        later = later.assign(**dict.fromkeys(log.columns[2:], "closed"))
        changed[name] = pd.concat([log[~is_later], later]).sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(
        joined(logs=changed, delay_days=delay), joined(delay_days=delay), check_exact=True
    )


def test_each_row_sees_the_lines_before_its_own_date():
    table = pd.DataFrame({"customer_id": ["a", "a", "b"], "churned": [0, 1, 0]})
    table["decided"] = ["2025-03-10 12:00", "2025-03-20 12:00", "2025-03-10 12:00"]
    days = ["2025-03-09", "2025-03-10", "2025-03-19", "2025-03-20"]
    moments = ["2025-03-10 11:59", "2025-03-10 12:00", "2025-03-20 11:00", "2025-03-20 13:00"]
    logs = {
        "invoices": pd.DataFrame({"customer_id": "A ", "issued": days}),
        "tickets": pd.DataFrame({"customer_id": "a", "opened": moments}),
    }
    found = joined(table, logs=logs, data={"time": "decided"})
    # A line with no time of day may have been written after noon.
    assert found["invoices so far"].tolist() == [1, 3, 0]
    assert found["tickets so far"].tolist() == [1, 3, 0]
    late = joined(table, logs=logs, data={"time": "decided"}, delay_days=1)
    assert late["invoices so far"].tolist() == [0, 2, 0]
    assert late["days since the last invoice"].iloc[1] == 10


def test_zones_are_brought_to_one_clock():
    table = pd.DataFrame(
        {"customer_id": ["a"], "churned": [0], "decided": ["2025-03-10T12:00+02:00"]}
    )
    log = pd.DataFrame({"customer_id": "a", "opened": ["2025-03-10T09:59Z", "2025-03-10T10:01Z"]})
    assert (
        joined(table, logs={"tickets": log}, data={"time": "decided"})["tickets so far"].item() == 1
    )


@pytest.mark.parametrize("kind", ["german", "utf-16", "gzip", "parquet"])
def test_a_long_file_read_in_pieces_gives_the_same(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("bakeoff.tables.pieces.PIECE_BYTES", 40_000)
    monkeypatch.setattr("bakeoff.tables.pieces.PIECE_ROWS", 1500)
    log, path = LOGS["invoices"].sample(frac=1, random_state=0), tmp_path / "log"
    log["note"] = [f'line {k}\n"quoted"' for k in range(len(log))]
    if kind == "german":
        log["issued"] = pd.to_datetime(log["issued"]).dt.strftime("%d.%m.%Y")
        path.write_text("Export\n\n" + log.to_csv(sep=";", decimal=",", index=False))
    elif kind == "utf-16":
        log.to_csv(path, sep="\t", encoding=kind, index=False)
    elif kind == "gzip":
        path.write_bytes(gzip.compress(log.to_csv(index=False).encode()))
    else:
        log.to_parquet(path, index=False)
    expected = joined(logs={"invoices": LOGS["invoices"]})
    pd.testing.assert_frame_equal(joined(logs={"invoices": path}), expected)


def test_ids_dates_and_further_columns_give_no_features():
    rng, log = np.random.default_rng(0), LOGS["invoices"]
    noise = {f"x{k}": rng.random(len(log)) for k in range(20)}
    wide = log.assign(number=range(len(log)), paid=log["issued"], **noise)
    found = joined(logs={"invoices": wide})
    assert not found.filter(regex="number|paid").columns.any()
    assert len(found.columns) < 80


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda log: log[log["issued"] < "2025-11-01"], "ends on 2025-10-31, long before"),
        (
            lambda log: log.replace({"issued": {"2025-12-24": "2098-01-01"}}).query(
                "not '2025-11' < issued < '2030'"
            ),
            "long before",
        ),
        (lambda log: log[log["issued"] >= "2026-01-01"], "no line before any decision"),
        (lambda log: log.assign(customer_id=log["customer_id"].str[1:]), "mostly match nobody"),
        (
            lambda log: log.assign(issued=log["issued"].mask(log.index % 4 == 0, "")),
            "no readable 'issued'",
        ),
        (lambda log: log.drop(columns="issued"), "no such column"),
    ],
)
def test_a_log_that_would_mislead_is_refused(change, cause):
    with pytest.raises(InputError, match=f"In the log 'invoices'.*{cause}"):
        joined(logs={"invoices": change(LOGS["invoices"])})


def test_ids_that_would_share_their_lines_are_refused():
    for ids, cause in ((["s00000002"], "differ only in letter case"), ([""], "is empty in 1 rows")):
        with pytest.raises(InputError, match=cause):
            joined(TABLE.assign(customer_id=[*ids, *TABLE["customer_id"][1:]]))


def test_logs_need_a_date_and_keep_to_their_limit(monkeypatch):
    with pytest.raises(InputError, match="Nothing says when"):
        joined(history={"as_of": None})
    monkeypatch.setattr("bakeoff.tables.limits.MAX_LOG_LINES", 1000)
    with pytest.raises(InputError, match="over 1,000 lines"):
        joined()


def test_an_expression_can_read_the_decision_date_and_a_log_that_is_not_used_is_not_needed():
    table = subscribers(1500)[0]
    days = np.where(table["churned"] == "yes", 100, 200) + np.arange(1500) % 300
    table["signed"] = AS_OF - pd.to_timedelta(days, "D")
    settings = subscriber_settings({"tickets": subscriber_logs(1500)["tickets"]})
    settings["data"] |= {"derived": {"tenure": "as_of - signed"}, "exclude": "tickets"}
    model = bakeoff.fit(table, **settings, selection=SMALL).model
    now, later = (
        model.predict_proba(table, date=day)[:, 1] for day in ("2026-01-01", "2026-03-01")
    )
    assert later.mean() < 0.8 * now.mean()


def test_lines_that_differ_only_in_a_column_that_is_left_out_are_no_copies():
    table, tickets = subscribers(1500)[0], subscriber_logs(1500)["tickets"]
    opened = tickets[["customer_id", "opened"]].drop_duplicates()
    log = pd.concat([opened.assign(status="open"), opened.assign(status="solved")])
    settings = subscriber_settings({"tickets": log})
    settings["data"] |= {"exclude": "tickets.status"}
    model = bakeoff.fit(table, **settings, selection=SMALL).model
    assert model.predict_proba(table, logs={"tickets": log}, date="2026-01-01").shape == (1500, 2)
    with pytest.raises(InputError, match="83% of its lines repeat another"):
        model.predict_proba(table, logs={"tickets": pd.concat([log] * 3)}, date="2026-01-01")

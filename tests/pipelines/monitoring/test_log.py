"""The log is the record of what was done, and outcomes join it for certain or not at all."""

import pandas as pd
import pytest

from bakeoff import InputError
from bakeoff.demo import loans
from support import small_run
from years import Client

JANUARY = loans(600, 1)[0].assign(steady=0, refund=0.0)
FEBRUARY = loans(600, 2)[0].assign(steady=0, refund=0.0, application_id=JANUARY["application_id"])


def decided(actions):
    return actions.set_index("application_id").sort_index()[["act", "control"]]


def files(client):
    return {path: path.read_bytes() for path in client.log.folder.rglob("*.parquet")}


def outcomes_by_batch(client, **settings):
    return [point.outcomes for point in client.status(**settings).trend]


def test_the_first_decision_on_a_row_stands(client, store):
    first = decided(client.score(JANUARY, date="2024-01-31", control_share=0.3))
    client.score(FEBRUARY, date="2024-02-29")
    logged, corrected = files(client), JANUARY.copy()
    corrected.loc[3, "credit_score"] = 400
    for table in (JANUARY.iloc[::-1, ::-1], corrected):
        assert decided(client.score(table)).equals(first)
    client.model = store.load(2, [])
    assert decided(client.score(JANUARY, date="2024-03-05", control_share=0.1)).equals(first)
    assert "first decisions stand" in client.message.lines[0]
    assert files(client) == logged
    assert [point.date for point in client.status().trend] == ["2024-01-31", "2024-02-29"]


def test_the_user_can_add_to_a_batch_replace_it_or_call_it_new(client):
    client.score(JANUARY.head(590), date="2024-01-31", control_share=0.3)
    logged = files(client)
    client.score(JANUARY)
    assert [point.rows for point in client.status().trend] == [600]
    assert "control" not in client.score(JANUARY, again="replace")
    assert "control" not in client.log.rows(client.log.batches()[0])
    client.score(JANUARY, again="new", date="2024-02-29", name="crm")
    assert [(p.date, p.file) for p in client.status().trend] == [
        ("2024-01-31", "the table"),
        ("2024-02-29", "crm"),
    ]
    assert files(client).items() > logged.items()


def test_controls_stay_controls_and_leave_the_capacity_full(client, store):
    client.model = store.load(2, [])
    one, two = (decided(client.score(table, control_share=0.2)) for table in (JANUARY, FEBRUARY))
    assert one["act"].sum() == two["act"].sum() == 100
    assert 10 < one["control"].sum() < 45
    assert not (one["control"] & two["act"]).any()
    assert not (two["control"] & one["act"]).any()


def test_a_tie_between_batches_is_refused_until_one_is_named(client):
    client.score(JANUARY, date="2024-01-31")
    client.score(FEBRUARY, date="2024-02-29")
    with pytest.raises(InputError, match=r"2024-02-29.*2024-01-31.*monitoring\.outcomes_for"):
        client.add(JANUARY)
    client.add(JANUARY, outcomes_for="2024-01-31")
    assert outcomes_by_batch(client) == [600, 0]


def test_ids_that_only_one_batch_has_in_full_settle_it(client):
    client.score(JANUARY, date="2024-01-31")
    client.score(FEBRUARY.head(550), date="2024-02-29")
    client.add(JANUARY)
    assert outcomes_by_batch(client) == [600, 0]


def test_repeated_ids_or_none_join_by_position_only_when_told(client, tmp_path):
    twice = JANUARY.assign(application_id=JANUARY.index // 2)
    run = small_run(
        loans(1500)[0].drop(columns="application_id"), data={"id": None}, store=tmp_path / "m"
    )
    run.ship()
    for each in (client, Client(run.model, tmp_path / "other")):
        each.score(twice)
        with pytest.raises(InputError, match=r"monitoring\.by_position"):
            each.add(twice)
        each.add(twice, by_position=True)
        assert each.status().realised.events == twice["default"].sum()


def test_with_no_ids_a_few_shared_risks_do_not_make_two_batches_one(tmp_path):
    def applications(rows, seed):
        table = loans(rows, seed)[0]
        kept = table[["home_ownership", "purpose", "late_payments_2y", "default"]]
        return kept.assign(loss=500 * table["loan_amount_kusd"])

    def acts(actions):
        return actions.sort_values("row")["act"].tolist()

    run = small_run(
        applications(1500, 0),
        data={"id": None, "exclude": "loss"},
        selection={"candidates": ["logistic_l2"]},
        economics={"event_cost": "loss", "false_alarm_cost": 2000},
        store=tmp_path / "m",
    )
    run.ship()
    client, january, february = (
        Client(run.model, tmp_path),
        applications(2000, 1),
        applications(500, 2),
    )
    client.models = tmp_path / "m"
    first = acts(client.score(january))
    assert acts(client.score(february)) == run.model.predict(february).tolist()
    assert acts(client.score(january.head(1900))) == first[:1900]
    assert acts(client.score(january.iloc[::-1])) == first[::-1]
    assert [batch.rows for batch in client.log.batches()] == [2000, 500]


def test_a_file_of_events_alone_needs_a_word_on_the_absent(client):
    client.score(JANUARY)
    events = JANUARY[JANUARY["default"] == 1]
    with pytest.raises(InputError, match=r"monitoring\.absent"):
        client.add(events)
    client.add(events.head(50), absent="no_event")
    client.add(events.iloc[50:][["application_id"]], absent="no_event")
    found = client.status().realised
    assert (found.rows, found.events) == (600, len(events))


def test_outcomes_count_once_they_are_known_to_have_matured(client):
    client.score(JANUARY, date="2024-01-31")
    client.add(JANUARY.assign(default=0), date="2024-02-15")
    assert outcomes_by_batch(client, outcome_days=90) == [0]
    client.add(JANUARY, date="2024-04-30")
    assert client.status(outcome_days=90).realised.events == JANUARY["default"].sum()


def test_outcomes_that_cannot_be_joined_are_refused(client):
    with pytest.raises(InputError, match="No batch has been scored"):
        client.status()
    client.score(JANUARY)
    for outcomes, message in (
        (loans(50, 9)[0], "is in a scored batch"),
        (JANUARY.drop(columns="default"), "need the columns"),
        (JANUARY.assign(default="maybe"), "'maybe'"),
        (pd.concat([JANUARY, JANUARY.assign(default=1 - JANUARY["default"])]), "more than once"),
    ):
        with pytest.raises(InputError, match=message):
            client.add(outcomes)


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: whole[:200] + bytes(900) + whole[1100:]]
)
def test_a_damaged_log_file_is_named_and_blocks_nothing(client, damage):
    client.score(JANUARY, date="2024-01-01")
    (file,) = files(client)
    file.write_bytes(damage(file.read_bytes()))
    client.score(FEBRUARY, date="2024-02-01")
    client.add(FEBRUARY)
    status = client.status()
    assert [point.date for point in status.trend] == ["2024-02-01"]
    assert f"{file} is damaged" in status.notes[-1]

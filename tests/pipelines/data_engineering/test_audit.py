import numpy as np
import pytest

from bakeoff import InputError
from bakeoff.demo import loans
from support import small_run

ROWS = 2000


def planted():
    table = loans(ROWS)[0]
    return table, table["default"].to_numpy(), np.random.default_rng(1)


def decisions(table, **data):
    audit = small_run(table, data=data).audit
    return dict(audit.loc[audit["decision"] != "used", ["column", "decision"]].to_numpy())


def pair_by_difference(y, rng):
    promised = rng.uniform(2, 60, ROWS)
    return {"promised": promised, "taken": promised + np.where(y, 1, -1) * rng.exponential(1, ROWS)}


def pair_by_ratio(y, rng):
    lent = rng.lognormal(9, 1, ROWS)
    return {
        "lent": lent,
        "repaid": lent * np.where(y, rng.uniform(0.6, 0.98, ROWS), rng.uniform(1, 1.2, ROWS)),
    }


def pair_of_categories(y, rng):
    first = rng.integers(2, size=ROWS)
    return {"before": np.array(["a", "b"])[first], "after": np.array(["a", "b"])[first ^ y]}


def pair_of_dates(y, rng):
    due = np.datetime64("2023-01-01") + rng.integers(500, size=ROWS).astype("m8[D]")
    return {
        "due": due,
        "paid": due + (np.where(y, 1, -1) * rng.integers(1, 9, ROWS)).astype("m8[D]"),
    }


LEAKS = {
    "copy": lambda y, rng: {"status": np.where(y, "bad", "good")},
    "gaps": lambda y, rng: {"reason": np.where(y, rng.choice(["x", "z"], ROWS), "")},
    "some gaps": lambda y, rng: {
        "fee": np.where(y & (rng.random(ROWS) < 0.4), rng.random(ROWS), np.nan)
    },
    "usual value": lambda y, rng: {"recovered": y * (rng.random(ROWS) < 0.7) * rng.random(ROWS)},
    "far ahead": lambda y, rng: {"score": 2.1 * y + rng.normal(size=ROWS)},
    **{
        f.__name__: f
        for f in (pair_by_difference, pair_by_ratio, pair_of_categories, pair_of_dates)
    },
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_planted_leak_goes_and_nothing_else(kind):
    table, y, rng = planted()
    leak = LEAKS[kind](y, rng)
    # The sum lent is alike in both outcomes, and the sum repaid is not. Other pairs cannot be told.
    guilty = dict.fromkeys(leak.keys() - {"lent"}, "leak")
    assert decisions(table.assign(**leak)) == {"application_id": "identifier"} | guilty
    assert decisions(table.assign(**leak), keep=list(leak)) == {"application_id": "identifier"}


def test_a_merely_strong_column_stays_with_a_question():
    table, y, rng = planted()
    row = small_run(table.assign(calls=1.4 * y + rng.normal(size=ROWS))).audit.iloc[-1]
    assert (row["decision"], row["strong"]) == ("used", True)
    assert "known at decision time" in row["reason"]


def test_identifiers_constants_and_free_text():
    table, _, rng = planted()
    words = np.array(["the", "client", "called", "about", "a", "late", "fee", "again"])
    extra = {
        "line": np.arange(ROWS) + 1,
        "Surname": [f"Name{k}" for k in rng.integers(300, size=ROWS)],
        "account": rng.choice(10**9, ROWS, replace=False) + 10**9,
        "country": "FR",
        "comment": [" ".join(rng.choice(words, 9)) for _ in range(ROWS)],
        "salary": rng.choice(np.arange(20_000, 99_000), ROWS, replace=False),
        "store_id": rng.integers(40, size=ROWS),
    }
    assert decisions(table.assign(**extra)) == {
        **dict.fromkeys(["application_id", "line", "Surname", "account"], "identifier"),
        "country": "constant",
        "comment": "free text",
    }


@pytest.mark.parametrize("time", [None, "day"])
def test_a_repeating_key_is_the_group_in_every_split(time):
    table, _, rng = planted()
    table = table.assign(
        PatientId=rng.integers(1500, size=ROWS) + 7000, day=rng.integers(99, size=ROWS)
    )
    run = small_run(table, data={"time": time}, selection={"effort": "standard"})
    groups, times = run.development_rows.rows.groups, run.development_rows.rows.times
    assert run.findings.group == "PatientId"
    assert not set(groups) & set(run.test_rows.rows.groups)
    for train, test in (*run.folds.outer, *(fold for folds in run.folds.inner for fold in folds)):
        assert not set(groups[train]) & set(groups[test])
        assert time is None or times[train].max() < times[test].min()
    assert small_run(table, data={"group": False}).findings.group is None


def test_duplicates_stay_on_one_side_unless_they_are_chance():
    table, _, rng = planted()
    doubled = table.iloc[np.append(np.arange(ROWS), np.arange(300))].drop(columns="application_id")
    run = small_run(doubled, data={"id": None})
    assert run.findings.duplicates == 300
    assert (
        len({tuple(row) for row in np.nan_to_num(run.development_rows.X)})
        + len(run.test_rows.cells.drop_duplicates())
        == ROWS
    )
    coarse = table[["default", "purpose", "term_months"]].assign(band=rng.integers(3, size=ROWS))
    assert small_run(coarse, data={"id": None}).development_rows.rows.groups is None


def test_a_clients_holdout_that_parts_duplicates_is_reported():
    table = planted()[0].drop(columns="application_id")
    table = table.iloc[np.append(np.arange(ROWS), np.arange(100))]
    table = table.assign(part=np.where(np.arange(len(table)) >= 1700, "Test", "train"))
    run = small_run(table, data={"id": None}, split={"test_column": "part", "test_value": "test"})
    assert len(run.test_rows.cells) == 400
    assert "100 test rows" in run.findings.warnings[0]


def test_rows_without_an_outcome_are_counted_and_positions_are_the_files():
    table = planted()[0].astype({"default": float})
    table.loc[:9, "default"] = np.nan
    run = small_run(table)
    assert run.findings.without_outcome == 10
    assert (
        run.test_rows.cells["application_id"].tolist()
        == table["application_id"][run.test_rows.positions].tolist()
    )


def test_too_few_events_are_refused_with_the_counts():
    with pytest.raises(InputError, match="4 events and 1,996 other rows"):
        small_run(planted()[0].assign(default=np.arange(ROWS) < 4))["audit"]

"""Leaks that hide in several columns, and honest strong tables that must not be taken for them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import datasets

import worlds
from bakeoff import InputError
from bakeoff.demo import loans
from bakeoff.shipped.store import Store
from support import small_run

ROWS = 2500
TABLE = loans(ROWS)[0]
Y = TABLE["default"].to_numpy()


def repayments(rng):
    lent = rng.lognormal(9, 0.7, ROWS)
    share = np.where(Y, rng.uniform(0.1, 0.9, ROWS), 1)
    part = rng.uniform(0.1, 0.9, ROWS)
    later = {"by_card": lent * share * part, "by_bank": lent * share * (1 - part)}
    return later, {"lent": lent, "installment": lent / 30 * rng.uniform(0.95, 1.05, ROWS)}


def ledger(rng):
    opening, paid_in = rng.normal(0, 1000, (2, ROWS))
    return {"closing": opening + paid_in - 900 * Y + rng.normal(0, 50, ROWS)}, {
        "opening": opening,
        "paid_in": paid_in,
    }


def flags(rng):
    kind = rng.integers(7, size=ROWS)
    return {f"flag_{k}": Y * (kind == k) for k in range(5)}, {}


def noisy_scores(rng):
    return {f"score_{k}": 1.8 * Y + rng.normal(size=ROWS) for k in range(4)}, {}


def parity(rng):
    a, b = rng.integers(3, size=(2, ROWS))
    return {"c": a + b + Y * 0.5 + 0.0}, {"a": a, "b": b}


def one_level(rng):
    return {
        "status": np.where(
            Y & (rng.random(ROWS) < 0.3), "closed", rng.choice(["a", "b", "c"], ROWS)
        )
    }, {}


def a_range(rng):
    return {
        "days": np.where(
            Y & (rng.random(ROWS) < 0.6), rng.uniform(91, 200, ROWS), rng.uniform(0, 90, ROWS)
        )
    }, {}


def product(rng):
    units, price = rng.integers(1, 20, ROWS), rng.uniform(5, 50, ROWS)
    return {"billed": units * price * np.where(Y, 0.55, 1)}, {"units": units, "price": price}


def gaps(rng):
    return {
        f"note_{k}": np.where(Y & (rng.random(ROWS) < 0.12), rng.random(ROWS), np.nan)
        for k in range(4)
    }, {}


def dates(rng):
    start = np.datetime64("2023-01-01") + rng.integers(500, size=ROWS).astype("m8[D]")
    term = rng.choice([90, 180, 360], ROWS)
    last = start + (term * np.where(Y, rng.uniform(0.2, 0.9, ROWS), 1)).astype("m8[D]")
    return {"last_paid": last}, {"start": start, "agreed_days": term}


def flags_with_strays(rng):
    return {f"flag_{k}": rng.random(ROWS) < np.where(Y, 0.3, 0.004) for k in range(4)}, {}


def counters(rng):
    rates = {"reminders": (3, 0.6), "calls": (2.5, 0.5), "letters": (1.8, 0.2), "texts": (4, 1.3)}
    return {name: rng.poisson(np.where(Y, *rate)) for name, rate in rates.items()}, {}


def decisions(table, **data):
    return small_run(table, data=data).audit.set_index("column")["decision"]


@pytest.mark.parametrize(
    "fault",
    [
        repayments,
        ledger,
        flags,
        noisy_scores,
        parity,
        one_level,
        a_range,
        product,
        gaps,
        dates,
        flags_with_strays,
        counters,
    ],
)
def test_a_planted_fault_is_caught_and_its_partners_are_not_blamed(fault):
    later, innocent = fault(np.random.default_rng(1))
    found = decisions(TABLE.assign(**later, **innocent)).drop("application_id")
    assert set(found[found != "used"].index) == set(later)


def spread_out(rng):
    X = rng.normal(size=(ROWS, 16))
    return pd.DataFrame(X).assign(y=rng.random(ROWS) < expit(X @ rng.uniform(1.5, 3, 16)))


def three_drivers(rng):
    X = rng.normal(size=(ROWS, 8))
    return pd.DataFrame(X).assign(y=rng.random(ROWS) < expit(X[:, :3] @ [3, 2.5, 2.5] - 2))


def rare_events(rng):
    X = rng.normal(size=(4 * ROWS, 10))
    return pd.DataFrame(X).assign(y=rng.random(4 * ROWS) < expit(X[:, :7].sum(axis=1) * 1.6 - 9))


def interactions(rng):
    table, risk = worlds.tangled(ROWS, 0)
    return table.assign(y=rng.random(ROWS) < risk**3 / (risk**3 + (1 - risk) ** 3))


def bundled(load, event):
    return lambda rng: (data := load(as_frame=True)).data.assign(y=data.target == event)


HONEST = {f.__name__: f for f in (spread_out, three_drivers, rare_events, interactions)} | {
    "breast_cancer": bundled(datasets.load_breast_cancer, 0),
    "digits": bundled(datasets.load_digits, 8),
    "wine": bundled(datasets.load_wine, 1),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_strong_table_is_not_held(name):
    found = decisions(HONEST[name](np.random.default_rng(2)), target="y", id=None)
    assert not {"held", "leak"} & set(found)


def test_nothing_goes_live_until_each_held_column_is_answered(tmp_path):
    later, _ = noisy_scores(np.random.default_rng(1))
    table, names = TABLE.assign(**later), list(later)
    assert small_run(store=tmp_path).ship() == 1
    for data, held in (({"exclude": names[:2], "keep": names[2]}, names[3:]), ({}, names)):
        run = small_run(table, data=data, store=tmp_path)
        assert (run.ship(), run.summary["held"], run.summary["shipped"]) == (None, held, False)
        assert Store(tmp_path).live() == 1
        assert (
            run.recommendation.split("\n")[2]
            .split("?")[0]
            .endswith(f"`{held[-1]}` known at the moment of deciding")
        )
        assert "Held:" in run.closing_message.lines[-1]
    figures = run.summary["columns"]["questions"][names[0]]
    assert figures["auc_with"] > 0.99 > 0.85 > figures["auc_without"]
    for version, answer in enumerate(("exclude", "keep"), start=2):
        run = small_run(table, data={answer: names}, store=tmp_path)
        assert (run.ship(), run.summary["held"]) == (version, [])


def test_a_column_far_ahead_stays_out_and_is_asked_about(tmp_path):
    run = small_run(
        TABLE.assign(score=2.1 * Y + np.random.default_rng(1).normal(size=ROWS)), store=tmp_path
    )
    assert (run.ship(), run.summary["columns"]["dropped"]["score"]) == (1, "leak")
    with_it = run.summary["columns"]["questions"]["score"]["auc_with"]
    assert with_it > 0.93
    assert "Is `score` known" in run.recommendation
    assert f"{with_it:.3f}" in run.recommendation


@pytest.mark.parametrize("exclude", [[], ["loss"]])
def test_an_amount_from_after_the_outcome_is_refused(exclude):
    table = TABLE.assign(loss=Y * TABLE["loan_amount_kusd"])
    run = small_run(
        table, data={"exclude": exclude}, economics={"event_cost": "loss", "action_cost": 1}
    )
    with pytest.raises(InputError, match=r"economics\.event_cost .* only after"):
        run["audit"]

"""Synthetic tables for the demo clients. Each comes with every row's true risk."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

Generator = Callable[..., tuple[pd.DataFrame, np.ndarray]]


def loans(rows: int = 5000, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Loan applications, a fifth of which default.

    Risk jumps below a credit score of 600, is U-shaped in utilization, and has two interactions:
    debt matters more on low incomes, and a long term more for a small business.
    """
    rng = np.random.default_rng(seed)
    standing = rng.normal(size=rows)
    income = np.round(np.exp(4 + 0.15 * standing + 0.42 * rng.normal(size=rows)), 1)
    score = np.clip(np.round(675 + 40 * standing + 50 * rng.normal(size=rows)), 380, 850)
    debt = np.round(rng.beta(2.2, 4.5, rows), 3)
    utilization = np.round(rng.beta(1.5, 1.9, rows), 3)
    late = rng.poisson(np.exp(-0.8 - 0.4 * standing))
    years = np.round(rng.gamma(1.8, 3.6, rows), 1)
    amount = np.round(np.exp(0.5 * np.log(income) + 0.5 + 0.5 * rng.normal(size=rows)), 1)
    term = rng.choice([24, 36, 60], rows, p=[0.2, 0.5, 0.3])
    home = rng.choice(["rent", "mortgage", "own"], rows, p=[0.45, 0.4, 0.15])
    purposes = ["debt_consolidation", "car", "home_improvement", "small_business", "other"]
    purpose = rng.choice(purposes, rows, p=[0.4, 0.18, 0.17, 0.1, 0.15])
    no_years, no_debt = rng.random(rows) < 0.08, rng.random(rows) < 0.04
    risk = expit(
        -3.0
        + 1.4 * (score < 600)
        - 0.006 * (score - 675)
        + 9 * (utilization - 0.42) ** 2
        + 0.45 * np.minimum(late, 4)
        + 1.2 * amount / income
        + np.where(no_debt, 0, (debt - 0.33) * np.where(income < 45, 4.0, 1.5))
        + np.where(no_years, 0.3, -0.05 * (years - 6))
        + 0.3 * (home == "rent")
        + (purpose == "small_business") * np.where(term == 60, 1.3, 0.3)
    )
    table = pd.DataFrame(
        {
            "application_id": [f"A{seed:02d}{number:06d}" for number in range(1, rows + 1)],
            "income_kusd": income,
            "credit_score": score.astype(int),
            "debt_to_income": np.where(no_debt, np.nan, debt),
            "utilization": utilization,
            "late_payments_2y": late,
            "employment_years": np.where(no_years, np.nan, years),
            "loan_amount_kusd": amount,
            "term_months": term,
            "home_ownership": home,
            "purpose": purpose,
            **{f"noise_{k}": np.round(rng.normal(size=rows), 3) for k in (1, 2, 3)},
            "default": (rng.random(rows) < risk).astype(int),
        }
    )
    return table, risk


def deliveries(rows: int = 900, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Food orders, 22% of them late.

    A missing traffic reading means a jam, a missing rating means a new rider, and riders keep
    joining, so later orders have riders that earlier ones lack.
    """
    rng = np.random.default_rng(seed)
    rider = (rng.random(rows) * np.linspace(24, 40, rows)).astype(int)
    pace = np.random.default_rng(1234).normal(0, 0.4, 40)[rider]
    new = rider >= 32
    distance = np.round(rng.gamma(3, 1.5, rows), 1)
    hour = rng.integers(10, 23, rows)
    rush = np.isin(hour, (13, 19, 20))
    weather = rng.choice(["clear", "cloudy", "rain"], rows, p=[0.55, 0.25, 0.2])
    traffic = np.round(np.clip(rng.normal(4 + 2 * rush, 1.8), 0, 10), 1)
    no_traffic = rng.random(rows) < 0.04 + 0.3 * (traffic > 7)
    preparation = np.round(rng.gamma(5, 3.2, rows))
    risk = expit(
        -2.7
        + 0.6 * (distance - 4.5)
        + 0.14 * (preparation - 16)
        + np.where(no_traffic, 1.5, 0.4 * (traffic - 4.5))
        + (weather == "rain") * (0.7 + 0.2 * distance)
        + 0.6 * rush
        + 0.8 * new
        + pace
    )
    table = pd.DataFrame(
        {
            "order_id": [f"D{seed:02d}{number:06d}" for number in range(1, rows + 1)],
            "rider": [f"R{number + 1:02d}" for number in rider],
            "rider_rating": np.where(new, np.nan, np.round(4.3 - 0.6 * pace, 1)),
            "distance_km": distance,
            "hour": hour,
            "weather": weather,
            "traffic_index": np.where(no_traffic, np.nan, traffic),
            "preparation_minutes": preparation.astype(int),
            "items": 1 + rng.poisson(1.6, rows),
            "late": np.where(rng.random(rows) < risk, "yes", "no"),
        }
    )
    return table, risk


def subscribers(rows: int = 8000, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Subscribers on 1 January 2026, 8% of whom leave within 90 days.

    Most of the risk shows only in `subscriber_logs`: recent tickets, late payments, falling use.
    """
    table, risk, _ = subscriptions(rows, seed)
    return table, risk


def subscriber_logs(rows: int = 8000, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Their `invoices` and `tickets`, up to 90 days after that date, when those who leave stop."""
    return subscriptions(rows, seed)[2]


def subscriptions(
    rows: int, seed: int, day: str = "2026-01-01"
) -> tuple[pd.DataFrame, np.ndarray, dict[str, pd.DataFrame]]:
    """The subscribers on that `day`, their true risks, and their logs."""
    rng, today = np.random.default_rng(seed), np.datetime64(day)
    ids = np.array([f"S{seed:02d}{number:06d}" for number in range(1, rows + 1)])
    plan, seats = rng.choice(3, rows, p=[0.5, 0.35, 0.15]), 1 + rng.poisson(1.2, rows)
    charges = np.round(np.array([19, 39, 69])[plan] * seats**0.7, 2)
    tenure = rng.integers(40, 730, rows)

    # Days count from the date of deciding, so the past is negative.
    payer, month = np.nonzero(30 * np.arange(28) < tenure[:, None] + 90)
    issued = 30 * month - tenure[payer]
    is_waning = rng.random(rows) < 0.12
    use = rng.lognormal(0, 0.12, len(payer)) * np.where(is_waning[payer] & (issued >= -90), 0.6, 1)
    is_late = rng.random(len(payer)) < rng.beta(0.6, 4, rows)[payer]
    asker = np.repeat(np.arange(rows), rng.poisson(rng.gamma(1.2, 3, rows) * (tenure + 90) / 365))
    opened = rng.uniform(-tenure[asker], 90)
    topic = rng.choice(["how to", "billing", "outage"], len(asker), p=[0.5, 0.3, 0.2]).astype(
        object
    )

    last_year = (issued >= -365) & (issued < 0)
    risk = expit(
        -3.9
        + 0.6 * np.minimum(np.bincount(asker, (opened >= -90) & (opened < 0), rows), 4)
        + 2.5 * np.bincount(payer, is_late & last_year) / np.bincount(payer, last_year)
        + 1.5 * is_waning
        + 0.7 * (tenure < 150)
        - 0.4 * plan
    )
    churned = rng.random(rows) < risk
    leaves = np.where(churned, rng.integers(90, size=rows), 90)
    topic[churned[asker] & (opened >= 0)] = "cancellation"
    table = {
        "customer_id": ids,
        "plan": np.array(["basic", "plus", "premium"])[plan],
        "seats": seats,
        "monthly_charges": charges,
        "region": rng.choice(["north", "south", "east", "west"], rows),
        "churned": np.where(churned, "yes", "no"),
    }
    invoices = {
        "customer_id": ids[payer],
        "issued": (today + issued).astype(str),
        "amount": np.round(charges[payer] * use, 2),
        "payment": np.where(is_late, "late", "on time"),
    }
    tickets = {
        "customer_id": ids[asker],
        "opened": (today + np.floor(opened * 1440).astype("timedelta64[m]")).astype(str),
        "topic": topic.astype(str),
    }
    logs = {
        "invoices": pd.DataFrame(invoices)[issued < leaves[payer]],
        "tickets": pd.DataFrame(tickets)[opened < leaves[asker]],
    }
    return (
        pd.DataFrame(table),
        risk,
        {name: log.reset_index(drop=True) for name, log in logs.items()},
    )


def members(rows: int = 12_000, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Members of a chain of gyms, a fifth of whom leave within a quarter if nobody acts."""
    rng = np.random.default_rng(seed)
    plan = rng.choice(3, rows, p=[0.45, 0.35, 0.2])
    visits = rng.poisson(rng.gamma(2, 2.6, rows))
    months = np.ceil(rng.gamma(1.6, 12, rows)).astype(int)
    complaints, has_app = rng.poisson(0.3, rows), rng.random(rows) < 0.5
    distance = np.round(rng.gamma(2, 2, rows), 1)
    risk = expit(
        -0.9
        - 0.2 * np.minimum(visits, 10)
        + 0.7 * (months < 7)
        + 0.6 * complaints
        + 0.06 * (distance - 4)
        - 0.2 * plan
    )
    table = {
        "member_id": [f"M{seed:02d}{number:06d}" for number in range(1, rows + 1)],
        "plan": np.array(["off-peak", "standard", "premium"])[plan],
        "monthly_fee": np.array([25, 40, 70])[plan],
        "months_a_member": months,
        "visits_last_month": visits,
        "complaints": complaints,
        "distance_km": distance,
        "uses_app": np.where(has_app, "yes", "no"),
        "left": np.where(rng.random(rows) < risk, "yes", "no"),
    }
    return pd.DataFrame(table), risk


def member_success_rates(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """The share of departures that each action truly prevents.

    An e-mail reaches only those with the app. A call keeps those who still come or who complained,
    and reminds the others that they are paying for nothing.
    """
    is_reachable = (table["visits_last_month"] >= 2) | (table["complaints"] > 0)
    return {
        "email": np.where(table["uses_app"] == "yes", 0.25, 0),
        "call": np.where(is_reachable, 0.55, -0.25),
    }


def member_outcomes(
    table: pd.DataFrame, risk: np.ndarray, actions: pd.DataFrame, seed: int = 0
) -> pd.DataFrame:
    """Who of these `members` left, once they were given the `actions` of `actions.csv`."""
    given = table["member_id"].map(actions.set_index("member_id")["action"])
    for name, rate in member_success_rates(table).items():
        risk = np.where(given == name, risk * (1 - rate), risk)
    left = np.random.default_rng([seed, 1]).random(len(table)) < risk
    return pd.DataFrame({"member_id": table["member_id"], "left": np.where(left, "yes", "no")})


GENERATORS: dict[str, Generator] = {
    "loans": loans,
    "deliveries": deliveries,
    "subscribers": subscribers,
    "members": members,
}
LOG_GENERATORS = {"subscribers": subscriber_logs}

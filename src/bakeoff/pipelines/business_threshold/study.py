"""How the champion's policy stands up: to other assumptions, other thresholds and its capacity."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.economics import Policy
from bakeoff.pipelines.business_threshold.sweep import Book

SUCCESS_RATES = (0.1, 0.25, 0.5, 0.75, 1.0)
COST_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
NEAR_CUT = 0.1  # a row is next to the cut when its risk is within this share of it
BANDS = 400


def describe_policy(book: Book, policy: Policy, swept: pd.DataFrame) -> dict[str, Any]:
    """Facts for `summary.json`, all from out-of-fold rows. Profits are per 1,000 rows."""
    act, amounts = book.act(policy), book.amounts
    everybody = np.ones(len(act), dtype=int)
    best = swept["profit_per_1000"].max()
    near_best = swept.loc[swept["profit_per_1000"] >= 0.99 * best, "threshold"]
    # Every gain is a straight line in the success rate; this is where their sum crosses 0.
    spent = -np.sum(act * replace(amounts, success_rate=0).gain(book.y))
    at_stake = np.sum(act * book.y * amounts.event_cost)
    return {
        "rows": len(act),
        "acted_share": act.mean(),
        "profit_per_1000": book.profit(act)._asdict(),
        "everybody_per_1000": book.profit(everybody).value,
        "at_half_per_1000": book.profit(book.act(replace(policy, threshold=0.5))).value,
        "near_best_thresholds": [near_best.min(), near_best.max()] if best > 0 else None,
        "rows_near_cut": int(_near_cut(book, policy, act).sum()),
        "lowest_success_rate": spent / at_stake if at_stake else None,
        "capacity": _capacity(book, policy, act) if policy.capacity else None,
    }


def _near_cut(book: Book, policy: Policy, act: np.ndarray) -> np.ndarray:
    """Rows whose decision would flip if their risk were a little higher or lower."""
    lower, higher = book.risk * (1 - NEAR_CUT), book.risk * (1 + NEAR_CUT)
    gain = book.amounts.gain
    if act.any() and (policy.pays(book.risk, book.amounts) != act).any():
        last = gain(book.risk)[act].min()
        return (gain(lower) < last) & (gain(higher) >= last)
    return policy.pays(lower, book.amounts) != policy.pays(higher, book.amounts)


def _capacity(book: Book, policy: Policy, act: np.ndarray) -> dict[str, Any]:
    """What the limit costs in a batch, and what one more action would earn, as expected values."""
    turned_away = book.amounts.gain(book.risk)[policy.pays(book.risk, book.amounts) & ~act]
    return {
        "batch_size": book.batch,
        "actions": policy.limit(book.batch),
        "out_of_fold_actions": policy.limit(len(act), book.batch),
        "binds": bool(len(turned_away)),
        "cost_per_batch": turned_away.sum() * book.batch / len(act),
        "one_more_action": turned_away.max(initial=0),
        "lowest_risk_acted_on": book.risk[act].min() if act.any() else None,
    }


def sensitivity(book: Book, policy: Policy) -> pd.DataFrame:
    """For each true success rate and event cost: the policy set for them, and today's kept."""
    kept, assumed = book.act(policy), book.amounts
    rates = {float(np.mean(assumed.success_rate)): assumed.success_rate}
    records = []
    for shown, rate in sorted(
        ({rate: rate for rate in SUCCESS_RATES} | rates).items(), key=lambda r: r[0]
    ):
        for factor in COST_FACTORS:
            amounts = replace(assumed, success_rate=rate, event_cost=assumed.event_cost * factor)
            world = replace(book, amounts=amounts)
            as_assumed = shown in rates and factor == 1
            reset = policy if as_assumed else replace(policy, threshold=amounts.break_even)
            act = world.act(reset)
            profit, if_kept = world.profit(act).value, world.profit(kept).value
            threshold = np.nan if reset.threshold is None else min(reset.threshold, 1)
            records.append(
                (
                    shown,
                    factor,
                    as_assumed,
                    threshold,
                    act.mean(),
                    profit,
                    if_kept,
                    profit - if_kept,
                )
            )
    columns = ["success_rate", "event_cost_factor", "assumed", "threshold", "acted_share"]
    return pd.DataFrame(
        records, columns=[*columns, "profit_per_1000", "profit_if_kept", "lost_if_kept"]
    )


def risk_bands(book: Book, policy: Policy) -> pd.DataFrame:
    """Counts of `rows` and `events` in narrow bands of `risk`, riskiest first, for the page.

    The threshold is a band edge, so at the client's own amounts the bands lose nothing.
    """
    edges = np.quantile(book.risk, np.linspace(0, 1, max(min(BANDS, len(book.y) // 10), 2)))
    edges = np.union1d(edges[1:-1], [policy.threshold or 0])
    band = np.unique(np.searchsorted(edges, book.risk), return_inverse=True)[1]
    rows = np.bincount(band)
    events = np.bincount(band, book.y).astype(int)
    table = pd.DataFrame(
        {"risk": np.bincount(band, book.risk) / rows, "rows": rows, "events": events}
    )
    return table.iloc[::-1].reset_index(drop=True)

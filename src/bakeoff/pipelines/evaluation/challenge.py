"""The new champion against the live model, on test rows that neither trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bakeoff.economics import Amounts, Policy
from bakeoff.errors import InputError
from bakeoff.handoffs import SealedRows
from bakeoff.shipped.store import Store
from bakeoff.stats.performance import Contestant, measure

MIN_CLASS_ROWS = 10


def challenge_live(
    store: Store,
    trust: Sequence[str],
    test: SealedRows,
    risk: np.ndarray,
    priced: tuple[Policy, Amounts, int | None] | None,
) -> dict[str, Any] | None:
    """Paired leads of the new champion, and the advice: `promote`, `keep` or `unknown`.

    None until the client has scored a batch, since until then every run goes live.
    """
    if not store.index()["in_use"] or (version := store.live()) is None:
        return None
    found: dict[str, Any] = {"live_version": version, "advice": "unknown"}
    try:
        live = store.load(None, trust).contents
        typed = live.layout.schema.only(live.layout.inputs).read(test.cells).values
        trained_on = store.trained_on(version)
        hashes = live.layout.fingerprints(trained_on.keys(), test.cells, typed)
    except (InputError, FileNotFoundError) as error:
        return found | {"why": f"The live model cannot score the test rows. {error}"}
    fresh = np.flatnonzero(~np.any([np.isin(hashes[k], trained_on[k]) for k in hashes], axis=0))
    strata = test.strata.take(fresh)
    found["rows"] = len(fresh)
    if min(strata.y.sum(), (1 - strata.y).sum()) < MIN_CLASS_ROWS:
        return found | {"why": f"Only {len(fresh):,} test rows are new to both models: too few."}

    risks = {"new": risk[fresh], "live": live.fitted.risk(live.layout.matrix(typed))[fresh]}
    decisions: dict[str, dict[str, np.ndarray]] = {"new": {}, "live": {}}
    stakes = None
    if priced:
        policy, amounts, batch = priced[0], priced[1].take(fresh), priced[2]
        stakes = amounts.stakes(strata.y)
        # Each acts as it would in use; both are paid at today's amounts.
        in_use = replace(live.policy, terms=policy.terms) if live.policy else policy
        for name, rule in (("new", policy), ("live", in_use)):
            decisions[name][""] = rule.act(risks[name], amounts, batch)
    draws = measure(
        {n: Contestant(risks[n], decisions[n]) for n in risks}, strata.y, stakes, strata.groups
    )
    figures = ["roc_auc", "log_loss", *(["profit_per_1000"] if priced else [])]
    leads = {
        figure: draws["new", figure].minus(draws["live", figure]).estimate() for figure in figures
    }
    gains = [
        (-lead.high, -lead.low) if figure == "log_loss" else lead[1:]
        for figure, lead in leads.items()
    ]
    better, worse = any(low > 0 for low, _ in gains), any(high < 0 for _, high in gains)
    why = {
        (True, False): "The new champion is clearly better.",
        (False, True): "The live model is clearly better.",
        (True, True): "Each is clearly better on one figure.",
        (False, False): "The two cannot be told apart.",
    }[better, worse]
    return found | {
        "advice": "promote" if better and not worse else "keep",
        "why": why,
        "leads": {figure: lead._asdict() for figure, lead in leads.items()},
    }

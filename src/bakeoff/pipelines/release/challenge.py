"""The new champion against the live model, on test rows that neither trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bakeoff.core.errors import InputError
from bakeoff.pipelines.handoffs import AgainstLive, Decision, OpenedRows
from bakeoff.shipped.store import Store
from bakeoff.stats.performance import Contestant, measure

MIN_CLASS_ROWS = 10


def challenge_live(
    store: Store,
    version: int,
    trust: Sequence[str],
    opened: OpenedRows,
    decision: Decision,
    champion: str,
) -> AgainstLive:
    """The new champion's paired leads over the live `version`, and the advice that follows."""
    test = opened.sealed
    try:
        live = store.load(None, trust).contents
        cells, _ = live.layout.derived.only(live.layout.inputs).add_to(test.cells)
        typed = live.layout.schema.only(live.layout.inputs).read(cells).values
        trained_on = store.trained_on(version)
        hashes = live.layout.fingerprints(trained_on.keys(), test.cells, typed)
    except InputError as error:
        return AgainstLive(version, "unknown", f"The live model cannot be tested here. {error}")
    fresh = np.flatnonzero(~np.any([np.isin(hashes[k], trained_on[k]) for k in hashes], axis=0))
    rows = test.rows.take(fresh)
    if rows.rarer_outcome_count < MIN_CLASS_ROWS:
        why = f"Only {len(fresh):,} test rows are new to both models: too few."
        return AgainstLive(version, "unknown", why, len(fresh))

    risks = {"new": opened.risk[fresh], "live": live.fitted.risk(live.layout.matrix(typed))[fresh]}
    decisions: dict[str, dict[str, np.ndarray]] = {"new": {}, "live": {}}
    stakes = None
    if opened.amounts:
        policy, amounts = decision.policies[champion], opened.amounts.take(fresh)
        stakes = amounts.stakes(rows.y)
        # Each acts as it would in use; both are paid at today's amounts.
        in_use = replace(live.policy, terms=policy.terms) if live.policy else policy
        for name, rule in (("new", policy), ("live", in_use)):
            decisions[name][""] = rule.act(
                risks[name], amounts, decision.batch_size, weights=rows.weights
            )
    draws = measure(
        {n: Contestant(risks[n], decisions[n]) for n in risks},
        rows.y,
        stakes,
        rows.groups,
        weights=rows.weights,
    )
    names = ["roc_auc", "log_loss", *(["profit_per_1000"] if stakes else [])]
    leads = {name: draws["new", name].minus(draws["live", name]).estimate() for name in names}
    gains = [
        (-lead.high, -lead.low) if name == "log_loss" else lead[1:] for name, lead in leads.items()
    ]
    better, worse = any(low > 0 for low, _ in gains), any(high < 0 for _, high in gains)
    why = {
        (True, False): "The new champion is clearly better.",
        (False, True): "The live model is clearly better.",
        (True, True): "Each is clearly better on one figure.",
        (False, False): "The two cannot be told apart.",
    }[better, worse]
    advice = "promote" if better and not worse else "keep"
    return AgainstLive(version, advice, why, len(fresh), leads)

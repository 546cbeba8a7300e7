"""The new champion against the live model, on test rows that neither trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bakeoff.core.errors import InputError
from bakeoff.pipelines.handoffs import AgainstLive, Decision, OpenedRows
from bakeoff.policy.allocation import pick
from bakeoff.policy.effects import Effects, measured_gains, with_effects
from bakeoff.shipped.model import Contents
from bakeoff.shipped.store import Store
from bakeoff.stats.intervals import Estimate, mean_estimate
from bakeoff.stats.performance import Contestant, measure
from bakeoff.tables.words import meaning

MIN_CLASS_ROWS = 10


def challenge_live(
    store: Store,
    version: int,
    trust: Sequence[str],
    opened: OpenedRows,
    decision: Decision,
    new: Contents,
) -> AgainstLive:
    """The new champion's paired leads over the live `version`, and the advice that follows."""
    test, policy = opened.sealed, new.policy
    try:
        live = store.load(None, trust).contents
        if live.effect and not new.effect:
            raise InputError("It is from an experiment, and these rows are not.")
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

    X = live.layout.matrix(typed)[fresh]
    if new.effect:
        return _by_measured_gain(version, live, X, new, opened, fresh, decision.batch_size)
    risks = {"new": opened.risk[fresh], "live": live.fitted.risk(X)}
    decisions: dict[str, dict[str, np.ndarray]] = {"new": {}, "live": {}}
    stakes = None
    if opened.amounts and policy:
        amounts = opened.amounts.take(fresh)
        stakes = amounts.stakes(rows.y)
        # Each acts as it would in use; both are paid at today's amounts.
        in_use = policy
        if live.policy and len(live.policy.actions) == len(policy.actions) == 1:
            in_use = replace(live.policy, terms=policy.terms)
        for name, rule in (("new", policy), ("live", in_use)):
            decisions[name][""] = rule.choose(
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
    return _advised(version, len(fresh), leads)


def _by_measured_gain(
    version: int,
    live: Contents,
    X: np.ndarray,
    new: Contents,
    opened: OpenedRows,
    fresh: np.ndarray,
    batch: int | None,
) -> AgainstLive:
    """`X` is the live model's. It decides at today's amounts and limits, by its own effects."""
    policy, old = new.policy, live.policy
    assert new.effect and opened.effects is not None and opened.observed is not None
    assert opened.coverage is not None
    if policy is None or old is None or opened.amounts is None:
        return AgainstLive(version, "unknown", "Without economics there is no gain to compare.")
    rows, amounts = opened.sealed.rows.take(fresh), opened.amounts.take(fresh)
    risk, arms = live.fitted.risk(X), new.effect.arms
    rates = {meaning(each.name): (old.terms | each.terms)["success_rate"] for each in old.actions}
    if live.effect:
        theirs = dict(
            zip(map(meaning, live.effect.arms), live.effect.effects(X, risk), strict=True)
        )
    elif any(isinstance(rate, str) for rate in rates.values()):
        return AgainstLive(version, "unknown", "The live model's success rates differ by row.")
    else:
        theirs = {name: policy.sign * float(rate) * risk for name, rate in rates.items()}
    # An action that has no name, or that the live model lacks.
    otherwise = theirs.get("", np.full(len(risk), np.nan))
    believed = {
        "new": (opened.risk[fresh], opened.effects[:, fresh]),
        "live": (risk, np.array([theirs.get(meaning(arm), otherwise) for arm in arms])),
    }
    observed, coverage = opened.observed[:, fresh], opened.coverage[:, fresh]
    gains = measured_gains(policy, amounts, arms, observed, coverage)
    earned = {}
    for name, (own_risk, effects) in believed.items():
        own = with_effects(policy, amounts, own_risk, Effects(arms, effects))
        earned[name] = pick(gains, policy.choose(own_risk, own, batch, weights=rows.weights))
    lead = mean_estimate(1000 * (earned["new"] - earned["live"]), rows.groups, rows.weights)
    return _advised(version, len(fresh), {"profit_per_1000": lead})


def _advised(version: int, rows: int, leads: dict[str, Estimate]) -> AgainstLive:
    gains = [
        (-lead.high, -lead.low) if name == "log_loss" else (lead.low, lead.high)
        for name, lead in leads.items()
    ]
    better, worse = any(low > 0 for low, _ in gains), any(high < 0 for _, high in gains)
    why = {
        (True, False): "The new champion is clearly better.",
        (False, True): "The live model is clearly better.",
        (True, True): "Each is clearly better on one figure.",
        (False, False): "The two cannot be told apart.",
    }[better, worse]
    advice = "promote" if better and not worse else "keep"
    return AgainstLive(version, advice, why, rows, leads)

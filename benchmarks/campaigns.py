"""Synthetic randomised campaigns with known effects, and what each way of targeting loses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xgboost
from scipy.special import expit

import worlds
from bakeoff import InputError
from bakeoff.parameters import check_parameters
from bakeoff.pipelines.evaluation import effects
from bakeoff.policy.effects import Effects, with_effects
from bakeoff.project.in_memory import MemoryRun

DATA = {"target": "y", "treatment": "arm", "control": "none"}
MONEY = {"event_cost": 1000, "action_cost": 50}  # acting pays from 5 points
FRESH = 10_000  # seeds from here on draw rows that no model trained on

# The points of risk that acting takes off, from the risk and from three columns that carry none.
EFFECTS = {
    "none": lambda risk, a, b, c: 0 * risk,
    "constant": lambda risk, a, b, c: 0.08 + 0 * risk,
    "in proportion to risk": lambda risk, a, b, c: 0.25 * risk,
    "unrelated to risk": lambda risk, a, b, c: 0.1 * expit(2 * a + 1.5 * (b > 0.5) - 0.5),
    "partly harmful": lambda risk, a, b, c: np.where(
        c == "lapsed", -0.08, 0.45 * risk * (a > -0.5)
    ),
}


def campaign(effect, rows, seed, world=worlds.loans):
    """The table, each row's risk if left alone, and what acting takes off it."""
    table, risk = world(rows, seed)
    rng, risk = np.random.default_rng([seed, 2]), 0.1 + 0.75 * risk
    a, b = rng.normal(size=(2, rows)).round(2)
    c = rng.choice(["new", "regular", "lapsed"], rows, p=[0.3, 0.45, 0.25])
    benefit, is_treated = EFFECTS[effect](risk, a, b, c), rng.random(rows) < 0.5
    y = rng.random(rows) < risk - benefit * is_treated
    arm = np.where(is_treated, "call", "none")
    return table.assign(a=a, b=b, c=c, arm=arm, y=y.astype(int)), risk, benefit


def run_on(table, workers=1, **settings):
    usual = {"data": DATA, "economics": MONEY, "compute": {"workers": workers}}
    return MemoryRun(table, check_parameters(usual | settings))


def matrix(run, table):
    layout = run["development_rows"].layout
    return layout.matrix(layout.schema.read(table).values)


def choices(run, table, finalist=None):
    """Whom the champion, or another finalist, acts on."""
    shortlist, X = run["shortlist"], matrix(run, table)
    model = shortlist.finalists[finalist or shortlist.champion]
    policy, risk = run["decision"].policies[shortlist.champion], model.fitted.risk(X)
    found = Effects(model.effect.arms, model.effect.effects(X, risk))
    return policy.choose(risk, with_effects(policy, policy.amounts({}), risk, found)) > 0


def gain(benefit, act):
    """Per 1,000 rows."""
    return 1000 * np.mean(act * (benefit * MONEY["event_cost"] - MONEY["action_cost"]))


def pays(benefit):
    return benefit * MONEY["event_cost"] > MONEY["action_cost"]


def as_numbers(table):
    return pd.get_dummies(table.drop(columns=["arm", "y"]), dtype=float)


def two_boosters(train, fresh):
    """A model for each arm, each stopped early on a fifth of its rows."""
    risks = []
    for arm in ("none", "call"):
        X, y = as_numbers(train)[train["arm"] == arm], train["y"][train["arm"] == arm]
        cut = len(X) // 5
        model = xgboost.XGBClassifier(
            n_estimators=600,
            learning_rate=0.05,
            max_depth=4,
            subsample=0.8,
            early_stopping_rounds=20,
            n_jobs=1,
        )
        model.fit(X[cut:], y[cut:], eval_set=[(X[:cut], y[:cut])], verbose=False)
        risks.append(model.predict_proba(as_numbers(fresh))[:, 1])
    return pays(risks[0] - risks[1])


def development_of(run, table):
    return table.drop(index=run["test_rows"].positions)


def regrets(effect, world, rows, seed):
    """What can be gained per 1,000 rows; what we, two boosters and targeting by risk lose of it;
    and whether our effect differs by row.
    """
    table, *_ = campaign(effect, rows, seed, world)
    fresh, _, benefit = campaign(effect, 50_000, FRESH + seed, world)
    run, most = run_on(table), gain(benefit, pays(benefit))
    acts = (
        choices(run, fresh),
        two_boosters(development_of(run, table), fresh),
        choices(run, fresh, "proportional"),
    )
    by_row = run["shortlist"].champion not in ("constant", "baseline")
    return [most, *(most - gain(benefit, act) for act in acts), by_row]


def is_admitted(run):
    """The audit refuses a truly random campaign about once in 250 times."""
    try:
        run["development_rows"]
    except InputError:
        return False
    return True


def recommended(rows, settings, seed):
    """With no effect, and an action so cheap that any sign of one would pay."""
    cheap = {"event_cost": 1000, "action_cost": 1}
    run = run_on(campaign("none", rows, seed)[0], economics=cheap, **settings)
    return (
        is_admitted(run)
        and run["shortlist"].has_model
        and run["decision"].facts.out_of_fold.acted_share > 0
    )


def covered(effect, rows, test_rows, draws, seed, **settings):
    """Freeze one policy; how often do intervals on new test rows hold its true value?

    Where that policy acts on nobody, its interval is a point, so acting on all is judged instead.
    """
    run = run_on(campaign(effect, rows, seed)[0], **settings)
    fresh, _, benefit = campaign(effect, 300_000, FRESH + seed)
    act, X, decision = choices(run, fresh), matrix(run, fresh), run["decision"]
    act = act if act.any() else ~act
    truth, champion = gain(benefit, act), run["shortlist"].champion
    every = replace(
        run["test_rows"].rows, y=fresh["y"].to_numpy(), arms=(fresh["arm"] == "call").to_numpy(int)
    )
    every = replace(every, groups=None, blocks=0 * every.y, chances=np.full((len(fresh), 2), 0.5))
    trial, hits = effects.Trial.of(run["shortlist"], X, every), []
    for draw in range(draws):
        own = np.random.default_rng([seed, draw]).choice(len(fresh), test_rows, replace=False)
        drawn = replace(
            trial,
            rows=every.take(own),
            observed=trial.observed[:, own],
            coverage=trial.coverage[:, own],
        )
        amounts = decision.policies[champion].amounts({})
        found = effects.values(drawn, decision, amounts, {champion: act[own].astype(int)})[0]
        _, low, high = found[champion, "profit_per_1000"]
        hits.append(low <= truth <= high)
    return np.mean(hits)


def claim_holds(effect, rows, seed):
    """A whole run: whether the interval that it reports holds the true value of its policy."""
    run = run_on(campaign(effect, rows, seed)[0], selection={"effort": "quick"})
    if not is_admitted(run):
        return np.nan
    fresh, _, benefit = campaign(effect, 100_000, FRESH + seed)
    act = choices(run, fresh)
    _, low, high = run["test_results"].estimates[run["shortlist"].champion, "profit_per_1000"]
    return low <= gain(benefit, act) <= high if act.any() else np.nan

"""Seeded simulations of bakeoff's own claims: `python benchmarks/claims.py [NAME ...]`."""

import sys
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import TunedThresholdClassifierCV

import campaigns
import contests
import sampling
import textbook
import worlds
import years
from bakeoff.engine.pool import run_tasks
from bakeoff.parameters import Compute, check_parameters
from bakeoff.pipelines.evaluation.contest import line_up
from bakeoff.project.in_memory import MemoryRun
from bakeoff.shipped.profile import profile
from bakeoff.stats.drift import find_shifts
from bakeoff.stats.performance import Stakes, measure

DATA = {"target": "y"}
MONEY = {"event_cost": 8000, "false_alarm_cost": 1200}
FRESH = 10_000  # seeds from here on draw rows that no model trained on


def run_on(table, **settings):
    """The training graph, which goes only as far as the datasets that a claim asks for."""
    return MemoryRun(table, check_parameters({"compute": {"workers": 1}} | settings))


def champions_risk(run, table):
    layout = run["development_rows"].layout
    return run["shortlist"].winner.fitted.risk(layout.matrix(layout.schema.read(table).values))


def repeat(trial, runs, workers=None):
    """`trial(seed)` for each seed, on all cores."""
    tasks = [partial(_call, trial, seed) for seed in range(runs)]
    found = dict(run_tasks(tasks, None, Compute(workers=workers)))
    return np.array([found[seed] for seed in range(runs)], dtype=float)


def _call(trial, seed, _):
    return trial(seed)


def true_auc(risk, score):
    """The AUC over endless rows like these: each counts as an event by its true risk."""
    y = np.repeat([1, 0], len(risk))
    return roc_auc_score(y, np.tile(score, 2), sample_weight=np.append(risk, 1 - risk))


def verdicts(runs=200):
    """Seeds below 3,000 were used in setting the test's constants."""
    for design in contests.DESIGNS:
        for learner, depth in (("linear models", 0), ("trees of depth 12", 12)):
            rates = repeat(partial(contests.equal_called_worse, design, depth, 1250), runs)
            for metric, rate in zip(contests.METRICS, rates.mean(axis=0), strict=True):
                yield f"7 equal {learner}, {design}, {metric}: one called worse", rate


def power(runs=200):
    for depth in contests.GAP_WEIGHTS:
        gap = repeat(partial(contests.true_gap, depth, 5000), 40).mean()
        yield f"the true gap at depth {depth}", gap
    cases = [("two repeats", 0, 2500), *((design, 0, 5000) for design in contests.DESIGNS)]
    for design, depth, rows in [*cases, ("two repeats", 4, 5000)]:
        rates = repeat(partial(contests.gap_found, design, depth, rows), runs).mean(axis=0)
        for metric, rate in zip(contests.METRICS, rates, strict=True):
            yield f"found among 9 of depth {depth}, {design}, {rows:,} rows, {metric}", rate


def covered(world, test_rows, draws, seed):
    """Freeze one model and policy; how often do intervals on new test rows hold the truth?"""
    selection = {"candidates": ["logistic_l2"], "effort": "quick"}
    run = run_on(world(3000, seed)[0], data=DATA, selection=selection, economics=MONEY)
    policy = run["decision"].policies["logistic_l2"]
    amounts = policy.amounts({})
    table, risk = world(400_000, FRESH + seed)
    score, y = champions_risk(run, table), table["y"].to_numpy()
    truth = {
        "roc_auc": true_auc(risk, score),
        "profit_per_1000": 1000 * np.mean(policy.choose(score, amounts) * amounts.gain(risk)),
    }
    hits = []
    for draw in range(draws):
        # Whole groups are consecutive rows, so the test rows are drawn in runs of five.
        starts = np.random.default_rng([seed, draw]).choice(
            len(y) // 5, test_rows // 5, replace=False
        )
        rows = (5 * starts[:, None] + np.arange(5)).ravel()
        groups = table[run["findings"].group].to_numpy()[rows] if run["findings"].group else None
        model = line_up({"logistic_l2": score[rows]}, run["decision"], amounts)["logistic_l2"]
        found = measure({"": model}, y[rows], Stakes(amounts.gain(y[rows]), y[rows]), groups, draw)
        estimates = {name: found["", name].estimate() for name in truth}
        hits.append([e.low <= truth[name] <= e.high for name, e in estimates.items()])
    return np.mean(hits, axis=0)


def coverage():
    for world in (worlds.loans, worlds.deliveries, worlds.straight, worlds.patients):
        for rows in (200, 1000):
            auc, profit = repeat(partial(covered, world, rows, 250), 4).mean(axis=0)
            yield f"{world.__name__}, {rows:,} test rows: AUC covered", auc
            yield f"{world.__name__}, {rows:,} test rows: profit covered", profit


def recommended(rows, selection, seed):
    return run_on(worlds.noise(rows, FRESH + seed)[0], data=DATA, selection=selection)[
        "shortlist"
    ].has_model


def noise():
    for rows, effort, runs in (
        (150, "standard", 100),
        (1000, "standard", 60),
        (1000, "quick", 100),
    ):
        rate = repeat(partial(recommended, rows, {"effort": effort}), runs).mean()
        yield f"pure noise, {rows:,} rows, {effort}: a model recommended", rate


def _profit(y, act, event_cost, false_alarm_cost):
    return np.sum(act * (y * event_cost - (1 - y) * false_alarm_cost))


def regrets(world, money, seed, rows=5000):
    """Profit per 1,000 rows lost against acting on the true risk: ours, then the textbook's."""
    table, _ = world(rows, seed)
    run = run_on(table, data=DATA, economics=money)
    development = table.drop(index=run["test_rows"].positions)
    y = development.pop("y")
    tuned = textbook.search("xgboost").fit(development, y).best_estimator_
    recipe = TunedThresholdClassifierCV(tuned, scoring=make_scorer(_profit, **money)).fit(
        development, y
    )

    fresh, risk = world(100_000, FRESH + seed)
    policy = run["decision"].policies[run["shortlist"].champion]
    gain = policy.amounts({}).gain(risk)
    decisions = (
        policy.choose(champions_risk(run, fresh), policy.amounts({})),
        recipe.predict(fresh.drop(columns="y")),
    )
    return [1000 * np.mean(np.maximum(gain, 0) - act * gain) for act in decisions]


REGRET_WORLDS = (
    (worlds.loans, MONEY),
    (worlds.deliveries, {"event_cost": 200, "false_alarm_cost": 5}),
    (worlds.straight, MONEY),
    (worlds.tangled, {"event_cost": 1000, "false_alarm_cost": 400}),
)


def regret():
    for world, money in REGRET_WORLDS:
        ours, theirs = repeat(partial(regrets, world, money), 10).mean(axis=0)
        yield (
            f"{world.__name__}: regret over the textbook's ({ours:,.0f} against {theirs:,.0f})",
            ours / theirs,
        )


def alarms(world, rows, shift, draws, seed):
    """How often a batch raises an alarm. `shift` moves one number, in deviations."""
    run = run_on(
        world(5000, seed)[0],
        data=DATA,
        selection={"candidates": ["logistic_l2"], "effort": "quick"},
    )
    layout, fitted = run["development_rows"].layout, run["shortlist"].winner.fitted
    profiles = [
        *map(profile, run["development_rows"].X.T, layout.levels),
        profile(champions_risk(run, run["test_rows"].cells)),
    ]
    moved = np.flatnonzero(layout.levels == 0)[1]
    pool = layout.matrix(
        layout.schema.read(world(max(2 * rows, 50_000), FRESH + seed)[0]).values
    ).copy()
    pool[:, moved] += shift * np.nanstd(pool[:, moved])
    pool = np.column_stack([pool, fitted.risk(pool)])
    raised = []
    for draw in range(draws):
        batch = pool[np.random.default_rng(draw).choice(len(pool), rows, replace=False)]
        shifts = find_shifts(
            [(p.counts, p.count(v)) for p, v in zip(profiles, batch.T, strict=True)]
        )
        raised.append(shifts[moved].drifted if shift else any(s.drifted for s in shifts))
    return np.mean(raised)


def drift():
    for world in (worlds.loans, worlds.deliveries, worlds.wide):
        for rows, draws in ((100, 200), (1000, 100), (10_000, 20), (100_000, 5)):
            rate = repeat(partial(alarms, world, rows, 0, draws), 10).mean()
            yield f"{world.__name__}, calm batches of {rows:,}: false alarm", rate
        rate = repeat(partial(alarms, world, 1000, 0.5, 100), 10).mean()
        yield f"{world.__name__}, half a sigma in 1,000 rows: caught", rate


def monitoring(models=24, first_seed=100):
    """Seeds below 100 were used in setting the verdicts' limits."""
    for world in years.WORLDS:
        tasks = [partial(_call, partial(years.trial, world), first_seed + k) for k in range(models)]
        found = pd.DataFrame([result for _, result in run_tasks(tasks, None, Compute())])
        for name, rate in found.mean().items():
            yield f"{world.__name__}: {name}", rate


def _gains(declared, seed):
    claimed, truth = sampling.claimed_gain(declared, 20_000, {"effort": "quick"}, 100 + seed)
    return claimed.low <= truth <= claimed.high, claimed.value, truth


def samples():
    for declared in ("weight", "event_rate"):
        for rows in (200, 1000):
            auc, profit = repeat(partial(sampling.covered, declared, rows, 250), 4).mean(axis=0)
            yield f"by {declared}, {rows:,} test rows: AUC covered", auc
            yield f"by {declared}, {rows:,} test rows: profit covered", profit
    for declared, runs in (("weight", 20), ("event_rate", 20), ("nothing", 4)):
        hit, claimed, truth = repeat(partial(_gains, declared), runs).mean(axis=0)
        yield (
            f"subscribers by {declared}: gain covered ({claimed:,.0f} claimed, {truth:,.0f} true)",
            hit,
        )


def effects(first_seed=2000):
    """Seeds below 2,000 were used in designing the learners."""
    for world in (worlds.loans, worlds.straight):
        totals = np.zeros(4)
        for effect in campaigns.EFFECTS:
            trial = partial(_later, partial(campaigns.regrets, effect, world, 20_000), first_seed)
            most, ours, boosters, by_risk, by_row = repeat(trial, 6).mean(axis=0)
            totals += most, ours, boosters, by_risk
            yield (
                f"{world.__name__}, {effect}: regret over two boosters' (of {most:,.0f} we lose "
                f"{ours:,.0f}, they {boosters:,.0f}, by risk {by_risk:,.0f}; by row in "
                f"{by_row:.0%})",
                ours / boosters,
            )
        for name, lost in zip(
            ("we lose", "two boosters lose", "by risk loses"), totals[1:], strict=True
        ):
            yield f"{world.__name__}, all five: the share of the gain that {name}", lost / totals[0]


def effect_intervals(first_seed=2000):
    quick = {"selection": {"effort": "quick"}}
    for effect in campaigns.EFFECTS:
        for rows in (500, 4000):
            trial = partial(campaigns.covered, effect, 10_000, rows, 250, **quick)
            yield (
                f"{effect}, {rows:,} test rows: value covered",
                repeat(partial(_later, trial, first_seed), 4).mean(),
            )
    trial = partial(_later, partial(campaigns.claim_holds, "partly harmful", 10_000), first_seed)
    yield "whole runs, partly harmful: value covered", np.nanmean(repeat(trial, 120))


def no_effect(first_seed=2000):
    for rows, effort, runs in (
        (2000, "standard", 60),
        (2000, "quick", 200),
        (20_000, "quick", 60),
    ):
        trial = partial(campaigns.recommended, rows, {"selection": {"effort": effort}})
        yield (
            f"{rows:,} rows, {effort}: acting recommended",
            repeat(partial(_later, trial, first_seed), runs).mean(),
        )


def _later(trial, first_seed, seed):
    return trial(first_seed + seed)


CLAIMS = {
    claim.__name__: claim
    for claim in (
        *(verdicts, power, coverage, noise, regret, drift, monitoring, samples),
        *(effects, effect_intervals, no_effect),
    )
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CLAIMS:
        print(f"\n{name}")
        for label, value in CLAIMS[name]():
            print(f"  {value:6.3f}  {label}", flush=True)

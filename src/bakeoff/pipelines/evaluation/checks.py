"""Method checks: each has a stable code and is `passed`, `failed` or `not applicable`."""

import numpy as np

from bakeoff.core.errors import listed
from bakeoff.core.rows import Rows, evenly_spaced
from bakeoff.pipelines.handoffs import Check, Development, Results, Shortlist
from bakeoff.stats.intervals import Estimate, Z
from bakeoff.stats.metrics import metric_title

MIN_DEVELOPMENT_EVENTS, MIN_TEST_EVENTS = 100, 25
SWEPT_ROWS, SWEPT_VALUES = 100, 50
# Risks are off where chance does not explain it, and the gap is this share of the rarer outcome.
CALIBRATION_ALPHA, CALIBRATION_GAP = 0.01, 0.1
SATURATED = 0.001
# Near-certain risks are unearned where, less a few rows, they are wrong several times too often.
UNLUCKY_ROWS, OVERCONFIDENT = 3, 3
STATUS = {True: "passed", False: "failed", None: "not applicable"}


def _check(title: str, passed: bool | None, detail: str) -> Check:
    return Check(title, STATUS[passed], detail)


def _on_test(shortlist: Shortlist, results: Results, name: str) -> Estimate:
    """The measure that the candidates were compared by."""
    metric = shortlist.leaderboard.loc[name, "metric"]
    return results.estimates[name, "profit_per_1000" if metric == "profit" else metric]


def agrees_with_cv(shortlist: Shortlist, results: Results, name: str) -> bool:
    """Whether the test and cross-validation lie within their joint noise."""
    cv, test = shortlist.leaderboard.loc[name], _on_test(shortlist, results, name)
    return bool(abs(test.value - cv["mean"]) <= Z * np.hypot(test.error, cv["error"]) + 1e-9)


def run_checks(shortlist: Shortlist, results: Results, development: Rows) -> dict[str, Check]:
    if development.arms is not None:
        return _of_experiment(shortlist, results, development)
    of_the_run = {
        "test_once": _opened_once(results),
        "beats_baseline": _beats_baseline(shortlist, results),
        "enough_events": _enough_events(development.rarer_outcome_count, results),
    }
    of_the_model = {
        "test_agrees": _agrees(shortlist, results),
        "calibrated": _calibrated(results),
        "unsaturated": _unsaturated(shortlist, development.take(shortlist.held_out)),
        "inside_grid": _inside_grid(shortlist),
    }
    if not shortlist.has_model:
        of_the_model = {
            code: _check(check.title, None, "No model is shipped.")
            for code, check in of_the_model.items()
        }
    return of_the_run | of_the_model


def directions_hold(shortlist: Shortlist, development: Development) -> dict[str, Check]:
    """Each feature with a direction is moved through its range on real rows, with the rest held."""
    rules, X = development.layout.rules, development.X
    if not (rules.has_directions and shortlist.has_model):
        return {}
    rows, against = X[evenly_spaced(len(X), at_most=SWEPT_ROWS)], []
    for k in np.flatnonzero(rules.directions).tolist():
        is_code = np.isin(X[:, k], np.array(rules.codes_of(k), dtype=np.float32))
        values = X[~np.isnan(X[:, k]) & ~is_code, k]
        grid = np.unique(np.quantile(values, np.linspace(0, 1, SWEPT_VALUES), method="nearest"))
        swept = rows.repeat(len(grid), axis=0)
        swept[:, k] = np.tile(grid, len(rows))
        steps = np.diff(shortlist.winner.fitted.risk(swept).reshape(len(rows), -1), axis=1)
        if (rules.direction(k) * steps < -1e-12).any():
            against.append(development.layout.features[k].name)
    detail = (
        f"On {len(rows)} rows, each moved through the column's range, the risk never turns the "
        "wrong way."
    )
    return {
        "directions": _check(
            "The directions hold",
            not against,
            f"The risk turns in {listed(against)}." if against else detail,
        )
    }


def _of_experiment(shortlist: Shortlist, results: Results, development: Rows) -> dict[str, Check]:
    fewest = min(
        development.take(among & (development.arms == arm)).rarer_outcome_count
        for number, among in enumerate(development.comparable, start=1)
        for arm in (0, number)
    )
    effects, qini = results.tables["average_effects"], results.estimates[shortlist.champion, "qini"]
    is_borne_out = bool(qini.low > 0 or (effects["low"] > 0).any() or (effects["high"] < 0).any())
    shown = "The development rows show one, " + (
        "and so do all rows together." if is_borne_out else "but the test does not bear it out."
    )
    checks = {
        "test_once": _opened_once(results),
        # A run that fails this one is refused by the audit.
        "arms_random": _check(
            "The arms look random", True, "No column, alone or with the others, tells a row's arm."
        ),
        "beats_baseline": _check(
            "Acting has an effect",
            shortlist.has_model and is_borne_out,
            shown if shortlist.has_model else "The development rows show none beyond chance.",
        ),
        "enough_events": _check(
            "Enough events",
            fewest >= MIN_DEVELOPMENT_EVENTS,
            f"In development, the thinnest side of a comparison has the rarer outcome {fewest:,} "
            f"times; {MIN_DEVELOPMENT_EVENTS} is the least for firm figures.",
        ),
    }
    if shortlist.has_model:
        checks |= {"test_agrees": _agrees(shortlist, results), "calibrated": _calibrated(results)}
    return checks


def _enough_events(development: int, results: Results) -> Check:
    test = min(results.events, results.rows - results.events)
    return _check(
        "Enough events",
        development >= MIN_DEVELOPMENT_EVENTS and test >= MIN_TEST_EVENTS,
        f"The rarer outcome occurs {development:,} times in development and {test:,} in the "
        f"test; {MIN_DEVELOPMENT_EVENTS} and {MIN_TEST_EVENTS} are the least for firm figures.",
    )


def _opened_once(results: Results) -> Check:
    once = max(results.met) == 1
    champions = f"{results.met.champions} champion{'s' * (results.met.champions != 1)}"
    policies = f"{results.met.policies} polic{'y' if results.met.policies == 1 else 'ies'}"
    detail = (
        "No other champion or policy has met these test rows."
        if once
        else f"These test rows have met {champions} and {policies}; choosing among them by test "
        "figures would flatter the winner."
    )
    if not results.ledger_is_whole:
        lost = "The test ledger was lost and rebuilt, so earlier looks may be missing from it."
        return _check(
            "Test opened once", None if once else False, lost if once else f"{detail} {lost}"
        )
    return _check("Test opened once", once, detail)


def _beats_baseline(shortlist: Shortlist, results: Results) -> Check:
    confirmed = shortlist.has_model and results.estimates[shortlist.champion, "roc_auc"].low > 0.5
    detail = (
        "It does in cross-validation, and the test confirms it."
        if confirmed
        else "It does in cross-validation, but the test does not confirm it."
        if shortlist.has_model
        else "No candidate clearly does in cross-validation."
    )
    return _check("Beats the baseline", confirmed, detail)


def _agrees(shortlist: Shortlist, results: Results) -> Check:
    name = shortlist.champion
    metric, cv = shortlist.leaderboard.loc[name, ["metric", "mean"]]
    agrees, test = agrees_with_cv(shortlist, results, name), _on_test(shortlist, results, name)
    number = {"profit": ",.0f", "qini": ".1f"}.get(metric, ".3f")
    detail = (
        f"The test gives {metric_title(metric)} {test.value:{number}} "
        f"and cross-validation {cv:{number}}: {'within' if agrees else 'further apart than'} their "
        "noise."
    )
    return _check("Test agrees with cross-validation", agrees, detail)


def _calibrated(results: Results) -> Check:
    found = results.agreement
    rarer = min(found.observed, 1 - found.observed)
    off = found.p_value < CALIBRATION_ALPHA and found.gap > CALIBRATION_GAP * rarer
    detail = (
        f"On the test rows the mean risk is {found.predicted:.1%} and the event rate "
        f"{found.observed:.1%}; band by band they differ by {100 * found.gap:.1f} points"
        f"{', more than chance explains' if off else ''}."
    )
    return _check("Probabilities are calibrated", not off, detail)


def _unsaturated(shortlist: Shortlist, rows: Rows) -> Check:
    """Near-certain scores are fine if earned, until they are so many that they rank nothing."""
    risk = shortlist.winner.risk
    doubt = np.minimum(risk, 1 - risk)
    extreme = doubt < SATURATED
    is_wrong, weights = extreme & ((risk > 0.5) != rows.y), rows.all_weights
    wrong = int(is_wrong.sum())
    expected = weights @ (doubt * extreme)
    beyond_bad_luck = (1 - UNLUCKY_ROWS / max(wrong, UNLUCKY_ROWS)) * (weights @ is_wrong)
    unearned = beyond_bad_luck > OVERCONFIDENT * expected
    detail = f"No out-of-fold risk is below {SATURATED:.1%} or above {1 - SATURATED:.1%}."
    if extreme.any():
        detail = (
            f"{extreme.sum():,} out-of-fold risks ({extreme.mean():.0%}) are below {SATURATED:.1%} "
            f"or above {1 - SATURATED:.1%}; {wrong:,} of those proved wrong."
        )
    return _check(
        "Scores are not saturated",
        not unearned and bool(extreme.mean() < 0.5),
        detail,
    )


def _inside_grid(shortlist: Shortlist) -> Check:
    title, edges = "Best setting is inside its grid", shortlist.winner.grid_edges
    if edges is None:
        return _check(title, None, "No setting was searched over three or more values.")
    detail = f"At an edge, where a wider grid might do better: {', '.join(edges)}."
    return _check(title, not edges, detail if edges else "No chosen value is at an edge.")

"""The recommendation, written from the summary alone, in at most 500 words."""

import math
from collections.abc import Iterator

from bakeoff.core.pages import percent
from bakeoff.models.catalogue import BLEND, MADE
from bakeoff.pipelines.handoffs import Trend
from bakeoff.pipelines.reporting import of_approval, of_experiment
from bakeoff.pipelines.reporting.decision import advice, decision
from bakeoff.pipelines.reporting.of_actions import action_points, assumed_rates
from bakeoff.pipelines.reporting.points import MAY, MUST, SHOULD, Point
from bakeoff.pipelines.reporting.vocabulary import Vocabulary, as_markdown, capital, names, quoted
from bakeoff.stats.intervals import Estimate
from bakeoff.stats.metrics import metric_title

MAX_WORDS = 500
JUMP_AUC, JUMP_SHARE = 0.02, 0.4  # the share is of the way to an AUC of 1


def sections(say: Vocabulary) -> dict[str, list[Point]]:
    has_model = say.summary.has_model
    if experiment := say.summary.experiment:
        return {
            "Evidence": list(of_experiment.evidence(say, experiment)),
            "Trade-offs": list(of_experiment.trade_offs(say, experiment)),
            "Risks": list(_risks(say)),
            "Next steps": list(_next_steps(say)),
            "What the model cannot decide": list(of_experiment.limits(say)),
        }
    return {
        "Evidence": [
            *_comparison(say),
            *(_test(say) if has_model else ()),
            *_tested_on(say),
            *_over_time(say),
        ],
        "Trade-offs": [*_trade_offs(say), *of_approval.cost_of_directions(say)],
        "Risks": list(_risks(say)),
        "Next steps": list(_next_steps(say)),
        "What the model cannot decide": list(_limits(say)),
    }


def heading(say: Vocabulary) -> str:
    title = say.summary.words.title
    return f"Recommendation: {' '.join(title.split())}" if title else "Recommendation"


def markdown(say: Vocabulary) -> str:
    parts = sections(say)
    source, model = say.summary.words.source, say.summary.model
    footer = [f"Model: version {model.version}."] if model.version else []
    footer += [f"Data: {source}."] if source else []
    while True:
        lines = [f"# {as_markdown(heading(say))}", "", as_markdown(" ".join(decision(say)))]
        for title, points in parts.items():
            lines += ["", f"## {title}", "", *(f"- {as_markdown(point.text)}" for point in points)]
        lines += ["", as_markdown(" ".join(footer))] if footer else []
        text = "\n".join(lines) + "\n"
        spare = [(p.rank, len(p.text), t, p) for t, points in parts.items() for p in points[1:]]
        if len(text.split()) <= MAX_WORDS or not spare:
            return text
        *_, title, point = max(spare)
        parts[title].remove(point)


def _comparison(say: Vocabulary) -> Iterator[Point]:
    s, chosen = say.summary, say.summary.selection
    board, champion, best = chosen.candidates, s.champion, s.best
    fitted = [name for name, row in board.items() if row.verdict != "failed" and name != "baseline"]
    metric = metric_title(chosen.metric)
    where = f"{chosen.outer_folds} shared folds of {chosen.compared_rows:,} {say.rows}"
    if champion == "baseline":
        top = next(name for name in fitted if name not in chosen.ruled_out)
        yield Point(
            f"On {where}, the best of them, {say.title(top)}, had {metric} "
            f"{say.score(board[top].mean)} against the baseline's "
            f"{say.score(board['baseline'].mean)}: no more of a lead than chance gives."
        )
        return
    among = f"Among {len(fitted)} models" if len(fitted) > 1 else "As the only model"
    text = f"{among} on {where}, it had {metric} {say.score(board[champion].mean)}"
    rivals = [
        n
        for n in fitted
        if n not in (champion, best, *chosen.ruled_out) and board[n].verdict != "worse"
    ]
    leader = f"{capital(say.title(best))} scored best ({say.score(board[best].mean)})"
    if champion != best:
        why = {
            "simplest": "but the two are tied, so the simpler one wins",
            "steadier": "but by no more than luck gives, and a blend is steadier",
            "money": "but clearly earns less than a model that is as good",
            "constraint": f"but {chosen.ruled_out.get(best)}",
            "rubric": "but ranks lower on the readiness rubric",
        }[chosen.reason]
        yield Point(f"{text}. {leader}, {why}.")
        if champion in chosen.profit_differences and chosen.reason != "money":
            yield Point(_price(say, chosen.profit_differences[champion]))
    elif len(fitted) > 1 and all(board[n].verdict in ("worse", "best") for n in fitted):
        yield Point(f"{text}, clearly ahead of all others.")
    else:
        yield Point(f"{text}{', the best' if rivals else ''}.")
    if tied := [name for name in rivals if board[name].tied]:
        yield Point(
            f"{'Also tied' if champion != best else 'Tied'} with the best: {say.titles(tied)}."
        )
    close = [name for name in rivals if board[name].difference >= -chosen.margin]
    if poorer := [name for name in close if name not in tied]:
        yield Point(f"Close in {metric}, but clearly earning less: {say.titles(poorer)}.")
    if unclear := [name for name in rivals if name not in close]:
        yield Point(f"Behind, but too close to call worse: {say.titles(unclear)}.", SHOULD)


def _price(say: Vocabulary, difference: Estimate) -> str:
    """What choosing the champion over the best scorer costs."""
    choice = "simplicity" if say.summary.selection.reason == "simplest" else "that choice"
    if difference.value >= 0:
        return f"In cross-validation, {choice} cost nothing: it earned at least as much."
    price = Estimate(-difference.value, -difference.high, -difference.low)
    return (
        f"In cross-validation, the price of {choice} was {say.money(price.value)} per 1,000 "
        f"{say.rows} (95% interval: {say.money_range(price)})."
    )


def _test(say: Vocabulary) -> Iterator[Point]:
    s = say.summary
    auc, top = s.test["roc_auc"], s.test["capture_at_20"]
    agrees = s.checks["test_agrees"].status == "passed"
    yield Point(
        f"On the test, ROC AUC was {auc.value:.3f} (95% interval {auc.low:.3f} to "
        f"{auc.high:.3f}; chance is 0.5)" + (", in line with cross-validation." if agrees else ".")
    )
    if s.policy:
        yield Point(
            f"The {s.words.riskiest} 20% of {say.rows} held {percent(top.value)} of the "
            f"{say.events}.",
            MAY,
        )
    if s.incumbent:
        lead = s.incumbent.champion_lead
        auc = lead["roc_auc"]
        text = (
            f"Against the present rule, ROC AUC differs by {auc.value:+.3f} ({auc.low:+.3f} "
            f"to {auc.high:+.3f})"
        )
        if profit := lead.get("profit"):
            text += f" and profit by {say.money(profit.value)} ({say.money_range(profit)})"
        verdict = "better" if auc.low > 0 else "worse" if auc.high < 0 else "no clearly better"
        yield Point(f"{text}: the model ranks {verdict}.")
        yield from of_approval.swaps(say)
    if s.columns.screened:
        yield Point(
            f"The table is wide, so the models saw only the {len(s.columns.screened)} features "
            "that showed a sign of mattering.",
            SHOULD,
        )
    if s.columns.leading:
        yield Point(f"It relies most on {say.labels(s.columns.leading[:3])}.", SHOULD)
    if s.columns.made:
        yield Point(f"It also combines columns, as in {quoted(s.columns.made[0])}.", MAY)


def _trade_offs(say: Vocabulary) -> Iterator[Point]:
    s, policy = say.summary, say.summary.policy
    if not s.has_model:
        yield Point(
            "Waiting gives up a weak signal, if there is one; shipping risks acting on noise."
        )
        return
    if policy is None:
        yield Point(
            f"Going further down the list reaches more {say.events}, and more {say.rows} that were "
            "fine."
        )
        return
    if not policy.out_of_fold.acted_share:
        yield Point(
            "Acting would cost more than it "
            f"{'brings in' if policy.event_is_wanted else 'saves'}, so {say.events} take their "
            "course."
        )
        return
    counts, study, test = s.test.confusion, policy.out_of_fold, s.test
    assert counts is not None
    rest = f"with {counts.fp:,} false alarms"
    if policy.event_is_wanted:
        rest = f"and {counts.fp:,} in vain"
    yield Point(
        f"On the test{', weighted to the real rows,' * bool(s.data.sampling)} you "
        f"would {'act on' if say.has_choices else say.action} {counts.tp + counts.fp:,} "
        f"{say.rows}, "
        f"{'reaching' if policy.event_is_wanted else 'catching'} "
        f"{counts.tp:,} of {counts.tp + counts.fn:,} {say.events}, {rest}."
    )
    yield from action_points(say)
    if s.words.costs and not policy.event_is_wanted:
        costs = [
            side["total_cost"].value
            for side in (test, s.without_model["everybody"], s.without_model["nobody"])
        ]
        yield Point(
            "Total cost was {}, against {} for acting on all and {} for acting on none.".format(
                *map(say.money, costs)
            ),
            SHOULD,
        )
    if policy.threshold != policy.break_even:
        yield Point(
            f"The threshold is not break-even ({percent(policy.break_even, 1)}), because it "
            "clearly earned more in cross-validation."
        )
    if (capacity := study.capacity) and capacity.binds:
        yield Point(
            f"The capacity costs about {say.money(capacity.cost_per_batch)} per batch of "
            f"{capacity.batch_size:,}; one more action would earn "
            f"{say.money(capacity.one_more_action)}."
        )
    elif policy.threshold is not None and study.near_best_thresholds:
        low, high = (percent(t, 1) for t in study.near_best_thresholds)
        if low != high:
            yield Point(
                f"In cross-validation, thresholds within 1% of the best profit ran from {low} to "
                f"{high}.",
                MAY,
            )
    text = f"The gain is {say.money(test['profit_per_1000'].value)} per 1,000 {say.rows}"
    if not say.has_choices:
        text += (
            f"; a threshold of 50% would give {say.money(test['profit_per_1000_at_half'].value)}"
        )
    yield Point(f"{text}.", SHOULD)


def _risks(say: Vocabulary) -> Iterator[Point]:
    s, chosen = say.summary, say.summary.selection
    has_model = s.has_model
    questions = {n: each for n, each in s.columns.questions.items() if n not in s.held}
    if questions:
        each = next(iter(questions.values()))
        yield Point(
            f"Is {names(questions)} known at the moment of deciding? It is far ahead of every "
            "other column, so it was dropped as a leak. With it, a quick model's cross-validated "
            f"ROC AUC is {each.auc_with:.3f}, against {each.auc_without:.3f}; `data.keep` puts it "
            "back."
        )
    if leaks := [name for name in s.columns.leaks if name not in questions]:
        what = (
            "was dropped as a leak: it gives"
            if len(leaks) == 1
            else "were dropped as leaks: they give"
        )
        yield (Point(f"{names(leaks, 8)} {what} the outcome away. `data.keep` overrules."))
    yield from of_approval.fairness(say)
    yield from of_approval.disagreements(say)
    if s.data.sampling or not s.experiment:
        yield Point(_event_rate(say))
    yield from _jump(say)
    yield from map(Point, s.data.warnings)
    if s.data.trend:
        yield Point(_trend(say, s.data.trend))
    if (has_model or s.experiment) and (strong := s.columns.strong):
        yield (
            Point(
                f"{names(strong, 3)} {'is' if len(strong) == 1 else 'are'} strong alone. If not "
                "known at decision time, these figures are too good."
                + " Check that the outcome's period begins no earlier than the decision date."
                * bool(s.data.logs and not s.data.snapshots)
            )
        )
    for code in ("test_once", "test_agrees", "calibrated", "unsaturated"):
        if code in s.checks and s.checks[code].status == "failed":
            yield (Point(s.checks[code].detail, MUST if code != "unsaturated" else SHOULD))
    if chosen.effort == "quick" and not s.experiment:
        yield (
            Point(
                "This was a quick run: one level of cross-validation, which flatters its scores. "
                "The test is unaffected."
            )
        )
    if chosen.compared_rows < s.rows.development:
        yield (
            Point(
                "Models were compared on a sample, then fitted on all "
                f"{s.rows.development:,} development {say.rows}.",
                SHOULD,
            )
        )
    if failed := [name for name, row in chosen.candidates.items() if row.verdict == "failed"]:
        yield (
            Point(
                f"{capital(say.titles(failed))} could not be fitted; the leaderboard says why.",
                SHOULD,
            )
        )
    if s.shipped and s.model.trained_on == "all rows":
        yield (
            Point(
                "The shipped model is a refit on all rows; the test figures are those of the fit "
                "before it."
            )
        )
    if s.shipped and s.model.holds_training_rows:
        yield (
            Point(
                "The model file can hold encoded training rows, so guard it as you do the data.",
                SHOULD,
            )
        )
    if s.experiment:
        yield from of_experiment.risks(say, s.experiment)
        return
    if has_model and s.policy:
        yield from assumed_rates(say)
    if not has_model:
        yield (Point("A real but weak signal can hide in a table of this size.", SHOULD))
    elif s.data.time and (s.data.snapshots is None or s.data.snapshots.folds_follow_time):
        yield (
            Point(
                "Folds are ordered in time; the comparison assumes that the gaps between models "
                "stay the same across periods.",
                SHOULD,
            )
        )
    else:
        yield (
            Point(
                f"The figures hold only while new {say.rows} resemble these.",
                MAY,
            )
        )


def _jump(say: Vocabulary) -> Iterator[Point]:
    """Made features that remove much of what every other model gets wrong are worth a question."""
    s = say.summary
    aucs = {name: row.roc_auc_mean for name, row in s.selection.candidates.items()}
    others = [auc for name, auc in aucs.items() if name not in (MADE, BLEND) and auc > 0.5]
    if not s.columns.made or not others:
        return
    with_them, without = aucs[MADE], max(others)
    if with_them - without >= max(JUMP_AUC, JUMP_SHARE * (1 - without)):
        yield Point(
            f"Made features, above all {names(s.columns.made[:2])}, lift ROC AUC from "
            f"{without:.3f} to {with_them:.3f}. Such a jump can come from how the file was "
            f"compiled: check that new {say.rows} will be prepared in the same way."
        )


def _trend(say: Vocabulary, trend: Trend) -> str:
    text = f"The outcome moves with {quoted(trend.column)}, which the split ignores."
    if (latest := percent(trend.latest_event_rate)) != percent(trend.event_rate):
        text += (
            f" {latest} of the latest tenth of {say.rows} are {say.events}, against "
            f"{percent(trend.event_rate)} overall."
        )
    if not math.isnan(trend.latest_auc):
        text += (
            f" Trained on earlier {say.rows}, a quick model has ROC AUC {trend.latest_auc:.3f} on "
            f"the latest fifth ({trend.mixed_auc:.3f} with dates mixed)."
        )
    return f"{text} To test on the latest {say.rows}, set `data.time`."


def _tested_on(say: Vocabulary) -> Iterator[Point]:
    data = say.summary.data
    if taken := data.snapshots:
        yield Point(
            f"It learnt from {len(taken.dates) - 1} earlier snapshot{'s' * (len(taken.dates) > 2)} "
            f"of those with a line in {quoted(taken.log)} in the {taken.active_days} days before. "
            f"The same {say.rows} may come again in the test, as they will in use."
        )
    elif data.group and data.split != "client":
        yield Point(
            f"It was tested on new values of {quoted(data.group)}: none was in training. For known "
            "ones, whose history may tell more, `data.group: false` gives the figures."
        )
    elif data.known_key:
        yield Point(
            f"It was tested on known values of {quoted(data.known_key)}, which training also had. "
            "On new ones it may do worse."
        )


def _over_time(say: Vocabulary) -> Iterator[Point]:
    if (periods := say.summary.periods) is None:
        return
    spans = [" to ".join(dict.fromkeys(span)) for span in (periods.development, periods.test)]
    text = f"By {quoted(periods.column)}, development covers {spans[0]}, and the test {spans[1]}."
    if periods.roc_auc:
        text += " Period by period, ROC AUC ran from {:.3f} to {:.3f}.".format(*periods.roc_auc)
    yield Point(text, MUST if say.summary.data.time else MAY)


def _event_rate(say: Vocabulary) -> str:
    data = say.summary.data
    text = f"It assumes an event rate of {percent(data.event_rate, 1)}"
    if data.sampling:
        source = (
            f"the weights in {quoted(data.sampling.weight)}"
            if data.sampling.weight
            else "the settings"
        )
        own = percent(data.sampling.extract_event_rate, 1)
        return f"{text}, from {source}; the extract has {own}."
    if data.snapshots:
        return f"{text}, as in the earlier snapshots."
    return f"{text}, as in the table. If that was sampled by outcome, set `data.event_rate`."


def _next_steps(say: Vocabulary) -> Iterator[Point]:
    s, model = say.summary, say.summary.model
    if s.held:
        yield Point(
            "Ask whoever made the table when each of those columns is filled in, put the answers "
            "in the settings, and run again."
        )
        if leading := s.columns.leading[:3]:
            yield Point(f"Ask the same of {names(leading)}: a faint leak escapes the audit.")
        return
    if s.experiment:
        if model.version != model.live_version and s.has_model:
            yield Point(f"This is version {model.version}, which is not live. {advice(say)}")
        yield of_experiment.next_step(say)
        return
    if not s.has_model:
        yield Point(
            f"Collect more {say.rows}, or columns that describe them before the outcome, and run "
            "again."
        )
        if model.live_version:
            yield Point(f"Review version {model.live_version}, which is still live.")
        return
    if model.version != model.live_version:
        yield Point(f"This is version {model.version}, which is not live. {advice(say)}")
    if s.policy is None:
        yield Point(
            f"Put what {say.events} and actions cost under {quoted('economics')} and run again, "
            "for a threshold and a profit."
        )
    elif s.policy.out_of_fold.acted_share:
        yield Point(
            f"Confirm the amounts, then start with a random share of flagged {say.rows} left "
            "untouched, to measure what acting achieves."
        )
    else:
        yield Point("Check the amounts, or look for a cheaper action.")
    yield Point("Monitor each scored batch, and retrain when monitoring says so.", SHOULD)


def _limits(say: Vocabulary) -> Iterator[Point]:
    if not say.summary.has_model:
        yield Point("Whether other data would predict the outcome: only these columns were tried.")
        return
    yield Point(
        f"Whether acting works on a given {say.row}: it predicts {say.summary.words.risk}, and "
        "does not find causes."
    )
    yield Point("Whether the action is fair and lawful.", SHOULD)

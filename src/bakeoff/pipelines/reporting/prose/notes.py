"""For the analyst: why the champion was chosen, and which settings bear on the findings."""

from collections.abc import Iterator

from bakeoff.core.pages import percent
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, capital, names
from bakeoff.stats.metrics import metric_title


def choice(say: Vocabulary) -> Iterator[str]:
    s, chosen = say.summary, say.summary.selection
    board, champion, best = chosen.candidates, s.champion, s.best
    fitted = [name for name, row in board.items() if row.verdict != "failed" and name != "baseline"]
    metric = metric_title(chosen.metric)
    if not s.has_model:
        top = next(name for name in fitted if name not in chosen.ruled_out)
        yield (
            f"The best of them, {say.title(top)}, had {metric} {say.score(board[top].mean)} "
            f"against the baseline’s {say.score(board['baseline'].mean)}: no more of a lead than "
            "chance gives."
        )
        return
    text = f"The champion is {say.champion}, with {metric} {say.score(board[champion].mean)}"
    rivals = [
        name
        for name in fitted
        if name not in (champion, best, *chosen.ruled_out) and board[name].verdict != "worse"
    ]
    if champion != best:
        why = {
            "simplest": "the two are tied, so the simpler one wins",
            "steadier": "by no more than luck gives, and a blend is steadier",
            "money": "clearly earns less than a model that is as good",
            "constraint": chosen.ruled_out.get(best),
            "rubric": "ranks lower on the readiness rubric",
        }[chosen.reason]
        yield (
            f"{text}. {capital(say.title(best))} scored best ({say.score(board[best].mean)}), but "
            f"{why}."
        )
        found = chosen.profit_differences.get(champion)
        if found and found.value < 0 and chosen.reason != "money":
            what = "simplicity" if chosen.reason == "simplest" else "that choice"
            yield (
                f"In cross-validation, the price of {what} was {say.money(-found.value)} per 1,000 "
                f"{say.rows} ({say.money(-found.high)} to {say.money(-found.low)})."
            )
    elif len(fitted) > 1 and all(board[name].verdict in ("worse", "best") for name in fitted):
        yield f"{text}, clearly ahead of all others."
    else:
        yield f"{text}."
    if tied := [name for name in rivals if board[name].tied]:
        yield f"{'Also tied' if champion != best else 'Tied'} with the best: {say.titles(tied)}."
    close = [name for name in rivals if board[name].difference >= -chosen.margin]
    if poorer := [name for name in close if name not in tied]:
        yield f"Close in {metric}, but clearly earning less on the folds: {say.titles(poorer)}."
    if unclear := [name for name in rivals if name not in close]:
        yield f"Behind, but too close to call worse: {say.titles(unclear)}."


def settings(say: Vocabulary) -> Iterator[str]:
    s, data = say.summary, say.summary.data
    if s.held:
        yield (
            f"No model goes live until each of {names(s.held, 20)} is in `data.exclude` (known "
            "only later) or `data.keep` (known in time)."
        )
    if s.columns.leaks:
        yield "A column that was dropped as a leak comes back if you list it in `data.keep`."
    if s.unseen_score:
        yield f"To let the model use {names([s.unseen_score])} too, list it in `data.keep`."
    if data.trend:
        yield f"To test on the latest {say.rows}, set `data.time`."
    if data.group and data.split != "client" and not data.snapshots:
        yield "For the figures on groups that training also had, set `data.group: false`."
    if not (data.sampling or data.snapshots or s.experiment):
        yield "If the table was sampled by outcome, set `data.event_rate` or `data.weight`."
    if s.columns.screened:
        yield (
            f"The table is wide, so the models saw only the {len(s.columns.screened)} features "
            "that showed a sign of mattering."
        )
    if s.policy is None:
        yield "For a threshold and a gain, fill in `economics`."
    elif s.policy.threshold != s.policy.break_even:
        yield (
            f"The threshold is not break-even ({percent(s.policy.break_even, 1)}), because it "
            "clearly earned more in cross-validation."
        )
    if s.shipped and s.model.holds_training_rows:
        yield "The model file can hold encoded training rows, so guard it as you do the data."

"""The opening of the recommendation, and a run's last lines: the decision, for every case."""

from collections.abc import Iterator, Sequence

from bakeoff.core.pages import percent
from bakeoff.pipelines.reporting import of_experiment
from bakeoff.pipelines.reporting.summary import ModelFacts
from bakeoff.pipelines.reporting.vocabulary import Vocabulary, capital, joined, names, quoted
from bakeoff.stats.metrics import metric_title

MOST_ROWS = 0.6
BARELY = 0.05  # of the profit


def decision(say: Vocabulary) -> Iterator[str]:
    """The first two sentences hold the decision; any more say plainly what weakens it."""
    s = say.summary
    if s.held:
        yield from _held(say)
    elif s.experiment:
        yield from of_experiment.decision(say, s.experiment)
    elif not s.has_model:
        yield from _no_model(say)
    elif s.policy is None:
        yield from _ranking_only(say)
    elif not s.policy.out_of_fold.acted_share:
        yield (
            f"{capital(say.rule)}: at these amounts no {s.words.risk} is high enough for it to pay."
        )
        yield f"{capital(say.champion)} is the model to use if the amounts change."
    else:
        yield from _priced(say)
    if s.shipped and not s.experiment and s.test["roc_auc"].low <= 0.5:
        yield "The test cannot confirm that it ranks better than chance, so treat it as a trial."


def _held(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    one, question = len(s.held) == 1, s.columns.questions.get(s.held[0])
    them = "it" if one else "them"
    yield f"{'Is' if one else 'Are'} {names(s.held, 11)} known at the moment of deciding?"
    if question:
        yield (
            f"With {them} a quick model has a cross-validated ROC AUC of {question.auc_with:.3f}, "
            f"and without {them} {question.auc_without:.3f}; a gain like that usually comes from "
            "after the outcome."
        )
    yield (
        f"No model goes live until {'it' if one else 'each'} is in `data.exclude` (known only "
        "later) or `data.keep` (known in time)."
    )
    rest = f"{say.champion} comes first" if s.has_model else "no model beats chance"
    yield f"All other figures here are without {them}: then {rest}."


def _no_model(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    which = "no candidate that meets the constraints" if s.selection.ruled_out else "no candidate"
    yield (
        f"Ship no model: {which} predicted the {say.risk} clearly better than giving every "
        f"{say.row} the same {s.words.risk}."
    )
    if s.policy is None or s.policy.limits or s.policy.threshold is None:
        yield f"This table gives no sound way to tell which {say.rows} to {say.action} first."
    elif s.policy.out_of_fold.acted_share > 0.5:
        yield f"At these amounts the best simple rule is to {say.action} every {say.row}."
    else:
        yield f"At these amounts the best simple rule is to {say.action} no {say.row}."


def _ranking_only(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    top = s.test["capture_at_20"]
    yield (
        f"Use {say.champion} to rank {say.rows} by their {say.risk}, and {say.action} the riskiest "
        "first."
    )
    yield (
        f"Among {say.test_rows}, the riskiest 20% "
        f"held {percent(top.value)} of the {say.events} (95% interval {percent(top.low)} to "
        f"{percent(top.high)}), {s.test['lift_at_20'].value:.1f} times what a random pick "
        "holds."
    )
    yield "No economics were given, so there is no threshold and no profit."


def _priced(say: Vocabulary) -> Iterator[str]:
    s = say.summary
    profit, everybody = s.test["profit"], s.without_model["everybody"]
    lead, acted = everybody.champion_lead["profit"], s.test["acted_share"].value
    yield f"Use {say.champion}, and {say.rule}."
    result = "gained" if profit.value >= 0 else "lost"
    beyond = (
        f", beyond the {'capacity' if say.policy.capacity else 'limits'},"
        if say.policy.limits
        else ""
    )
    to_all = f"giving {quoted(say.everybody_gets)} to" if say.has_choices else "acting on"
    against = everybody["profit"].value
    yield (
        f"On {say.test_rows}, this {result} "
        f"{say.money(abs(profit.value))} compared with doing nothing (95% interval: "
        f"{say.money_range(profit)}); {to_all} all of them{beyond} would have "
        f"{'gained' if against >= 0 else 'lost'} {say.money(abs(against))}."
    )
    if acted >= MOST_ROWS:
        yield (
            f"That means you {'act on' if say.has_choices else say.action} "
            f"{'nearly all' if acted >= 0.9 else 'most'} {say.rows}: "
            f"{percent(acted)} of them."
        )
    if profit.low <= 0:
        yield "The test cannot rule out that this earns nothing."
    elif not say.policy.limits and lead.value <= 0:
        yield "On the test the model did not beat acting on all, which needs no model."
    elif not say.policy.limits and (lead.low <= 0 or lead.value < BARELY * profit.value):
        yield (
            f"The model barely beats acting on all, which needs no model: by "
            f"{say.money(lead.value)} (95% interval: {say.money_range(lead)})."
        )


def closing_lines(say: Vocabulary, trust: Sequence[str] = ()) -> Iterator[str]:
    s = say.summary
    auc, metric = s.test["roc_auc"], s.selection.metric
    if s.experiment:
        yield from of_experiment.closing_lines(say, s.experiment)
    elif not s.has_model:
        yield "Champion: none. No model beats the baseline, so none is shipped."
    else:
        why = {
            "best": f"best by {metric_title(metric)}",
            "simplest": f"tied with {s.best}, and simpler",
            "steadier": f"the lead of {s.best} may be luck",
            "money": f"as good as {s.best}, which earns less",
            "constraint": f"{s.best} is ruled out",
            "rubric": "first by the rubric",
        }[s.selection.reason]
        yield f"Champion: {s.champion} ({why})"
        yield (
            f"Test: ROC AUC {auc.value:.3f} (95% interval {auc.low:.3f} to "
            f"{auc.high:.3f}) on {s.rows.test:,} {say.rows}"
        )
        if s.policy is None:
            yield "Policy: none, since no economics are given"
        else:
            profit = s.test["profit"]
            yield (
                f"Policy: {say.rule.replace('`', '')}; test profit {say.money(profit.value)} "
                f"({say.money_range(profit)})"
                + (
                    f", for the {s.data.sampling.test_rows_stand_for:,} that the test "
                    "rows stand for"
                    if s.data.sampling and s.data.sampling.weight
                    else ""
                )
            )
    if leaks := s.columns.leaks:
        yield f"Dropped as leaks: {joined(leaks, 20)} (data.keep overrules)"
    model = s.model
    if s.held:
        stays = f" Version {model.live_version} stays live." if model.live_version else ""
        yield (
            f"Held: {joined(s.held, 20)}. The figures above are without them, and no model goes "
            f"live until each is in data.exclude or data.keep.{stays}"
        )
    elif model.version is None and model.live_version:
        yield (f"Version {model.live_version} stays live, because it is in use.")
    elif model.version != model.live_version:
        yield f"Version {model.version} is waiting; {_live(model)}. {advice(say)}".replace("`", "")
    elif model.version:
        yield f"Model: version {model.version} is live"
    if trust:
        yield f"To load it outside this workspace, trust {', '.join(trust)}"


def _live(model: ModelFacts) -> str:
    return (
        f"version {model.live_version} stays live" if model.live_version else "no version is live"
    )


def advice(say: Vocabulary) -> str:
    """Whether to promote a waiting version."""
    found = say.summary.against_live
    if found is None:
        return "There is none to compare it with. `bakeoff promote` would make it live."
    lead_text = ""
    if lead := found.leads.get("roc_auc"):
        lead_text = (
            f" On {found.rows:,} test {say.rows} new to both, its ROC AUC differs by "
            f"{lead.value:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})."
        )
    if lead := found.leads.get("log_loss"):
        lead_text += f" Log loss differs by {lead.value:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})"
        gain = found.leads.get("profit_per_1000")
        lead_text += (
            f", and the gain per 1,000 by {say.money(gain.value)} ({say.money_range(gain)})."
            if gain
            else "."
        )
    elif gain := found.leads.get("profit_per_1000"):
        lead_text = (
            f" On {found.rows:,} test {say.rows} new to both, its measured gain per 1,000 differs "
            f"by {say.money(gain.value)} ({say.money_range(gain)})."
        )
    action = {
        "promote": "Promote it with `bakeoff promote`.",
        "keep": "Keep the live one; `bakeoff promote` would replace it.",
        "unknown": "`bakeoff promote` would make it live.",
    }[found.advice]
    return f"{found.why}{lead_text} {action}"

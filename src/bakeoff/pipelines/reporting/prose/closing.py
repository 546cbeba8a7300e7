"""A run's last lines, for the analyst."""

from collections.abc import Iterator, Sequence

from bakeoff.core.pages import points
from bakeoff.pipelines.reporting.prose.opening import opening, order
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, joined
from bakeoff.pipelines.reporting.summary import ExperimentFacts, ModelFacts
from bakeoff.stats.metrics import metric_title


def closing_lines(say: Vocabulary, trust: Sequence[str] = ()) -> Iterator[str]:
    s = say.summary
    yield from _of_experiment(say, s.experiment) if s.experiment else _of_risks(say)
    if s.has_model and s.policy is None:
        yield "Policy: none, since no economics are given"
    elif s.has_model and s.headline.advice != "model":
        yield f"Policy: {order(say)}".replace("`", "")
    if s.has_model and not s.held:
        yield f"Advice: {' '.join(opening(say)[:2])}".replace("`", "")
    if s.unseen_score and s.headline.advice == "keep":
        yield f"The model had to do without {s.unseen_score} (data.keep overrules)"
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
        yield f"Version {model.version} is waiting; {_live(model)}. {_promotion(say)}"
    elif model.version:
        yield f"Model: version {model.version} is live"
    if trust:
        yield f"To load it outside this workspace, trust {', '.join(trust)}"


def _of_risks(say: Vocabulary) -> Iterator[str]:
    s, auc = say.summary, say.summary.test["roc_auc"]
    if not s.has_model:
        yield "Champion: none. No model beats the baseline, so none is shipped."
        return
    why = {
        "best": f"best by {metric_title(s.selection.metric)}",
        "simplest": f"tied with {s.best}, and simpler",
        "steadier": f"the lead of {s.best} may be luck",
        "money": f"as good as {s.best}, which earns less",
        "constraint": f"{s.best} is ruled out",
        "rubric": "first by the rubric",
    }[s.selection.reason]
    yield f"Champion: {s.champion} ({why})"
    yield (
        f"Test: ROC AUC {auc.value:.3f} (95% interval {auc.low:.3f} to {auc.high:.3f}) on "
        f"{s.rows.test:,} {say.rows}"
    )


def _of_experiment(say: Vocabulary, experiment: ExperimentFacts) -> Iterator[str]:
    if say.summary.has_model:
        yield f"Champion: {say.summary.champion} ({say.champion})"
    else:
        yield "Champion: none. No effect is shown, so no model is shipped."
    for name, arm in experiment.arms.items():
        low, high = points(arm.effect.low), points(arm.effect.high)
        yield f"Effect of {name}: {points(arm.effect.value)} points (95% interval {low} to {high})"


def _live(model: ModelFacts) -> str:
    return (
        f"version {model.live_version} stays live" if model.live_version else "no version is live"
    )


def _promotion(say: Vocabulary) -> str:
    """Whether to promote a waiting version."""
    found = say.summary.against_live
    if found is None:
        return "There is none to compare it with. bakeoff promote would make it live."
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
        "promote": "Promote it with bakeoff promote.",
        "keep": "Keep the live one; bakeoff promote would replace it.",
        "unknown": "bakeoff promote would make it live.",
    }[found.advice]
    return f"{found.why}{lead_text} {action}"

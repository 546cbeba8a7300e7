"""What the client should do next."""

from collections.abc import Iterator

from bakeoff.pipelines.reporting.prose.money import gain_without_limits
from bakeoff.pipelines.reporting.prose.points import SHOULD, Point
from bakeoff.pipelines.reporting.prose.vocabulary import Vocabulary, names


def next_steps(say: Vocabulary) -> Iterator[Point]:
    s, model = say.summary, say.summary.model
    yield from map(Point, _by_advice(say))
    if model.live_version and model.version is None:
        yield Point(f"Review version {model.live_version} of the model, which is still in use.")
    elif model.live_version and model.version != model.live_version:
        found = s.against_live
        verdict = {
            "promote": "This one is clearly better, so put it in its place.",
            "keep": "This one is not clearly better, so keep that.",
        }.get(found.advice if found else "", "The two could not be compared.")
        yield Point(f"Version {model.live_version} of the model is in use. {verdict}")
    if s.headline.advice in ("model", "act", "rank") and not s.experiment:
        each = f"each {s.words.period or 'batch'}’s"
        yield Point(
            f"Compare {each} outcomes with the predictions, and retrain if they drift apart.",
            SHOULD,
        )


def _by_advice(say: Vocabulary) -> Iterator[str]:
    s, advice = say.summary, say.summary.headline.advice
    if advice == "ask":
        yield f"Ask whoever made the table when the values of {names(s.held)} are filled in."
        if leading := s.columns.leading[:3]:
            yield f"Ask the same of {names(leading)}, on which the model now relies."
    elif advice == "no model" and s.experiment:
        yield "Run a larger experiment, or try another action."
    elif advice == "no model":
        yield f"Collect more {say.rows}, or more of what is known of them before the outcome."
    elif advice == "nobody":
        yield "Check the amounts, or look for a cheaper action."
    elif advice == "rank":
        yield f"Say what {say.events} and actions cost or bring in, to learn where acting pays."
    elif advice == "keep":
        yield from _to_settle_it(say)
    else:
        yield "Confirm the amounts, since every figure in money follows from them."
        yield _first_use(say)
        if gain_without_limits(say):
            yield "Ask whether the limits can be raised, since they leave much to be earned."
        if advice == "everybody" and say.plan.acted < s.plans["everybody"].acted:
            yield "Test the model again once more outcomes are in, since picking may yet pay."


def _to_settle_it(say: Vocabulary) -> Iterator[str]:
    headline = say.summary.headline
    if headline.alternative == "everybody" and say.summary.words.action_is_adverse:
        yield f"Check the amounts: by them, the {say.rows} as a whole lose money."
    if score := say.summary.unseen_score:
        yield f"Try a model that also uses {say.labels([score])}; this one had to do without it."
    if headline.lead and headline.lead.value <= 0:
        yield f"Look for more of what is known of {say.rows} before the outcome, and try again."
    elif say.summary.experiment:
        yield f"To settle it, repeat the experiment on more {say.rows}."
    else:
        yield (
            f"To settle it, let the model score new {say.rows} beside what you do today, without "
            "acting on it, and compare once their outcomes are in."
        )


def _first_use(say: Vocabulary) -> str:
    if say.summary.words.action_is_adverse:
        return "Have the rule and its reasons reviewed for fairness and the law before it is used."
    purpose = "whether the effect lasts" if say.summary.experiment else "how often acting works"
    return f"Leave a random tenth of the list untouched, to measure {purpose}."

"""Phrases in the client's own words, from the summary. Names stand in backticks, as code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from bakeoff.models.catalogue import BLEND
from bakeoff.parameters import Report
from bakeoff.pipelines.handoffs import BY_RISK, ONE_ACTION, UNAIDED, PolicyFacts
from bakeoff.pipelines.reporting.prose import rounding
from bakeoff.pipelines.reporting.summary import Plan, Summary
from bakeoff.policy.money import money, rounded
from bakeoff.stats.intervals import Estimate


def quoted(name: str) -> str:
    """A column name or a value, which can then be nothing but text."""
    parts = str(name).replace("`", "'").split()
    return f"`{' '.join(parts[:16])}{'…' if parts[16:] else ''}`"


def joined(parts: Iterable[str], most: int = 4) -> str:
    parts = list(parts)
    parts = parts if len(parts) <= most + 1 else [*parts[:most], f"{len(parts) - most} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def names(columns: Iterable[str], most: int = 4) -> str:
    return joined(map(quoted, columns), most)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_markdown(text: str) -> str:
    """Escape all that stands outside backticks."""
    parts = re.split("(`[^`]*`)", text)
    return "".join(
        p if k % 2 else re.sub(r"([\\`<>\[\]*_&$~|])", r"\\\1", p) for k, p in enumerate(parts)
    )


def about(count: float) -> str:
    """A count to two digits."""
    return f"{rounded(count):,.0f}" if abs(count) >= 0.95 else f"{count:.1g}"


def _one_line(text: str) -> str:
    return " ".join(text.split())


@dataclass(frozen=True)
class Vocabulary:
    summary: Summary

    @property
    def row(self) -> str:
        return _one_line(self.summary.words.row)

    @property
    def rows(self) -> str:
        return _one_line(self.summary.words.rows)

    @property
    def events(self) -> str:
        return _one_line(self.summary.words.events)

    @property
    def action(self) -> str:
        return _one_line(self.summary.words.action)

    @property
    def policy(self) -> PolicyFacts:
        """For sentences that are written only where economics are given."""
        assert self.summary.policy is not None
        return self.summary.policy

    @property
    def risk(self) -> str:
        return f"{self.summary.words.risk} of {self.event}"

    @property
    def event(self) -> str:
        words = self.summary.words
        labels = " or ".join(map(quoted, words.labels[:3]))
        if words.labels[3:]:
            labels += " or the like"
        return words.event or f"{quoted(words.target)} = {labels}"

    @property
    def champion(self) -> str:
        """With its members, where it is a blend of families."""
        s = self.summary
        if s.champion != BLEND or s.experiment:
            return self.title(s.champion)
        weights = s.finalists[BLEND].members
        return f"a blend of {self.titles(sorted(weights, key=lambda name: -weights[name]), 10)}"

    def label(self, column: str) -> str:
        return self.summary.words.columns.get(column, column)

    def labels(self, columns: Iterable[str], most: int = 4) -> str:
        return names(map(self.label, columns), most)

    @property
    def favourable(self) -> str:
        """What happens to those who get the favourable outcome."""
        if self.is_refusal:
            return "let through"
        return "left alone" if self.summary.words.action_is_adverse else "acted on"

    def title(self, name: str) -> str:
        return self.summary.selection.candidates[name].title

    def titles(self, names: Iterable[str], most: int = 4) -> str:
        return joined(map(self.title, names), most)

    def money(self, amount: float) -> str:
        return money(amount, self.policy.currency)

    def money_range(self, estimate: Estimate) -> str:
        return f"{self.money(estimate.low)} to {self.money(estimate.high)}"

    @cached_property
    def step(self) -> float:
        return rounding.common_step(self.summary, self.advised)

    def rough(self, estimate: Estimate) -> Estimate:
        return rounding.rough(estimate, self.step)

    def gain(self, plan: str) -> Estimate:
        return rounding.added_up(self.summary.plans[plan], self.advised, self.step)

    def roughly(self, estimate: Estimate) -> str:
        return self.money(self.rough(estimate).value)

    def rough_range(self, estimate: Estimate) -> str:
        return " to ".join(map(money, self.rough(estimate)[1:]))

    def worth(self, estimate: Estimate) -> str:
        """As in "EUR 9,000 a month (6,000 to 12,000)"."""
        return f"{self.roughly(estimate)} {self.per} ({self.rough_range(estimate)})"

    @property
    def per(self) -> str:
        period = self.summary.words.period
        return f"a {period}" if period else f"per 1,000 {self.rows}"

    @property
    def batch(self) -> str:
        """What follows "300 of"."""
        size, period = self.policy.batch_size, self.summary.words.period
        if period in ("batch", "campaign"):
            return f"the {size:,} {self.rows} in each {period}"
        return (
            f"the {size:,} {self.rows} each {period}" if period else f"every {size:,} {self.rows}"
        )

    @property
    def plan(self) -> Plan:
        return self.summary.plans[self.summary.champion]

    @property
    def alternative(self) -> str:
        return self.plan_name(self.summary.headline.alternative or "nobody")

    def plan_name(self, plan: str) -> str:
        """As a noun in a sentence."""
        s = self.summary
        if plan == s.champion and s.has_model:
            return "the model"
        if plan == "incumbent":
            has_cut = s.incumbent_acts or not s.policy
            return "the present rule" if has_cut else "the present score at its best cut"
        if plan == "nobody":
            return f"a rule to {self.action} none" if self.is_refusal else "doing nothing"
        if plan == "everybody":
            return f"a rule to {self.order_for_all}"
        if plan == ONE_ACTION:
            return f"the model with only {quoted(self.policy.best_alone)}"
        if plan == BY_RISK:
            return f"picking the {s.words.riskiest} {self.rows}"
        if plan in UNAIDED:
            return self._picking_unaided
        return self.title(plan)

    @property
    def own_amounts(self) -> set[str]:
        """The names of those that differ from row to row."""
        terms = (pair for each in self.policy.actions.values() for pair in each.amounts.items())
        return {name for name, term in terms if isinstance(term, str)}

    @property
    def _picking_unaided(self) -> str:
        own = self.own_amounts
        if own & {"event_cost", "event_value"} and not self.is_refusal:
            return f"picking the most valuable {self.rows}"
        return "picking by the amounts alone" if own else "picking at random"

    @property
    def rival(self) -> Plan | None:
        """The alternative, where its counts say something: not if it refuses all, or picks none."""
        name = self.summary.headline.alternative or "nobody"
        plan = self.summary.plans[name]
        return plan if plan.acted and not (self.is_refusal and name == "everybody") else None

    @property
    def advised(self) -> Plan:
        s = self.summary
        return s.plans["everybody"] if s.headline.advice == "everybody" else self.plan

    def plan_label(self, plan: str) -> str:
        """For a chart or a table."""
        for_all = f"{self.everybody_gets} for all" if self.has_choices else f"{self.action} all"
        labels = {"everybody": for_all, "nobody": f"{self.action} none"}
        return capital(labels.get(plan) or self.plan_name(plan)).replace("`", "")

    @property
    def order_for_all(self) -> str:
        experiment = self.summary.experiment
        which = " like those it was tried on" if experiment and experiment.has_limited_reach else ""
        verb = f"choose {quoted(self.everybody_gets)} for" if self.has_choices else self.action
        return f"{verb} every {self.row}{which}"

    @property
    def is_refusal(self) -> bool:
        """Whether acting turns a row away, so that it cannot work more or less well."""
        policy = self.summary.policy
        is_certain = policy is None or all(a.success_rate == 1 for a in policy.actions.values())
        return self.summary.words.action_is_adverse and is_certain

    def score(self, value: float) -> str:
        """A value of the primary metric."""
        metric = self.summary.selection.metric
        return (
            self.money(value) if metric == "profit" else f"{value:.{1 if metric == 'qini' else 3}f}"
        )

    @property
    def has_choices(self) -> bool:
        """Whether sentences have to name the actions, since the client's one verb will not do."""
        has_no_verb = self.summary.experiment is not None and self.action == Report().action
        return len(self.policy.actions) > 1 or has_no_verb

    @property
    def everybody_gets(self) -> str:
        return list(self.policy.actions)[self.policy.out_of_fold.everybody_gets - 1]

    def limit(self, name: str) -> str:
        """A limit's name in a sentence."""
        action = name.removeprefix("capacity of ")
        return f"the {name}" if action == name else f"the capacity of {quoted(action)}"

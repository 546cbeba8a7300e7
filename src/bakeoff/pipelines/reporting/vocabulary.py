"""Phrases in the client's own words, from the summary. Names stand in backticks, as code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bakeoff.core.pages import percent
from bakeoff.pipelines.handoffs import PolicyFacts
from bakeoff.pipelines.reporting.summary import Summary
from bakeoff.policy.money import money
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
        labels = " or ".join(map(quoted, words.labels[:3])) + " or the like" * bool(
            words.labels[3:]
        )
        return words.event or f"{quoted(words.target)} = {labels}"

    @property
    def test_rows(self) -> str:
        data, count = self.summary.data, f"{self.summary.rows.test:,}"
        text = f"{count} test {self.rows} that it had never seen"
        if data.snapshots:
            day = data.snapshots.dates[-1]
            text = f"{count} {self.rows} active on {day}, a date that it had never seen"
        if data.sampling and data.sampling.weight:
            return f"{text}, which stand for {data.sampling.test_rows_stand_for:,}"
        return f"{text}, weighted to the real event rate" if data.sampling else text

    @property
    def champion(self) -> str:
        return self.title(self.summary.champion)

    def label(self, column: str) -> str:
        return self.summary.words.columns.get(column, column)

    def labels(self, columns: Iterable[str], most: int = 4) -> str:
        return names(map(self.label, columns), most)

    @property
    def favourable(self) -> str:
        """What happens to those who get the favourable outcome."""
        return "left alone" if self.summary.words.action_is_adverse else "acted on"

    def title(self, name: str) -> str:
        return self.summary.selection.candidates[name].title

    def titles(self, names: Iterable[str]) -> str:
        return joined(map(self.title, names))

    def money(self, amount: float) -> str:
        return money(amount, self.policy.currency)

    def money_range(self, estimate: Estimate) -> str:
        return f"{self.money(estimate.low)} to {self.money(estimate.high)}"

    def score(self, value: float) -> str:
        """A value of the primary metric."""
        metric = self.summary.selection.metric
        return (
            self.money(value) if metric == "profit" else f"{value:.{1 if metric == 'qini' else 3}f}"
        )

    @property
    def has_choices(self) -> bool:
        """Whether the policy is more than a cut in the risk."""
        return len(self.policy.actions) > 1 or self.summary.experiment is not None

    @property
    def everybody_gets(self) -> str:
        return list(self.policy.actions)[self.policy.out_of_fold.everybody_gets - 1]

    def limit(self, name: str) -> str:
        """A limit's name in a sentence."""
        action = name.removeprefix("capacity of ")
        return f"the {name}" if action == name else f"the capacity of {quoted(action)}"

    @property
    def _shares(self) -> str:
        policy = self.policy
        given = [
            f"{quoted(name)} to {each.rows:,.0f}"
            for name, each in policy.actions.items()
            if each.rows >= 0.5
        ]
        return (
            f"give {joined(given, 10) or 'an action to few'} of every {policy.batch_size:,} "
            f"{self.rows}, "
            f"each where it gains most{' within the limits' * bool(policy.limits)}"
        )

    @property
    def rule(self) -> str:
        """The policy, as an order."""
        policy = self.policy
        limit = policy.capacity
        if not policy.out_of_fold.acted_share:
            return f"{self.action} no {self.row}"
        if self.has_choices:
            return self._shares
        if budget := policy.limits.get("budget"):
            spend = f", for at most {self.money(budget.most)} a batch"
            return self._by_risk(limit) + (spend if limit else f", largest gain first{spend}")
        return self._by_risk(limit)

    def _by_risk(self, limit: float | None) -> str:
        policy = self.policy
        whom = f"for which the expected gain, from its {self.risk} and its own amounts, is positive"
        if policy.threshold is not None:
            whom = f"whose {self.risk} is above {percent(policy.threshold, 1)}"
        if limit is None:
            return f"{self.action} every {self.row} {whom}"
        most = f"{percent(limit)} of" if limit < 1 else f"{limit:,.0f} in"
        first = "largest gain" if policy.threshold is None else self.summary.words.riskiest
        if policy.threshold == 0:
            return (
                f"{self.action} the {self.rows} with the highest {self.risk}, up to {most} a batch"
            )
        return f"{self.action} each {self.row} {whom}, {first} first, up to {most} a batch"

"""Phrases in the client's own words, from `summary.json`. Names stand in backticks, as code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bakeoff.economics import money
from bakeoff.pages import percent


def quoted(name: str) -> str:
    """A column name or a value, which can then be nothing but text."""
    parts = str(name).replace("`", "'").split()
    return f"`{' '.join(parts[:8])}{'…' if parts[8:] else ''}`"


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


@dataclass(frozen=True)
class Voice:
    summary: dict[str, Any]

    def __getattr__(self, word: str) -> str:
        """`row`, `rows`, `events` and `action`."""
        if word not in ("row", "rows", "events", "action"):
            raise AttributeError(word)
        return " ".join(self.summary["words"][word].split())

    @property
    def risk(self) -> str:
        words = self.summary["words"]
        labels = " or ".join(map(quoted, words["labels"][:3])) + " or the like" * bool(
            words["labels"][3:]
        )
        return f"risk of {words['event'] or quoted(words['target']) + ' = ' + labels}"

    @property
    def champion(self) -> str:
        return self.title(self.summary["champion"])

    def title(self, name: str) -> str:
        return self.summary["selection"]["candidates"][name]["title"]

    def titles(self, names: Iterable[str]) -> str:
        return joined(map(self.title, names))

    def money(self, amount: float) -> str:
        return money(amount, self.summary["policy"]["currency"])

    def money_range(self, estimate: dict[str, float]) -> str:
        return f"{self.money(estimate['low'])} to {self.money(estimate['high'])}"

    def score(self, value: float) -> str:
        """A value of the primary metric."""
        return (
            self.money(value) if self.summary["selection"]["metric"] == "profit" else f"{value:.3f}"
        )

    @property
    def rule(self) -> str:
        """The policy, as an order."""
        policy = self.summary["policy"]
        limit = policy["capacity"]
        if not policy["out_of_fold"]["acted_share"]:
            return f"{self.action} no {self.row}"
        whom = f"for which the expected gain, from its {self.risk} and its own amounts, is positive"
        if policy["threshold"] is not None:
            whom = f"whose {self.risk} is above {percent(policy['threshold'], 1)}"
        if limit is None:
            return f"{self.action} every {self.row} {whom}"
        most = f"{percent(limit)} of" if limit < 1 else f"{limit:,.0f} in"
        first = "largest gain" if policy["threshold"] is None else "riskiest"
        if policy["threshold"] == 0:
            return (
                f"{self.action} the {self.rows} with the highest {self.risk}, up to {most} a batch"
            )
        return f"{self.action} each {self.row} {whom}, {first} first, up to {most} a batch"

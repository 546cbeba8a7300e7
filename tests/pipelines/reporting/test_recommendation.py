import re

import numpy as np
import pytest

import worlds
from bakeoff.demo import loans
from support import MONEY, small_run

WORDS = {"row": "applicant", "event": "default", "action": "reject"}
Y = {"target": "y", "id": None}


def leaky():
    table = loans(1500)[0]
    return table.assign(**{"written off": table["default"]})


def crowded():
    """As much to say as a run can have."""
    table = loans(420)[0].assign(part=np.arange(420) % 4, old=lambda t: t["credit_score"])
    table["a strong one"] = 1.3 * table["default"] + np.random.default_rng(1).normal(size=420)
    return table.assign(
        **{f"a very long name for leak number {k}": table["default"] for k in range(12)}
    )


CASES = {
    "clear winner": (
        lambda: {
            "table": worlds.tangled(3000, 0)[0],
            "data": Y,
            "selection": {"effort": "standard"},
        },
        ["Use spline logistic regression", "clearly ahead"],
        ["tied"],
    ),
    "tie": (
        lambda: {"selection": {"candidates": ["logistic_l2", "logistic_l1"]}},
        ["ied"],
        ["clearly ahead"],
    ),
    "no model": (
        lambda: {"table": worlds.noise(800, 0)[0], "data": Y},
        ["Ship no model", "reject every applicant"],
        ["Use ", "relies", "Monitor"],
    ),
    "no economics": (
        lambda: {"economics": {}},
        ["No economics were given", "riskiest 20%"],
        ["USD", "gained"],
    ),
    "nearly everyone": (
        lambda: {"economics": MONEY | {"false_alarm_cost": 150}},
        ["reject nearly all applicants", "acting on all, which needs no model"],
        [],
    ),
    "nobody": (
        lambda: {"economics": {"event_cost": 1000, "action_cost": 999}},
        ["Reject no applicant"],
        ["gained", "catching"],
    ),
    "leak": (lambda: {"table": leaky()}, ["`written off` was dropped as a leak"], []),
    "143 rows": (lambda: {"table": loans(143)[0]}, ["Little can be concluded"], []),
    "crowded": (
        lambda: {
            "table": crowded(),
            "data": {"incumbent": "old"},
            "economics": MONEY | {"capacity": 9, "batch_size": 300},
        },
        ["dropped as leaks", "up to 9 in a batch", "present rule"],
        [],
    ),
}


def numbers_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif isinstance(value, str):
        for digits, percent in re.findall(r"(\d[\d,]*(?:\.\d+)?)(%?)", value):
            yield float(digits.replace(",", "")) / (100 if percent else 1)
    elif value is not None:
        yield abs(value)


@pytest.mark.parametrize("case", CASES)
def test_the_words_follow_the_evidence(case, tmp_path):
    settings, said, unsaid = CASES[case]
    run = small_run(store=tmp_path, report=WORDS, **settings())
    run.ship()
    text, lines = run.recommendation, run.closing_message.lines
    assert len(text.split()) <= 500
    assert [phrase for phrase in said if phrase not in text] == []
    assert [
        phrase
        for phrase in (*unsaid, "nan", "None", "{")
        if re.search(rf"(?<!\w){re.escape(phrase)}", text)
    ] == []
    assert all(part.count("\n- ") for part in text.split("\n## ")[1:])
    assert ("Dropped as leaks" in "".join(lines)) == ("leak" in text)
    assert not re.search(
        r"\b(nan|None)\b",
        re.sub("<script.*?</script>", "", run.report, flags=re.S),
    )

    counts = run.summary["test"]["confusion"] or dict.fromkeys(("tp", "fp"), 0)
    models = len(run.summary["selection"]["candidates"]) - 1
    known = np.array(
        [*numbers_in(run.summary), counts["tp"] + counts["fp"], models, 0.95, 0.5, 0.2, 0.01, 1000]
    )
    for digits, decimals, percent in re.findall(
        r"(\d[\d,]*)(\.\d+)?(%?)", re.sub(r"`.*?`|\d+ more", "", text)
    ):
        shown, scale = float(digits.replace(",", "") + decimals), 100 if percent else 1
        assert np.abs(known * scale - shown).min() <= 0.501 * 10.0 ** -len(decimals[1:]), shown

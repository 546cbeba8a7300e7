import io
import zipfile

import numpy as np
import pytest

import bakeoff
from bakeoff.core.rows import Rows
from bakeoff.core.splits import make_folds
from bakeoff.demo import loans
from bakeoff.engine.problem import Problem
from bakeoff.tables.free_text import hashed, words
from support import small_run

# What stands between words; ordinary words; and those that hint at trouble.
LANGUAGES = {
    "English": (" ", "we spoke about the plan and usual monthly statement", "overdue dispute"),
    "Hindi": (" ", "हमने योजना और मासिक विवरण के बारे में बात", "बकाया विवाद"),
    "Chinese": ("", "我们 讨论 了 计划 和 每月 的 普通 账单", "逾期 争议"),
}


def with_notes(language, rows=1500, seed=0, hint=(0.03, 0.2)):
    table, rng = loans(rows, seed)[0], np.random.default_rng(seed)
    between, plain, worrying = LANGUAGES[language]
    shape, chance = (rows, 10), np.array(hint)[table["default"], None]
    chosen = np.where(
        rng.random(shape) < chance,
        rng.choice(worrying.split(), shape),
        rng.choice(plain.split(), shape),
    )
    return table.assign(notes=[between.join(row) for row in chosen])


def test_words_in_several_scripts():
    assert words("Don't pay—¡mañana! 逾期 हिन्दी।") == [
        "Don't",
        "pay",
        "mañana",
        "!",
        "逾",
        "期",
        "हिन्दी",
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_free_text_is_learnt_and_ships_without_its_words(language, tmp_path):
    run = small_run(with_notes(language), store=tmp_path)
    assert run.ship()
    assert run.summary["columns"]["leading"][0] == "notes"
    assert run.summary["test"]["roc_auc"]["value"] > 0.85
    model, fresh = bakeoff.load(tmp_path / "model.skops"), with_notes(language, 50, seed=1)
    risk = model.predict_proba(fresh)[:, 1]
    shouted = fresh.iloc[3].to_dict() | {"notes": f" {fresh['notes'][3].upper()} "}
    assert model.predict_proba(shouted)[0, 1] == pytest.approx(risk[3], abs=1e-9)
    assert np.isfinite(model.predict_proba(shouted | {"notes": None})).all()
    assert model.decide(fresh)["reason_1"].str.startswith("notes = “").any()
    with zipfile.ZipFile(io.BytesIO(run.release.files["model.skops"])) as file:
        stored = b"".join(map(file.read, file.namelist())) + run.report.encode()
    assert LANGUAGES[language][2].split()[0].encode() not in stored


def test_a_text_written_after_the_outcome_is_a_leak():
    audit = small_run(with_notes("English", hint=(0, 0.08))).audit.set_index("column")
    assert audit.loc["notes", "decision"] == "leak"


def test_a_folds_text_scores_know_nothing_of_its_held_out_outcomes():
    table = with_notes("English", 600)
    y, texts = table["default"].to_numpy(), {0: hashed(table["notes"])}
    folds = make_folds(Rows(y), 3, seed=0)
    flipped = np.where(np.isin(np.arange(600), folds[0].test), 1 - y, y)
    X = np.zeros((600, 1), dtype=np.float32)
    one, other = (
        Problem(X, Rows(outcomes), np.zeros(1, int), folds, texts=texts).encoded(0)
        for outcomes in (y, flipped)
    )
    for side, same in zip(one, other, strict=True):
        assert side.X.std() > 0
        np.testing.assert_array_equal(side.X, same.X)


def decision_on(table, cells, **data):
    audit = small_run(table.assign(notes=cells), data=data).audit.set_index("column")
    return tuple(audit.loc["notes", ["type", "decision"]])


def test_a_leak_with_a_few_strays_is_still_a_leak():
    table, rng = with_notes("English", hint=(0, 0)), np.random.default_rng(1)
    closed = rng.random(len(table)) < np.where(table["default"], 0.9, 0.02)
    assert decision_on(table, table["notes"] + np.where(closed, " closed", "")) == ("text", "leak")


def test_short_texts_that_repeat_do_not_make_notes_a_key():
    table = with_notes("English")
    notes = table["notes"] + " ticket " + table.index.astype(str)
    notes[::9] = np.where(table["default"][::9] | (table.index[::9] % 4 == 0), "angry", "thanks")
    assert decision_on(table, notes) == ("text", "used")


@pytest.mark.parametrize("spell", [str, str.upper])
def test_long_addresses_are_not_text_unless_the_user_says_so(spell):
    table = loans(1500)[0]
    towns = np.where(table["default"] | (table.index % 2), "Old Harbour", "Green Hills")
    cells = [spell(f"Mrs Ann Lee, {k} North Mill Road, {town}") for k, town in enumerate(towns)]
    assert decision_on(table, cells) == ("category", "identifier")
    assert decision_on(table, cells, types={"notes": "text"})[0] == "text"

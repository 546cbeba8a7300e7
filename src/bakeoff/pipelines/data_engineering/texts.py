"""Telling free text from names and addresses, and turning it into a score that can be audited."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from bakeoff.core.rows import Rows
from bakeoff.features.text import cross_fitted_text_scores, fit_text_score
from bakeoff.pipelines.data_engineering.entities import MANY
from bakeoff.pipelines.data_engineering.identifiers import Ruling
from bakeoff.pipelines.data_engineering.leaks import PURE, STRAYS
from bakeoff.pipelines.data_engineering.probes import MIN_EVENTS, either_way, has_rarer_outcome
from bakeoff.pipelines.data_engineering.profiles import ColumnProfile
from bakeoff.stats.comparison import beyond_luck
from bakeoff.stats.metrics import roc_auc
from bakeoff.tables.free_text import SLOTS, UNSPACED, hashed, words
from bakeoff.tables.schema import Column

SENTENCE, LONG_SENTENCE = 4, 6  # words
MANY_SENTENCES = 50  # with fewer, long labels are the answers of a form
CAPITALISED = 0.75  # of the words of names and addresses; German prose has about 0.55
PARTICLE = 3  # letters
ADDRESS_WORDS = 9
COMMON, WORDED_SHARE = 0.02, 0.1  # of the rarer outcome: for one word, and for all such together
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True)
class ScoredText:
    column: Column  # of the kind `text`
    ngrams: sparse.csr_array  # by row
    scores: np.ndarray  # cross-fitted


def is_free_text(column: ColumnProfile) -> bool:
    """Sentences that seldom repeat, or shorter phrases of many lengths."""
    if not column.is_category or column.distinct <= MANY or column.named_as_personal:
        return False
    by_label = [words(label) for label in column.some_labels]
    # Scripts without spaces take about two characters to a word.
    lengths = [sum(0.5 if _UNSPACED.match(w) else w[0].isalpha() for w in ws) for ws in by_label]
    length, mostly_unique = float(np.mean(lengths)), column.distinct > column.counts.sum() / 2
    if length < 2 or _are_names_or_addresses(by_label, length):
        return False
    if length >= LONG_SENTENCE and column.distinct > MANY_SENTENCES:
        return True
    return bool(mostly_unique and (length >= SENTENCE or np.std(lengths) >= 1))


def _are_names_or_addresses(by_label: list[list[str]], length: float) -> bool:
    """Most words are capitalised or numbers; or, where case says nothing, each has a number."""
    every = [word for each in by_label for word in each if word[0].isalnum()]
    # "de la" and "van" do not count against a name.
    telling = [w for w in every if len(w) > PARTICLE or not w.islower()] or every
    if np.mean([word.istitle() or word[0].isdigit() for word in telling]) >= CAPITALISED:
        return True
    numbered = np.mean([any(word[0].isdigit() for word in each) for each in by_label])
    return bool(numbered > 0.9 and length < ADDRESS_WORDS and not any(map(str.istitle, every)))


def score_text(column: Column, codes: np.ndarray, rows: Rows) -> ScoredText:
    """`column` is the text read as categories, and `codes` are its values in development rows."""
    by_label = hashed([*column.labels, ""])
    ngrams = by_label[np.nan_to_num(codes, nan=len(column.labels)).astype(int)]
    as_text = replace(column, kind="text", labels=(), score=fit_text_score(ngrams, rows.y))
    return ScoredText(as_text, ngrams, cross_fitted_text_scores(ngrams, rows))


def rule_out(text: ScoredText, y: np.ndarray) -> Ruling | None:
    """Why the text cannot be a feature, if its words alone show that."""
    if share := _share_given_away(text.ngrams, y):
        return Ruling(
            "leak",
            f"Some of its words occur in {share:.0%} of the rarer outcome, and hardly elsewhere.",
        )
    filled = ~np.isnan(text.scores)
    gaps_tell = beyond_luck(either_way(y, filled.astype(float)), y)
    y, scores = y[filled], text.scores[filled]
    if gaps_tell or (0 < y.sum() < len(y) and beyond_luck(roc_auc(y, scores), y)):
        return None
    return Ruling("free text", "Its words say nothing of the outcome.")


def _share_given_away(ngrams: sparse.csr_array, y: np.ndarray) -> float:
    """Honest words each lean towards an outcome. Words written afterwards belong to it."""
    rare = has_rarer_outcome(y)
    own = ngrams[rare]
    hits, strays = (np.bincount(each.indices, minlength=SLOTS) for each in (own, ngrams[~rare]))
    is_common = hits >= max(MIN_EVENTS, COMMON * rare.sum())
    is_pure = is_common & (hits >= PURE * (hits + strays))
    share = float(np.mean(own @ is_pure > 0))
    if share >= WORDED_SHARE:
        return share
    shares = hits / rare.sum()
    is_nearly = is_common & (shares >= 0.5) & (shares >= STRAYS * strays / np.sum(~rare))
    return float(shares[is_nearly].max(initial=0))

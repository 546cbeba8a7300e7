"""Telling free text from names and addresses, and turning it into a score that can be audited."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from bakeoff.core.rows import Rows
from bakeoff.features.text import cross_fitted_text_scores, fit_text_score
from bakeoff.pipelines.data_engineering.entities import MANY
from bakeoff.pipelines.data_engineering.probes import either_way
from bakeoff.pipelines.data_engineering.profiles import ColumnProfile
from bakeoff.stats.comparison import beyond_luck
from bakeoff.stats.metrics import roc_auc
from bakeoff.tables.free_text import UNSPACED, hashed, words
from bakeoff.tables.schema import Column

SENTENCE, LONG_SENTENCE = 4, 6  # words
MANY_SENTENCES = 50  # with fewer, long labels are the answers of a form
CAPITALISED = 0.75  # of the words of names and addresses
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
    length, mostly_unique = np.mean(lengths), column.distinct > column.counts.sum() / 2
    if length >= LONG_SENTENCE:
        return mostly_unique or column.distinct > MANY_SENTENCES
    capitals = [w.istitle() for ws in by_label for w in ws if w[0].isalpha()]
    if not mostly_unique or not capitals or np.mean(capitals) >= CAPITALISED:
        return False
    return bool(length >= SENTENCE or (length >= 2 and np.std(lengths) >= 1))


def score_text(column: Column, codes: np.ndarray, rows: Rows) -> ScoredText:
    """`column` is the text read as categories, and `codes` are its values in development rows."""
    by_label = hashed([*column.labels, ""])
    ngrams = by_label[np.nan_to_num(codes, nan=len(column.labels)).astype(int)]
    as_text = replace(column, kind="text", labels=(), score=fit_text_score(ngrams, rows.y))
    return ScoredText(as_text, ngrams, cross_fitted_text_scores(ngrams, rows))


def is_telling(text: ScoredText, y: np.ndarray) -> bool:
    """Whether its words say anything of the outcome, or its being filled in does."""
    filled = ~np.isnan(text.scores)
    if beyond_luck(either_way(y, filled.astype(float)), y):
        return True
    y, scores = y[filled], text.scores[filled]
    return 0 < y.sum() < len(y) and beyond_luck(roc_auc(y, scores), y)

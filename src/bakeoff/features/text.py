"""Learning a score for free text, so that no row's own outcome reaches its score."""

import warnings

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from bakeoff.core.rows import Rows, evenly_spaced
from bakeoff.features.encoding import teaching_splits
from bakeoff.tables.free_text import SLOTS, TextScore

MAX_TEXTS = 30_000  # that one score learns from
C = 3.0


def fit_text_score(ngrams: sparse.csr_array, y: np.ndarray) -> TextScore:
    """Logistic regression on n-grams, each scaled by how unevenly the outcomes share it."""
    filled = np.flatnonzero(np.diff(ngrams.indptr))
    filled = filled[evenly_spaced(len(filled), at_most=MAX_TEXTS)]
    ngrams, y, weights = ngrams[filled], y[filled], np.zeros(SLOTS, dtype=np.float32)
    texts = np.bincount(ngrams.indices, minlength=SLOTS)
    used = np.flatnonzero(texts > 1)
    if not len(used) or y.min() == y.max():
        return TextScore(weights, 0.0)
    ngrams, texts, rate = ngrams[:, used], texts[used], y.mean()
    events = np.bincount(ngrams[y == 1].indices, minlength=len(used))
    scale = np.abs(logit((events + 2 * rate) / (texts + 2)) - logit(rate)) + 0.25
    model = LogisticRegression(C=C, solver="liblinear", dual=True, tol=0.1, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(ngrams @ sparse.diags_array(scale), y)
    weights[used] = model.coef_[0] * scale
    return TextScore(weights, float(model.intercept_[0] - logit(rate)))


def cross_fitted_text_scores(ngrams: sparse.csr_array, rows: Rows) -> np.ndarray:
    """Each row's score, learnt without that row, its group, or any later row."""
    scores = np.empty(len(rows))
    for held, teaching in teaching_splits(rows):
        scores[held] = fit_text_score(ngrams[teaching], rows.y[teaching]).of(ngrams[held])
    return scores

"""Free text in any language, read as one number: the sum of its hashed n-grams' weights."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from bakeoff.tables.cells import Cells, distinct
from bakeoff.tables.words import BLANKS, as_text, label_key

# Stored models rest on these, and on `words` and `_ngrams`.
SLOTS = 2**18
STEM = 5  # a word's first letters stand for all its inflections
LONGEST = 2000  # characters; the rest of a cell is not read
# Thai, Lao, Myanmar, Khmer, kana and Chinese have no spaces, so each character counts as a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Punctuation is listed, since \w would cut words at the vowel signs of Indic scripts.
_BREAKS = (
    r"\s!-&(-/:-@\[-`{-~\u00a1-\u00bf\u060c\u061f\u0964\u2010-\u2018\u201a-\u206f\u3000-\u303f"
)
_WORD = re.compile(rf"[{UNSPACED}!?]|[^{_BREAKS}{UNSPACED}]+")


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text[:LONGEST]))


def _ngrams(text: str) -> list[str]:
    whole = words(text.casefold().replace("’", "'"))
    stems = [word[:STEM] for word in whole]
    return [*whole, *stems, *map(" ".join, pairwise(stems))]


def hashed(texts: Sequence[str]) -> sparse.csr_array:
    """A row of length 1 for each text, which marks its words, stems and pairs of stems."""
    from sklearn.feature_extraction.text import HashingVectorizer

    hasher = HashingVectorizer(
        analyzer=_ngrams, n_features=SLOTS, binary=True, alternate_sign=False, dtype=np.float32
    )
    return sparse.csr_array(hasher.transform(texts))


@dataclass(frozen=True, eq=False)
class TextScore:
    """Log-odds above those of the average row. It holds no word, only weights by hash."""

    weights: np.ndarray
    intercept: float

    def of(self, ngrams: sparse.csr_array) -> np.ndarray:
        """A text without words is a gap."""
        scores = (ngrams @ self.weights).astype(float) + self.intercept
        return np.where(np.diff(ngrams.indptr) > 0, scores, np.nan)

    def read(self, cells: Cells) -> np.ndarray:
        values, codes = distinct(cells)
        texts = ["" if label_key(value) in BLANKS else as_text(value) for value in values]
        return self.of(hashed(texts))[codes]

"""What a column's values look like, and what its name hints at."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bakeoff.stats.likeness import Likeness, likeness
from bakeoff.tables.schema import Column
from bakeoff.tables.words import name_key, name_words

_PERSON = (
    "patient|customer|cust|client|account|acct|user|member|employee|person|subject|household"
    "|subscriber|subscription|borrower|applicant|student|policy|loan|contract|card|visitor|player"
)
_PERSON_KEY = re.compile(
    rf"(?:{_PERSON})(?:u?id|no|nr|nbr|num|number|key|ref|#)$|^(?:id|mrn|ssn|iban|msisdn)$"
)
_PERSONAL = re.compile(
    rf"^(?:{_PERSON}|first|last|full|family|given|middle|sur|fore|nick|vor|nach|contact)?name$"
    r"|e?mail(?:address)?$|phone(?:no|number)?$"
)
_KEY_WORD = re.compile(
    r"\b(?:u?u?id|guid|no|nr|nbr|num|number|key|ref|index|phone)$|^id\b|^unnamed"
)
_THING = re.compile(
    r"\b(?:branch|store|shop|product|sku|item|city|town|zip|zipcode|postcode|postal|lat)\b"
)
SMOOTH_BANDS = 20


@dataclass
class ColumnProfile:
    """`y` is NaN for the rows that may become test rows, whose outcomes nothing here may see."""

    column: Column
    values: np.ndarray
    y: np.ndarray

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_category(self) -> bool:
        return self.column.kind == "category"

    @cached_property
    def codes(self) -> np.ndarray:
        """A whole number for each value; -1 for a gap."""
        return pd.factorize(self.values)[0].astype(np.int32)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @cached_property
    def usual_count(self) -> int:
        """How many rows have the value of a typical row."""
        ordered = np.sort(self.counts)
        return int(ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)])

    @cached_property
    def whole_numbers(self) -> np.ndarray:
        """Its distinct values in order, if they are whole numbers."""
        filled = self.values[~np.isnan(self.values)]
        is_plain = self.column.kind == "number" and not (self.column.clock or self.column.unit)
        return (
            np.unique(filled)
            if is_plain and len(filled) and np.mean(filled % 1 == 0) > 0.999
            else np.zeros(0)
        )

    @property
    def counts_up(self) -> bool:
        """Whether its values are most of the whole numbers in their range."""
        numbers = self.whole_numbers
        return len(numbers) > 0 and np.ptp(numbers) < 3 * len(numbers)

    @property
    def is_evenly_spread(self) -> bool:
        """As numbers that were drawn at random are, and amounts are not."""
        numbers = self.whole_numbers
        places = (numbers - numbers[0]) / np.ptp(numbers)
        return bool(
            np.abs(places - np.linspace(0, 1, len(numbers))).max() < 2 / len(numbers) ** 0.5
        )

    @property
    def looks_like_code(self) -> bool:
        if self.is_category:
            return bool(
                np.mean([bool(re.search(r"\d", label)) for label in self.some_labels]) > 0.5
            )
        numbers = self.whole_numbers
        if len(numbers) < 2 or numbers[0] < 0:
            return False
        is_long = np.median(numbers) >= 1e7 or (np.median(numbers) >= 1e5 and self.is_evenly_spread)
        return self.counts_up or bool(is_long and np.gcd.reduce(numbers[:99].astype(np.int64)) == 1)

    @property
    def some_labels(self) -> tuple[str, ...]:
        return self.column.labels[:: len(self.column.labels) // 200 + 1]

    @cached_property
    def _residuals(self) -> np.ndarray:
        """Each outcome less the event rate: for a number, that of its band of values."""
        seen = ~np.isnan(self.y) & (self.codes >= 0)
        band = self._bands(seen) if not self.is_category else np.zeros(seen.sum(), dtype=int)
        residuals = np.zeros(len(self.y))
        rates = np.bincount(band, self.y[seen]) / np.maximum(np.bincount(band), 1)
        residuals[seen] = self.y[seen] - rates[band]
        return residuals

    def _bands(self, seen: np.ndarray) -> np.ndarray:
        if not seen.any():
            return np.zeros(0, dtype=int)
        cuts = np.quantile(self.values[seen], np.arange(1, SMOOTH_BANDS) / SMOOTH_BANDS)
        return np.searchsorted(cuts, self.values[seen])

    @cached_property
    def memory(self) -> Likeness:
        """What a model gains by remembering each value, beyond the trend of a number."""
        return likeness(self._residuals, np.where(np.isnan(self.y), -1, self.codes))

    @property
    def trend(self) -> Likeness:
        """Whether the outcome moves with a number."""
        seen = ~np.isnan(self.y) & (self.codes >= 0)
        return likeness(self.y[seen] - np.nanmean(self.y), self._bands(seen))

    @property
    def named_as_person(self) -> bool:
        return bool(_PERSON_KEY.search(name_key(self.name)))

    @property
    def named_as_personal(self) -> bool:
        return bool(_PERSONAL.search(name_key(self.name)))

    @property
    def named_as_key(self) -> bool:
        return self.named_as_person or bool(_KEY_WORD.search(name_words(self.name)))

    @property
    def named_as_thing(self) -> bool:
        return bool(_THING.search(name_words(self.name))) and not self.named_as_person

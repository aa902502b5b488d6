"""Model and part numbers, which two sellers punctuate differently and put in different places."""

import numpy as np

from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Ids, Ragged, Scores, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import SPACE
from alias_similarity.similarity import Plain, Scorer, builtin
from alias_similarity.text.forms import Form

_SHORTEST, _LONGEST, _MOST_CODES = 4, 40, 32


@builtin(
    "model_codes",
    "share of one side's codes (words of 4 or more characters with a digit) found anywhere in the other",
    phrase="model codes shared in {}",
    plain=Plain(
        "shares {} of one side's model codes",
        {1: "shares all one side's model codes", 0: "shares no model code"},
        blank="without codes",
        note="A model code is a word of four characters or more with a digit.",
    ),
    cost=250,
    ratio=True,
    form=Form.UNPUNCTUATED,
    whole_record=True,
    by_tokens=True,
)
class ModelCodes(Scorer):
    def __init__(self, values: Values) -> None:
        self._values = values
        self._squeezed = values.texts.keep(values.texts.items != SPACE)
        sizes = np.zeros(len(values.texts), np.int64)
        spans = np.empty((len(self._squeezed.items) // _SHORTEST, 2), np.int64)
        found = _find_codes(values.texts.offsets, values.texts.items, sizes, spans)
        self._spans = Ragged(offsets_of(sizes), spans[:found].copy())

    def score(self, left: Ids, right: Ids) -> Scores:
        a, b = self._values.codes[left], self._values.codes[right]
        return np.fmax(self._share_found(a, b), self._share_found(b, a))

    def _share_found(self, holders: Ids, others: Ids) -> Scores:
        shares = np.empty(len(holders))
        squeezed, spans = self._squeezed, self._spans
        _search(squeezed.offsets, squeezed.items, spans.offsets, spans.items, holders, others, shares)
        return shares


@kernel
def _find_codes(offsets: Array, items: Array, sizes: Array, spans: Array) -> int:
    """Where each code starts and stops once the spaces are squeezed out."""
    found = squeezed = 0
    for value in range(len(sizes)):
        length, has_digit = 0, False
        for position in range(offsets[value], offsets[value + 1] + 1):
            if position < offsets[value + 1] and items[position] != SPACE:
                has_digit |= 48 <= items[position] <= 57
                length += 1
                squeezed += 1
                continue
            if has_digit and _SHORTEST <= length <= _LONGEST and sizes[value] < _MOST_CODES:
                spans[found, 0], spans[found, 1] = squeezed - length, squeezed
                sizes[value] += 1
                found += 1
            length, has_digit = 0, False
    return found


@kernel
def _search(
    offsets: Array, items: Array, span_offsets: Array, spans: Array, holders: Ids, others: Ids, shares: Scores
) -> None:
    """A long code tells more than a short one, so the share is by length."""
    for pair in range(len(holders)):
        holder, other = holders[pair], others[pair]
        found = total = 0
        if holder >= 0 and other >= 0:
            for code in range(span_offsets[holder], span_offsets[holder + 1]):
                start, length = spans[code, 0], spans[code, 1] - spans[code, 0]
                total += length
                for place in range(offsets[other], offsets[other + 1] - length + 1):
                    step = 0
                    while step < length and items[np.uint64(place + step)] == items[np.uint64(start + step)]:
                        step += 1
                    if step == length:
                        found += length
                        break
        shares[pair] = found / total if total else np.nan

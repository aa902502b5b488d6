"""Equal, one slip apart, or different. Unlike `edit`, these do not care how different."""

import numpy as np

from alias_similarity.functions.character_indexes import edit_signers
from alias_similarity.functions.equality import ODDS_NOTE, Same
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Ids, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.similarity import Plain, Scorer, Signer, builtin

ONE_SLIP = 0.7
_SHORTEST, _HYPHEN, _BLOCK = 4, 45, 64


@builtin(
    "nearly_same",
    "1 if equal; 0.7 if one typo apart in 4 or more characters, or with day and month swapped; or else 0",
    phrase="near match of {}",
    plain=Plain(levels={1: "is {same}", ONE_SLIP: "is {close}", 0: "is more than a typo apart"}),
    steps=(0, ONE_SLIP, 1),
    total=True,
    cost=35,
    ratio=True,
)
class NearlySame(Scorer):
    def __init__(self, values: Values) -> None:
        self._values = values

    def score(self, left: Ids, right: Ids) -> Scores:
        texts, codes, scores = self._values.texts, self._values.codes, np.full(len(left), np.nan)
        if len(texts):
            _compare(texts.offsets, texts.items, codes.take(left), codes.take(right), scores)
        return scores

    def signers(self, bound: float) -> list[Signer]:
        if bound > ONE_SLIP:
            return Same(self._values).signers(1)
        has_dates = _HYPHEN in self._values.texts.items
        return [] if bound <= 0 or has_dates else edit_signers(self._values, 1 - 1 / _SHORTEST)


@builtin(
    "near_rarity",
    "bits of rarity of the columns that agree, and 0.7 of those of the columns that nearly do",
    phrase="rarity of what nearly agrees in {}",
    plain=Plain("agrees, typos allowed, against odds of {}", unit="odds", note=ODDS_NOTE),
    cost=60,
    arity="columns",
    whole_record=True,
)
class NearRarity(Scorer):
    """Of two values one slip apart, the commoner counts: the other is probably the slip."""

    def __init__(self, *fields: Values) -> None:
        self._columns = [(NearlySame(values), values.codes, values.bits) for values in fields]

    def score(self, left: Ids, right: Ids) -> Scores:
        totals, compared = np.zeros(len(left)), np.zeros(len(left), np.bool_)
        for nearly_same, codes, bits in self._columns:
            scores = nearly_same.score(left, right)
            near = np.flatnonzero(scores > 0)
            totals[near] += scores[near] * np.minimum(bits[codes[left[near]]], bits[codes[right[near]]])
            compared |= scores >= 0
        return np.where(compared, totals, np.nan)


@kernel
def _compare(offsets: Array, items: Array, left: Ids, right: Ids, scores: Scores) -> None:
    for pair in range(len(left)):
        if pair % _BLOCK == 0:  # touch the next values without branching, so that their cache misses overlap
            for ahead in range(pair, min(pair + _BLOCK, len(left))):
                scores[ahead] = items[offsets[max(left[ahead], 0)]] + items[offsets[max(right[ahead], 0)]]
        a, b = left[pair], right[pair]
        if a < 0 or b < 0 or a == b:
            scores[pair] = np.nan if a < 0 or b < 0 else 1.0
        else:
            scores[pair] = ONE_SLIP * _one_slip_apart(items, offsets[a], offsets[a + 1], offsets[b], offsets[b + 1])


@kernel
def _one_slip_apart(items: Array, a: int, a_stop: int, b: int, b_stop: int) -> bool:
    """Looks at what is left between the start and the end that two different values share, in whole characters."""
    if abs((a_stop - a) - (b_stop - b)) > 4:
        return False
    start = end = 0
    shorter = min(a_stop - a, b_stop - b)
    while start < shorter and items[np.uint64(a + start)] == items[np.uint64(b + start)]:
        start += 1
    while start < shorter and (items[np.uint64(a + start)] & 0xC0) == 0x80:
        start -= 1
    while start + end < shorter and items[np.uint64(a_stop - end - 1)] == items[np.uint64(b_stop - end - 1)]:
        end += 1
    while end > 0 and (items[np.uint64(a_stop - end)] & 0xC0) == 0x80:
        end -= 1
    if a_stop - a == 10 == b_stop - b and start >= 5 and items[a + 4] == items[a + 7] == items[b + 7] == _HYPHEN:
        swapped = True
        for digit in (5, 6):
            swapped &= items[a + digit] == items[b + digit + 3] and items[a + digit + 3] == items[b + digit]
        if swapped:
            return True
    size = a_stop - end - a - start
    if size > 8:
        return False
    differing = _characters(items, a + start, a_stop - end), _characters(items, b + start, b_stop - end)
    if max(differing) > 2 or max(_characters(items, a, a_stop), _characters(items, b, b_stop)) < _SHORTEST:
        return False
    if max(differing) < 2:
        return True
    if min(differing) < 2 or a_stop - a != b_stop - b:
        return False
    first = 1  # the bytes in a's first differing character, which must be b's second
    while (items[a + start + first] & 0xC0) == 0x80:
        first += 1
    swapped = True
    for place in range(size):
        swapped &= items[a + start + (place + first) % size] == items[b + start + place]
    return swapped


@kernel
def _characters(items: Array, start: int, stop: int) -> int:
    count = 0
    for position in range(start, stop):
        count += (items[np.uint64(position)] & 0xC0) != 0x80
    return count

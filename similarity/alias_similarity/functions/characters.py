"""Similarities that compare two values character by character.

Values of up to 64 characters run in bit-parallel kernels, several times as fast as handing Python strings to
rapidfuzz. Longer ones go to rapidfuzz, which is also the reference in the tests.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA, JaroWinkler
from rapidfuzz.process import cpdist

from alias_similarity.functions.character_indexes import edit_signers, jaro_winkler_signers
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Ids, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.similarity import Plain, Scorer, Signer, builtin

_WORD_BITS = 64
_TOO_LONG = -1.0
_ONE = np.uint64(1)
_BLOCK = 64


class _ByCharacter(Scorer):
    reference: Callable[..., Any]

    def __init__(self, values: Values) -> None:
        self._values = values

    def score(self, left: Ids, right: Ids) -> Scores:
        texts = self._values.texts
        a, b = self._values.codes.take(left), self._values.codes.take(right)
        scores = np.empty(len(a))
        if not len(texts):
            return np.full(len(a), np.nan)
        scratch = np.zeros((3, _WORD_BITS + 1), np.uint32)
        positions = np.zeros(self._values.prepared(_alphabet_size), np.uint64)
        _compare(texts.offsets, texts.items, a, b, isinstance(self, Edit), scratch, positions, scores)
        if (long := np.flatnonzero(scores == _TOO_LONG)).size:
            pairs = texts.take(a[long]).strings(), texts.take(b[long]).strings()
            scores[long] = cpdist(*pairs, scorer=type(self).reference, dtype=np.float64)
        return scores


@builtin(
    "edit",
    "1 - optimal string alignment distance / the longer length",
    phrase="spelling match of {}",
    plain=Plain(
        "is spelt {} alike",
        {1: "is {same}", 0: "is wholly different"},
        note="One wrong character in five is spelt 80% alike.",
    ),
    total=True,
    cost=90,
    ratio=True,
    suits=lambda sample: not all(re.fullmatch(r"\D?-?[\d,]*[.]\d+", text) for text in sample[:20]),  # not amounts
)
class Edit(_ByCharacter):
    reference = OSA.normalized_similarity
    portable = 1

    def signers(self, bound: float) -> list[Signer]:
        return edit_signers(self._values, bound)


@builtin(
    "jaro_winkler",
    "Jaro-Winkler similarity, which favours a shared start",
    phrase="start-weighted match of {}",
    plain=Plain(
        "is loosely {} alike",
        {1: "is {same}"},
        note="Loosely, a typo is about 93% alike, and unrelated words about 45%.",
    ),
    total=True,
    cost=90,
    ratio=True,
)
class JaroWinklerSimilarity(_ByCharacter):
    reference = JaroWinkler.similarity
    portable = 0

    def signers(self, bound: float) -> list[Signer]:
        return jaro_winkler_signers(self._values, bound)


def _alphabet_size(values: Values) -> int:
    """One more than the highest code point that the values' highest byte can begin."""
    highest = int(values.texts.items.max(initial=0))
    return 0x80 if highest < 0x80 else 0x800 if highest < 0xE0 else 0x10000 if highest < 0xF0 else 0x110000


@kernel
def _compare(
    offsets: Array, items: Array, left: Ids, right: Ids, edit: bool, scratch: Array, positions: Array, scores: Scores
) -> None:
    """Row 0 of `scratch` is the left value. `positions` has a bit for each place where a character is in it."""
    loaded, length = -1, 0
    for pair in range(len(left)):
        if pair % _BLOCK == 0:  # touch the next values without branching, so that their cache misses overlap
            for ahead in range(pair, min(pair + _BLOCK, len(left))):
                scores[ahead] = items[offsets[max(left[ahead], 0)]] + items[offsets[max(right[ahead], 0)]]
        a, b = left[pair], right[pair]
        if a < 0 or b < 0 or a == b:
            scores[pair] = np.nan if a < 0 or b < 0 else 1.0
            continue
        if a != loaded:
            for place in range(min(length, _WORD_BITS)):
                positions[scratch[0, place]] = 0
            loaded, length = a, _decode(items, offsets[a], offsets[a + 1], scratch, 0)
            for place in range(min(length, _WORD_BITS)):
                positions[scratch[0, place]] |= _ONE << np.uint64(place)
        other_length = _decode(items, offsets[b], offsets[b + 1], scratch, 1)
        if length > _WORD_BITS or other_length > _WORD_BITS:
            scores[pair] = _TOO_LONG
        elif edit:
            scores[pair] = 1 - _alignment_distance(scratch, positions, length, other_length) / max(length, other_length)
        else:
            scores[pair] = _jaro_winkler(scratch, positions, length, other_length)


@kernel
def _decode(items: Array, start: int, stop: int, scratch: Array, row: int) -> int:
    """UTF-8 into code points, stopping one character past what fits in a word."""
    length, widest = 0, 0
    for place in range(min(stop - start, _WORD_BITS + 1)):
        scratch[row, place] = byte = items[np.uint64(start + place)]
        widest |= byte
    if widest < 0x80:
        return stop - start
    for position in range(start, stop):
        byte = items[np.uint64(position)]
        if byte < 0x80 or byte >= 0xC0:
            if length == _WORD_BITS:
                return length + 1
            scratch[row, length] = byte if byte < 0x80 else byte & (0x1F if byte < 0xE0 else 0xF if byte < 0xF0 else 7)
            length += 1
        else:
            scratch[row, length - 1] = scratch[row, length - 1] << 6 | byte & 0x3F
    return length


@kernel
def _alignment_distance(scratch: Array, positions: Array, length: int, other_length: int) -> int:
    """Edit distance with transpositions, with one column of the usual table held as bit vectors."""
    up, down, diagonal, previous = ~np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(0)
    last_bit = _ONE << np.uint64(length - 1)
    distance = length
    for place in range(other_length):
        matches = positions[scratch[1, place]]
        swapped = ((~diagonal & matches) << _ONE) & previous
        diagonal = (((matches & up) + up) ^ up) | matches | down | swapped
        rises, falls = down | ~(diagonal | up), diagonal & up
        distance += int((rises & last_bit) != 0) - int((falls & last_bit) != 0)
        rises = (rises << _ONE) | _ONE
        up, down, previous = (falls << _ONE) | ~(diagonal | rises), rises & diagonal, matches
    return distance


@kernel
def _jaro_winkler(scratch: Array, positions: Array, length: int, other_length: int) -> float:
    reach = max(max(length, other_length) // 2 - 1, 0)
    window = (_ONE << np.uint64(reach + 1)) - _ONE
    taken, matches = np.uint64(0), 0
    for place in range(other_length):
        free = positions[scratch[1, place]] & window & ~taken
        taken |= free & (~free + _ONE)
        scratch[2, matches] = scratch[1, place]
        matches += free != 0
        window = (window << _ONE) | np.uint64(place < reach)
    if matches == 0:
        return 0.0
    out_of_order = turn = 0
    for place in range(length):
        matched = int(taken >> np.uint64(place) & _ONE != 0)
        out_of_order += matched & int(scratch[0, place] != scratch[2, turn])
        turn += matched
    jaro = (matches / length + matches / other_length + (matches - out_of_order // 2) / matches) / 3
    prefix = 0
    while prefix < min(length, other_length, 4) and scratch[0, prefix] == scratch[1, prefix]:
        prefix += 1
    return jaro + prefix * 0.1 * (1 - jaro) if jaro > 0.7 else jaro

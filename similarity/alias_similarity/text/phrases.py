"""Finding the short stretches of many texts in which a number stands beside a known word, and rewriting them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.texts import SPACE, Texts

# The roles of a word: it only joins others; is a number; says what a number counts; may come before a long number.
JOINS, NUMERAL, NAMES, LEADS = 1, 2, 4, 8
# What surrounds a phrase: it begins its text; it ends a clause; it hangs by a hyphen from what may be a model code.
OPENS, CLOSES, IN_CODE = 1, 2, 4

_OTHER, _GAP, _SYMBOL, _DIGIT, _LETTER, _CONTINUATION = range(6)
_CLASSES = np.zeros(256, np.uint8)
_CLASSES[list(b" .,-/:*")], _CLASSES[list(b"\"'%#")], _CLASSES[list(b"0123456789")] = _GAP, _SYMBOL, _DIGIT
# Characters from U+2000 on are signs, or of scripts that leave no space before a number.
_CLASSES[ord("a") : ord("z") + 1], _CLASSES[0xC3:0xE2], _CLASSES[0x80:0xC0] = _LETTER, _LETTER, _CONTINUATION
_POINT, _COMMA, _HYPHEN, _SLASH, _COLON, _QUOTE, _APOSTROPHE, _AMPERSAND, _ZERO, _X = b".,-/:\"'&0x"
_OPENING_BRACKETS, _CLOSING_BRACKETS = tuple(b"(["), tuple(b")]")
_SLOTS, _MULTIPLIER = 1 << 14, np.uint64(0x9E3779B97F4A7C15)
_LONGEST_GAP, _LONGEST_PHRASE, _LONGEST_PREFIX = 3, 120, 4


@dataclass(frozen=True, eq=False)
class Phrases:
    """The phrases of some texts. Few are distinct, so each can be read at leisure."""

    texts: Texts
    spans: Ragged  # per text, the start and stop of each of its phrases
    numbers: Ids  # per span, its place in `distinct`
    distinct: list[tuple[str, int]]  # each with its surroundings

    def rewritten(self, spellings: Texts) -> Texts:
        """The texts with these in place of the distinct phrases."""
        texts, spans = self.texts, self.spans
        offsets = np.zeros_like(texts.offsets)
        items = np.empty(len(texts.items) + spellings.sizes().take(self.numbers).sum(), np.uint8)
        new = self.numbers, spellings.offsets, spellings.items
        _splice(texts.offsets, texts.items, spans.offsets, spans.items, *new, offsets, items)
        return Texts(offsets, items[: offsets[-1]])

    def gathered(self, contents: Ragged) -> Ragged:
        """For each text, the contents of all its phrases, given those of the distinct ones."""
        each = contents.take(self.numbers)
        return Ragged(each.offsets[self.spans.offsets], each.items)


class PhraseFinder:
    """
    >>> PhraseFinder({"kg": NAMES}).find(Texts.of(["rice t500 1.5 kg, white", "no kg"])).distinct
    [('1.5 kg', 2)]
    """

    def __init__(self, roles: Mapping[str, int]) -> None:
        self._keys, self._roles = np.zeros(_SLOTS, np.uint64), np.zeros(_SLOTS, np.uint8)
        words = Texts.of(roles)
        _fill(words.offsets, words.items, np.array(list(roles.values()), np.uint8), self._keys, self._roles)

    def find(self, texts: Texts) -> Phrases:
        """The texts are normalised, with their punctuation."""
        # Memory that is never written costs nothing, so the buffers allow for the worst case.
        most, offsets = len(texts.items) + 1, np.zeros_like(texts.offsets)
        spans, around = np.empty((most // 2 + len(texts), 2), np.int64), np.empty(most, np.uint8)
        _find(texts.offsets, texts.items, _CLASSES, self._keys, self._roles, offsets, spans, around)
        spans, around = spans[: offsets[-1]], around[: offsets[-1]]
        found = Texts(np.append(spans.ravel(), 0), texts.items).take(np.arange(0, spans.size, 2))
        numbers, firsts = number(combine(found.hashes(), around.astype(np.uint64)))
        distinct = list(zip(found.take(firsts).strings(), around[firsts].tolist(), strict=True))
        return Phrases(texts, Ragged(offsets, spans), numbers, distinct)


@kernel
def _extended(key: np.uint64, byte: int) -> np.uint64:
    return (key + np.uint64(byte)) * _MULTIPLIER


@kernel
def _slot(keys: Hashes, key: np.uint64) -> np.uint64:
    slot = key >> np.uint64(50)
    while keys[slot] and keys[slot] != key:
        slot = (slot + np.uint64(1)) & np.uint64(_SLOTS - 1)
    return slot


@kernel
def _fill(offsets: Array, items: Array, own_roles: Array, keys: Hashes, roles: Array) -> None:
    for word in range(len(own_roles)):
        key = np.uint64(0)
        for position in range(offsets[word], offsets[word + 1]):
            key = _extended(key, items[position])
        slot = _slot(keys, key)
        keys[slot], roles[slot] = key, own_roles[word]


@kernel
def _find(
    offsets: Array,
    items: Array,
    classes: Array,
    keys: Hashes,
    roles: Array,
    new_offsets: Array,
    spans: Array,
    around: Array,
) -> None:
    """A phrase is a run of tokens made of digits and known words. It leaves out what would make it needlessly rare."""
    found = 0
    for row in range(len(offsets) - 1):
        first, stop = offsets[row], offsets[row + 1]
        position, is_quoted = first, False
        start = end = held = surroundings = 0  # of the phrase so far; `held` has the roles of its tokens
        last_start, last_end, last_role, last_has_digit = first, first, 0, False
        while True:
            is_near = True
            while position < stop and not _SYMBOL <= classes[items[np.uint64(position)]] <= _LETTER:
                is_near &= classes[items[np.uint64(position)]] == _GAP
                position += 1
            token, own, role, has_digit, is_known = position, 0, 0, False, position < stop
            if position < stop and classes[items[np.uint64(position)]] == _SYMBOL:
                byte = items[position]
                key, position = _extended(np.uint64(0), byte), position + 1
                if byte == _APOSTROPHE and position < stop and items[position] == byte:
                    key, position = _extended(key, byte), position + 1
                own = role = roles[_slot(keys, key)]
                is_known = role > 0
                if byte == _QUOTE:  # it means inches only after a digit, and if it closes no quotation
                    is_known = not is_quoted and token > first and classes[items[token - 1]] == _DIGIT
                    is_quoted = not (is_quoted or is_known)
            else:
                while position < stop and _DIGIT <= classes[items[np.uint64(position)]] <= _LETTER:
                    if classes[items[np.uint64(position)]] == _DIGIT:
                        position, role, has_digit = position + 1, NUMERAL, True
                    else:
                        key = np.uint64(0)
                        while position < stop and classes[items[np.uint64(position)]] >= _LETTER:
                            key, position = _extended(key, items[np.uint64(position)]), position + 1
                        role = roles[_slot(keys, key)]
                        is_known &= role > 0
                    own |= role
            if not (is_known or held):
                if token == stop:
                    break
                last_start, last_end, last_has_digit = token, position, has_digit
                continue
            is_known = is_known and not _is_prefix(items, classes, token, position, stop)
            is_known = is_known and not (own & NAMES == 0 and _is_suffix(items, classes, first, position))
            is_linked = held > 0 and is_known and is_near and token - end <= _LONGEST_GAP
            if is_linked and classes[items[token]] == _DIGIT:
                is_linked = _takes_number(items, classes, end, last_role, token, stop)
            if held and not (is_linked and position - start <= _LONGEST_PHRASE):
                closes = _closes(items, end, stop)
                if held & NUMERAL and (held & NAMES or (closes and end - start <= 2)):
                    spans[found, 0], spans[found, 1], around[found] = start, end, surroundings | CLOSES * closes
                    found += 1
                held = 0
            if token == stop:
                break
            if is_known and not held:
                mark = items[token - 1] if token > first else SPACE
                hangs = token == last_end + 1 and last_end > first
                is_code = hangs and mark == _HYPHEN and (last_has_digit or last_end - last_start <= _LONGEST_PREFIX)
                is_code |= hangs and mark == _SLASH and last_end - last_start == 1 and not last_has_digit  # f/3.5
                is_decimal = mark in (_POINT, _COMMA) and classes[items[token]] == _DIGIT
                is_known = not (is_decimal and hangs and classes[items[last_end - 1]] == _DIGIT)  # as in v2.5
                start = token - int(is_decimal and mark == _POINT and (token - 1 == first or items[token - 2] == SPACE))
                surroundings = OPENS * (last_end == first) | IN_CODE * is_code
            if is_known:
                end, held = position, held | own
            last_start, last_end, last_role, last_has_digit = token, position, role, has_digit
        new_offsets[row + 1] = found


@kernel
def _is_prefix(items: Array, classes: Array, start: int, end: int, stop: int) -> bool:
    """Whether a lone letter belongs to what follows it, as in w/, l'eau and g-shock."""
    if end - start > 1 or end + 1 >= stop or classes[items[start]] != _LETTER:
        return False
    mark = items[end]
    return bool(mark in (_SLASH, _APOSTROPHE, _AMPERSAND) or (mark == _HYPHEN and classes[items[end + 1]] == _LETTER))


@kernel
def _is_suffix(items: Array, classes: Array, first: int, end: int) -> bool:
    """Whether a lone letter ends a long number, as in 1259X. The x of 297 x 210 and of 1200 x 600 does not."""
    if end - first < 4 or classes[items[end - 1]] != _LETTER:
        return False
    start = after = end - 1 - int(classes[items[end - 2]] == _GAP)
    while start > first and classes[items[start - 1]] == _DIGIT:
        start -= 1
    is_times = items[end - 2] == SPACE and items[end - 1] == _X and (after - start == 3 or items[after - 1] == _ZERO)
    return after - start > 2 and not is_times


@kernel
def _takes_number(items: Array, classes: Array, end: int, role: int, start: int, stop: int) -> bool:
    """Whether the digits at `start` may go on from a phrase that ends at `end` with a word in this role."""
    after = start
    while after < stop and classes[items[after]] == _DIGIT:
        after += 1
    if classes[items[end - 1]] != _DIGIT:
        return bool(role & LEADS or after - start <= 2)
    if start - end > 1:
        return False
    is_thousands = after - start == 3 and items[start] == items[start + 1] == _ZERO
    return bool(items[end] != SPACE or is_thousands or (after < stop and items[after] == _SLASH))


@kernel
def _closes(items: Array, end: int, stop: int) -> bool:
    """Whether nothing follows, or else a bracket, a dash or the end of a clause."""
    if end == stop:
        return True
    if items[end] == SPACE:
        return end + 1 < stop and (items[end + 1] in (_HYPHEN, _COLON) or items[end + 1] in _OPENING_BRACKETS)
    is_mark = items[end] in (_POINT, _COMMA, _COLON, _QUOTE) or items[end] in _CLOSING_BRACKETS
    return is_mark and (end + 1 == stop or items[end + 1] == SPACE)


@kernel
def _splice(
    offsets: Array,
    items: Array,
    span_offsets: Array,
    spans: Array,
    numbers: Ids,
    spelling_offsets: Array,
    spellings: Array,
    new_offsets: Array,
    new_items: Array,
) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        position = offsets[row]
        for span in range(span_offsets[row], span_offsets[row + 1]):
            size = _copy(items, position, spans[span, 0], new_items, size)
            size = _copy(
                spellings, spelling_offsets[numbers[span]], spelling_offsets[numbers[span] + 1], new_items, size
            )
            position = spans[span, 1]
        size = _copy(items, position, offsets[row + 1], new_items, size)
        new_offsets[row + 1] = size


@kernel
def _copy(source: Array, start: int, stop: int, target: Array, size: int) -> int:
    for step in range(stop - start):
        target[np.uint64(size + step)] = source[np.uint64(start + step)]
    return size + stop - start

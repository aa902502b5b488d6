"""Pairs off the words of two values, in any order, allowing for typos, initials, abbreviations and nicknames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from alias_similarity.records.values import Values, rarity_in_bits
from alias_similarity.records.word_lists import WordLists, word_counts, word_lists
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, Ragged, Scores, ids
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.spill import spill
from alias_similarity.similarity import Plain, Scorer, builtin

# What two different words count for, where equal ones count 1.
NICKNAME, TYPO, SHORT_FORM, TWO_TYPOS, TWO_WORDS = 0.85, 0.85, 0.75, 0.6, 0.4
ACRONYM = 0.85
_MOST_WORDS, _MOST_LETTERS = 48, 40
# Two words one slip apart are both real if the list has each of them often.
_OFTEN, _LEAST_RATIO = 8, 0.05
_MEASURES = 12
_A, _O, _CYRILLIC_A = ord("a"), ord("o"), 0x430


@dataclass(frozen=True, eq=False)
class Alignment:
    """How the words of each pair line up. An array with two rows has one for each side."""

    words: Scores  # two rows: how many there are
    unpaired: Scores  # two rows: how many have no partner
    unpaired_numbers: Scores  # two rows: how many of those have a digit
    weights: Scores  # two rows: what all of them weigh, by rarity
    shared: Scores  # the weight of the paired words on both sides, each pair times its likeness
    product: Scores  # of the pairs' likenesses
    acronym: Scores  # 1 if one side is a word made of the other's initials
    run_together: Scores  # 1 if they differ only in spaces

    @property
    def share(self) -> Scores:
        """From 0 to 1. It is halved if each side has a word of its own, which is more than one leaving a word out."""
        share = self.shared / self.weights.sum(axis=0) * np.where(self.unpaired.min(axis=0) > 0, 0.5, 1)
        return np.asarray(np.maximum(share, np.maximum(ACRONYM * self.acronym, self.run_together)))


class Aligner:
    """A record's words are those of all the fields, so that a whole name lines up with its parts."""

    def __init__(self, fields: Sequence[Values], relatives: Callable[[Hashes], Ragged] | None = None) -> None:
        """`relatives` gives, for each word that is a known name, the numbers of the full names that it can be."""
        own = [values.prepared(word_lists) for values in fields]
        self._found = found = reduce(WordLists.followed_by, own)
        starts = np.cumsum([0, *(len(each.lists) for each in own)])
        shifted = [
            np.where(each.codes < 0, -1, each.codes + start) for each, start in zip(fields, starts, strict=False)
        ]
        self._codes = spill(ids(np.stack(shifted, axis=1)))
        self._relatives = (
            relatives(found.hashes) if relatives else Ragged(np.zeros(len(found.hashes) + 1, np.int64), ids([]))
        )
        self._known = self._relatives.sizes() > 0
        self._counts = reduce(np.maximum, (word_counts(values, found.hashes) for values in fields))
        self._weights = rarity_in_bits(self._counts, fields[0].rows) ** 2
        # A bit for each letter that a word has: one slip changes at most two of them.
        self._outlines = np.zeros(len(found.hashes), np.uint64)
        np.bitwise_or.at(self._outlines, found.letters.owners(), np.uint64(1) << found.letters.items % np.uint64(64))

    def score(self, left: Ids, right: Ids, judge: Callable[[Alignment, Array], Scores]) -> Scores:
        """1 for equal values, and NaN for blanks. `judge` scores the rest, from their alignment and places."""
        own, others = self._codes.take(left, axis=0), self._codes.take(right, axis=0)
        scores = np.empty(len(left))
        _settle(own, others, scores)
        rest = np.flatnonzero(scores == 0)
        scores[rest] = judge(self._align(own.take(rest, axis=0), others.take(rest, axis=0)), rest)
        return scores

    def _align(self, left: Array, right: Array) -> Alignment:
        lists, letters, relatives = self._found.lists, self._found.letters, self._relatives
        found = np.empty((_MEASURES, len(left)))
        _align(
            left, right, lists.offsets, lists.items,
            self._found.hashes, self._outlines, letters.offsets, letters.items, relatives.offsets, relatives.items,
            self._known, self._found.with_digits, self._counts, self._weights,
            np.empty(2 * _MOST_WORDS, np.int32), np.empty(2 * _MOST_WORDS, np.bool_),
            np.empty((_MOST_WORDS, _MOST_WORDS)), np.empty((3, _MOST_LETTERS + 1), np.int32), found,
        )  # fmt: skip
        return Alignment(found[0:2], found[2:4], found[4:6], found[6:8], *found[8:])

    def first_numbers(self) -> Ids:
        """For each record, a code for its first word with a digit, or -1."""
        lists = self._found.lists
        numbers = lists.keep(self._found.with_digits.take(lists.items))
        firsts = np.where(numbers.sizes() > 0, np.append(numbers.items, -1).take(numbers.offsets[:-1]), -1)
        return ids(reduce(lambda own, later: np.where(own < 0, later, own), np.append(firsts, -1).take(self._codes.T)))


@builtin(
    "word_match",
    "share of the words, weighted by rarity, that are equal, mistyped or abbreviated; 0.85 for an acronym",
    phrase="word-by-word match of {}",
    plain=Plain(
        "is {} alike word by word",
        {1: "has the same words"},
        note="Word by word, typos and abbreviations nearly match, uncommon words count for more, "
        "and an unmatched word on both sides halves the result.",
    ),
    total=True,
    cost=200,
    ratio=True,
    arity="several",
    by_tokens=True,
    gives_way=True,
)
class WordMatch(Scorer):
    def __init__(self, *fields: Values) -> None:
        self._aligner = Aligner(fields)

    def score(self, left: Ids, right: Ids) -> Scores:
        return self._aligner.score(left, right, lambda found, places: found.share)


@kernel
def _settle(left: Array, right: Array, scores: Scores) -> None:
    """NaN if a side is blank in every field, 1 if the sides are equal in every field, and otherwise 0."""
    for pair in range(len(scores)):
        equal, highest, other_highest = True, -1, -1
        for field in range(left.shape[1]):
            equal &= left[pair, field] == right[pair, field]
            highest, other_highest = max(highest, left[pair, field]), max(other_highest, right[pair, field])
        scores[pair] = np.nan if min(highest, other_highest) < 0 else equal


@kernel
def _align(
    left: Array,
    right: Array,
    offsets: Array,
    lists: Ids,
    hashes: Hashes,
    outlines: Hashes,
    letter_offsets: Array,
    letters: Array,
    relative_offsets: Array,
    relatives: Ids,
    known: Mask,
    with_digits: Mask,
    counts: Scores,
    weights: Scores,
    words: Ids,
    free: Mask,
    likeness: Array,
    rows: Array,
    found: Array,
) -> None:
    """Equal words pair off first, and then the most alike of the rest. `words` holds one side's in each half."""
    for pair in range(len(left)):
        size, content = _gather(left, pair, offsets, lists, hashes, words, 0)
        other_size, other_content = _gather(right, pair, offsets, lists, hashes, words, _MOST_WORDS)
        first, second = 0, _MOST_WORDS
        if content > other_content:  # so that ties fall the same way, whichever side is the left
            first, second, size, other_size = second, first, other_size, size
        for other in range(second, second + other_size):
            free[other] = True
        shared, product, equal = 0.0, 1.0, 0
        for own in range(first, first + size):
            free[own] = True
            for other in range(second, second + other_size):
                if words[own] == words[other]:
                    free[own] = free[other] = False
                    shared, equal = shared + 2 * weights[words[own]], equal + 1
        pairable = 0
        for own in range(size if equal < min(size, other_size) else 0):
            for other in range(other_size if free[first + own] else 0):
                x, y, alike = words[first + own], words[second + other], 0.0
                if free[second + other] and not (with_digits[x] and with_digits[y]):
                    apart = _bits(outlines[x] ^ outlines[y])
                    are_known = known[x] and known[y]
                    # Most words have nothing in common, and a call with so many arrays costs more than this test.
                    if apart <= 4 or are_known or letters[letter_offsets[x]] == letters[letter_offsets[y]]:
                        alike = _likeness(
                            x, y, apart, letter_offsets, letters, relative_offsets, relatives, counts, rows
                        )
                likeness[own, other] = alike
                pairable += alike > 0
        while pairable:
            best, best_own, best_other = 0.0, 0, 0
            for own in range(size):
                for other in range(other_size if free[first + own] else 0):
                    if free[second + other] and likeness[own, other] > best:
                        best, best_own, best_other = likeness[own, other], first + own, second + other
            if best == 0:
                break
            free[best_own] = free[best_other] = False
            shared += best * (weights[words[best_own]] + weights[words[best_other]])
            product, pairable = product * best, pairable - 1
        for side in range(2):
            start, count = (first, size) if side == 0 else (second, other_size)
            unpaired, numbers, total = 0, 0, 0.0
            for place in range(start, start + count):
                unpaired += free[place]
                numbers += free[place] & with_digits[words[place]]
                total += weights[words[place]]
            found[side, pair], found[2 + side, pair] = count, unpaired
            found[4 + side, pair], found[6 + side, pair] = numbers, total
        found[8, pair], found[9, pair], found[10, pair], found[11, pair] = shared, product, 0, 0
        if size != other_size and equal < min(size, other_size):
            found[11, pair] = _same_letters(words, first, size, second, other_size, letter_offsets, letters)
            if size == 1:
                found[10, pair] = _is_acronym(words[first], words, second, other_size, letter_offsets, letters)
            elif other_size == 1:
                found[10, pair] = _is_acronym(words[second], words, first, size, letter_offsets, letters)


@kernel
def _gather(
    codes: Array, pair: int, offsets: Array, lists: Ids, hashes: Hashes, words: Ids, start: int
) -> tuple[int, np.uint64]:
    """Put a side's different words in `words` from `start`. Returns how many there are, and a hash of them."""
    stop, content = start, np.uint64(0)
    for field in range(codes.shape[1]):
        code, earlier = codes[pair, field], stop
        if code >= 0:
            for position in range(offsets[code], min(offsets[code + 1], offsets[code] + start + _MOST_WORDS - stop)):
                word, is_new = lists[np.uint64(position)], True
                for place in range(start, earlier):
                    is_new &= words[place] != word
                words[stop] = word
                stop, content = stop + is_new, content * np.uint64(31) + hashes[np.uint32(word)]
    return stop - start, content


@kernel
def _bits(value: np.uint64) -> int:
    count = 0
    while value:
        value, count = value & (value - np.uint64(1)), count + 1
    return count


@kernel
def _likeness(
    x: int,
    y: int,
    apart: int,
    offsets: Array,
    letters: Array,
    relative_offsets: Array,
    relatives: Ids,
    counts: Scores,
    rows: Array,
) -> float:
    """How alike two different words are, which have so many letters `apart` that the other lacks."""
    for own in range(relative_offsets[x], relative_offsets[x + 1]):
        for other in range(relative_offsets[y], relative_offsets[y + 1]):
            if relatives[own] == relatives[other]:
                return NICKNAME
    if offsets[x + 1] - offsets[x] > offsets[y + 1] - offsets[y]:
        x, y = y, x
    start, length = offsets[x], offsets[x + 1] - offsets[x]
    other_start, other_length = offsets[y], offsets[y + 1] - offsets[y]
    if length == 0 or letters[start] >= 0x2E80:  # in Chinese, Japanese and Korean, another character is another word
        return 0.0
    both_known = relative_offsets[x + 1] > relative_offsets[x] and relative_offsets[y + 1] > relative_offsets[y]
    allowed = 2 if other_length >= 7 else 1 if other_length >= 4 else 0
    if allowed and other_length - length <= allowed and apart <= 2 * allowed and other_length <= _MOST_LETTERS:
        slips = _slips(letters, start, length, other_start, other_length, allowed, rows)
        if slips <= allowed:
            rarer = min(counts[x], counts[y])
            if both_known or _differ_in_gender(letters, start, length, other_start, other_length):
                return TWO_WORDS
            if rarer >= _OFTEN and rarer >= _LEAST_RATIO * max(counts[x], counts[y]):
                return TWO_WORDS
            return TYPO if slips == 1 else TWO_TYPOS
    if letters[start] != letters[other_start] or 48 <= letters[start] <= 57:
        return 0.0
    taken = begun = 0
    for place in range(other_length):
        if taken < length and letters[other_start + place] == letters[start + taken]:
            begun += taken == place
            taken += 1
    if taken < length or (begun < length and length > 4):
        return 0.0
    return TWO_WORDS if both_known else SHORT_FORM


@kernel
def _differ_in_gender(letters: Array, start: int, length: int, other_start: int, other_length: int) -> bool:
    """As Mario and Maria do, or Ivanov and Ivanova. The second word is not the shorter."""
    for place in range(other_length - 1):
        if place == length or letters[start + place] != letters[other_start + place]:
            return False
    last, other_last = letters[start + length - 1], letters[other_start + other_length - 1]
    if length < other_length:
        return int(other_last) in (_A, _CYRILLIC_A)
    return bool(min(last, other_last) == _A and max(last, other_last) == _O)


@kernel
def _slips(letters: Array, start: int, length: int, other_start: int, other_length: int, most: int, rows: Array) -> int:
    """Edit distance with transpositions, or some number above `most`. `rows` holds the table's last three."""
    while length and letters[start] == letters[other_start]:
        start, other_start, length, other_length = start + 1, other_start + 1, length - 1, other_length - 1
    while length and letters[start + length - 1] == letters[other_start + other_length - 1]:
        length, other_length = length - 1, other_length - 1
    for column in range(other_length + 1):
        rows[0, column] = column
    now, before, earlier = 0, 2, 1
    for row in range(1, length + 1):
        now, before, earlier = earlier, now, before
        rows[now, 0] = least = row
        letter = letters[start + row - 1]
        for column in range(1, other_length + 1):
            other = letters[other_start + column - 1]
            best = min(rows[before, column] + 1, rows[now, column - 1] + 1)
            best = min(best, rows[before, column - 1] + (letter != other))
            if min(row, column) > 1 and letter == letters[other_start + column - 2]:
                best = min(best, rows[earlier, column - 2] + 1) if other == letters[start + row - 2] else best
            rows[now, column] = best
            least = min(least, best)
        if least > most:
            return least
    return int(rows[now, other_length])


@kernel
def _is_acronym(word: int, words: Ids, start: int, count: int, offsets: Array, letters: Array) -> bool:
    """Words of up to three letters, such as `of` and `the`, may be left out."""
    position = offsets[word]
    for place in range(start, start + count):
        first, stop = offsets[words[place]], offsets[words[place] + 1]
        if position < offsets[word + 1] and first < stop and letters[position] == letters[first]:
            position += 1
        elif stop - first > 3:
            return False
    return bool(position == offsets[word + 1] and position - offsets[word] > 1)


@kernel
def _same_letters(
    words: Ids, first: int, size: int, second: int, other_size: int, offsets: Array, letters: Array
) -> bool:
    """A space between two digits counts, as 1 23 is not 12 3."""
    other, position, after_digit = second, offsets[words[second]], False
    for own in range(first, first + size):
        for place in range(offsets[words[own]], offsets[words[own] + 1]):
            begins = position == offsets[words[other] + 1]
            if begins:
                other += 1
                if other == second + other_size:
                    return False
                position = offsets[words[other]]
            is_digit = 48 <= letters[place] <= 57
            parts_a_number = is_digit and after_digit and begins != (place == offsets[words[own]])
            if letters[place] != letters[position] or parts_a_number:
                return False
            position, after_digit = position + 1, is_digit
    return bool(other == second + other_size - 1 and position == offsets[words[other] + 1])

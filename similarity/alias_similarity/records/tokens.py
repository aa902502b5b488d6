"""Values as sets of words, n-grams or numbers: their rarity, their overlap and their rarest members."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from alias_similarity.records.frequencies import Tally
from alias_similarity.records.values import Values, frozen_tally, rarity_in_bits
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged, Scores, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import Numbering, combine
from alias_similarity.runtime.spill import spill, spill_parts
from alias_similarity.runtime.texts import SPACE

WORDS, NUMBERS, LONG_NUMBERS = 0, -1, -3  # above 0, the length of an n-gram; below, the fewest digits of a number
_MOST_SELECTED = 1000  # a value with more tokens is sorted beforehand: selection takes the square of their number
_POINT, _AT, _UNDERSCORE = b".@_"
_BYTES_PER_CHUNK = 1 << 17
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


@dataclass(frozen=True, eq=False)
class Tokens:
    sets: Ragged  # per distinct value, its distinct token numbers
    held: Scores  # per token, the rows of these records that hold it
    hashes: Hashes  # per token
    rows: int
    frozen: Callable[[], Tally | None]

    @cached_property
    def counts(self) -> Scores:
        """Per token, the rows that hold it in the list whose frequencies are in force."""
        return tally.counts_of(self.hashes) if (tally := self.frozen()) else self.held

    @cached_property
    def bits(self) -> Scores:
        """Each token's inverse document frequency."""
        return rarity_in_bits(self.counts, self.rows)

    @cached_property
    def _ranks(self) -> Scores:
        """Rarest first, and by content among equals."""
        return self.counts + (self.hashes >> np.uint64(40)) / 2.0**24

    def totals(self, weights: Scores) -> Scores:
        totals = np.zeros(len(self.sets))
        _add_up(self.sets.offsets, self.sets.items, weights, totals)
        return totals

    def overlap(self, weights: Scores, left: Ids, right: Ids, heaviest: bool = False) -> Scores:
        """The weight that two values share, or that of the `heaviest` shared token. NaN if either has no token."""
        shared, held = np.empty(len(left)), np.zeros(len(weights), np.bool_)
        _overlap(self.sets.offsets, self.sets.items, weights, left, right, heaviest, held, shared)
        return shared

    def rarest(self, values: Ids, weights: Scores, allowance: Scores) -> Ragged:
        """Each value's rarest tokens, up to the first that takes their weight past its allowance.

        This is a prefix filter: if neither of two sets has more than its
        allowance outside the other, the rarest token that they share is in both prefixes.
        """
        sets = self.sets.take(values)
        for row in np.flatnonzero(sets.sizes() > _MOST_SELECTED):
            tokens = sets.items[sets.offsets[row] : sets.offsets[row + 1]]
            tokens[:] = tokens[np.lexsort((tokens, self._ranks[tokens]))]
        offsets = np.zeros_like(sets.offsets)
        _keep_rarest(sets.offsets, sets.items, self._ranks, weights, allowance, offsets)
        return Ragged(offsets, sets.items[: offsets[-1]].copy())

    def signatures(self, sets: Ragged, together: int = 1) -> Ragged:
        """A hash for every choice of so many of a row's tokens, which must be in the order that `rarest` gives."""
        if together == 1:
            return Ragged(sets.offsets, self.hashes.take(sets.items))
        sizes = sets.sizes()
        choices = np.array([math.comb(size, together) for size in range(sizes.max(initial=0) + 1)])
        offsets = offsets_of(choices[sizes])
        hashes = np.empty(offsets[-1], np.uint64)
        _hash_choices(sets.offsets, self.hashes.take(sets.items), offsets, np.empty(together, np.int64), hashes)
        return Ragged(offsets, combine(hashes))

    @cached_property
    def is_short(self) -> bool:
        """Whether no value has so many tokens that pairs of them would swamp an index."""
        return bool(self.sets.sizes().max(initial=0) <= 200)


def tokenise(values: Values, unit: int, verbatim: bool = False) -> Tokens:
    """Works a chunk at a time, as the hashes of a million records' n-grams would take a gigabyte.

    Unless `verbatim`, n-grams pass over the punctuation of an email, so that ann.lee@ is as like a name as annlee@.
    """
    texts, numbering = values.texts, Numbering()
    cuts = np.unique([0, *np.searchsorted(texts.offsets, range(0, len(texts.items), _BYTES_PER_CHUNK)), len(texts)])
    sizes, counts, last_holder = np.zeros(len(texts), np.int64), np.zeros(0), np.zeros(0, np.int32)
    holders = values.held

    def chunks() -> Iterator[Ids]:
        nonlocal counts, last_holder
        yield np.empty(0, np.int32)
        for start, stop in pairwise(cuts):
            offsets = texts.offsets[start : stop + 1]
            hashes = np.empty(offsets[-1] - offsets[0] + (stop - start) * 2, np.uint64)
            if unit > 0:
                own = Ragged(offsets - offsets[0], texts.items[offsets[0] : offsets[-1]])
                if not verbatim and _AT in own.items:
                    _find_email_marks(own.offsets, own.items, kept := np.ones(len(own.items), np.bool_))
                    own = own.keep(kept)
                found = _hash_ngrams(own.offsets, own.items, unit, sizes[start:stop], hashes)
            else:
                found = _hash_words(offsets, texts.items, -unit, sizes[start:stop], hashes)
            tokens = numbering.add(combine(hashes[:found]))
            if numbering.count > len(counts):
                counts, last_holder = np.pad(counts, (0, numbering.count)), np.pad(last_holder, (0, numbering.count))
            yield tokens[: _count_distinct(tokens, sizes, start, stop, holders, last_holder, counts)]

    items, frozen = spill_parts(chunks()), partial(frozen_tally, _count_tokens, [values.frozen], unit, verbatim)
    sets = Ragged(spill(offsets_of(sizes)), items)
    return Tokens(sets, counts[: numbering.count], numbering.seen(), values.rows, frozen)


def _count_tokens(values: Values, unit: int, verbatim: bool) -> tuple[Hashes, Scores]:
    tokens = values.prepared(tokenise, unit, True) if verbatim else values.prepared(tokenise, unit)
    return tokens.hashes, tokens.counts


@kernel
def _hash_words(offsets: Array, items: Array, fewest_digits: int, sizes: Array, hashes: Hashes) -> int:
    """Of the words or, if `fewest_digits` is above 0, of the numbers."""
    found, length, numbers_only = 0, 0, fewest_digits > 0
    for row in range(len(sizes)):
        before, value, inside, ideograph = found, _FNV_START, False, False
        significant, in_fraction = value, False  # the hash of a number up to its last digit that counts
        for position in range(offsets[row], offsets[row + 1] + 1):
            byte = int(items[np.uint64(position)]) if position < offsets[row + 1] else SPACE
            belongs = 48 <= byte <= 57 if numbers_only else byte != SPACE
            if numbers_only and byte == _POINT and position + 1 < offsets[row + 1]:
                opens = position == offsets[row] or items[position - 1] == SPACE
                belongs = (inside or opens) and 48 <= items[position + 1] <= 57
            ends = not belongs
            if (byte & 0xC0) != 0x80:
                # Chinese and Japanese have no spaces, so each of their characters is a word.
                ends |= ideograph or 0xE3 <= byte <= 0xE9
                ideograph = 0xE3 <= byte <= 0xE9
            if ends and inside:
                hashes[found] = significant
                found += length >= fewest_digits
                value, significant, in_fraction, length = _FNV_START, _FNV_START, False, 0
            inside, length = belongs, length + belongs
            if belongs and not (numbers_only and byte == 48 and value == _FNV_START):
                value = (value ^ np.uint64(byte)) * _FNV_PRIME
                in_fraction |= numbers_only and byte == _POINT
                significant = significant if in_fraction and byte <= 48 else value
        sizes[row] = found - before
    return found


@kernel
def _find_email_marks(offsets: Array, items: Array, kept: Array) -> None:
    for row in range(len(offsets) - 1):
        start = offsets[row]
        for position in range(start + 1, offsets[row + 1]):
            if items[position] == SPACE:
                start = position + 1
            elif items[position] == _AT and position > start:
                while start < offsets[row + 1] and items[start] != SPACE:
                    kept[start] = not (45 <= items[start] <= 47 or items[start] in (_AT, _UNDERSCORE))
                    start += 1


@kernel
def _hash_ngrams(offsets: Array, items: Array, length: int, sizes: Array, hashes: Hashes) -> int:
    """The text has one space added at each end. If it is still too short, it is one n-gram."""
    found = 0
    for row in range(len(sizes)):
        before, start, stop = found, offsets[row], offsets[row + 1]
        for first in range(start - 1, stop + 1):
            if start <= first < stop and (items[first] & 0xC0) == 0x80:
                continue
            value, characters = _FNV_START, 0
            for position in range(first, stop + 1):
                byte = items[np.uint64(position)] if start <= position < stop else np.uint8(SPACE)
                if (byte & 0xC0) != 0x80:
                    if characters == length:
                        break
                    characters += 1
                value = (value ^ byte) * _FNV_PRIME
            if characters == length or found == before:
                hashes[found] = value
                found += 1
        sizes[row] = found - before
    return found


@kernel
def _count_distinct(
    tokens: Ids, sizes: Array, start: int, stop: int, holders: Scores, last_holder: Ids, counts: Scores
) -> int:
    """Drop each value's repeated tokens in place, and add its rows to the count of the others."""
    read = kept = 0
    for value in range(start, stop):
        before = kept
        for _ in range(sizes[value]):
            token = tokens[read]
            read += 1
            if last_holder[token] != value + 1:
                last_holder[token] = value + 1
                counts[token] += holders[value]
                tokens[kept] = token
                kept += 1
        sizes[value] = kept - before
    return kept


@kernel
def _add_up(offsets: Array, tokens: Ids, weights: Scores, totals: Scores) -> None:
    for value in range(len(totals)):
        for position in range(offsets[value], offsets[value + 1]):
            totals[value] += weights[tokens[position]]


@kernel
def _overlap(
    offsets: Array, tokens: Ids, weights: Scores, left: Ids, right: Ids, heaviest: bool, held: Array, shared: Scores
) -> None:
    """Pairs come grouped by their left side, whose tokens stay marked for as long as it lasts."""
    marked_start = marked_stop = 0
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        if a < 0 or b < 0 or offsets[a] == offsets[a + 1] or offsets[b] == offsets[b + 1]:
            shared[pair] = np.nan
            continue
        if offsets[a] != marked_start or offsets[a + 1] != marked_stop:
            for position in range(marked_start, marked_stop):
                held[np.uint32(tokens[np.uint64(position)])] = False
            marked_start, marked_stop = offsets[a], offsets[a + 1]
            for position in range(marked_start, marked_stop):
                held[np.uint32(tokens[np.uint64(position)])] = True
        total = 0.0
        for position in range(offsets[b], offsets[b + 1]):
            token = np.uint32(tokens[np.uint64(position)])
            if held[token]:
                total = max(total, weights[token]) if heaviest else total + weights[token]
        shared[pair] = total


@kernel
def _hash_choices(offsets: Array, tokens: Hashes, new_offsets: Array, chosen: Array, hashes: Hashes) -> None:
    for row in range(len(offsets) - 1):
        for place in range(len(chosen)):
            chosen[place] = offsets[row] + place
        for target in range(new_offsets[row], new_offsets[row + 1]):
            value = _FNV_START
            for position in chosen:
                value = (value ^ tokens[position]) * _FNV_PRIME
            hashes[target] = value
            moved = len(chosen) - 1
            while moved > 0 and chosen[moved] == offsets[row + 1] - len(chosen) + moved:
                moved -= 1
            chosen[moved] += 1
            for place in range(moved + 1, len(chosen)):
                chosen[place] = chosen[place - 1] + 1


@kernel
def _keep_rarest(
    offsets: Array, tokens: Ids, ranks: Scores, weights: Scores, allowance: Scores, new_offsets: Array
) -> None:
    """A selection sort that stops early, and packs what it selects to the front of `tokens`."""
    kept = 0
    for row in range(len(allowance)):
        weight = 0.0
        unsorted_end = offsets[row + 1] if offsets[row + 1] - offsets[row] <= _MOST_SELECTED else 0
        for first in range(offsets[row], offsets[row + 1]):
            if weight > allowance[row]:
                break
            best, best_rank = first, ranks[tokens[first]]
            for position in range(first + 1, unsorted_end):
                rank = ranks[tokens[position]]
                if rank < best_rank or (rank == best_rank and tokens[position] < tokens[best]):
                    best, best_rank = position, rank
            token = tokens[best]
            tokens[best] = tokens[first]
            tokens[kept] = token
            kept += 1
            weight += weights[token]
        new_offsets[row + 1] = kept

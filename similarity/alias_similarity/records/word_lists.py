"""Values as lists of words whose spellings are at hand, for the similarities that compare word with word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alias_similarity.records.frequencies import Tally
from alias_similarity.records.values import Values, frozen_tally
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged, Scores, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import number
from alias_similarity.runtime.texts import SPACE, Texts


@dataclass(frozen=True, eq=False)
class WordLists:
    lists: Ragged  # per distinct value, its words' numbers in order, each once
    words: Texts
    hashes: Hashes  # per word

    def followed_by(self, other: WordLists) -> WordLists:
        """The lists of both, over one set of words."""
        hashes = np.append(self.hashes, other.hashes)
        numbers, firsts = number(hashes)
        others = Ragged(other.lists.offsets, numbers[len(self.hashes) :].take(other.lists.items))
        return WordLists(
            self.lists.followed_by(others), self.words.followed_by(other.words).take(firsts), hashes[firsts]
        )

    @cached_property
    def letters(self) -> Ragged:
        """Per word, its code points."""
        points = np.frombuffer(bytearray(self.words.items.tobytes().decode().encode("utf-32-le")), np.uint32)
        return Ragged(offsets_of(self.words.lengths()), points)

    @cached_property
    def with_digits(self) -> Array:
        return self.words.holding(b"0123456789")


def word_lists(values: Values) -> WordLists:
    texts = values.texts
    most = int(np.count_nonzero(texts.items == SPACE)) + len(texts)
    offsets, word_offsets = np.zeros_like(texts.offsets), np.zeros(most + 1, np.int64)
    items = np.empty_like(texts.items)
    _split(texts.offsets, texts.items, offsets, word_offsets, items)
    every = Texts(word_offsets, items[: word_offsets[-1]])
    hashes = every.hashes()
    numbers, firsts = number(hashes)
    _drop_repeats(offsets, numbers, np.full(len(firsts), -1, np.int32))
    return WordLists(Ragged(offsets, numbers[: offsets[-1]]), every.take(firsts), hashes[firsts])


def word_counts(values: Values, wanted: Hashes) -> Scores:
    """How many rows hold each of these words, in the list whose frequencies are in force."""
    return (frozen_tally(_count_words, [values.frozen]) or Tally(*_count_words(values))).counts_of(wanted)


def _count_words(values: Values) -> tuple[Hashes, Scores]:
    found = values.prepared(word_lists)
    counts = np.bincount(found.lists.items, values.held.take(found.lists.owners()), len(found.hashes))
    return found.hashes, np.asarray(counts, np.float64)


@kernel
def _split(offsets: Array, items: Array, list_offsets: Array, word_offsets: Array, letters: Array) -> None:
    words = size = 0
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            byte = items[np.uint64(position)]
            letters[np.uint64(size)] = byte
            size += byte != SPACE
            word_offsets[np.uint64(words + 1)] = size
            words += byte == SPACE
        words += 1
        word_offsets[words] = size
        list_offsets[row + 1] = words


@kernel
def _drop_repeats(offsets: Array, words: Ids, last_holder: Ids) -> None:
    """In place."""
    start = kept = 0
    for row in range(len(offsets) - 1):
        for position in range(start, offsets[row + 1]):
            word = words[position]
            words[kept] = word
            kept += last_holder[word] != row
            last_holder[word] = row
        start, offsets[row + 1] = offsets[row + 1], kept

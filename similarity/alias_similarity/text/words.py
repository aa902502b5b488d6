"""Finding, replacing and rotating the words of many texts. The texts have single spaces, as normalised ones do."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from alias_similarity.runtime.arrays import Array, Hashes
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import SPACE, Texts

_FIRST, _LAST, _ANYWHERE = 1, 2, 4
_REPLACE, _STRIP, _FIND = range(3)
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_FILTER_SIZE = 1 << 16
_MOST_ROTATED = 200  # bytes: no name is longer, and the work grows with the square


class Vocabulary:
    """Words and phrases, each with what it stands for. Where several begin at one word, the longest counts.

    >>> streets = Vocabulary({"street": "st", "number": ""}, first={"the": ""}, last={"north east": "ne"})
    >>> texts = Texts.of(["the old street number 2 north east", "north east the street", "the"])
    >>> streets.replace(texts).strings(), streets.find(texts).strings()
    (['old st 2 ne', 'north east the st', 'the'], ['st ne', 'st', ''])
    """

    def __init__(
        self,
        anywhere: Mapping[str, str] | None = None,
        first: Mapping[str, str] | None = None,
        last: Mapping[str, str] | None = None,
    ) -> None:
        """Those in `first` count only before any word that stays, and those in `last` only at the end."""
        self._meanings: dict[str, str] = {}
        self._places: dict[str, int] = {}
        for place, phrases in ((_FIRST, first), (_LAST, last), (_ANYWHERE, anywhere)):
            self._meanings |= phrases or {}
            self._places |= {phrase: self._places.get(phrase, 0) | place for phrase in phrases or {}}

    def replace(self, texts: Texts) -> Texts:
        """A text of which nothing would be left stays as it is."""
        return self._apply(texts, _REPLACE)

    def strip(self, texts: Texts) -> Texts:
        """The texts without these phrases. One of which nothing would be left stays as it is."""
        return self._apply(texts, _STRIP)

    def find(self, texts: Texts) -> Texts:
        """For each text, what its phrases stand for, and none of its other words."""
        return self._apply(texts, _FIND)

    def _apply(self, texts: Texts, mode: int) -> Texts:
        hashes, places, meanings, starts, expansion = self._tables
        # Memory that is never written costs nothing, so the buffer allows for the worst case.
        offsets, items = np.zeros_like(texts.offsets), np.empty(expansion * (len(texts.items) + len(texts)), np.uint8)
        tables = hashes, places, meanings.offsets, meanings.items, starts
        _rewrite(texts.offsets, texts.items, *tables, mode, offsets, items)
        return Texts(offsets, items[: offsets[-1]])

    @cached_property
    def _tables(self) -> tuple[Hashes, Array, Texts, Array, int]:
        """By each phrase's hash, its places and its meaning; a filter of how phrases begin; and the most expansion."""
        phrases = list(self._meanings)
        order = np.argsort(hashes := _fnv(phrases))
        starts = np.zeros(_FILTER_SIZE, np.bool_)
        beginnings = [" ".join(words[: n + 1]) for words in map(str.split, phrases) for n in range(len(words))]
        starts[_fnv(beginnings) % np.uint64(_FILTER_SIZE)] = True
        expansion = max((len(new.encode()) // len(old.encode()) + 1 for old, new in self._meanings.items()), default=1)
        places = np.array([self._places[phrase] for phrase in phrases], np.uint8)[order]
        return hashes[order], places, Texts.of(self._meanings.values()).take(order), starts, expansion


def rotate_words(texts: Texts) -> Texts:
    """Each text begun at its lowest word, so that it is the same whether a surname stood first or last.

    >>> rotate_words(Texts.of(["jose garcia lopez", "garcia lopez jose", "jose lopez garcia"])).strings()
    ['garcia lopez jose', 'garcia lopez jose', 'garcia jose lopez']
    """
    items = np.empty_like(texts.items)
    _rotate(texts.offsets, texts.items, items)
    return Texts(texts.offsets, items)


def _fnv(phrases: list[str]) -> Hashes:
    texts, hashes = Texts.of(phrases), np.empty(len(phrases), np.uint64)
    for row in range(len(phrases)):
        hashes[row] = _extended(_FNV_START, texts.items, texts.offsets[row], texts.offsets[row + 1])
    return hashes


@kernel
def _extended(value: np.uint64, items: Array, start: int, stop: int) -> np.uint64:
    for position in range(start, stop):
        value = (value ^ np.uint64(items[np.uint64(position)])) * _FNV_PRIME
    return value


@kernel
def _word_end(items: Array, start: int, stop: int) -> int:
    while start < stop and items[np.uint64(start)] != SPACE:
        start += 1
    return start


@kernel
def _append(source: Array, start: int, stop: int, target: Array, row_start: int, size: int) -> int:
    """Add a word to the row that begins at `row_start`. Returns the target's new size."""
    if size > row_start and stop > start:
        target[np.uint64(size)] = SPACE
        size += 1
    for step in range(stop - start):
        target[np.uint64(size + step)] = source[np.uint64(start + step)]
    return size + stop - start


@kernel
def _rewrite(
    offsets: Array,
    items: Array,
    hashes: Hashes,
    places: Array,
    meaning_offsets: Array,
    meanings: Array,
    starts: Array,
    mode: int,
    new_offsets: Array,
    new_items: Array,
) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        start, stop, row_start, at_front = offsets[row], offsets[row + 1], size, True
        while start < stop:
            end = taken = _word_end(items, start, stop)
            value, found = _extended(_FNV_START, items, start, end), -1
            while starts[value & np.uint64(_FILTER_SIZE - 1)]:
                entry = np.searchsorted(hashes, value)
                allowed = _ANYWHERE | _FIRST * at_front | _LAST * (end == stop)
                if entry < len(hashes) and hashes[entry] == value and places[entry] & allowed:
                    found, taken = int(entry), end
                if end == stop:
                    break
                further = _word_end(items, end + 1, stop)
                value, end = _extended(value, items, end, further), further
            if found < 0:
                at_front = False
                if mode != _FIND:
                    size = _append(items, start, taken, new_items, row_start, size)
            elif mode != _STRIP:
                size = _append(meanings, meaning_offsets[found], meaning_offsets[found + 1], new_items, row_start, size)
            start = taken + 1
        if size == row_start and mode != _FIND:
            size = _append(items, offsets[row], stop, new_items, row_start, size)
        new_offsets[row + 1] = size


@kernel
def _rotate(offsets: Array, items: Array, new_items: Array) -> None:
    for row in range(len(offsets) - 1):
        start, size, best = offsets[row], offsets[row + 1] - offsets[row], 0
        for word in range(1, min(size, _MOST_ROTATED)):
            if items[start + word - 1] == SPACE:
                step = 0
                while step < size and _around(items, start, size, word + step) == _around(
                    items, start, size, best + step
                ):
                    step += 1
                if _around(items, start, size, word + step) < _around(items, start, size, best + step):
                    best = word
        for step in range(size):
            new_items[start + step] = _around(items, start, size, best + step)


@kernel
def _around(items: Array, start: int, size: int, place: int) -> int:
    """A byte of a text that is read round and round, with a space between its end and its start."""
    place -= (size + 1) * (place > size)
    return int(items[start + place]) if place < size else SPACE

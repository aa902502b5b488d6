"""Many strings in one UTF-8 buffer, laid out as Arrow lays them out. Blank is the empty string."""

from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alias_similarity.runtime.arrays import Array, Hashes, Ids, Mask, Ragged, ids, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import combine, number

SPACE = 32
_JOINED_AT_ONCE = 4096  # rows, so that what is being written stays in the cache


class Texts(Ragged):
    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        encoded = [string.encode() for string in strings]
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(offsets_of(sizes), np.frombuffer(bytearray().join(encoded), np.uint8))

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> Self:
        """Read a column of large strings whose nulls take no bytes, as those of a computed column do."""
        sizes, items = [np.empty(0, np.int64)], [np.empty(0, np.uint8)]
        for chunk in filter(len, column.chunks):
            _, offset_buffer, data = chunk.buffers()
            offsets = np.frombuffer(offset_buffer, np.int64, len(chunk) + 1, 8 * chunk.offset)
            sizes.append(np.diff(offsets))
            items.append(np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]])
        return cls(offsets_of(np.concatenate(sizes)), np.concatenate(items))

    @classmethod
    def trimmed(cls, column: pa.ChunkedArray) -> Self:
        """Any column of large strings, without the white space at the ends of each."""
        return cls.from_arrow(pc.utf8_trim_whitespace(column))

    @classmethod
    def join(cls, parts: Sequence[tuple[Texts, Ids]]) -> Self:
        """Row by row, the chosen text of each part, with a space between them. A row of -1 adds nothing."""
        sizes = np.zeros(len(parts[0][1]), np.int64)
        for texts, rows in parts:
            _add_sizes(texts.offsets, rows, sizes)
        offsets = offsets_of(np.maximum(sizes - 1, 0))
        items, cursors = np.full(offsets[-1], SPACE, np.uint8), offsets[:-1].copy()
        for start in range(0, len(sizes), _JOINED_AT_ONCE):
            block = slice(start, start + _JOINED_AT_ONCE)
            for texts, rows in parts:
                _append(texts.offsets, texts.items, rows[block], cursors[block], items)
        return cls(offsets, items)

    def to_arrow(self, valid: Mask | None = None) -> pa.Array:
        """`pa.array` would import pandas, which takes longer than a small run does."""
        bits = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
        buffers = [bits, pa.py_buffer(self.offsets), pa.py_buffer(self.items)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)

    def strings(self) -> list[str]:
        return list(self.to_arrow().to_pylist())

    def replace(self, rows: Array, replacements: Texts) -> Texts:
        """A copy in which the given rows, which ascend, hold other texts."""
        if not len(replacements.items) and not len(self.take(rows).items):
            return self
        offsets, items = np.zeros_like(self.offsets), np.empty(len(self.items) + len(replacements.items), np.uint8)
        _splice(self.offsets, self.items, ids(rows), replacements.offsets, replacements.items, offsets, items)
        return Texts(offsets, items[: offsets[-1]])

    def matching(self, pattern: str) -> Mask:
        """Which texts hold a match of an RE2 pattern."""
        found = pc.match_substring_regex(self.to_arrow(), pattern)
        return np.unpackbits(np.frombuffer(found.buffers()[1] or b"", np.uint8), count=len(self), bitorder="little") > 0

    def substitute(self, pattern: str, replacement: str) -> Texts:
        """The texts with every match of an RE2 pattern replaced."""
        return Texts.from_arrow(pa.chunked_array([pc.replace_substring_regex(self.to_arrow(), pattern, replacement)]))

    def holding(self, characters: bytes) -> Mask:
        """Which texts hold one of these bytes. It is much quicker than a pattern."""
        wanted, found = np.zeros(256, np.bool_), np.empty(len(self), np.bool_)
        wanted[list(characters)] = True
        _find_bytes(self.offsets, self.items, wanted, found)
        return found

    def change(self, chosen: Mask, change: Callable[[Texts], Texts]) -> Texts:
        """A copy in which the chosen texts are changed. `change` gets each distinct one once."""
        if not len(rows := np.flatnonzero(chosen)):
            return self
        own = self.take(rows)
        repeats, firsts = number(own.hashes())
        return self.replace(rows, change(own.take(firsts)).take(repeats))

    def map(self, function: Callable[[str], str]) -> Texts:
        """A Python function of each text."""
        return Texts.of(map(function, self.strings()))

    def hashes(self) -> Hashes:
        hashes = np.empty(len(self), np.uint64)
        _hash(self.offsets, self.items, hashes)
        return combine(hashes)

    def lengths(self) -> Ids:
        """In characters, not bytes."""
        lengths = np.zeros(len(self), np.int32)
        _count_characters(self.offsets, self.items, lengths)
        return lengths


@kernel
def _add_sizes(offsets: Array, rows: Ids, sizes: Array) -> None:
    for place in range(len(rows)):
        row = rows[place]
        if row >= 0:
            sizes[place] += offsets[np.uint32(row + 1)] - offsets[np.uint32(row)] + 1


@kernel
def _append(offsets: Array, items: Array, rows: Ids, cursors: Array, joined: Array) -> None:
    for place in range(len(rows)):
        row = rows[place]
        if row >= 0:
            start, cursor = offsets[np.uint32(row)], cursors[place]
            size = offsets[np.uint32(row + 1)] - start
            for step in range(size):
                joined[np.uint64(cursor + step)] = items[np.uint64(start + step)]
            cursors[place] = cursor + size + 1


@kernel
def _copy(source: Array, start: int, stop: int, target: Array, size: int) -> int:
    for step in range(stop - start):
        target[np.uint64(size + step)] = source[np.uint64(start + step)]
    return size + stop - start


@kernel
def _splice(
    offsets: Array, items: Array, rows: Array, other_offsets: Array, others: Array, new_offsets: Array, new_items: Array
) -> None:
    size = first = 0
    for place in range(len(rows) + 1):
        stop = rows[place] if place < len(rows) else len(offsets) - 1
        for row in range(first, stop):
            new_offsets[row + 1] = offsets[row + 1] - offsets[first] + size
        size = _copy(items, offsets[first], offsets[stop], new_items, size)
        if place < len(rows):
            size = _copy(others, other_offsets[place], other_offsets[place + 1], new_items, size)
            new_offsets[stop + 1], first = size, stop + 1


@kernel
def _find_bytes(offsets: Array, items: Array, wanted: Mask, found: Mask) -> None:
    for row in range(len(found)):
        held = False
        for position in range(offsets[row], offsets[row + 1]):
            held |= wanted[items[np.uint64(position)]]
        found[row] = held


@kernel
def _hash(offsets: Array, items: Array, hashes: Hashes) -> None:
    for row in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)  # FNV-1a
        for position in range(offsets[row], offsets[row + 1]):
            value = (value ^ items[np.uint64(position)]) * np.uint64(0x100000001B3)
        hashes[row] = value


@kernel
def _count_characters(offsets: Array, items: Array, lengths: Ids) -> None:
    for row in range(len(lengths)):
        length = 0
        for position in range(offsets[row], offsets[row + 1]):
            length += (items[np.uint64(position)] & 0xC0) != 0x80
        lengths[row] = length

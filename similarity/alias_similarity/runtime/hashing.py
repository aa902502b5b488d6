"""64-bit hashes, and the hash table that numbers and finds them."""

import numpy as np

from alias_similarity.runtime.arrays import Array, Hashes, Ids
from alias_similarity.runtime.compiled import kernel

_BLOCK = 128
_BATCH = 1 << 16


def combine(*parts: Array) -> Hashes:
    """One well-mixed hash for each position of several integer arrays. Their order matters."""
    hashes = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        # Two types cover nearly every use without a copy, and each type is compiled separately.
        _fold_in(hashes, np.ascontiguousarray(part, dtype=np.int32 if part.dtype == np.int32 else np.uint64))
    return hashes


class Numbering:
    """Numbers well-mixed hashes 0, 1, 2... in order of first sight, a batch at a time."""

    def __init__(self) -> None:
        self.count = 0
        self._hashes = np.empty(0, np.uint64)
        self._slots = np.empty(0, np.int32)

    def reserve(self, more: int) -> None:
        if (needed := self.count + more) >= len(self._hashes):
            seen, capacity = self._hashes[: self.count], 1 << needed.bit_length()
            self.count = 0
            self._hashes = np.empty(capacity, np.uint64)
            self._slots = np.zeros(2 * capacity, np.int32)
            self.add(seen)

    def add(self, hashes: Hashes) -> Ids:
        self.reserve(len(hashes))
        numbers = np.empty(len(hashes), np.int32)
        self.count, _ = _number(hashes, self._slots, self._hashes, self.count, True, numbers)
        return numbers

    def find(self, hashes: Hashes) -> Ids:
        """The number of each hash, or -1 for one that was never added."""
        self.reserve(0)
        numbers = np.empty(len(hashes), np.int32)
        _number(hashes, self._slots, self._hashes, self.count, False, numbers)
        return numbers

    def seen(self) -> Hashes:
        """The hash of each number."""
        return self._hashes[: self.count].copy()


def number(hashes: Hashes) -> tuple[Ids, Ids]:
    """Each hash's number, and the first position at which each number occurs."""
    return _number_all(Numbering(), hashes)


class HashIndex:
    """Where in an array each of some hashes is."""

    def __init__(self, hashes: Hashes) -> None:
        self._numbering = Numbering()
        self._firsts = np.append(_number_all(self._numbering, hashes)[1], np.int32(-1))

    def of(self, wanted: Hashes) -> Ids:
        """The first place of each, or -1."""
        return self._firsts.take(self._numbering.find(wanted))


def _number_all(numbering: Numbering, hashes: Hashes) -> tuple[Ids, Ids]:
    numbers = [numbering.add(hashes[:_BATCH])]
    if numbering.count > _BATCH / 2:  # few repeats; otherwise a table that grows as needed stays in the cache
        numbering.reserve(len(hashes) - _BATCH)
    numbers += [numbering.add(hashes[start : start + _BATCH]) for start in range(_BATCH, len(hashes), _BATCH)]
    joined, firsts = np.concatenate(numbers), np.empty(numbering.count, np.int32)
    _find_firsts(joined, firsts)
    return joined, firsts


def warm_up() -> None:
    """Load numba, which takes about as long as reading a million rows and can be done at the same time."""
    number(combine(np.zeros(1, np.int32)))


@kernel
def _fold_in(hashes: Hashes, part: Array) -> None:
    # The finaliser of SplitMix64.
    for position in range(len(hashes)):
        mixed = hashes[position] * np.uint64(31) + np.uint64(part[position]) + np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[position] = mixed ^ (mixed >> np.uint64(31))


@kernel
def _number(hashes: Hashes, slots: Ids, seen: Hashes, count: int, adding: bool, numbers: Ids) -> tuple[int, np.uint64]:
    """Open addressing. A slot holds a number plus one, so that zero is free.

    Each block is read once without branches first, so that its cache misses overlap. `touched` is returned only
    to keep that loop from being optimised away.
    """
    mask, touched = np.uint64(len(slots) - 1), np.uint64(0)
    for start in range(0, len(hashes), _BLOCK):
        stop = min(start + _BLOCK, len(hashes))
        for position in range(start, stop):
            touched ^= seen[np.uint32(max(slots[hashes[position] & mask] - 1, 0))]
        for position in range(start, stop):
            value = hashes[position]
            slot = value & mask
            while slots[slot] != 0 and seen[np.uint32(slots[slot] - 1)] != value:
                slot = (slot + np.uint64(1)) & mask
            if adding and slots[slot] == 0:
                seen[count] = value
                count += 1
                slots[slot] = count
            numbers[position] = slots[slot] - 1
    return count, touched


@kernel
def _find_firsts(numbers: Ids, firsts: Ids) -> None:
    count = 0
    for position in range(len(numbers)):
        if numbers[position] == count:
            firsts[count] = position
            count += 1

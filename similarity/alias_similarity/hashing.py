"""64-bit hashes, and dense numbers for the distinct ones."""

import numpy as np

from alias_similarity.arrays import Array, Hashes, Ids
from alias_similarity.compiled import kernel


def combine(*parts: Array) -> Hashes:
    """One well-mixed hash for each position of several integer arrays. Their order matters."""
    hashes = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        _fold_in(hashes, np.ascontiguousarray(part, dtype=np.uint64))
    return hashes


class Numbering:
    """Numbers well-mixed hashes 0, 1, 2... in order of first sight, a batch at a time."""

    def __init__(self) -> None:
        self.count = 0
        self._hashes = np.empty(0, np.uint64)
        self._slots = np.empty(0, np.int32)

    def add(self, hashes: Hashes) -> Ids:
        if (needed := self.count + len(hashes)) >= len(self._hashes):
            seen, capacity = self.seen(), 1 << needed.bit_length()
            self.count = 0
            self._hashes = np.empty(capacity, np.uint64)
            self._slots = np.zeros(2 * capacity, np.int32)
            self.add(seen)
        numbers = np.empty(len(hashes), np.int32)
        self.count = _number(hashes, self._slots, self._hashes, self.count, numbers)
        return numbers

    def seen(self) -> Hashes:
        """The hash of each number."""
        return self._hashes[: self.count].copy()


def number(hashes: Hashes) -> tuple[Ids, Ids]:
    """Each hash's number, and the first position at which each number occurs."""
    numbering = Numbering()
    numbers = numbering.add(hashes)
    firsts = np.empty(numbering.count, np.int32)
    _find_firsts(numbers, firsts)
    return numbers, firsts


@kernel
def _fold_in(hashes: Hashes, part: Hashes) -> None:
    # The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
    for position in range(len(hashes)):
        mixed = hashes[position] * np.uint64(31) + part[position] + np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[position] = mixed ^ (mixed >> np.uint64(31))


@kernel
def _number(hashes: Hashes, slots: Ids, seen: Hashes, count: int, numbers: Ids) -> int:
    """Open addressing. A slot holds a number plus one, so that zero is free."""
    mask = np.uint64(len(slots) - 1)
    for position in range(len(hashes)):
        value = hashes[position]
        slot = value & mask
        while slots[slot] != 0 and seen[slots[slot] - 1] != value:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] == 0:
            seen[count] = value
            count += 1
            slots[slot] = count
        numbers[position] = slots[slot] - 1
    return count


@kernel
def _find_firsts(numbers: Ids, firsts: Ids) -> None:
    for position in range(len(numbers) - 1, -1, -1):
        firsts[numbers[position]] = position

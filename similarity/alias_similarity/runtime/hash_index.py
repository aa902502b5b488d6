"""Where in an array each of some hashes is."""

import numpy as np

from alias_similarity.runtime.arrays import Array, Hashes, Ids
from alias_similarity.runtime.compiled import kernel


class HashIndex:
    """Open addressing over well-mixed hashes, behind a table of bits that stays in the cache and stops most misses."""

    def __init__(self, hashes: Hashes) -> None:
        size = 2 << len(hashes).bit_length()
        self._hashes, self._slots, self._maybe = hashes, np.zeros(size, np.int32), np.zeros(size, np.uint8)
        _enter(hashes, self._slots, self._maybe)

    def of(self, wanted: Hashes) -> Ids:
        """The first place of each, or -1."""
        places = np.empty(len(wanted), np.int32)
        _find(self._hashes, self._slots, self._maybe, wanted, places)
        return places


@kernel
def _enter(hashes: Hashes, slots: Ids, maybe: Array) -> None:
    """A slot holds a place plus one, so that zero is free."""
    mask = np.uint64(len(slots) - 1)
    for place in range(len(hashes)):
        slot = hashes[place] & mask
        maybe[slot] |= 1 << int(hashes[place] >> np.uint64(61))
        while slots[slot] != 0 and hashes[slots[slot] - 1] != hashes[place]:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] == 0:
            slots[slot] = place + 1


@kernel
def _find(hashes: Hashes, slots: Ids, maybe: Array, wanted: Hashes, places: Ids) -> None:
    mask = np.uint64(len(slots) - 1)
    for position in range(len(wanted)):
        slot, places[position] = wanted[position] & mask, -1
        if maybe[slot] >> int(wanted[position] >> np.uint64(61)) & 1:
            while slots[slot] != 0 and hashes[slots[slot] - 1] != wanted[position]:
                slot = (slot + np.uint64(1)) & mask
            places[position] = slots[slot] - 1

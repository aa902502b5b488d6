"""The pairs inside many overlapping groups: each once, in batches of bounded size."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from alias_engine.planning.groups import Groups
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.arrays import Array, Ids, Ragged, ids, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.spill import spill, spill_parts

PAIRS_PER_BATCH = 1 << 17


def merged(indexes: Sequence[Groups]) -> Ragged:
    """The members of every group of every index."""
    sizes = np.concatenate([np.empty(0, np.int64), *(index.members.sizes() for index in indexes)])
    return Ragged(
        offsets_of(sizes), np.concatenate([np.empty(0, np.int32), *(index.members.items for index in indexes)])
    )


class PairSource:
    """Lists the pairs inside the indexes' groups on demand.

    For each record, the stretches of group members that come after it. No pair exists until it is asked for.
    """

    def __init__(self, indexes: Sequence[Groups], records: int, sources: Sources) -> None:
        self._members = spill_parts([np.empty(0, np.int32), *(index.members.items for index in indexes)])
        self._records, self._offsets = records, np.zeros(records + 2, np.uint32)
        self._stretches = np.empty((0, 2), np.uint32)
        boundary = sources.boundary
        # A counting sort by record: the first pass counts each one's stretches, and the second places them.
        for _ in range(2):
            shift = 0
            for members in (index.members for index in indexes):
                _find_stretches(members.offsets, members.items, shift, boundary, self._offsets, self._stretches)
                shift += len(members.items)
            if not len(self._stretches):
                np.cumsum(self._offsets, out=self._offsets)
                self._stretches = np.empty((self._offsets[-1] + 1, 2), np.uint32)
        self._before = np.zeros(records + 1, np.int64)
        _count_pairs(self._offsets, self._stretches, self._before)
        self._stretches, self._before = spill(self._stretches), spill(self._before)

    @property
    def size(self) -> int:
        """The number of pairs, counting one that several groups share several times."""
        return int(self._before[-1])

    def batches(self) -> list[range]:
        """Ranges of left records, each with about `PAIRS_PER_BATCH` pairs."""
        cuts = np.searchsorted(self._before, np.arange(0, self.size, PAIRS_PER_BATCH))
        return [range(start, stop) for start, stop in pairwise(np.unique([*cuts, self._records]))]

    def size_of(self, lefts: Array) -> int:
        return int((self._before[lefts + 1] - self._before[lefts]).sum())

    def pairs_of(self, lefts: Array) -> tuple[Ids, Ids]:
        """The distinct pairs whose lower record is one of `lefts`."""
        most = self.size_of(lefts)
        left, right = np.empty(most, np.int32), np.empty(most, np.int32)
        seen = np.zeros(self._records // 8 + 1, np.uint8)
        found = _list_pairs(self._offsets, self._stretches, self._members, ids(lefts), seen, left, right)
        return left[:found], right[:found]

    def sample(self, most: int, order: Array) -> tuple[Ids, Ids]:
        """The pairs of as many records, taken in the given order, as it takes to have about `most`."""
        enough = np.searchsorted(np.cumsum(self._before[order + 1] - self._before[order]), most) + 1
        return self.pairs_of(np.sort(order[:enough]))


@kernel
def _find_stretches(offsets: Array, members: Ids, shift: int, boundary: int, cursors: Array, stretches: Array) -> None:
    for group in range(len(offsets) - 1):
        start, stop = offsets[group], offsets[group + 1]
        first_right = start if boundary >= 0 else stop - 1
        while first_right < stop and members[first_right] < boundary:
            first_right += 1
        for position in range(start, first_right):
            record = np.uint32(members[np.uint64(position)])
            if len(stretches):
                place = cursors[record + 1]
                stretches[place, 0] = shift + (position + 1 if boundary < 0 else first_right)
                stretches[place, 1] = shift + stop
            cursors[record + 1 + (len(stretches) == 0)] += 1


@kernel
def _count_pairs(offsets: Array, stretches: Array, before: Array) -> None:
    total = 0
    for record in range(len(before) - 1):
        for stretch in range(offsets[record], offsets[record + 1]):
            total += int(stretches[stretch, 1]) - int(stretches[stretch, 0])
        before[record + 1] = total


@kernel
def _list_pairs(offsets: Array, stretches: Array, members: Ids, lefts: Ids, seen: Array, left: Ids, right: Ids) -> int:
    found = 0
    for record in lefts:
        before = found
        for stretch in range(offsets[record], offsets[record + 1]):
            for position in range(stretches[stretch, 0], stretches[stretch, 1]):
                other = members[position]
                if not seen[other >> 3] & 1 << (other & 7):
                    seen[other >> 3] |= 1 << (other & 7)
                    left[found], right[found] = record, other
                    found += 1
        for pair in range(before, found):
            seen[right[pair] >> 3] = 0
    return found

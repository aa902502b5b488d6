"""Which list each row or record is from, and so which pairs may be compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from alias_similarity.runtime.arrays import Array, Ids, Mask, Ragged, offsets_of


@dataclass(frozen=True)
class Sources:
    """The lists that some items, rows or records, come from. Items are numbered from 0 through each list in turn.

    One list is compared with itself. Two lists are a link, in which a pair has one item from each.

    >>> link = Sources.of_sizes([2, 3])
    >>> link.source_of(np.arange(5)).tolist(), link.locate(3)
    ([0, 0, 1, 1, 1], (1, 1))
    >>> link.can_pair(0, 4), link.can_pair(2, 4)
    (True, False)
    """

    starts: tuple[int, ...] = (0,)  # the first item of each list

    @classmethod
    def of_sizes(cls, sizes: Iterable[int]) -> Self:
        return cls(tuple(accumulate(map(int, sizes), initial=0))[:-1])

    @property
    def is_link(self) -> bool:
        return len(self.starts) > 1

    @property
    def boundary(self) -> int:
        """For kernels, which take no objects: the first item of a link's right list, or -1 for one list."""
        return self.starts[1] if self.is_link else -1

    def source_of(self, items: Array) -> Ids:
        """The number of each item's list, from 0."""
        sources = np.zeros(len(items), np.int32)
        for start in self.starts[1:]:
            sources += items >= start
        return sources

    def locate(self, item: int) -> tuple[int, int]:
        """The number of an item's list, and its position in that list."""
        source = sum(int(item) >= start for start in self.starts[1:])
        return source, int(item) - self.starts[source]

    def split(self, items: Array) -> list[Array]:
        """For each list, those of the items that are from it, in the order given."""
        if not self.is_link:
            return [items]
        sources = self.source_of(items)
        return [items[sources == source] for source in range(len(self.starts))]

    def ranges(self, count: int) -> list[range]:
        """Each list's items, if there are `count` in all."""
        return [range(start, stop) for start, stop in pairwise([*self.starts, count])]

    def among(self, items: Array) -> Sources:
        """The sources of these items alone, numbered again from 0. They must ascend."""
        return Sources((0, *(int(items.searchsorted(start)) for start in self.starts[1:])))

    def can_pair(self, first: int, second: int) -> bool:
        """Whether two items may be compared."""
        return not self.is_link or self.locate(first)[0] != self.locate(second)[0]

    def comparable(self, left: Array, right: Array) -> Mask:
        """`can_pair` for many pairs."""
        return self.source_of(left) != self.source_of(right) if self.is_link else np.ones(len(left), np.bool_)

    def self_paired(self, weights: Ids) -> Mask:
        """Which records, given their numbers of rows, are paired with themselves to stand for their identical rows."""
        return np.zeros(len(weights), np.bool_) if self.is_link else weights > 1

    def pairs_per_group(self, members: Ragged) -> Array:
        """How many pairs that may be compared each group of items holds."""
        sizes = members.sizes()
        if not self.is_link:
            return sizes * (sizes - 1) // 2
        on_right = np.diff(offsets_of(members.items >= self.boundary)[members.offsets])
        return np.asarray(on_right * (sizes - on_right))

    def count_pairs(self, items: Array, groups: Ids) -> int:
        """How many pairs that may be compared share a group. `groups` has a number from 0 for each of `items`."""
        sizes = np.bincount(groups)
        if not self.is_link:
            return int(sizes @ (sizes - 1) // 2)
        on_right = np.bincount(groups, items >= self.boundary).astype(np.int64)
        return int(on_right @ (sizes - on_right))


ONE_LIST = Sources()

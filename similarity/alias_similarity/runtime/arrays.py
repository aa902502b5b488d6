"""Flat arrays: the only data that kernels see."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.spill import spill

Array = NDArray[Any]
Ids = NDArray[np.int32]
Hashes = NDArray[np.uint64]
Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]


def ids(values: Any) -> Ids:
    """Kernels are compiled per array type, so every index array is contiguous int32."""
    return np.ascontiguousarray(values, dtype=np.int32)


def offsets_of(sizes: Array) -> NDArray[np.int64]:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


@dataclass(frozen=True, eq=False)
class Parallel:
    """A dataclass whose fields are arrays of one length."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, selection: Array) -> Self:
        places = np.flatnonzero(selection) if selection.dtype == np.bool_ else selection
        return type(self)(*(getattr(self, field.name).take(places, axis=0) for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of varying length: row i is `items[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    items: Array

    @classmethod
    def of_owners(cls, owners: Array, items: Array, rows: int) -> Self:
        """Gather items into the rows that own them, keeping their order."""
        offsets = offsets_of(np.bincount(owners, minlength=rows))
        order = np.empty(len(owners), np.int64)
        _order_by_owner(ids(owners), offsets[:-1].copy(), order)
        return cls(offsets, items[order])

    @classmethod
    def of_some(cls, items: Array, filled: Mask) -> Self:
        """Row i holds `items[i]` if it is filled, and otherwise nothing."""
        return cls(offsets_of(filled), items.compress(filled))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.items[self.offsets[row] : self.offsets[row + 1]]

    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def owners(self) -> Ids:
        """The row of each item."""
        owners = np.empty(len(self.items), np.int32)
        _name_owners(self.offsets, owners)
        return owners

    def take(self, rows: Array) -> Self:
        """The given rows, in their order. Row -1 is empty."""
        rows = ids(rows)
        offsets = np.zeros(len(rows) + 1, np.int64)
        _measure_rows(self.offsets, rows, offsets)
        items = np.empty(offsets[-1], self.items.dtype)
        _copy_rows(self.offsets, self.items, rows, offsets, items)
        return type(self)(offsets, items)

    def spilled(self) -> Self:
        return type(self)(spill(self.offsets), spill(self.items))

    def keep(self, kept: Mask) -> Self:
        """The same rows with only some of their items."""
        return type(self)(offsets_of(kept)[self.offsets], self.items.compress(kept))

    @classmethod
    def side_by_side(cls, parts: Sequence[Ragged]) -> Self:
        """Each row holds the items of that row of every part."""
        owners, items = zip(*((part.owners(), part.items) for part in parts), strict=True)
        return cls.of_owners(np.concatenate(owners), np.concatenate(items), len(parts[0]))

    def followed_by(self, other: Self) -> Self:
        offsets = np.concatenate([self.offsets, other.offsets[1:] + self.offsets[-1]])
        return type(self)(offsets, np.concatenate([self.items, other.items]))


@kernel
def _name_owners(offsets: Array, owners: Ids) -> None:
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            owners[np.uint64(position)] = row


@kernel
def _order_by_owner(owners: Ids, cursors: Array, order: Array) -> None:
    for position in range(len(owners)):
        order[cursors[owners[position]]] = position
        cursors[owners[position]] += 1


@kernel
def _measure_rows(offsets: Array, rows: Ids, new_offsets: Array) -> None:
    for position in range(len(rows)):
        row = rows[position]
        new_offsets[position + 1] = new_offsets[position] + (offsets[row + 1] - offsets[row] if row >= 0 else 0)


@kernel
def _copy_rows(offsets: Array, items: Array, rows: Ids, new_offsets: Array, new_items: Array) -> None:
    for position in range(len(rows)):
        shift = offsets[rows[position]] - new_offsets[position]
        for target in range(new_offsets[position], new_offsets[position + 1]):
            new_items[np.uint64(target)] = items[np.uint64(target + shift)]

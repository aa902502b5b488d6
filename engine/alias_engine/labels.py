"""A person's direct answers, as the engine sees them: they bind the result."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alias_similarity.arrays import Array, Ids, Mask, ids


def pair_keys(left: Array, right: Array) -> Array:
    """One number for each pair, whichever way round it is."""
    return np.asarray(np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right))


@dataclass(frozen=True, eq=False)
class Labels:
    """Each pair of records once, the lower first."""

    left: Ids
    right: Ids
    duplicate: Mask

    @classmethod
    def of(cls, answers: dict[tuple[int, int], bool]) -> Self:
        ordered = {(min(pair), max(pair)): answer for pair, answer in answers.items()}
        pairs = np.array(list(ordered), np.int32).reshape(-1, 2)
        return cls(ids(pairs[:, 0]), ids(pairs[:, 1]), np.array(list(ordered.values()), np.bool_))

    def __len__(self) -> int:
        return len(self.left)

    def says(self, duplicate: bool, left: Ids, right: Ids) -> Mask:
        """Which of the given pairs have this answer."""
        chosen = self.duplicate == duplicate
        return np.isin(pair_keys(left, right), pair_keys(self.left[chosen], self.right[chosen]), kind="sort")

    def mentions(self, left: Ids, right: Ids, records: int) -> Array:
        """The positions of the given pairs in which both records have some label: the few worth looking up."""
        labelled = np.zeros(records, np.bool_)
        labelled[self.left] = labelled[self.right] = True
        return np.flatnonzero(labelled[left] & labelled[right])

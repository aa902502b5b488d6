"""A person's direct answers, as the engine sees them: they bind the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from alias_similarity.runtime.arrays import Array, Ids, Mask, ids


def pair_keys(left: Array, right: Array) -> Array:
    """One number for each pair, whichever way round it is."""
    return np.asarray(np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right))


@dataclass(frozen=True, eq=False)
class Labels:
    """Answers about pairs of records, the lower first.

    With `rows`, each is about two rows. A pair of records may then have several, and so may one record with itself.
    """

    left: Ids
    right: Ids
    duplicate: Mask
    rows: Array | None = None  # each answer's two rows, in the order in which it gives them

    @classmethod
    def of(cls, answers: dict[tuple[int, int], bool]) -> Self:
        ordered = {(min(pair), max(pair)): answer for pair, answer in answers.items()}
        pairs = np.array(list(ordered), np.int32).reshape(-1, 2)
        return cls(ids(pairs[:, 0]), ids(pairs[:, 1]), np.array(list(ordered.values()), np.bool_))

    @classmethod
    def of_rows(cls, answers: Mapping[tuple[int, int], bool], record_of_row: Ids) -> Self:
        """Labels from answers about pairs of rows, each pair once."""
        rows = np.array(list(answers), np.int32).reshape(-1, 2)
        records = np.sort(record_of_row[rows], axis=1)
        return cls(ids(records[:, 0]), ids(records[:, 1]), np.array(list(answers.values()), np.bool_), rows)

    def by_rows(self) -> dict[tuple[int, int], bool]:
        """The answers that `of_rows` was given."""
        pairs = [] if self.rows is None else self.rows.tolist()
        return {(a, b): bool(answer) for (a, b), answer in zip(pairs, self.duplicate, strict=False)}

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

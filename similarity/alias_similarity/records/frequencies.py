"""How many rows of one list hold each value or token, for scoring other records as that list would."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alias_similarity.fields import Field
from alias_similarity.runtime.arrays import Hashes, Scores
from alias_similarity.runtime.hashing import HashIndex
from alias_similarity.text.forms import Form

FieldInForm = tuple[Field, Form | None, bool]
_MANY = 5000  # hashes at once: such a question is one of few


@dataclass(frozen=True)
class Subject:
    """Something to count: `counter(*values of the sources, *options)` gives hashes and their rows."""

    counter: Callable[..., tuple[Hashes, Scores]]
    sources: tuple[FieldInForm, ...]
    options: tuple[Hashable, ...] = ()


class Tally:
    """The counts of a hash that is repeated add up."""

    def __init__(self, hashes: Hashes, counts: Scores) -> None:
        self._hashes, self._counts, self._scanned = hashes, counts, False

    def counts_of(self, wanted: Hashes) -> Scores:
        """0 for what was never seen. Reading a long tally through is quicker than indexing it, if it is done seldom."""
        if len(wanted) < len(self._hashes) and (not self._scanned or len(wanted) > _MANY):
            self._scanned = True
            places = HashIndex(wanted)
            totals = self._totals(places, len(wanted))
        else:
            places, totals = self._indexed
        return totals.take(places.of(wanted) + 1)

    @cached_property
    def _indexed(self) -> tuple[HashIndex, Scores]:
        places = HashIndex(self._hashes)
        return places, self._totals(places, len(self._hashes))

    def _totals(self, places: HashIndex, count: int) -> Scores:
        """The count at each place, after a first that is for no place."""
        return np.bincount(places.of(self._hashes) + 1, self._counts, count + 1).astype(np.float64, copy=False)

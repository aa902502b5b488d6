"""How many rows of one list hold each value or token, for scoring other records as that list would."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from alias_similarity.arrays import Hashes, Scores
from alias_similarity.fields import Field
from alias_similarity.kinds import Form
from alias_similarity.places import Places

if TYPE_CHECKING:
    from alias_similarity.values import Values

Source = tuple[Field, Form | None, bool]
_MANY = 5000  # hashes at once: such a question is one of few


@dataclass(frozen=True)
class Subject:
    """Something to count: `counter(*values of the sources, *options)` gives hashes and their rows."""

    counter: Callable[..., tuple[Hashes, Scores]]
    sources: tuple[Source, ...]
    options: tuple[Hashable, ...] = ()


class Tally:
    """The counts of a hash that is repeated add up."""

    def __init__(self, hashes: Hashes, counts: Scores) -> None:
        self._hashes, self._counts, self._scanned = hashes, counts, False

    def counts_of(self, wanted: Hashes) -> Scores:
        """0 for what was never seen. Reading a long tally through is quicker than indexing it, if it is done seldom."""
        if len(wanted) < len(self._hashes) and (not self._scanned or len(wanted) > _MANY):
            self._scanned = True
            places = Places(wanted)
            totals = self._totals(places, len(wanted))
        else:
            places, totals = self._indexed
        return totals.take(places.of(wanted) + 1)

    @cached_property
    def _indexed(self) -> tuple[Places, Scores]:
        places = Places(self._hashes)
        return places, self._totals(places, len(self._hashes))

    def _totals(self, places: Places, count: int) -> Scores:
        """The count at each place, after a first that is for no place."""
        return np.bincount(places.of(self._hashes) + 1, self._counts, count + 1).astype(np.float64, copy=False)


class Frequencies(ABC):
    """They never change. `Records` are the frequencies of their own list."""

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def tally(self, subject: Subject) -> Tally: ...

    @abstractmethod
    def values(self, field: Field, form: Form | None = None, distinct: bool = True) -> "Values": ...

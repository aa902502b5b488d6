"""How many rows of one list hold each value or token, for scoring other records as that list would."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np

from alias_similarity.arrays import Hashes, Scores
from alias_similarity.fields import Field
from alias_similarity.kinds import Form

Source = tuple[Field, Form | None, bool]
"""The arguments of `Records.values`."""


@dataclass(frozen=True)
class Subject:
    """Something to count: `counter(*values of the sources, *options)` gives its distinct hashes and their rows."""

    counter: Callable[..., tuple[Hashes, Scores]]
    sources: tuple[Source, ...]
    options: tuple[Hashable, ...] = ()


@dataclass(frozen=True, eq=False)
class Tally:
    hashes: Hashes  # ascending
    counts: Scores

    @classmethod
    def of(cls, hashes: Hashes, counts: Scores) -> Self:
        order = np.argsort(hashes)
        return cls(hashes[order], counts[order])

    def counts_of(self, wanted: Hashes) -> Scores:
        """0 for what was never seen."""
        if not len(self.hashes):
            return np.zeros(len(wanted))
        places = np.minimum(np.searchsorted(self.hashes, wanted), len(self.hashes) - 1)
        return np.where(self.hashes[places] == wanted, self.counts[places], 0.0)


class Frequencies(ABC):
    """They never change. `Records` are the frequencies of their own list."""

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def tally(self, subject: Subject) -> Tally: ...

"""Scorers that stand in front of others: for swapped columns, and for columns that mix alphabets."""

from dataclasses import dataclass

import numpy as np

from alias_similarity.runtime.arrays import Array, Ids, Ragged, Scores
from alias_similarity.similarity import Scorer, Signer


@dataclass(frozen=True)
class Crosswise(Scorer):
    """Scores `across(a, b)`, whose values are every record's a and then every record's b."""

    stacked: Scorer
    records: int
    distance: bool

    def score(self, left: Ids, right: Ids) -> Scores:
        closer = np.fmin if self.distance else np.fmax
        return closer(self.stacked.score(left, right + self.records), self.stacked.score(left + self.records, right))

    def signers(self, bound: float) -> list[Signer]:
        return list(map(self._of_both_fields, self.stacked.signers(bound)))

    def portable_signer(self, bound: float) -> Signer | None:
        return (signer := self.stacked.portable_signer(bound)) and self._of_both_fields(signer)

    def _of_both_fields(self, signer: Signer) -> Signer:
        return lambda records: Ragged.side_by_side([signer(records), signer(records + self.records)])


@dataclass(frozen=True)
class ByAlphabet(Scorer):
    """Scores two values in one alphabet as they are, and any other two by their Latin spellings."""

    own: Scorer
    latin: Scorer
    alphabets: Array  # per record

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = self.own.score(left, right)
        mixed = np.flatnonzero(self.alphabets.take(left) != self.alphabets.take(right))
        scores[mixed] = self.latin.score(left[mixed], right[mixed])
        return scores

    def signers(self, bound: float) -> list[Signer]:
        return list(map(_together, self.own.signers(bound), self.latin.signers(bound), strict=False))

    def portable_signer(self, bound: float) -> Signer | None:
        own, latin = self.own.portable_signer(bound), self.latin.portable_signer(bound)
        return own and latin and _together(own, latin)


def _together(first: Signer, second: Signer) -> Signer:
    return lambda records: Ragged.side_by_side([first(records), second(records)])

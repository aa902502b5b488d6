"""What the fitters of rules imitate: the committee's verdicts on pairs, beside those pairs' scores."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from alias_engine.language.rules import DUPLICATE_FROM, Sum
from alias_similarity.fields import ALL, Field, columns_of
from alias_similarity.runtime.arrays import Array, Mask, Scores
from alias_similarity.similarity import Call


@dataclass(frozen=True, eq=False)
class Examples:
    """Pairs with their scores, one row for each of `calls`, and what the rules should say of them."""

    calls: list[Call]
    scores: Array
    handicaps: Scores  # how many times as good as an ordinary call each must be
    targets: Scores  # probabilities
    weights: Scores
    answered: Mask  # the pairs whose target is a person's answer
    answers: Mask  # ... and of those, the yeses
    losers: Mask  # in a link, the pairs that a likelier one beats to one of their rows
    whole_row: Field = ALL  # or, if some columns are noise, the others joined

    def subject(self, call: Call) -> frozenset[str | None]:
        """The columns that a call is about. None stands for the row as a whole."""
        names = [name for each in call.fields for name in columns_of(each)]
        is_whole = not names or (call.fields == (self.whole_row,) and len(names) > 1)
        return frozenset([None] if is_whole else names)

    def on_named_columns(self) -> Self:
        """Without the calls on the whole row."""
        rows = [row for row, each in enumerate(self.calls) if None not in self.subject(each)]
        calls = [self.calls[row] for row in rows]
        return replace(self, calls=calls, scores=self.scores[rows], handicaps=self.handicaps[rows])

    def weighing(self, pairs: Mask, factor: float) -> Self:
        """With these pairs' weights multiplied by a factor."""
        return replace(self, weights=np.where(pairs, self.weights * factor, self.weights))

    def mean(self, pairs: Mask) -> float:
        """The share of these pairs that are duplicates."""
        return float(np.average(self.targets[pairs], weights=self.weights[pairs]))

    def contradicted(self, pairs: Mask, probability: float) -> Mask:
        """The answers that go against a leaf for these pairs, if they are most of its answers."""
        against = pairs & self.answered & (self.answers != (probability >= DUPLICATE_FROM))
        return np.asarray(against & (2 * against.sum() > np.sum(pairs & self.answered)))


@dataclass(frozen=True, eq=False)
class Total:
    """A sum of points, with each example's score."""

    measure: Sum
    scores: Scores


def short(number: float, digits: int = 2) -> float:
    """The number rounded to a few significant digits."""
    return float(f"{number:.{digits}g}")

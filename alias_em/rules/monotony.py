"""Whether changing a question could lower the verdict of any pair at all. This is logic only: no list is read."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from alias_engine.language.rules import And, Comparison, Condition, Leaf, Measure, Node, Not, Split, Sum, leaves
from alias_engine.matching.batch import OPERATORS

_MOST_STEPS = 2000

Rank = Callable[[Leaf], float]
_Facts = Mapping[Measure, tuple[tuple[Comparison, bool], ...]]  # how a pair came out of each comparison so far


class _TooTangledError(Exception):
    pass


def can_fall(old: Split, new: Split, rank: Rank) -> bool:
    """Whether some pair could reach a leaf of lower `rank` from `new` than from `old`. They differ in their question.

    Different measures are taken to be unrelated, and a search that runs long gives up, so only a no is certain.
    """
    search = _Search(rank)
    try:
        return any(
            search.falls(old.yes if was_yes else old.no, new.no if was_yes else new.yes, facts)
            for was_yes in (True, False)
            for before in search.assume(old.condition, was_yes, {})
            for facts in search.assume(new.condition, not was_yes, before)
        )
    except _TooTangledError:
        return True


class _Search:
    """Follows an imaginary pair down two branches at once."""

    def __init__(self, rank: Rank) -> None:
        self._rank, self._steps = rank, 0

    def falls(self, old: Node, new: Node, facts: _Facts) -> bool:
        if max(map(self._rank, leaves(old))) <= min(map(self._rank, leaves(new))):
            return False
        if isinstance(old, Split):
            return any(self.falls(branch, new, more) for branch, more in self._branches(old, facts))
        if isinstance(new, Split):
            return any(self.falls(old, branch, more) for branch, more in self._branches(new, facts))
        return True

    def assume(self, condition: Condition, holds: bool, facts: _Facts) -> Iterator[_Facts]:
        """Each way in which the condition can have this truth, given the facts."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _TooTangledError
        if isinstance(condition, Not):
            yield from self.assume(condition.condition, not holds, facts)
        elif isinstance(condition, Comparison):
            if _is_possible(own := (*facts.get(condition.measure, ()), (condition, holds))):
                yield {**facts, condition.measure: own}
        elif isinstance(condition, And) == holds:
            ways = [facts]
            for part in condition.parts:
                ways = [more for way in ways for more in self.assume(part, holds, way)]
            yield from ways
        else:
            for part in condition.parts:
                yield from self.assume(part, holds, facts)

    def _branches(self, split: Split, facts: _Facts) -> Iterator[tuple[Node, _Facts]]:
        for branch, holds in ((split.yes, True), (split.no, False)):
            yield from ((branch, more) for more in self.assume(split.condition, holds, facts))


def _is_possible(facts: tuple[tuple[Comparison, bool], ...]) -> bool:
    """Whether one score of a measure fits all these facts. If any does, one at or beside a threshold does, or none."""
    at = np.array([each.threshold for each, _ in facts], np.float64)
    missing = [] if isinstance(facts[0][0].measure, Sum) else [np.nan]
    scores = np.concatenate([at, np.nextafter(at, -np.inf), np.nextafter(at, np.inf), missing])
    for each, holds in facts:
        scores = scores[OPERATORS[each.operator](scores, each.threshold) == holds]
    return bool(len(scores))

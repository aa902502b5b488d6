"""Whether changing a question could lower the verdict of any pair at all. This is logic only: no list is read."""

from collections.abc import Callable, Iterator

from alias_em.rules.score_sets import meeting, possible
from alias_em.rules.ways import TooTangledError, Way
from alias_engine.language.rules import And, Comparison, Condition, Leaf, Node, Not, Split, leaves

_MOST_STEPS = 2000

Rank = Callable[[Leaf], float]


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
    except TooTangledError:
        return True


class _Search:
    """Follows an imaginary pair down two branches at once. The `facts` are the scores that it may still have."""

    def __init__(self, rank: Rank) -> None:
        self._rank, self._steps = rank, 0

    def falls(self, old: Node, new: Node, facts: Way) -> bool:
        if max(map(self._rank, leaves(old))) <= min(map(self._rank, leaves(new))):
            return False
        if isinstance(old, Split):
            return any(self.falls(branch, new, more) for branch, more in self._branches(old, facts))
        if isinstance(new, Split):
            return any(self.falls(old, branch, more) for branch, more in self._branches(new, facts))
        return True

    def assume(self, condition: Condition, holds: bool, facts: Way) -> Iterator[Way]:
        """Each way in which the condition can have this truth, given the facts."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooTangledError
        if isinstance(condition, Not):
            yield from self.assume(condition.condition, not holds, facts)
        elif isinstance(condition, Comparison):
            known = facts.get(condition.measure, possible(condition.measure))
            if scores := known & meeting(condition) if holds else known - meeting(condition):
                yield {**facts, condition.measure: scores}
        elif isinstance(condition, And) == holds:
            ways = [facts]
            for part in condition.parts:
                ways = [more for way in ways for more in self.assume(part, holds, way)]
            yield from ways
        else:
            for part in condition.parts:
                yield from self.assume(part, holds, facts)

    def _branches(self, split: Split, facts: Way) -> Iterator[tuple[Node, Way]]:
        for branch, holds in ((split.yes, True), (split.no, False)):
            yield from ((branch, more) for more in self.assume(split.condition, holds, facts))

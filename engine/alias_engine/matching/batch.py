"""Conditions and trees over a batch of pairs. Each is computed only for the pairs that reach it, and once."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from alias_engine.language.rules import (
    And,
    Comparison,
    Condition,
    Leaf,
    Measure,
    Node,
    Not,
    Points,
    RuleSet,
    Sum,
    Term,
    calls,
    leaves,
)
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Ids, Mask, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.similarity import rounded

_OPERATORS: dict[str, Callable[[Scores, float], Mask]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    "!=": lambda scores, threshold: (scores < threshold) | (scores > threshold),  # false on NaN, like the rest
}
_NOT_YET, _TOO_LOW = np.inf, -np.inf  # no score is infinite


@dataclass(frozen=True)
class Savings:
    """Work that one rules file lets a batch skip. The default skips none."""

    reused: Collection[Measure] = ()  # their scores are remembered
    floors: Mapping[Sum, float] = field(
        default_factory=dict
    )  # below its floor, no comparison tells a sum's values apart

    @classmethod
    def of(cls, rules: RuleSet) -> Self:
        measures = rules.measures()
        sums = {measure for measure in measures if isinstance(measure, Sum)}
        uses = Counter([*measures, *(call for total in sums for call in calls(total))])
        floors: dict[Sum, float] = {}
        for each in rules.comparisons():
            if isinstance(each.measure, Sum):
                floors[each.measure] = min(each.threshold, floors.get(each.measure, math.inf))
        return cls({measure for measure, count in uses.items() if count > 1}, floors)


NO_SAVINGS = Savings()


class Batch:
    """Pairs of records, with the scores that have been computed for them.

    Every method takes `pairs`: ascending positions in the batch, or None for all of it.
    """

    def __init__(self, records: Records, left: Ids, right: Ids, savings: Savings = NO_SAVINGS) -> None:
        self.records, self.left, self.right = records, left, right
        self._savings = savings
        self._remembered: dict[Measure, Scores] = {}

    def scores(self, measure: Measure, pairs: Array | None = None) -> Scores:
        pairs = self._positions(pairs)
        scores = self._comparable(measure, pairs)
        if isinstance(measure, Sum):
            cut_short = np.flatnonzero(scores == _TOO_LOW)
            scores[cut_short] = self._add_up(measure, pairs[cut_short], -math.inf)
        return scores

    def added_by(self, term: Term | Points, pairs: Array | None = None) -> Scores:
        """What one term adds to its sum. That is 0 where its score is missing."""
        pairs = self._positions(pairs)
        scores = self._comparable(term.call, pairs)
        if isinstance(term, Term):
            return np.where(np.isnan(scores), 0, term.weight * (scores - term.centre))
        points = slid(scores, term)
        if term.rarity:
            points[self.holds(term.rarity, pairs)] = term.rare
        return points

    def holds(self, condition: Condition, pairs: Array | None = None) -> Mask:
        pairs = self._positions(pairs)
        if isinstance(condition, Comparison):
            return _OPERATORS[condition.operator](self._comparable(condition.measure, pairs), condition.threshold)
        if isinstance(condition, Not):
            return ~self.holds(condition.condition, pairs)
        unsettled = isinstance(condition, And)  # the answer for which the next part is still needed
        open_pairs = np.arange(len(pairs))
        for part in condition.parts:
            open_pairs = open_pairs.compress(self.holds(part, pairs.take(open_pairs)) == unsettled)
        result = np.full(len(pairs), not unsettled)
        result[open_pairs] = unsettled
        return result

    def leaves(self, tree: Node, least: float = 0.0) -> Ids:
        """Each pair's leaf, by its place in the text. A branch with no leaf as likely as `least` gives its first."""
        reached = np.empty(len(self.left), np.int32)
        pending = [(tree, 0, self._positions(None))]
        while pending:
            node, first, pairs = pending.pop()
            if isinstance(node, Leaf) or not len(pairs) or all(leaf.probability < least for leaf in leaves(node)):
                reached[pairs] = first
            else:
                yes = self.holds(node.condition, pairs)
                pending.append((node.yes, first, pairs.compress(yes)))
                pending.append((node.no, first + len(leaves(node.yes)), pairs.compress(~yes)))
        return reached

    def _positions(self, pairs: Array | None) -> Array:
        return np.arange(len(self.left)) if pairs is None else pairs

    def _comparable(self, measure: Measure, pairs: Array) -> Scores:
        """Scores, except that a sum which cannot reach its floor is `_TOO_LOW`."""
        if measure not in self._savings.reused:
            return self._compute(measure, pairs)
        if (known := self._remembered.get(measure)) is None:
            known = self._remembered[measure] = np.full(len(self.left), _NOT_YET)
            new = pairs
        else:
            new = pairs.compress(known.take(pairs) == _NOT_YET)
        known[new] = self._compute(measure, new)
        return known.take(pairs)

    def _compute(self, measure: Measure, pairs: Array) -> Scores:
        if not len(pairs):
            return np.empty(0)
        if isinstance(measure, Sum):
            return self._add_up(measure, pairs, self._savings.floors.get(measure, -math.inf))
        if len(pairs) == len(self.left):
            return self.records.score(measure, self.left, self.right)
        return self.records.score(measure, self.left.take(pairs), self.right.take(pairs))

    def _add_up(self, total: Sum, pairs: Array, floor: float) -> Scores:
        """A sum's scores. A pair is dropped as soon as the terms that are left cannot lift it to the floor."""
        terms = in_order_of_urgency(total)
        places, sums = np.arange(len(pairs)), np.zeros(len(pairs))
        for done, term in enumerate(terms, 1):
            needed = floor - sum(later.most for later in terms[done:]) - 1e-6 * (1 + abs(floor))
            kept = _add_term(self.added_by(term, pairs.take(places)), needed, places, sums)
            places, sums = places[:kept], sums[:kept]
        scores = np.full(len(pairs), _TOO_LOW)
        scores[places] = rounded(sums)
        return scores


def in_order_of_urgency(total: Sum) -> list[Term | Points]:
    """A sum's terms in the order to compute: the unbounded, then those that tell most for their cost."""
    return sorted(total.terms, key=lambda term: (term.most < math.inf, -term.span / term.call.similarity.cost))


def slid(scores: Scores, line: Points) -> Scores:
    """The points that a line gives for these scores of its call, leaving rare values aside."""
    return _slide(scores, *map(float, (line.same, line.different, line.same_at, line.different_at)))


@kernel
def _slide(scores: Scores, same: float, different: float, same_at: float, different_at: float) -> Scores:
    points = np.zeros(len(scores))
    for pair in range(len(scores)):
        share = min(max((scores[pair] - different_at) / (same_at - different_at), 0.0), 1.0)
        # In tenths, so that the points that a person is shown add up to the total. A half rounds up.
        tenths = np.floor((different + (same - different) * share) * 10 + 0.500001)
        points[pair] = tenths / 10 if scores[pair] == scores[pair] else 0.0
    return points


@kernel
def _add_term(added: Scores, needed: float, places: Array, sums: Scores) -> int:
    kept = 0
    for pair in range(len(added)):
        total = sums[pair] + added[pair]
        places[kept], sums[kept] = places[pair], total
        kept += not total < needed
    return kept

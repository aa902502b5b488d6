"""Conditions and trees over a batch of pairs. Each is computed only for the pairs that reach it, and once."""

import operator
from collections.abc import Callable, Collection

import numpy as np

from alias_engine.rules import And, Comparison, Condition, Leaf, Measure, Node, Not, Sum, Term, cost, leaves
from alias_similarity.arrays import Array, Ids, Mask, Scores
from alias_similarity.records import Records
from alias_similarity.similarity import rounded

_OPERATORS: dict[str, Callable[[Scores, float], Mask]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    "!=": lambda scores, threshold: (scores < threshold) | (scores > threshold),  # false on NaN, like the rest
}


class Batch:
    """Every method takes `pairs`: ascending positions in the batch, or None for all of it."""

    def __init__(self, records: Records, left: Ids, right: Ids, reused: Collection[Measure] = ()) -> None:
        """Scores are remembered for the measures in `reused`."""
        self.records, self.left, self.right = records, left, right
        self._reused = reused
        self._remembered: dict[Measure, Scores] = {}

    def scores(self, measure: Measure, pairs: Array | None = None) -> Scores:
        pairs = self._positions(pairs)
        if measure not in self._reused:
            return self._compute(measure, pairs)
        if measure not in self._remembered:
            self._remembered[measure] = np.full(len(self.left), np.inf)  # no score is infinite
        known = self._remembered[measure]
        new = pairs[known[pairs] == np.inf]
        known[new] = self._compute(measure, new)
        return known[pairs]

    def contribution(self, term: Term, pairs: Array | None = None) -> Scores:
        scores = (self.scores(term.call, pairs) - term.centre) * term.weight
        return np.where(np.isnan(scores), 0, scores)

    def holds(self, condition: Condition, pairs: Array | None = None) -> Mask:
        pairs = self._positions(pairs)
        if isinstance(condition, Comparison):
            return np.asarray(
                _OPERATORS[condition.operator](self.scores(condition.measure, pairs), condition.threshold)
            )
        if isinstance(condition, Not):
            return ~self.holds(condition.condition, pairs)
        unsettled = isinstance(condition, And)  # the answer for which the next part is still needed
        open_pairs = np.arange(len(pairs))
        for part in sorted(condition.parts, key=cost):
            open_pairs = open_pairs[self.holds(part, pairs[open_pairs]) == unsettled]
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
                pending += [(node.yes, first, pairs[yes]), (node.no, first + len(leaves(node.yes)), pairs[~yes])]
        return reached

    def _positions(self, pairs: Array | None) -> Array:
        return np.arange(len(self.left)) if pairs is None else pairs

    def _compute(self, measure: Measure, pairs: Array) -> Scores:
        if not len(pairs):
            return np.empty(0)
        if isinstance(measure, Sum):
            return rounded(sum((self.contribution(term, pairs) for term in measure.terms), np.zeros(len(pairs))))
        if len(pairs) == len(self.left):
            return self.records.score(measure, self.left, self.right)
        return self.records.score(measure, self.left[pairs], self.right[pairs])

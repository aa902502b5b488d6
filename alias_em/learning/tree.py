"""The tree that imitates the committee, in the plainer of two forms: a list of ways, or points under a few leaves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alias_em.learning.imitation import Examples, Total
from alias_em.learning.way_search import Cuts, WayFinder, length_of
from alias_engine.clustering.assignment import WEAKEST_ASSIGNED
from alias_engine.language.rules import DUPLICATE_FROM, Comparison, Leaf, Node, Split, Verdict
from alias_similarity.runtime.arrays import Mask

MOST_LEAVES = 8
SURE_DUPLICATE, SURE_DISTINCT = 0.8, 0.1
_MOST_WAYS, _MOST_WAYS_WITH_POINTS = 4, 2
_NEAR_MISS = 0.15  # the least target of the pairs that are worth a leaf for what they add in clustering
_SHARE_TOLERATED = 0.001  # of the duplicates
_PRICE = 0.035  # the share of the errors that the longer form must remove for each further condition or line
# With fewer, some conditions fit by chance. Points add up all the evidence, and hold better on other pairs.
_DUPLICATES_PER_CONDITION = 10
# A pair that loses to a better partner does no harm, so a way may let it in. It counts for more in a probability.
_LOSER_IN_WAYS, _LOSER_IN_LEAVES = 0.02, 0.1
_REFITS, _HEEDED = 5, 4


@dataclass(frozen=True)
class _Form:
    tree: Node
    badness: float
    contradicted: Mask


def leaf_for(probability: float) -> Leaf:
    """The leaf, `duplicate`, `unsure` or `distinct`, for pairs with this probability."""
    probability = round(float(probability), 2)
    verdict: Verdict = (
        "duplicate" if probability >= SURE_DUPLICATE else "unsure" if probability >= SURE_DISTINCT else "distinct"
    )
    return Leaf(verdict, probability)


def fit_tree(examples: Examples, total: Total | None, link: bool, can_be_said: Callable[[Node], bool]) -> Node:
    """A tree on named columns or, if that does clearly better for its length, one on the `total` of points.

    Ways are given up until the tree `can_be_said`. Answers that outvote their leaf are given more weight.
    """

    def fitted(total: Total | None) -> _Form:
        for most in range(_MOST_WAYS_WITH_POINTS if total else _MOST_WAYS, 0, -1):
            if can_be_said((form := _Builder(examples, total, link).form(most)).tree):
                break
        return form

    # A link must also choose among partners, which points can do and ways cannot.
    totals = [None, total] if total and not link else [total]
    examples = examples.on_named_columns()
    for _ in range(_REFITS):
        best = min(map(fitted, totals), key=lambda form: form.badness)
        if not best.contradicted.any():
            break
        examples = examples.weighing(best.contradicted, _HEEDED)
    return best.tree


class _Builder:
    """Makes a tree with an `if` for each way of being a duplicate. With a `total`, that is in the first way."""

    def __init__(self, examples: Examples, total: Total | None, link: bool) -> None:
        self._total, self._link = total, link
        self._lenient = examples.weighing(examples.losers, _LOSER_IN_WAYS)
        self._examples = examples.weighing(examples.losers, _LOSER_IN_LEAVES)
        targets, weights = examples.targets, self._lenient.weights
        # The committee errs too, so there is little to gain from imitating it more closely than this.
        doubt = np.minimum(targets, 1 - targets) + _SHARE_TOLERATED * targets
        self._finder = WayFinder(self._lenient, total, tolerance=1 + float(weights @ doubt))
        self._contradicted = np.zeros(len(targets), np.bool_)

    def form(self, most_ways: int) -> _Form:
        finder, total = self._finder, self._total
        ways = finder.find(most_ways)
        length = length_of(ways) + (len(total.measure.terms) if total else 0)
        tree = self._chain(ways, ways, np.ones(len(self._contradicted), np.bool_))
        is_chance = (
            not total and float(self._examples.weights @ self._examples.targets) < _DUPLICATES_PER_CONDITION * length
        )
        return _Form(tree, float(np.log(finder.errors(ways))) + _PRICE * length + is_chance, self._contradicted)

    def _chain(self, ways: list[Cuts], left: list[Cuts], rest: Mask) -> Node:
        if not left:
            return self._last(ways, rest)
        own = self._finder.covers(left[:1]) & rest
        joined = (left is ways and self._banded(own)) or self._joined(own)
        if isinstance(joined, Leaf):
            self._contradicted |= self._examples.contradicted(own, joined.probability)
        return Split(self._finder.condition(left[0]), joined, self._chain(ways, left[1:], rest & ~own))

    def _joined(self, pairs: Mask) -> Leaf:
        """The leaf for pairs that a way reaches. A link assigns an unsure pair on either side of 0.5."""
        least = WEAKEST_ASSIGNED if self._link else DUPLICATE_FROM
        leaf = leaf_for(max(self._examples.mean(pairs), least))
        if self._link and self._examples.contradicted(pairs, leaf.probability).any():
            return leaf_for(DUPLICATE_FROM - 0.05 * (leaf.probability >= DUPLICATE_FROM))
        return leaf

    def _banded(self, pairs: Mask) -> Split | None:
        """Two leaves for these pairs, if those with the fewest points are clearly less sure.

        The two stand under one `if`, so that its threshold alone decides what is joined.
        """
        if not self._total:
            return None
        examples, scores, bands = self._examples, self._total.scores, []
        for threshold in np.unique(np.floor(scores[pairs]))[1:].tolist():
            above, below = pairs & (scores >= threshold), pairs & (scores < threshold)
            sizes, sure, unsure = (
                examples.weights @ np.stack([above, below], 1),
                self._joined(above),
                self._joined(below),
            )
            against = examples.contradicted(above, sure.probability) | examples.contradicted(below, unsure.probability)
            differ = (sure.verdict, unsure.verdict) == ("duplicate", "unsure")
            if differ and sizes.min() >= self._finder.handful and not against.any():
                gain = (sure.probability - unsure.probability) ** 2 * sizes.prod()
                bands.append((gain, Split(Comparison(self._total.measure, ">=", threshold + 0.0), sure, unsure)))
        return max(bands, key=lambda each: each[0])[1] if bands else None

    def _last(self, ways: list[Cuts], rest: Mask) -> Node:
        """The end of the chain, with a leaf for the pairs that fall just short of the points."""
        distinct, examples = Leaf("distinct", 0), self._examples
        if self._total and not self._link and ways and (way := self._finder.loosened(ways, _NEAR_MISS)):
            near = self._finder.covers([way]) & rest
            leaf = leaf_for(min(examples.mean(near), DUPLICATE_FROM - 0.01))
            if not (examples.contradicted(near, 0).any() or examples.contradicted(rest & ~near, 0).any()):
                return Split(self._finder.condition(way), leaf, distinct)
        self._contradicted |= examples.contradicted(rest, 0)
        return distinct

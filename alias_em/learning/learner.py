"""The pool and the committee together: what the answers so far say about every pair."""

from collections.abc import Mapping

import numpy as np

from alias_em.learning.committee import TREES, Committee, Features, Scale
from alias_em.learning.features import call
from alias_em.learning.pool import Pool
from alias_em.learning.transitivity import Pair, inferred
from alias_engine.labels import Labels
from alias_similarity.arrays import Array, Ids, Scores
from alias_similarity.fields import ALL

_INFERRED_WEIGHT = 0.5
_GIVEN_EXAMPLES, _GIVEN_WEIGHT = 20, 0.1
_LIKENESS = [call(name, ALL) for name in ("word_cosine", "ngram_cosine", "ngram_containment", "evidence")]


class Learner:
    def __init__(self, pool: Pool, seed: int) -> None:
        self.pool, self._seed = pool, seed
        self._scale = Scale(pool.calls, pool.scores)
        self._features = self._scale(pool.scores)
        # Examples that need no question: a record is its own duplicate, and the least alike pairs are not.
        random = np.random.default_rng(seed)
        records = random.permutation(pool.anchors)[:_GIVEN_EXAMPLES]
        unlike = np.argsort(self.likeness(), kind="stable")[: len(pool) // 10 + 1]
        distinct = self._features[random.permutation(unlike)[:_GIVEN_EXAMPLES]]
        self._given = Features.concatenate([self._scale(pool.score(records, records)), distinct])
        self._given_answers = np.arange(len(self._given.values)) < len(records)
        self.known = np.empty(0, np.int64)  # the pool's pairs whose answer is given or follows
        self._answers = np.empty(0, np.bool_)
        self.probabilities = np.zeros(len(pool))

    def likeness(self) -> Scores:
        """How alike each pair is as a whole, before any answer."""
        return np.asarray(self._features.values[:, [self.pool.calls.index(each) for each in _LIKENESS]].mean(axis=1))

    def train(self, answers: Mapping[Pair, bool], trees: int = TREES) -> None:
        labels = Labels.of({**answers, **inferred(answers)})
        self._extend(labels.left, labels.right, labelled=True)
        self.known, self._answers = self.pool.locate(labels.left, labels.right), labels.duplicate
        weights = np.where(np.arange(len(labels)) < len(answers), 1, _INFERRED_WEIGHT)
        self.committee = Committee(
            Features.concatenate([self._features[self.known], self._given]),
            np.concatenate([labels.duplicate, self._given_answers]),
            np.concatenate([weights, np.full(len(self._given_answers), _GIVEN_WEIGHT)]),
            self._scale.spread,
            self._seed + len(answers),
            trees,
        )
        self.probabilities = self.committee.probabilities(self._features)
        self.probabilities[self.known] = self._answers

    def add(self, left: Ids, right: Ids) -> int:
        """Widen the pool with pairs found since, and say how many were new."""
        if added := self._extend(left, right):
            new: Array = np.arange(len(self.pool) - added, len(self.pool))
            self.probabilities = np.concatenate([self.probabilities, self.committee.probabilities(self._features[new])])
        return added

    def _extend(self, left: Ids, right: Ids, labelled: bool = False) -> int:
        if added := self.pool.add(left, right, labelled):
            self._features = Features.concatenate([self._features, self._scale(self.pool.scores[:, -added:])])
        return added

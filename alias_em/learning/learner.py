"""The pool and the committee together: what the answers so far say about every pair."""

import copy
from collections.abc import Collection, Mapping
from typing import Self

import numpy as np

from alias_em.learning.candidates import KeyChooser
from alias_em.learning.committee import TREES, Committee, Features, Scale
from alias_em.learning.exclusive_words import WordMiner, variant_call, variant_field
from alias_em.learning.noise import field_without, without_columns
from alias_em.learning.one_thread import one_blas_thread
from alias_em.learning.pool import Pool
from alias_em.learning.transitivity import Pair, inferred
from alias_engine.clustering.assignment import winners
from alias_engine.labels import Labels
from alias_engine.language.rules import RuleSet
from alias_similarity.fields import ALL, Field
from alias_similarity.runtime.arrays import Array, Ids, Mask, Scores
from alias_similarity.runtime.compiled import Once
from alias_similarity.similarity import call

_INFERRED_WEIGHT, _MOST_INFERRED = 0.5, 5000
_GIVEN_EXAMPLES, _GIVEN_WEIGHT = 20, 0.1
_REJECTED, _OVERLOOKED = 0.2, 30
_LIKENESS = [call(name, ALL) for name in ("word_cosine", "word_containment", "evidence")]


class Learner:
    """A pool of pairs, and a committee that is trained on the answers and predicts each of them."""

    def __init__(self, pool: Pool, base: RuleSet, seed: int) -> None:
        """`base` holds what the user decided, such as the way to link."""
        self.pool, self.base, self._seed = pool, base, seed
        name_is_taken = any(each.similarity.name == "same_variant" for each in pool.calls)  # by a user's function
        field = None if name_is_taken else variant_field(pool.records)
        self._miner = field and WordMiner(pool.records, field, pool.left, pool.right)
        self._learn_words({})
        self.scale = Scale(pool.calls, pool.scores)
        self._features = self.scale(pool.scores)
        # Examples that need no question: a record is its own duplicate, and the least alike pairs are not.
        random = np.random.default_rng(seed)
        self._own_duplicates = random.permutation(pool.anchors)[:_GIVEN_EXAMPLES]
        unlike = np.argsort(self.likeness(), kind="stable")[: len(pool) // 10 + 1]
        self._unlike = random.permutation(unlike)[:_GIVEN_EXAMPLES]
        self._given = self._given_examples()
        self._given_answers = np.arange(len(self._given)) < len(self._own_duplicates)
        self.whole_row: Field = ALL
        self._noise: Collection[str] = ()
        self._answered: list[Pair] = []
        self.committee: Committee | None = None
        self._cache = Once()
        self.probabilities = np.zeros(len(pool))

    @property
    def keys(self) -> KeyChooser:
        return self._cache.get("keys", lambda: KeyChooser(self.pool.records, self._seed, self.pool.calls, self._noise))

    def without(self, noise: Collection[str]) -> Self:
        """A copy to draw rules from, whose pool and keys leave these columns out. Train it before use."""
        other, columns = self.snapshot(), self.pool.records.schema.kinds
        other.pool.use(dict.fromkeys(filter(None, (without_columns(each, noise, columns) for each in self.pool.calls))))
        other.whole_row, other._noise, other._cache = field_without(ALL, noise, columns) or ALL, noise, Once()
        other.scale = Scale(other.pool.calls, other.pool.scores)
        other._features = other.scale(other.pool.scores)
        other._given = other._given_examples()
        return other

    def _given_examples(self) -> Features:
        copies = self.scale(self.pool.score(self._own_duplicates, self._own_duplicates))
        return Features.concatenate([copies, self._features[self._unlike]])

    def revise_words(self, answers: Mapping[Pair, bool]) -> None:
        """Let the answers correct the words that exclude each other. Train again afterwards."""
        if self._miner:
            self._learn_words(answers)
            self._features = self.scale(self.pool.scores)

    def _learn_words(self, answers: Mapping[Pair, bool]) -> None:
        if self._miner:
            self.pool.put(variant_call(self._miner.field, self._miner.groups(self.base.exclusive_words, answers)))

    def likeness(self) -> Scores:
        """How alike each pair is as a whole, from 0 to 1, before any answer."""
        return np.asarray(
            self._features.values[:, [self.pool.calls.index(each) for each in _LIKENESS]].mean(axis=1) + 0.5
        )

    def train(self, answers: Mapping[Pair, bool], trees: int = TREES) -> None:
        self._answered = list(answers)
        if not answers:  # so that the first question need not wait for scikit-learn to load
            self.probabilities = self.likeness().astype(np.float64)
        else:
            self._train(answers, trees)

    @one_blas_thread()
    def _train(self, answers: Mapping[Pair, bool], trees: int) -> None:
        follow = list(inferred(answers).items())  # in large clusters, hundreds for each answer
        labels = Labels.of({**answers, **dict(follow[:: len(follow) // _MOST_INFERRED + 1])})
        new = self.pool.locate(labels.left, labels.right) < 0
        self.add(labels.left[new], labels.right[new], self.pool.score(labels.left[new], labels.right[new]))
        known = self.pool.locate(labels.left, labels.right)
        weights = np.where(np.arange(len(labels)) < len(answers), 1, _INFERRED_WEIGHT)
        self.committee = Committee(
            Features.concatenate([self._features[known], self._given]),
            np.concatenate([labels.duplicate, self._given_answers]),
            np.concatenate([weights, np.full(len(self._given), _GIVEN_WEIGHT)]),
            self.scale.deviations,
            self._seed + len(answers),
            trees,
        )
        self.probabilities = self.committee.probabilities(self._features)
        self.probabilities[known] = labels.duplicate

    def predict(self, scores: Array) -> Scores:
        return self.committee.probabilities(self.scale(scores)) if self.committee else np.zeros(scores.shape[1])

    def add(self, left: Ids, right: Ids, scores: Array) -> None:
        """Take these pairs into the pool, if they are not there."""
        if (new := self.pool.locate(left, right) < 0).any():
            self.pool.extend(left[new], right[new], scores[:, new])
            self._features = Features.concatenate([self._features, self.scale(scores[:, new])])
            self.probabilities = np.concatenate([self.probabilities, self.predict(scores[:, new])])

    def least_supported(self) -> list[tuple[Pair, float]]:
        """Each answered pair, with the chance that the other answers give to its answer. The lowest is first."""
        support = self.committee.support() if self.committee else np.empty(0)
        return sorted(zip(self._answered, map(float, support), strict=False), key=lambda each: each[1])

    def partners(self) -> Mask:
        """In a link, the pool's pairs that no likelier pair beats to one of their records."""
        order = np.argsort(-self.probabilities, kind="stable")
        return winners(self.pool.left, self.pool.right, order, len(self.pool.records), self.base.link == "many-to-one")

    def overlooked(self) -> Array:
        """The places of the pairs that are most alike of those that the committee rejects.

        In a link, only pairs count whose rows have no likelier partner.
        """
        pool, likeness = self.pool, self._features.values.mean(axis=1)
        rejected = self.probabilities < _REJECTED
        if self.base.link:
            order = np.argsort(-np.where(self.probabilities >= 0.5, 1 + self.probabilities, likeness), kind="stable")
            rejected &= winners(pool.left, pool.right, order, len(pool.records), self.base.link == "many-to-one")
        places = np.flatnonzero(rejected & (self.probabilities > 0))  # an answered pair has 0
        return places[np.argsort(-likeness[places], kind="stable")[:_OVERLOOKED]]

    def snapshot(self) -> Self:
        """A copy for another thread. Training replaces arrays and never changes one, so it can be shallow."""
        other = copy.copy(self)
        other.pool = copy.copy(self.pool)
        return other

"""The active-learning loop: train, pick a round of questions, take answers, train again."""

from collections.abc import Mapping

import numpy as np

from alias_em.learning.learner import Learner
from alias_em.learning.strategies import Strategy, disagreement, spread
from alias_em.learning.transitivity import Pair, inferred

_OPENING_QUESTIONS = 8


class Loop:
    """Its questions depend on the answers and the seed alone, so it keeps no state worth saving."""

    def __init__(self, learner: Learner, per_round: int, seed: int, strategy: Strategy = disagreement) -> None:
        self.learner, self._per_round, self._seed, self._strategy = learner, per_round, seed, strategy
        self._trained_on: list[tuple[Pair, bool]] | None = None
        self._priorities = np.empty(0)

    def next_pair(self, answers: Mapping[Pair, bool], skipped: set[Pair]) -> tuple[Pair, float] | None:
        """The pair to ask about and the chance that it is a duplicate, or None if no pair is left."""
        whole_rounds = list(answers.items())[: len(answers) - len(answers) % self._per_round]
        if whole_rounds != self._trained_on:
            self._begin_round(dict(whole_rounds))
            self._trained_on = whole_rounds
        settled, pool = {*answers, *inferred(answers), *skipped}, self.learner.pool
        while len(self._priorities) and self._priorities[best := int(np.argmax(self._priorities))] > -np.inf:
            if (pair := (int(pool.left[best]), int(pool.right[best]))) not in settled:
                return pair, float(self.learner.probabilities[best])
            self._priorities[best] = -np.inf
        return None

    def restart_round(self) -> None:
        self._trained_on = None

    def _begin_round(self, answers: dict[Pair, bool]) -> None:
        learner = self.learner
        learner.train(answers)
        self._priorities = self._strategy(learner.probabilities, np.random.default_rng([self._seed, len(answers)]))
        if len(answers) < _OPENING_QUESTIONS:
            opening = spread(learner.likeness(), _OPENING_QUESTIONS, np.random.default_rng(self._seed))
            self._priorities[opening] = 1e9 - np.arange(len(opening))

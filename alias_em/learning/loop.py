"""The active-learning loop: train, pick a round of questions, take answers, train again."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from alias_em.learning.distil import Learned, distil
from alias_em.learning.learner import Learner
from alias_em.learning.strategies import disagreement, stratified
from alias_em.learning.transitivity import Pair, inferred
from alias_em.learning.widening import Found, disputed_pairs
from alias_similarity.runtime.arrays import Mask, Scores

History = Sequence[tuple[Pair, bool]]
"""Every answer, oldest first. A later answer for a pair replaces an earlier one."""

RECENT_ANSWERS = 10
_OPENING_QUESTIONS = 8
_FEW_YESES = 2  # among those: duplicates are then too rare for the anchors to show enough of them
_PARTNERS_FROM = 40
_RECHECK_FROM, _RECHECK_BELOW = 30, 0.08
# The committee only asks where it doubts, so it can stay sure that all duplicates are like the first few.
_PROBE_EVERY = 10
_WIDEN_AT, _WIDEN_DELAY = (20, 50), 10


def latest_answers(history: History) -> dict[Pair, bool]:
    """The answers to train on. One about two identical rows counts as a question, but teaches no similarity."""
    return {pair: duplicate for pair, duplicate in history if pair[0] != pair[1]}


class Loop:
    """The active-learning loop. Its questions depend on the answers and the seed alone, so it needs no saving."""

    rechecks = True  # whether an answer that goes against the others is asked again
    ranks_by_points = False  # whether the rules must order the pairs within each leaf

    def __init__(self, learner: Learner, per_round: int, seed: int) -> None:
        self.learner, self._per_round, self._seed = learner, per_round, seed
        self._trained_on: History | None = None
        self._priorities = np.empty(0)
        self._searches: dict[int, Future[Found] | None] = {}  # None once its pairs are in the pool
        self._predictions: dict[int, Mask] = {}
        self.movement: float | None = None  # the share of predicted duplicates that the recent answers changed

    def next_pair(self, history: History, skipped: set[Pair]) -> tuple[Pair, float] | None:
        """The pair to ask about and the chance that it is a duplicate, or None if no pair is left."""
        whole_rounds = history[: len(history) - len(history) % self._per_round]
        if whole_rounds != self._trained_on:
            self._begin_round(whole_rounds)
        answers, pool = latest_answers(history), self.learner.pool
        if self.rechecks and len(history) >= _RECHECK_FROM and len(history) % RECENT_ANSWERS == RECENT_ANSWERS - 1:
            times = Counter(pair for pair, _ in history)
            for pair, support in self.learner.least_supported():
                if support < _RECHECK_BELOW and times[pair] == 1 and pair not in skipped:
                    return pair, support if answers[pair] else 1 - support
        settled = {*answers, *inferred(answers), *skipped}
        while self._priorities[best := int(np.argmax(self._priorities))] > -np.inf:
            if (pair := (int(pool.left[best]), int(pool.right[best]))) not in settled:
                return pair, float(self.learner.probabilities[best])
            self._priorities[best] = -np.inf
        return None

    def restart_round(self) -> None:
        self._trained_on = None

    def draw_rules(self, history: History) -> Learned:
        self.widen(history)
        self.restart_round()
        return distil(self.learner, latest_answers(history), self._seed, self.ranks_by_points)

    def widen(self, history: History) -> None:
        """Search the whole list for pairs in dispute. A search runs while the next few questions are answered."""
        if not self.learner.pool.searched_whole and len(history) >= _OPENING_QUESTIONS:
            opening = latest_answers(history[:_OPENING_QUESTIONS])
            if sum(opening.values()) <= _FEW_YESES:
                self.learner.add(*self.learner.pool.closest_pairs())
        for start in _WIDEN_AT:
            if start <= len(history) and start not in self._searches:
                self.learner.train(latest_answers(history[:start]))
                worker = ThreadPoolExecutor(1)
                self._searches[start] = worker.submit(disputed_pairs, self.learner.snapshot(), self._seed + start)
                worker.shutdown(wait=False)
            if start + _WIDEN_DELAY <= len(history) and (search := self._searches[start]):
                self.learner.add(*search.result())
                self._searches[start] = None

    def _begin_round(self, history: History) -> None:
        learner, count = self.learner, len(history)
        self.widen(history)
        learner.train(latest_answers(history))
        self._trained_on = history
        self._priorities = self._prioritise(history)
        now = self._predictions[count] = learner.probabilities >= 0.5
        earlier = [each for each in self._predictions if _OPENING_QUESTIONS <= each <= count - RECENT_ANSWERS]
        self.movement = None
        if earlier:
            then = self._predictions[max(earlier)]
            shared = min(len(then), len(now))
            then, now = then[:shared], now[:shared]
            self.movement = int((then != now).sum()) / max(int((then | now).sum()), 1)

    def _prioritise(self, history: History) -> Scores:
        """A priority for each pair in the pool, once the committee is trained. The highest is asked first."""
        learner, count = self.learner, len(history)
        priorities = disagreement(learner.probabilities, np.random.default_rng([self._seed, count]))
        if count < _OPENING_QUESTIONS:
            opening = stratified(learner.likeness(), _OPENING_QUESTIONS, np.random.default_rng(self._seed))
            priorities[opening] = 1e9 - np.arange(len(opening))
        priorities[~self._worth_asking(count)] -= 1e6
        if (
            count > _OPENING_QUESTIONS
            and count % _PROBE_EVERY < self._per_round
            and len(missed := learner.overlooked())
        ):
            priorities[np.random.default_rng([self._seed, count]).choice(missed)] = 1e9
        return priorities

    def _worth_asking(self, answers: int) -> Mask:
        """Which of the pool's pairs an answer would teach something about.

        In a link, a pair that loses to a better partner does no harm: what is left to learn is about the winners.
        """
        if answers >= _PARTNERS_FROM and self.learner.base.link:
            return self.learner.partners()
        return np.ones(len(self.learner.pool), np.bool_)

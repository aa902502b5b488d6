"""The committee's loop with a language model beside it, which trains while the questions go on.

The committee is trained every few answers and the model only now and then, so a question is chosen by the newest
committee together with the model's latest scores.
"""

import bisect
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from alias_em.learning.distil import Learned, distil
from alias_em.learning.learner import Learner
from alias_em.learning.loop import History, Loop, latest_answers
from alias_em.learning.strategies import StrategyPair, most_confident
from alias_em.learning.transitivity import Pair
from alias_em.tplm.fusion import Fusion, cross_validate
from alias_em.tplm.process import ModelProcess
from alias_em.tplm.student import Answers, Pupil, is_flat
from alias_em.tplm.unsure import in_unsure_leaves, mark_unsure
from alias_engine.labels import Labels
from alias_similarity.runtime.arrays import Array, Ids, Mask, Scores

_BEFORE_ALL_OTHERS = 1e12
_LONGEST_SHORTLIST = 3000


@dataclass(frozen=True)
class Schedule:
    """When the language model is trained, and how many pairs it may score."""

    rounds: Sequence[int]  # the numbers of answers at which the model is trained; the first ends the opening
    pair_budget: int  # for the unsure leaves
    shortlist: int  # how many of their pairs the model scores in a round
    wait: bool  # for each round to end, so that the questions are repeatable

    @classmethod
    def of(cls, rounds: Sequence[int], model: ModelProcess, wait: bool) -> Self:
        return cls(rounds, model.pair_budget, min(model.pair_budget // 30, _LONGEST_SHORTLIST), wait)


@dataclass(frozen=True, eq=False)
class Advice:
    """What one round of training found: the model's weight, and its scores for pairs to ask about."""

    answers: int
    fusion: Fusion
    left: Ids  # the pairs to draw questions from
    right: Ids
    log_odds: Scores  # the model's, or NaN off the shortlist


class ModelLoop(Loop):
    """A labelling loop that also trains a language model, and picks questions by the strategies of a `plan`."""

    ranks_by_points = True  # so that the model can be given the most doubtful part of a leaf

    def __init__(
        self, learner: Learner, per_round: int, seed: int, student: Pupil, plan: StrategyPair, schedule: Schedule
    ) -> None:
        super().__init__(learner, per_round, seed)
        self._student, self._plan, self._schedule = student, plan, schedule
        self.machine_labels: dict[Pair, bool] = {}  # they teach the model, and nothing else sees them
        self.advice: Advice | None = None
        self._running: Future[Advice] | None = None
        self._rounds_begun = 0

    @property
    def training(self) -> bool:
        return self._running is not None and not self._running.done()

    def draw_rules(self, history: History) -> Learned:
        learned = super().draw_rules(history)
        marked = mark_unsure(
            learned.rules, self.learner, latest_answers(history), self._schedule.pair_budget, self._seed
        )
        return replace(learned, rules=marked)

    def settle(self, history: History) -> None:
        """Wait for the round in training, if there is one."""
        self._collect(history, wait=True)

    def conclude(self, history: History) -> Fusion:
        """Bring the model up to date with every answer, and weigh it against the committee."""
        self.settle(history)
        return self._teach(self.learner, latest_answers(history), self.machine_labels)

    def _prioritise(self, history: History) -> Scores:
        priorities, count, schedule = super()._prioritise(history), len(history), self._schedule
        self._collect(history, wait=False)
        if (due := bisect.bisect_right(schedule.rounds, count)) > self._rounds_begun and not self._running:
            self._rounds_begun = due
            self._begin_training(history)
            self._collect(history, schedule.wait)
        strategy = self._plan.later if due else self._plan.opening
        if strategy and (self.advice or not due or not self._plan.reads_scores):
            places, probabilities = self._beliefs(history)
            chosen = strategy(probabilities, np.random.default_rng([self._seed, count]))
            priorities[places] = _BEFORE_ALL_OTHERS + np.argsort(np.argsort(chosen, kind="stable"))
        return priorities

    def _begin_training(self, history: History) -> None:
        learner, labels = self.learner.snapshot(), dict(self.machine_labels)
        self._running = running = Future[Advice]()

        def work() -> None:
            try:
                running.set_result(self._round(learner, history, labels))
            except Exception as error:
                running.set_exception(error)

        threading.Thread(target=work, daemon=True).start()  # an executor's thread would hold up the program's exit

    def _round(self, learner: Learner, history: History, machine_labels: Answers) -> Advice:
        answers, pool = latest_answers(history), learner.pool
        fusion = self._teach(learner, answers, machine_labels)
        unlabelled = _open(learner, {**machine_labels, **answers})
        in_region = unlabelled & self._region(learner, answers) if self._plan.reads_scores else unlabelled
        places = np.flatnonzero(in_region if in_region.any() else unlabelled)
        left, right, log_odds = pool.left[places], pool.right[places], np.full(len(places), np.nan)
        if self._plan.reads_scores and fusion.weight:
            doubtful = np.argsort(np.abs(learner.probabilities[places] - 0.5), kind="stable")[
                : self._schedule.shortlist
            ]
            scores = self._student.score(list(zip(left[doubtful].tolist(), right[doubtful].tolist(), strict=True)))
            if not is_flat(scores):  # a model that has collapsed picks nothing
                log_odds[doubtful] = scores
        return Advice(len(history), fusion, left, right, log_odds)

    def _teach(self, learner: Learner, answers: Answers, machine_labels: Answers) -> Fusion:
        self._student.learn(answers, machine_labels)
        return cross_validate(learner, answers, self._student.held_out(answers))

    def _region(self, learner: Learner, answers: Answers) -> Mask:
        """The pool's pairs that rules drawn now would be unsure of."""
        if not any(answers.values()):
            return np.zeros(len(learner.pool), np.bool_)
        other = learner.snapshot()
        draft = distil(other, answers, self._seed, self.ranks_by_points).rules
        marked = mark_unsure(draft, other, answers, self._schedule.pair_budget, self._seed)
        return in_unsure_leaves(marked, learner.pool)

    def _collect(self, history: History, wait: bool) -> None:
        """Take up the round that has ended, if there is one."""
        if not (running := self._running) or not (wait or running.done()):
            return
        self._running = None
        self.advice = running.result()
        if self._plan.labels_itself:
            # As many as the user is about to give, half of each class.
            rounds, pool = self._schedule.rounds, self.learner.pool
            coming = rounds[min(self._rounds_begun, len(rounds) - 1)] - rounds[self._rounds_begun - 1]
            places, probabilities = self._beliefs(history)
            for place in np.flatnonzero(most_confident(probabilities, coming // 2)):
                pair = int(pool.left[places[place]]), int(pool.right[places[place]])
                self.machine_labels[pair] = bool(probabilities[place] >= 0.5)

    def _beliefs(self, history: History) -> tuple[Array, Scores]:
        """The places in the pool that may be asked about, and the chance that each is a duplicate."""
        learner, advice = self.learner, self.advice
        allowed = _open(learner, {**self.machine_labels, **latest_answers(history)}) & self._worth_asking(len(history))
        if advice is None:
            return np.flatnonzero(allowed), learner.probabilities[allowed]
        places = learner.pool.locate(advice.left, advice.right)
        committee = learner.probabilities[places]
        fused = np.where(np.isnan(advice.log_odds), committee, advice.fusion(committee, advice.log_odds))
        return places[allowed[places]], fused[allowed[places]]


def _open(learner: Learner, labelled: Answers) -> Mask:
    labels = Labels.of(dict(labelled))
    return ~np.isin(np.arange(len(learner.pool)), learner.pool.locate(labels.left, labels.right))

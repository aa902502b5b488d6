"""Teaches the model a round at a time, and keeps the score that it gave each answer before it was shown it.

Those scores are a forward-chaining cross-validation. It costs one pass of scoring; k folds would cost k trainings.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from alias_em.learning.transitivity import Pair
from alias_em.tplm.process import ModelProcess
from alias_em.tplm.text import RowPair
from alias_similarity.runtime.arrays import Scores

_PASSES = 2  # over the new answers
_REVISED, _MACHINE_LABELLED = 1.0, 0.5  # older answers and machine labels in a lesson, for each new answer
_SMALLEST_FOLD = 40
_PROBED = 16
_FLAT = 0.05  # log-odds that span less than this tell nothing apart
_MEMORY = "lessons.json"

Answers = Mapping[Pair, bool]


class Pupil(Protocol):
    """What the loop needs of a model."""

    def learn(self, answers: Answers, machine_labels: Answers) -> None: ...

    def score(self, pairs: Sequence[Pair]) -> Scores: ...

    def held_out(self, answers: Answers) -> dict[Pair, float]: ...


@dataclass
class Memory:
    """The answers that a model has seen, each under a hash of its pair's values, which outlives a re-sorted list."""

    pretrained: str
    taught: dict[str, bool] = field(default_factory=dict)
    held_out: dict[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _MEMORY).read_text(encoding="utf-8")))


class Student:
    """Trains a model on new answers, and remembers which it has seen. `rows` gives the values of a pair."""

    def __init__(
        self, model: ModelProcess, rows: Callable[[Pair], RowPair], seed: int, memory: Memory | None = None
    ) -> None:
        self.model, self._rows, self._seed = model, rows, seed
        self.memory = memory or Memory(model.name)

    def learn(self, answers: Answers, machine_labels: Answers) -> None:
        """Train on any new answers, from the current weights. If all pairs then score alike, start again, once."""
        if self._study(answers, machine_labels, self._seed) and self._is_flat(answers):
            self.memory = Memory(self.memory.pretrained)
            self.model.load(self.memory.pretrained, self._seed + 1)
            self._study(answers, {}, self._seed + 1)

    def score(self, pairs: Sequence[Pair]) -> Scores:
        return self.model.score(list(map(self._rows, pairs)))

    def held_out(self, answers: Answers) -> dict[Pair, float]:
        scores = self.memory.held_out
        return {pair: scores[key] for pair in answers if (key := self.key(pair)) in scores}

    def save(self, folder: Path) -> None:
        self.model.save(folder)
        (folder / _MEMORY).write_text(json.dumps(asdict(self.memory)), encoding="utf-8")

    def key(self, pair: Pair) -> str:
        return hashlib.blake2b(json.dumps(self._rows(pair), sort_keys=True).encode(), digest_size=8).hexdigest()

    def _study(self, answers: Answers, machine_labels: Answers, seed: int) -> bool:
        """Train on the answers that the model has not seen, and return whether there were any."""
        memory, random = self.memory, np.random.default_rng([seed, len(answers)])
        keys, labels = {pair: self.key(pair) for pair in answers}, {**machine_labels, **answers}

        def drawn(pairs: Sequence[Pair], count: float) -> list[Pair]:
            return [pairs[place] for place in random.permutation(len(pairs))[: round(count)]]

        known = [pair for pair in answers if memory.taught.get(keys[pair]) == answers[pair]]
        new = drawn([pair for pair in answers if memory.taught.get(keys[pair]) != answers[pair]], len(answers))
        unasked, waiting = [pair for pair in machine_labels if pair not in answers], new
        while waiting:
            size = max(len(known) or len(waiting) // 2, _SMALLEST_FOLD)
            fold, waiting = waiting[:size], waiting[size:]
            if known and (unseen := [pair for pair in fold if keys[pair] not in memory.taught]):
                memory.held_out |= zip(map(keys.__getitem__, unseen), self.score(unseen).tolist(), strict=True)
            lesson = []
            for _ in range(_PASSES):
                share = len(fold) / _PASSES
                each_pass = [*fold, *drawn(known, _REVISED * share), *drawn(unasked, _MACHINE_LABELLED * share)]
                lesson += drawn(each_pass, len(each_pass))
            self.model.train(list(map(self._rows, lesson)), [labels[pair] for pair in lesson], seed + len(known))
            memory.taught |= {keys[pair]: answers[pair] for pair in fold}
            known += fold
        return bool(new)

    def _is_flat(self, answers: Answers) -> bool:
        classes = [[pair for pair in answers if answers[pair] == each][: _PROBED // 2] for each in (True, False)]
        return all(classes) and is_flat(self.score([*classes[0], *classes[1]]))


def is_flat(log_odds: Scores) -> bool:
    """Whether a model's scores tell no pair from another. Their sign is no guide: all may lie below zero, in order."""
    return not len(log_odds) or bool(np.ptp(log_odds) < _FLAT)

"""Which pair to ask about next, and what the answers so far say of the whole result."""

import math
from dataclasses import dataclass, replace

import numpy as np

from alias_em.auditing.rates import AMONG_APART, AMONG_JOINED, Prior, Rates
from alias_em.auditing.strata import Pairs, Strata
from alias_em.project.audit import Estimate
from alias_similarity.runtime.arrays import Array, Scores

_SHARE_TOGETHER = 0.6  # of the answers, for precision


@dataclass(frozen=True)
class Draw:
    """A pair of rows drawn for an audit's question."""

    together: bool  # whether the result has the two rows in one cluster
    stratum: int
    rows: tuple[int, int]


class _Side:
    """The strata of the pairs that are together, or of those that are apart."""

    def __init__(self, strata: list[Pairs], prior: Prior, random: np.random.Generator) -> None:
        self._prior = prior
        # Sorting by exponential waiting times draws in proportion to weight, without replacement.
        self.queues = [pairs[np.argsort(random.exponential(1 / pairs.weights))] for pairs in strata]
        self.sizes = np.array([pairs.weights.sum() for pairs in strata])
        self.lengths = np.array(list(map(len, strata)), np.int64)
        self.drawn, self.asked, self.wrong = np.zeros((3, len(strata)), np.int64)

    @property
    def is_open(self) -> bool:
        return bool((self.drawn < self.lengths).any())

    def neediest(self) -> int:
        """The stratum to draw from next, by a share between Neyman's allocation and the errors expected there."""
        rates = self._rates().likely()
        need = self.sizes * (rates * (1 - rates)) ** 0.75 / (self.asked + 0.5)
        return int(np.where(self.drawn < self.lengths, need, -1).argmax())

    def errors(self, random: np.random.Generator) -> Array:
        """Likely numbers of wrong pairs, a column for each stratum. What was answered is known."""
        unasked = np.where(self.asked < self.lengths, np.round(self.sizes - self.asked), 0).clip(min=0)
        seen = np.where(self.asked < self.lengths, self.wrong, self.wrong * self.sizes / np.maximum(self.asked, 1))
        return np.asarray(seen + random.binomial(unasked.astype(np.int64), self._rates().draws(random)))

    def _rates(self) -> Rates:
        return Rates(self._prior, self.asked, self.wrong)


class Survey:
    """An audit's adaptive sample: it draws pairs from the strata, and estimates from their answers."""

    def __init__(self, strata: Strata, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.found = strata.found
        self._sides = {
            True: _Side(strata.together, AMONG_JOINED, random),
            False: _Side(strata.apart, AMONG_APART, random),
        }
        self.answers: list[tuple[Draw, bool | None]] = []  # None for a skip

    def next_draw(self) -> Draw | None:
        """The pair to ask about, which stays the same until it is answered. None when every pair has been asked."""
        inside, outside = self._sides[True], self._sides[False]
        if not (inside.is_open or outside.is_open):
            return None
        behind = inside.asked.sum() <= _SHARE_TOGETHER * (inside.asked.sum() + outside.asked.sum())
        together = inside.is_open and (bool(behind) or not outside.is_open)
        side = self._sides[together]
        stratum = side.neediest()
        queue, turn = side.queues[stratum], side.drawn[stratum]
        return Draw(together, stratum, (int(queue.left[turn]), int(queue.right[turn])))

    def record(self, draw: Draw, duplicate: bool | None) -> None:
        self.answers.append((draw, duplicate))
        self._count(draw, duplicate, 1)

    def take_back(self) -> None:
        self._count(*self.answers.pop(), -1)

    def estimates(self) -> tuple[Estimate, Estimate, list[tuple[Draw, float]]]:
        """Precision, recall, and each answer that found an error, with the wrong pairs that it stands for."""
        random = np.random.default_rng(0)
        errors = {together: side.errors(random) for together, side in self._sides.items()}
        right, missed = self.found - errors[True].sum(axis=1), errors[False].sum(axis=1)
        faults = [
            (draw, errors[draw.together][:, draw.stratum].mean() / self._sides[draw.together].wrong[draw.stratum])
            for draw, duplicate in self.answers
            if duplicate == (not draw.together)
        ]
        precision = _estimate(right, self.found - right, self._sides[True])
        recall = _estimate(right, missed, self._sides[False])
        if self._sides[False].is_open:
            # The answers go where misses are dense, and cannot rule out a thin spread elsewhere: the rule of three.
            recall = replace(
                recall, low=min(recall.low, round(recall.value * recall.answers / (recall.answers + 3), 4))
            )
        return precision, recall, faults

    def _count(self, draw: Draw, duplicate: bool | None, step: int) -> None:
        side = self._sides[draw.together]
        side.drawn[draw.stratum] += step
        side.asked[draw.stratum] += step * (duplicate is not None)
        side.wrong[draw.stratum] += step * (duplicate == (not draw.together))


def _estimate(right: Scores, wrong: Scores, side: _Side) -> Estimate:
    """The median and 95% interval of the share that is right. Where no error was seen, the interval reaches 1."""
    shares = np.where(wrong > 0, right / np.maximum(right + wrong, 1e-9), 1).clip(0, 1)
    low, value, high = np.quantile(shares, [0.025, 0.5, 0.975]).tolist()
    high = high if side.wrong.any() else 1.0
    return Estimate(
        round(value, 4),
        math.floor(low * 1e4) / 1e4,
        math.ceil(high * 1e4) / 1e4,
        int(side.asked.sum()),
        int(side.wrong.sum()),
    )

"""How often the result is wrong in each of a series of strata, from a few answers in each.

A stratum with three answers says little alone, so each borrows from its neighbours: the log-odds of an error are
taken to be a random walk that tends to fall from one stratum to the next. The posterior is exact on a grid.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alias_similarity.runtime.arrays import Array, Scores

_LOG_ODDS = np.linspace(-16, 5, 85)
_RATES = 1 / (1 + np.exp(-_LOG_ODDS))
_DRAWS = 4000


def _bell(centres: Array, deviation: float) -> Array:
    density = np.exp(-0.5 * ((_LOG_ODDS - centres[:, None]) / deviation) ** 2)
    return np.asarray(density / density.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Prior:
    """What is believed of the strata's error rates before any answer: a random walk over a grid of log-odds."""

    first: Array  # the chance of each log-odds in the first stratum
    step: Array  # from each in one stratum to each in the next

    @classmethod
    def of(cls, start: float, fall: float | Array, deviation: float, jumps: float) -> Self:
        """A walk that begins near `start`, with steps of mean `-fall` and this standard `deviation`.

        A share `jumps` of the steps are wider, which lets the answers show a sudden rise or fall.
        """
        gentle, sudden = (_bell(_LOG_ODDS - fall, each) for each in (deviation, 1.8))
        return cls(_bell(np.array([start]), 2.5)[0], (1 - jumps) * gentle + jumps * sudden)


AMONG_JOINED = Prior.of(start=-1.5, fall=0.55, deviation=0.8, jumps=0.1)
# Each of these strata is twice the last. Misses are finite, so once they are rare they thin out faster than that.
AMONG_APART = Prior.of(start=-0.5, fall=np.clip(0.4 - 0.105 * _LOG_ODDS, 0.4, 1.2), deviation=0.6, jumps=0.05)


class Rates:
    """The posterior of each stratum's error rate.

    For each stratum, `asked` counts the pairs answered, and `wrong` those in which the result was wrong.
    """

    def __init__(self, prior: Prior, asked: Array, wrong: Array) -> None:
        fit = np.outer(wrong, np.log(_RATES)) + np.outer(asked - wrong, np.log1p(-_RATES))
        self._so_far = np.exp(fit - fit.max(axis=1, keepdims=True)) + 1e-200  # given the strata up to each
        self._step, belief = prior.step, prior.first
        for row in self._so_far:
            row *= belief
            row /= row.sum()
            belief = row @ self._step

    def likely(self) -> Scores:
        """Each stratum's rate at its mean log-odds. A plain mean would be ruled by its unlikely high values."""
        beliefs = self._so_far.copy()
        for place in reversed(range(len(beliefs) - 1)):
            beliefs[place] *= self._step @ (beliefs[place + 1] / (self._so_far[place] @ self._step + 1e-300))
        return np.asarray(1 / (1 + np.exp(-(beliefs @ _LOG_ODDS))))

    def draws(self, random: np.random.Generator) -> Array:
        """Samples from the posterior, each a row with a rate for every stratum."""
        drawn = np.zeros((_DRAWS, len(self._so_far)), np.int64)
        for place in reversed(range(len(self._so_far))):
            last = place + 1 == len(self._so_far)
            given_next = np.cumsum(self._so_far[place] * (np.ones_like(self._step) if last else self._step.T), axis=1)
            cumulative = given_next[drawn[:, place + (not last)]]
            drawn[:, place] = (cumulative < random.random((_DRAWS, 1)) * cumulative[:, -1:]).sum(axis=1)
        return np.asarray(_RATES[drawn])

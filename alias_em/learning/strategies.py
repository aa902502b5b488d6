"""Query strategies: from the pool's probabilities to the pairs to ask about, best first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alias_similarity.runtime.arrays import Array, Mask, Scores

Strategy = Callable[[Scores, np.random.Generator], Scores]
"""Gives each pair a priority. The loop asks about the highest."""

_SHARPNESS = 12
_TRUSTED = 0.8


def disagreement(probabilities: Scores, random: np.random.Generator) -> Scores:
    """ALIAS's weighted sampling on the share of the committee that is outvoted.

    The weight is a power of that share, or the many pairs with one stray vote would crowd out the few in doubt.
    Adding Gumbel noise to log-weights and taking the highest is sampling without replacement.
    """
    outvoted = np.maximum(np.minimum(probabilities, 1 - probabilities), 1e-12)
    return np.asarray(_SHARPNESS * np.log(outvoted) + random.gumbel(size=len(probabilities)))


def at_random(probabilities: Scores, random: np.random.Generator) -> Scores:
    return random.random(len(probabilities))


def uncertainty(probabilities: Scores, random: np.random.Generator) -> Scores:
    """The pairs whose probability is nearest to a half come first."""
    return -np.abs(probabilities - 0.5)


def partition_2(probabilities: Scores, random: np.random.Generator) -> Scores:
    """The least confident of each predicted class in turn. When one class runs out, the other has every turn.

    Kasai et al., "Low-resource Deep Entity Resolution with Transfer and Active Learning", 2019.
    """
    return np.asarray(random.random(len(probabilities)) - _places(probabilities)[0])


def partition_4(probabilities: Scores, random: np.random.Generator) -> Scores:
    """The least and the most confident of each predicted class in turn."""
    return np.asarray(random.random(len(probabilities)) - _places(probabilities).min(axis=0))


@dataclass(frozen=True)
class StrategyPair:
    """The strategies for a language model's opening questions and for the rest. None means the committee's own."""

    opening: Strategy | None
    later: Strategy | None
    reads_scores: bool = True  # whether the later questions depend on the model
    labels_itself: bool = False


DEFAULT_PLAN = "hybrid-partition-2"
PLANS = {
    "random": StrategyPair(at_random, at_random, reads_scores=False),
    "uncertainty": StrategyPair(at_random, uncertainty),
    "partition-2": StrategyPair(at_random, partition_2, labels_itself=True),
    "partition-4": StrategyPair(at_random, partition_4),
    "hybrid": StrategyPair(None, None, reads_scores=False),
    DEFAULT_PLAN: StrategyPair(None, partition_2, labels_itself=True),
}


def most_confident(probabilities: Scores, count: int) -> Mask:
    """What Partition-2 labels itself: up to `count` of each class. The best of a class may be too weak to trust."""
    return np.asarray((_places(probabilities)[1] < count) & (np.abs(probabilities - 0.5) >= _TRUSTED - 0.5))


def _places(probabilities: Scores) -> Array:
    """Each pair's place in its predicted class, from the least confident and from the most.

    >>> _places(np.array([0.1, 0.9, 0.4, 0.6, 0.2])).tolist()
    [[2, 1, 0, 0, 1], [0, 0, 2, 1, 1]]
    """
    ascending = np.argsort(np.argsort(probabilities, kind="stable"))
    distinct = np.count_nonzero(probabilities < 0.5)
    from_middle = np.where(ascending < distinct, distinct - 1 - ascending, ascending - distinct)
    return np.stack([from_middle, np.where(ascending < distinct, ascending, len(ascending) - 1 - ascending)])


def stratified(likeness: Scores, count: int, random: np.random.Generator) -> Array:
    """Pairs from the most alike to the least, for a committee that knows nothing yet."""
    order = np.argsort(-likeness, kind="stable")
    ranks = np.geomspace(1 + len(order) / 3000, max(0.7 * len(order), 1), count) * random.uniform(1, 1.25, count)
    return order[np.minimum(ranks.astype(int) - 1, len(order) - 1)] if len(order) else order

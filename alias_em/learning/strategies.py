"""Query strategies: from the pool's probabilities to the pairs to ask about, best first."""

from collections.abc import Callable

import numpy as np

from alias_similarity.arrays import Array, Scores

Strategy = Callable[[Scores, np.random.Generator], Scores]
"""Gives each pair a priority. The loop asks about the highest."""

_SHARPNESS = 12


def disagreement(probabilities: Scores, random: np.random.Generator) -> Scores:
    """ALIAS's weighted sampling on the share of the committee that is outvoted.

    The weight is a power of that share, or the many pairs with one stray vote would crowd out the few in doubt.
    Adding Gumbel noise to log-weights and taking the highest is sampling without replacement.
    """
    outvoted = np.maximum(np.minimum(probabilities, 1 - probabilities), 1e-12)
    return np.asarray(_SHARPNESS * np.log(outvoted) + random.gumbel(size=len(probabilities)))


def spread(likeness: Scores, count: int, random: np.random.Generator) -> Array:
    """Pairs from the most alike to the least, for a committee that knows nothing yet."""
    order = np.argsort(-likeness, kind="stable")
    ranks = np.geomspace(1 + len(order) / 3000, max(0.7 * len(order), 1), count) * random.uniform(1, 1.25, count)
    return order[np.minimum(ranks.astype(int) - 1, len(order) - 1)] if len(order) else order

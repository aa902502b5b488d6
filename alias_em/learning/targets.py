"""From the committee's votes to the examples that rules are fitted to."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

from alias_em.learning.imitation import Examples
from alias_em.learning.learner import Learner
from alias_em.learning.plainness import difficulty, is_readable
from alias_em.learning.pool import Pool
from alias_em.learning.transitivity import Pair
from alias_engine.labels import Labels
from alias_similarity.runtime.arrays import Array, Scores

LIKELY = 0.01  # below this, a pair is plainly not a duplicate
_SHARPNESS = 3.0  # a committee's vote is more timid than its record warrants
# In log-odds. The committee does not know that a pair has beaten every other to its left row, or to both its rows.
_PARTNER_BONUS: dict[str | None, float] = {"many-to-one": 0.4, "one-to-one": 2.0}
_PLAIN_SHARE = 0.2  # of the examples, at most, are plainly not duplicates
_LONG_LIST, _HANDICAP_PER_NANOSECOND, _MOST_HANDICAP = 1_000_000, 0.03, 10


def targets_of(learner: Learner) -> Scores:
    """What the rules should say of each pair in the pool."""
    log_odds = logit(np.clip(learner.probabilities, 1e-6, 1 - 1e-6))
    targets = expit(_SHARPNESS * (log_odds + _PARTNER_BONUS.get(learner.base.link, 0)))
    return np.asarray(targets * learner.partners() if learner.base.link else targets)


def draw_examples(
    learner: Learner, answers: Mapping[Pair, bool], targets: Scores, random: np.random.Generator, size: int
) -> tuple[Examples, Array]:
    """A weighted sample of the pool, richest where the committee doubts, and the places of its pairs."""
    pool, votes, labels = learner.pool, learner.probabilities, Labels.of(dict(answers))
    answered = np.isin(np.arange(len(pool)), pool.locate(labels.left, labels.right))
    doubt = np.minimum(votes, 1 - votes) + 0.005 + 0.015 * (votes > 0.5)
    chances = np.where(answered, 1, np.minimum(doubt * size / doubt.sum(), 1))
    if (plain := (votes < LIKELY) & ~answered).any():  # most of an easy list, and they teach little
        chances[plain] *= min(_PLAIN_SHARE * size / chances[plain].sum(), 1)
    drawn = np.flatnonzero(random.random(len(pool)) < chances)
    rows = [row for row, each in enumerate(pool.calls) if is_readable(each)]
    calls = [pool.calls[row] for row in rows]
    examples = Examples(
        calls,
        pool.scores[np.ix_(np.array(rows), drawn)],
        handicaps=_handicaps(pool)[rows] + [difficulty(each, learner.whole_row) - 1 for each in calls],
        targets=targets[drawn],
        weights=1 / chances[drawn],
        answered=answered[drawn],
        answers=(answered & (votes == 1))[drawn],
        losers=~learner.partners()[drawn] if learner.base.link else np.zeros(len(drawn), np.bool_),
        whole_row=learner.whole_row,
    )
    return examples, drawn


def _handicaps(pool: Pool) -> Scores:
    """How many times as good as a free function each must be. Time matters little on a short list."""
    urgency = min(pool.records.size_of_list / _LONG_LIST, 1) ** 1.5
    costs = np.array([pool.records.cost(call) for call in pool.calls])
    return np.asarray(np.minimum(1 + costs * urgency * _HANDICAP_PER_NANOSECOND, _MOST_HANDICAP))

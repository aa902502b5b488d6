"""Closes ALIAS's loop: what the committee doubts, and what a draft accepts, is looked for in the whole list.

Either is turned into predicates and run through the engine's indexes, which reach pairs that the pool never held.
"""

from dataclasses import replace

import numpy as np

from alias_em.learning.learner import Learner
from alias_engine.coverage import cut_off_leaves
from alias_engine.language.rules import Leaf, RuleSet
from alias_engine.matching.judge import Judge
from alias_engine.matching.pairs import PairSource
from alias_engine.planning.planner import plan
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Ids

Found = tuple[Ids, Ids, Array]
"""Pairs, and their scores with one row per call."""

_SCORED_PAIRS, _JUDGED_PAIRS, _MOST_ADDED = 40_000, 300_000, 30_000
_IN_DISPUTE, _WORTH_KEEPING = 0.1, 0.02


def disputed_pairs(learner: Learner, seed: int) -> Found:
    """Pairs outside the pool that resemble those on which the committee disagrees, or its sure matches."""
    pool, probabilities = learner.pool, learner.probabilities
    outvoted = np.minimum(probabilities, 1 - probabilities)
    # The keys of the sure matches count too: they reach pairs that agree in one way and in no way yet seen.
    shares = (np.where(each >= _IN_DISPUTE, each, 0) for each in (outvoted, probabilities))
    weights = np.sum([each / max(each.sum(), 1) for each in shares], axis=0)
    region = np.flatnonzero(weights)
    keys = learner.keys.cover(pool.left[region], pool.right[region], weights[region])
    everything_in_reach = RuleSet(Leaf("duplicate", 1), candidates=keys, within=learner.base.within)
    left, right = pool.new_pairs(*_sample(everything_in_reach, pool.records, _SCORED_PAIRS, seed))
    scores = pool.score(left, right)
    kept = learner.predict(scores) >= _WORTH_KEEPING
    return left[kept], right[kept], scores[:, kept]


def accepted_pairs(learner: Learner, draft: RuleSet, seed: int) -> Found:
    """Pairs outside the pool that the draft does not reject, whether or not its candidates reach them."""
    pool = learner.pool
    judge = Judge(replace(draft, always=()), pool.records)
    left, right = _sample(judge.rules, pool.records, _JUDGED_PAIRS, seed)
    accepted = np.flatnonzero(judge.probabilities[judge.decide(judge.batch(left, right), _IN_DISPUTE)] >= _IN_DISPUTE)
    accepted = np.random.default_rng(seed).permutation(accepted)[:_MOST_ADDED]
    found = [
        (left[accepted], right[accepted]),
        *((cut.left[:2000], cut.right[:2000]) for cut in cut_off_leaves(judge, 0)),
    ]
    left, right = pool.new_pairs(*map(np.concatenate, zip(*found, strict=True)))
    return left, right, pool.score(left, right)


def _sample(rules: RuleSet, records: Records, most: int, seed: int) -> tuple[Ids, Ids]:
    source = PairSource(
        [index.groups for index in plan(rules, records, _IN_DISPUTE)], len(records), records.rows.sources
    )
    return source.sample(most, np.random.default_rng(seed).permutation(len(records)))

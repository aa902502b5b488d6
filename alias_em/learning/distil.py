"""From the committee to rules.

A tree fitted to a hundred labels is poor. So the committee labels the whole pool, a tree is fitted to that, and the
engine runs the draft to find the pairs outside the pool on which it misfires.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from alias_em.learning.candidates import KeyChooser
from alias_em.learning.learner import Learner
from alias_em.learning.transitivity import Pair
from alias_em.learning.tree import fit_tree
from alias_em.learning.weighted_sum import fit_sum
from alias_engine.batch import Batch
from alias_engine.coverage import cut_off_leaves
from alias_engine.judge import Judge
from alias_engine.pairs import PairSource
from alias_engine.planner import plan
from alias_engine.rules import Measure, Rules, Sum
from alias_engine.table import free_name
from alias_similarity.arrays import Ids, Scores

K = {}
_FINAL_TREES = 100
_DRAFTS = 3
_SAMPLED_PAIRS = 300_000
_SUM_EXAMPLES = 20_000


def distil(learner: Learner, answers: Mapping[Pair, bool], base: Rules, seed: int) -> Rules:
    pool, random = learner.pool, np.random.default_rng(seed)
    learner.train(answers, _FINAL_TREES)
    keys = KeyChooser(pool.records, seed)
    for draft in range(K.get("drafts", _DRAFTS)):
        likely = np.flatnonzero(learner.probabilities >= K.get("likely", 0.2))
        candidates = keys.cover(pool.left[likely], pool.right[likely], _sharpened(learner.probabilities[likely]))
        targets = _sharpened(learner.probabilities)
        if draft and K.get("alpha") and not base.link:
            from alias_engine.clustering import cluster
            from alias_engine.labels import Labels
            from alias_engine.matching import find_matches

            judge = Judge(replace(rules, cluster_threshold=K.get("ct0", 0.35)), pool.records)
            c = cluster(judge, find_matches(judge, 0.5).matches, Labels.of(dict(answers))).of_row[
                pool.records.rows.first_rows
            ]
            targets = (1 - K["alpha"]) * targets + K["alpha"] * (c[pool.left] == c[pool.right])
        rules = _fit(learner, targets, replace(base, candidates=candidates), random)
        if draft + 1 < K.get("drafts", _DRAFTS):
            n = learner.add(*_beyond_pool(learner, rules, random))
    return replace(rules, cluster_threshold=K.get("ct", 0.35))


def _sharpened(probabilities: Scores) -> Scores:
    """A committee's vote is more timid than its record warrants."""
    return np.asarray(expit(K.get("sharp", 2) * (logit(np.clip(probabilities, 1e-6, 1 - 1e-6)) + K.get("shift", 0))))


def _fit(learner: Learner, targets: Scores, rules: Rules, random: np.random.Generator) -> Rules:
    pool = learner.pool
    seconds = np.array([pool.records.cost(call) for call in pool.calls]) * min(len(pool.records), 1e6) * 4e-9
    handicaps = 1 + seconds / K.get("tau", 1)
    doubt = np.minimum(learner.probabilities, 1 - learner.probabilities) + np.where(targets > 0.5, 0.02, 0.005)
    chance = np.minimum(doubt * _SUM_EXAMPLES / doubt.sum(), 1)
    drawn = np.flatnonzero(random.random(len(pool)) < chance)
    name = free_name("score", [each.name for each in rules.measures() if isinstance(each, Sum)])
    total = fit_sum(name, pool.calls, pool.scores[:, drawn], targets[drawn], 1 / chance[drawn], handicaps)
    measures: list[Measure] = list(pool.calls)
    scores = pool.scores
    if total:
        measures.append(total)
        scores = np.vstack([scores, Batch(pool.records, pool.left, pool.right).scores(total).astype(np.float32)])
        handicaps[[pool.calls.index(term.call) for term in total.terms]] = 1
        handicaps = np.append(handicaps, K.get("sumh", 0.9))
    return replace(rules, tree=fit_tree(measures, scores, targets, np.ones(len(pool)), handicaps), rank_by=total)


def _beyond_pool(learner: Learner, rules: Rules, random: np.random.Generator) -> tuple[Ids, Ids]:
    records = learner.pool.records
    judge = Judge(rules, records)
    source = PairSource([index.groups for index in plan(rules, records, 0.1)], len(records), records.rows.right_start)
    left, right = source.sample(_SAMPLED_PAIRS, random.permutation(len(records)))
    wanted = np.flatnonzero(judge.probabilities[judge.decide(judge.batch(left, right), 0.1)] >= 0.1)
    wanted = wanted[
        np.isin(
            left[wanted],
            random.permutation(np.unique(left[wanted]))[
                : int(len(np.unique(left[wanted])) * 30000 / max(len(wanted), 1))
            ],
        )
    ]
    cuts = cut_off_leaves(judge, 0)
    return np.concatenate([left[wanted], *(cut.left[:2000] for cut in cuts)]), np.concatenate(
        [right[wanted], *(cut.right[:2000] for cut in cuts)]
    )

"""Distils the committee's vote into rules: a weighted sum, a short tree and blocking keys.

A tree fitted to a hundred labels is poor. So the committee labels the whole pool and a tree is fitted to that. The
engine then runs the draft to find where it misfires outside the pool, and the tree is fitted again.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from alias_em.learning.annotation import annotated
from alias_em.learning.committee import FINAL_TREES
from alias_em.learning.learner import Learner
from alias_em.learning.one_thread import one_blas_thread
from alias_em.learning.pool import Pool
from alias_em.learning.transitivity import Pair
from alias_em.learning.tree import fit_tree
from alias_em.learning.weighted_sum import fit_sum
from alias_em.learning.widening import accepted_pairs
from alias_engine.coverage import cut_off_leaves
from alias_engine.io.column_names import free_name
from alias_engine.language.rules import Leaf, Measure, Node, Or, RuleSet, Split, Sum, as_key
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_similarity.runtime.arrays import Scores

CLUSTER_THRESHOLD = 0.3
_SHARPNESS = 3.0  # a committee's vote is more timid than its record warrants
_PARTNER_BONUS = 0.5  # log-odds: the committee does not know that a pair has beaten every other to its two rows
_SUM_EXAMPLES = 12_000
_LIKELY, _TESTED = 0.01, 0.3
_LOSER_WEIGHT = 0.1
_LONG_LIST, _HANDICAP_PER_NANOSECOND, _MOST_HANDICAP = 1_000_000, 0.03, 40


@dataclass(frozen=True)
class Coverage:
    """How many predicted duplicates are reached by keys that were chosen without them."""

    reached: int
    tested: int

    def __str__(self) -> str:
        if not self.tested:
            return "There are too few duplicates to test the candidates on."
        return (
            "The rules compare only the pairs that their `candidates` select. In a test on likely duplicates that "
            f"were set aside, these selected {self.reached:,} of {self.tested:,}."
        )


@dataclass(frozen=True)
class Learned:
    """Distilled rules, with how well their keys reach the duplicates."""

    rules: RuleSet
    coverage: Coverage
    rows_not_reached: int


@one_blas_thread()
def distil(learner: Learner, answers: Mapping[Pair, bool], seed: int) -> Learned:
    """Train the final committee on the answers, and fit rules that imitate it."""
    pool, random = learner.pool, np.random.default_rng(seed)
    learner.revise_words(answers)
    learner.train(answers, FINAL_TREES)
    learner.add(*accepted_pairs(learner, _fit(learner, random), seed))
    rules = _fit(learner, random)
    # `apply` refuses a leaf that lies mostly outside the candidates. In a learned tree that is a misfire.
    while cuts := cut_off_leaves(Judge(rules, pool.records), 0):
        rules = replace(rules, tree=_without(rules.tree, [cut.leaf for cut in cuts]))
    rules, rows_not_reached = annotated(rules, pool.records, answers, seed)
    return Learned(rules, _coverage(learner, random), rows_not_reached)


def _coverage(learner: Learner, random: np.random.Generator) -> Coverage:
    """Estimate by cross-validation how many predicted duplicates the keys reach.

    Keys reach the pairs that chose them, so they are chosen again without the pairs that they are tested on.
    """
    pool, targets = learner.pool, _targets(learner)[0]
    tested = (targets >= 0.5) & (np.arange(len(pool)) < pool.found_without_keys) & (random.random(len(pool)) < _TESTED)
    rest = np.flatnonzero((targets >= _LIKELY) & ~tested)
    keys = learner.keys.cover(pool.left[rest], pool.right[rest], targets[rest], spare=True)
    reached = Batch(pool.records, pool.left[tested], pool.right[tested]).holds(as_key(Or(keys)))
    return Coverage(int(reached.sum()), len(reached))


def _targets(learner: Learner) -> tuple[Scores, Scores]:
    """What the rules should say of each pair in the pool, and how much that matters."""
    log_odds = logit(np.clip(learner.probabilities, 1e-6, 1 - 1e-6))
    targets = expit(_SHARPNESS * (log_odds + _PARTNER_BONUS * bool(learner.base.link)))
    if not learner.base.link:
        return targets, np.ones(len(targets))
    partners = learner.partners()
    return targets * partners, np.where(partners, 1, _LOSER_WEIGHT)


def _fit(learner: Learner, random: np.random.Generator) -> RuleSet:
    pool, base, (targets, weights) = learner.pool, learner.base, _targets(learner)
    likely = np.flatnonzero(targets >= _LIKELY)
    candidates = learner.keys.cover(pool.left[likely], pool.right[likely], targets[likely], spare=True)
    handicaps = _handicaps(pool)
    doubt = np.minimum(learner.probabilities, 1 - learner.probabilities) + 0.005 + 0.015 * (learner.probabilities > 0.5)
    chance = np.minimum(doubt * _SUM_EXAMPLES / doubt.sum(), 1)
    drawn = np.flatnonzero(random.random(len(pool)) < chance)
    name = free_name("score", [each.name for each in base.measures() if isinstance(each, Sum)])
    total = fit_sum(name, pool.calls, pool.scores[:, drawn], targets[drawn], (weights / chance)[drawn], handicaps)
    measures: list[Measure] = list(pool.calls)
    scores = pool.scores
    if total:
        measures.append(total)
        terms = [Batch(pool.records, pool.left, pool.right).added_by(term) for term in total.terms]
        scores = np.vstack([scores, np.nansum(terms, axis=0)])
        handicaps[[pool.calls.index(term.call) for term in total.terms]] = 1
        handicaps = np.append(handicaps, 0.9)  # it is smooth, so it holds up better on pairs not yet seen
    tree = fit_tree(measures, scores, targets, weights, handicaps)
    rank_by = total or pool.calls[0]
    rules = replace(base, tree=tree, candidates=candidates, rank_by=rank_by, cluster_threshold=CLUSTER_THRESHOLD)
    learned_words = (call.words for call in replace(rules, always=(), never=()).calls() if call.words)
    return replace(rules, exclusive_words=next(learned_words, base.exclusive_words))


def _handicaps(pool: Pool) -> Scores:
    """How many times as good as a free function each must be. Time matters little on a short list."""
    urgency = min(pool.records.size_of_list / _LONG_LIST, 1) ** 1.5
    costs = np.array([pool.records.cost(call) for call in pool.calls])
    return np.asarray(np.minimum(1 + costs * urgency * _HANDICAP_PER_NANOSECOND, _MOST_HANDICAP))


def _without(node: Node, leaves: list[Leaf]) -> Node:
    """The tree with these leaves made distinct."""
    if isinstance(node, Leaf):
        return Leaf("distinct", 0) if any(node is leaf for leaf in leaves) else node
    yes, no = _without(node.yes, leaves), _without(node.no, leaves)
    both_distinct = all(isinstance(each, Leaf) and each.verdict == "distinct" for each in (yes, no))
    return no if both_distinct else Split(node.condition, yes, no)

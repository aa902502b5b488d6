"""Distils the committee's vote into rules: a short tree, perhaps on points, and blocking keys.

Rules fitted to a hundred labels are poor. So the committee labels the whole pool and they are fitted to that. The
engine then runs the draft to find where it misfires outside the pool, and they are fitted again.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from alias_em.learning.annotation import annotated
from alias_em.learning.committee import FINAL_TREES
from alias_em.learning.imitation import Total
from alias_em.learning.learner import Learner
from alias_em.learning.noise import noise_columns
from alias_em.learning.one_thread import one_blas_thread
from alias_em.learning.points import fit_points
from alias_em.learning.targets import LIKELY, draw_examples, targets_of
from alias_em.learning.transitivity import Pair
from alias_em.learning.tree import fit_tree
from alias_em.learning.widening import accepted_pairs
from alias_em.rules.identical import RARITY, SAME
from alias_em.rules.plain import fits
from alias_engine.coverage import cut_off_leaves
from alias_engine.io.column_names import free_name
from alias_engine.language.rules import (
    DUPLICATE_FROM,
    And,
    Comparison,
    Leaf,
    Measure,
    Node,
    Or,
    RuleSet,
    Split,
    Sum,
    as_key,
    leaves,
)
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_similarity.similarity import call

CLUSTER_THRESHOLD = 0.3
_DRAFT_EXAMPLES, _EXAMPLES = 4000, 12_000
_MOST_DRAFTS, _MISFIRING = 3, 0.03  # the latter is a share of the duplicates
_TESTED = 0.3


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
def distil(learner: Learner, answers: Mapping[Pair, bool], seed: int, ranked: bool = False) -> Learned:
    """Train the final committee on the answers, and fit rules that imitate it.

    If `ranked`, the rules order the pairs of each leaf by points, even where the tree does without them.
    """
    pool, random = learner.pool, np.random.default_rng(seed)
    learner.revise_words(answers)
    learner.train(answers, FINAL_TREES)
    if noise := noise_columns(pool, np.flatnonzero(targets_of(learner) >= DUPLICATE_FROM), seed):
        learner = learner.without(noise)
        learner.train(answers, FINAL_TREES)
    rules = _fit(learner, answers, random, ranked, _DRAFT_EXAMPLES)
    for draft in range(_MOST_DRAFTS):
        known = len(learner.pool)
        learner.add(*accepted_pairs(learner, rules, seed))
        if draft and not _misfires(learner, rules, known):
            break
        rules = _fit(learner, answers, random, ranked, _EXAMPLES)
    rules = _without_strays(learner, rules)
    rules, rows_not_reached = annotated(rules, pool.records, answers, seed)
    return Learned(rules, _coverage(learner, random), rows_not_reached)


def _misfires(learner: Learner, rules: RuleSet, known: int) -> bool:
    """Whether the rules join many pairs that the committee rejects, of those that came into the pool after `known`."""
    judge, pool, duplicate = Judge(rules, learner.pool.records), learner.pool, targets_of(learner) >= DUPLICATE_FROM
    joined = judge.probabilities[judge.decide(judge.batch(pool.left[known:], pool.right[known:]))] >= DUPLICATE_FROM
    return not rules.link and bool(np.sum(joined & ~duplicate[known:]) > _MISFIRING * duplicate.sum())


def _coverage(learner: Learner, random: np.random.Generator) -> Coverage:
    """Estimate by cross-validation how many predicted duplicates the keys reach.

    Keys reach the pairs that chose them, so they are chosen again without the pairs that they are tested on.
    """
    pool, targets = learner.pool, targets_of(learner)
    tested = (targets >= 0.5) & (np.arange(len(pool)) < pool.found_without_keys) & (random.random(len(pool)) < _TESTED)
    rest = np.flatnonzero((targets >= LIKELY) & ~tested)
    keys = learner.keys.cover(pool.left[rest], pool.right[rest], targets[rest], spare=True)
    reached = Batch(pool.records, pool.left[tested], pool.right[tested]).holds(as_key(Or(keys)))
    return Coverage(int(reached.sum()), len(reached))


def _fit(
    learner: Learner, answers: Mapping[Pair, bool], random: np.random.Generator, ranked: bool, size: int
) -> RuleSet:
    pool, base, targets = learner.pool, learner.base, targets_of(learner)
    likely = np.flatnonzero(targets >= LIKELY)
    candidates = learner.keys.cover(pool.left[likely], pool.right[likely], targets[likely], spare=True)
    examples, drawn = draw_examples(learner, answers, targets, random, size)
    bare = replace(base, always=(), never=(), candidates=candidates, cluster_threshold=CLUSTER_THRESHOLD)

    def can_be_said(tree: Node) -> bool:
        # Room is kept for the longest `never` that learning adds. A user's own may be of any length.
        return fits(replace(bare, tree=tree, never=(And((SAME, Comparison(RARITY, "<", 1))),)))

    name = free_name("score", [each.name for each in base.measures() if isinstance(each, Sum)])
    points = fit_points(name, examples, lambda total: can_be_said(_shortest_tree(total)))
    total = Total(points, Batch(pool.records, pool.left[drawn], pool.right[drawn]).scores(points)) if points else None
    tree = fit_tree(examples, total, bool(base.link), can_be_said)
    rank_by: Measure | None = points if ranked or points in RuleSet(tree).measures() else None
    if base.link and not rank_by:
        rank_by = call("ngram_cosine", learner.whole_row)
    rules = replace(bare, tree=tree, rank_by=rank_by)
    words = next((each.words for each in rules.calls() if each.words), base.exclusive_words)
    return replace(rules, always=base.always, never=base.never, exclusive_words=words)


def _shortest_tree(total: Sum) -> Node:
    """As much of a tree as any that uses a sum must have room for: a threshold to join at, and one for a weak link."""
    weak = Split(Comparison(total, ">=", 1), Leaf("unsure", 0.3), Leaf("distinct", 0))
    return Split(Comparison(total, ">=", 2), Leaf("duplicate", 1), weak)


def _without_strays(learner: Learner, rules: RuleSet) -> RuleSet:
    """The rules without any leaf that lies mostly outside the candidates, and that few duplicates need.

    One that many need stays. The candidates were chosen for those, and keep its strangers apart.
    """
    pool, targets = learner.pool, targets_of(learner)
    while cuts := cut_off_leaves(Judge(rules, pool.records), 0):
        tips = leaves(rules.tree)
        held = np.bincount(Batch(pool.records, pool.left, pool.right).leaves(rules.tree), targets, len(tips))
        minor = [leaf for leaf, own in zip(tips, held, strict=True) if own < _MISFIRING * targets.sum()]
        if not (strays := [cut.leaf for cut in cuts if any(cut.leaf is leaf for leaf in minor)]):
            break
        rules = replace(rules, tree=_without(rules.tree, strays))
    return rules


def _without(node: Node, strays: list[Leaf]) -> Node:
    """The tree with these leaves made distinct."""
    if isinstance(node, Leaf):
        return Leaf("distinct", 0) if any(node is leaf for leaf in strays) else node
    yes, no = _without(node.yes, strays), _without(node.no, strays)
    both_distinct = all(isinstance(each, Leaf) and each.verdict == "distinct" for each in (yes, no))
    return no if both_distinct else Split(node.condition, yes, no)

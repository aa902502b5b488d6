"""Which leaves go to the model: those with the most errors for each pair, until the budget of pairs is spent.

Marking changes no result that the rules give alone: a leaf keeps its side of 0.5, and a link's weak pairs stay.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from alias_em.learning.annotation import annotated
from alias_em.learning.learner import Learner
from alias_em.learning.pool import Pool
from alias_em.learning.transitivity import Pair
from alias_engine.assignment import WEAKEST_ASSIGNED
from alias_engine.coverage import cut_off_leaves
from alias_engine.judge import Judge
from alias_engine.matching import make_plan
from alias_engine.rules import DUPLICATE_FROM, Comparison, Leaf, Node, Rules, Split, Sum, leaves
from alias_similarity.arrays import Array, Mask, Scores

_SAMPLED_PAIRS = 60_000
_SHARPNESS = 2.0  # a committee's vote is more timid than its record warrants
_WORTH_READING = 0.01  # expected errors for each pair
_BAND_PAIRS, _FEWEST_IN_BAND = 50, 10


@dataclass(frozen=True)
class _Offer:
    """A leaf, or the part of it nearest to the other verdict, that could be made unsure."""

    place: int
    pairs: float
    error_rate: float
    node: Node


def mark_unsure(rules: Rules, learner: Learner, answers: Mapping[Pair, bool], budget: int, seed: int) -> Rules:
    records, tips = learner.pool.records, leaves(rules.tree)
    reach = rules if rules.candidates is None else replace(rules, tree=Leaf("duplicate", 1))
    source = make_plan(Judge(reach, records), _WORTH_READING).source
    left, right = source.sample(_SAMPLED_PAIRS, np.random.default_rng(seed).permutation(len(records)))
    scale = source.size / max(source.size_of(np.unique(left)), 1)
    judge = Judge(rules, records)
    batch = judge.batch(left, right)
    reached = judge.decide(batch)
    ranks = batch.scores(rules.rank_by) if isinstance(rules.rank_by, Sum) else None
    votes = learner.predict(learner.pool.score(left, right))
    chances = expit(_SHARPNESS * logit(np.clip(votes, 1e-6, 1 - 1e-6)))

    nodes: list[Node] = []
    offers, left_over = [], float(budget)
    for place, leaf in enumerate(tips):
        inside, duplicate = np.flatnonzero(reached == place), leaf.probability >= DUPLICATE_FROM
        if rules.link and leaf.verdict == "unsure" and not duplicate:  # only an unsure leaf this weak is assigned
            nodes.append(leaf)
            left_over -= scale * len(inside)
            continue
        nodes.append(sure := replace(leaf, verdict="duplicate" if duplicate else "distinct"))
        if not len(inside) or (rules.link and not duplicate and leaf.probability >= WEAKEST_ASSIGNED):
            continue
        errors = 1 - chances[inside] if duplicate else chances[inside]
        offers.append(_Offer(place, scale * len(inside), errors.mean(), replace(leaf, verdict="unsure")))
        if ranks is not None and isinstance(rules.rank_by, Sum):
            offers += _bands(place, sure, rules.rank_by, ranks[inside], errors, scale)

    # A later offer for the same leaf is wider, and costs only the difference.
    spent = np.zeros(len(tips))
    for offer in sorted(offers, key=lambda offer: -offer.error_rate):
        if offer.error_rate >= _WORTH_READING and 0 < (more := offer.pairs - spent[offer.place]) <= left_over:
            trial = [offer.node if place == offer.place else node for place, node in enumerate(nodes)]
            if not cut_off_leaves(Judge(replace(rules, tree=_rebuilt(rules.tree, iter(trial))), records), 0):
                nodes, left_over, spent[offer.place] = trial, left_over - more, offer.pairs
    return annotated(replace(rules, tree=_rebuilt(rules.tree, iter(nodes))), records, answers, seed)[0]


def in_unsure_leaves(rules: Rules, pool: Pool) -> Mask:
    judge = Judge(rules, pool.records)
    unsure = np.array([outcome.verdict == "unsure" for outcome in judge.outcomes])
    return np.asarray(unsure[judge.decide(judge.batch(pool.left, pool.right))])


def _bands(place: int, leaf: Leaf, total: Sum, ranks: Scores, errors: Array, scale: float) -> Iterator[_Offer]:
    """Ever wider bands of a leaf's pairs, by their score, for a leaf that is not worth reading whole."""
    duplicate, unsure = leaf.verdict == "duplicate", replace(leaf, verdict="unsure")
    ordered, size = np.sort(ranks) if duplicate else -np.sort(-ranks), max(_BAND_PAIRS / scale, _FEWEST_IN_BAND)
    while size < len(ranks) / 2:
        threshold = round(float(ordered[int(size)]), 1) + 0.0
        if (band := (ranks >= threshold) != duplicate).any():
            node = Split(Comparison(total, ">=", threshold), *((leaf, unsure) if duplicate else (unsure, leaf)))
            yield _Offer(place, scale * band.sum(), errors[band].mean(), node)
        size *= 4


def _rebuilt(node: Node, replacements: Iterator[Node]) -> Node:
    if isinstance(node, Leaf):
        return next(replacements)
    return Split(node.condition, _rebuilt(node.yes, replacements), _rebuilt(node.no, replacements))

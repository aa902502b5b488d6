"""Which leaves go to the model: those with the most errors for each pair, until the budget of pairs is spent.

Marking changes no result that the rules give alone: a leaf keeps its side of 0.5, and a link's weak pairs stay.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from alias_em.learning.annotation import annotated
from alias_em.learning.learner import Learner
from alias_em.learning.pool import Pool
from alias_em.learning.transitivity import Pair
from alias_em.learning.tree import MOST_LEAVES
from alias_engine.clustering.assignment import WEAKEST_ASSIGNED
from alias_engine.coverage import cut_off_leaves
from alias_engine.language.rules import DUPLICATE_FROM, Comparison, Leaf, Measure, Node, RuleSet, Split, Sum, leaves
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import make_plan
from alias_similarity.runtime.arrays import Ids, Mask, Scores

_SAMPLED_PAIRS = 60_000
_SHARPNESS = 2.0  # a committee's vote is more timid than its record warrants
_WORTH_READING = 0.01  # expected errors for each pair
_BAND_PAIRS, _FEWEST_IN_BAND = 50, 10


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some of the pairs that the candidates let through."""

    batch: Batch
    reached: Ids  # each one's leaf
    chances: Scores  # that it is a duplicate
    scale: float  # the pairs of the whole list that each stands for

    @classmethod
    def of(cls, rules: RuleSet, learner: Learner, seed: int) -> Self:
        judge = Judge(rules, records := learner.pool.records)
        reach = rules if rules.candidates is None else replace(rules, tree=Leaf("duplicate", 1))
        source = make_plan(Judge(reach, records), _WORTH_READING).source
        left, right = source.sample(_SAMPLED_PAIRS, np.random.default_rng(seed).permutation(len(records)))
        votes = np.clip(learner.predict(learner.pool.score(left, right)), 1e-6, 1 - 1e-6)
        batch, scale = judge.batch(left, right), source.size / max(source.size_of(np.unique(left)), 1)
        return cls(batch, judge.decide(batch), expit(_SHARPNESS * logit(votes)), scale)


@dataclass(frozen=True, eq=False)
class _Offer:
    """A leaf, or the part of it nearest to the other verdict, that could be made unsure."""

    place: int
    pairs: float
    error_rate: float
    node: Node


def mark_unsure(rules: RuleSet, learner: Learner, answers: Mapping[Pair, bool], budget: int, seed: int) -> RuleSet:
    """The rules with their most error-prone leaves, or bands of them, made unsure, up to a `budget` of pairs."""
    records, sample = learner.pool.records, _Sample.of(rules, learner, seed)
    nodes: list[Node] = []
    offers: list[_Offer] = []
    for place, leaf in enumerate(leaves(rules.tree)):
        if rules.link and leaf.verdict != "duplicate" and WEAKEST_ASSIGNED <= leaf.probability < DUPLICATE_FROM:
            nodes.append(leaf)  # its verdict decides whether its pairs may be assigned
            budget -= round(sample.scale * np.count_nonzero(sample.reached == place)) * (leaf.verdict == "unsure")
        else:
            nodes.append(
                sure := replace(leaf, verdict="duplicate" if leaf.probability >= DUPLICATE_FROM else "distinct")
            )
            offers += _offers(place, sure, rules.rank_by, sample)
    offers = sorted((each for each in offers if each.error_rate >= _WORTH_READING), key=lambda each: -each.error_rate)
    while True:
        taken = _afford(offers, budget, MOST_LEAVES - len(nodes))
        chosen = (taken[place].node if place in taken else node for place, node in enumerate(nodes))
        marked = replace(rules, tree=_rebuilt(rules.tree, chosen))
        # `apply` refuses an unsure leaf that lies mostly outside the candidates.
        cut = {id(each.leaf) for each in cut_off_leaves(Judge(marked, records), 0)}
        if not (refused := [offer for offer in taken.values() if cut & set(map(id, leaves(offer.node)))]):
            return annotated(marked, records, answers, seed)[0]
        offers = [offer for offer in offers if offer not in refused]


def in_unsure_leaves(rules: RuleSet, pool: Pool) -> Mask:
    judge = Judge(rules, pool.records)
    unsure = np.array([outcome.verdict == "unsure" for outcome in judge.outcomes])
    return np.asarray(unsure[judge.decide(judge.batch(pool.left, pool.right))])


def _offers(place: int, leaf: Leaf, total: Measure | None, sample: _Sample) -> Iterator[_Offer]:
    """The ways to make a leaf unsure: whole, or in ever wider bands by the `total` of points."""
    inside, duplicate = sample.reached == place, leaf.verdict == "duplicate"
    if not inside.any():
        return
    errors = 1 - sample.chances[inside] if duplicate else sample.chances[inside]
    yield _Offer(place, sample.scale * len(errors), errors.mean(), replace(leaf, verdict="unsure"))
    if not isinstance(total, Sum):
        return
    totals, size = sample.batch.scores(total, np.flatnonzero(inside)), max(_BAND_PAIRS / sample.scale, _FEWEST_IN_BAND)
    ordered = np.sort(totals) if duplicate else -np.sort(-totals)
    while size < len(totals) / 2:
        threshold, unsure = float(round(ordered[int(size)])), replace(leaf, verdict="unsure")
        if (band := (totals >= threshold) != duplicate).any() and not band.all():
            node = Split(Comparison(total, ">=", threshold), *((leaf, unsure) if duplicate else (unsure, leaf)))
            yield _Offer(place, sample.scale * band.sum(), errors[band].mean(), node)
        size *= 4


def _afford(offers: list[_Offer], budget: float, more_leaves: int) -> dict[int, _Offer]:
    """The widest offer for each leaf that the budget reaches, in this order. A wider one costs only the difference."""
    taken: dict[int, _Offer] = {}
    for offer in offers:
        more = offer.pairs - (taken[offer.place].pairs if offer.place in taken else 0)
        bands = sum(isinstance(each.node, Split) for each in (taken | {offer.place: offer}).values())
        if 0 < more <= budget and bands <= max(more_leaves, 0):
            taken[offer.place], budget = offer, budget - more
    return taken


def _rebuilt(node: Node, replacements: Iterator[Node]) -> Node:
    if isinstance(node, Leaf):
        return next(replacements)
    return Split(node.condition, _rebuilt(node.yes, replacements), _rebuilt(node.no, replacements))

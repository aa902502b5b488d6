"""Writes the comment on each learned leaf: how many pairs and answers reach it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from alias_em.learning.imitation import short
from alias_em.learning.transitivity import Pair
from alias_em.rules.support import support_note
from alias_engine.labels import Labels
from alias_engine.language.rules import DUPLICATE_FROM, Leaf, Node, RuleSet, Split, leaves
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import make_plan
from alias_similarity.records.records import Records

_SAMPLED_PAIRS = 100_000


def annotated(rules: RuleSet, records: Records, answers: Mapping[Pair, bool], seed: int) -> tuple[RuleSet, int]:
    """The rules with notes on their leaves, and the number of rows that no index reaches."""
    judge, labels, tips = Judge(rules, records), Labels.of(dict(answers)), leaves(rules.tree)
    plan = make_plan(judge, 0.01)
    left, right = plan.source.sample(_SAMPLED_PAIRS, np.random.default_rng(seed).permutation(len(records)))
    weights = records.rows.weights
    scale = plan.source.size / max(plan.source.size_of(np.unique(left)), 1)
    pairs = scale * np.bincount(
        judge.batch(left, right).leaves(rules.tree), 1.0 * weights[left] * weights[right], len(tips)
    )
    answered = judge.batch(labels.left, labels.right).leaves(rules.tree)

    def notes() -> Iterator[str]:
        for place, leaf in enumerate(tips):
            agree = labels.duplicate[answered == place] == (leaf.probability >= DUPLICATE_FROM)
            yield support_note(int(agree.sum()), len(agree), round(short(pairs[place])))

    return replace(rules, tree=_with_notes(rules.tree, notes())), plan.rows_not_reached()


def _with_notes(node: Node, notes: Iterator[str]) -> Node:
    if isinstance(node, Leaf):
        return replace(node, note=next(notes))
    return Split(node.condition, _with_notes(node.yes, notes), _with_notes(node.no, notes))

"""Fits newly learned rules around what the user has pinned, and tells whether they would undo a hand edit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from alias_em.learning.pool import Pool
from alias_em.rules.nodes import walk, with_comparisons, with_node
from alias_em.rules.reach import missing_keys
from alias_em.rules.sampling import Sampler
from alias_em.rules.statements import PIN
from alias_em.rules.support import is_support
from alias_em.rules.text import Draft
from alias_engine.io.column_names import free_name
from alias_engine.language.printer import Remarks
from alias_engine.language.rules import (
    DUPLICATE_FROM,
    Comparison,
    Condition,
    Leaf,
    Measure,
    Node,
    Or,
    RuleSet,
    Split,
    Sum,
    leaves,
)
from alias_engine.matching.batch import Batch
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Array


def has_hand_edits(current: Draft, versions: Sequence[tuple[Draft, bool]]) -> bool:
    """Whether what learning replaces differs from every version that learning wrote."""
    rules, free = current.parsed, _free_paths(current)
    if rules == replace(rules, tree=Leaf("distinct", 0), candidates=None, rank_by=None, cluster_threshold=0.5):
        return False

    def replaced(draft: Draft) -> object:
        nodes, own = dict(walk(draft.parsed.tree)), draft.parsed
        remarks = {path: each for path, each in _own_remarks(draft).items() if path.startswith(tuple(free))}
        keys = None if current.source.pins else own.candidates  # a pinned edit may have extended them
        return [nodes.get(path) for path in free], remarks, keys, own.rank_by, own.cluster_threshold

    return not any(
        replaced(each) == replaced(current) for each, learned in reversed(versions) if learned and _parses(each)
    )


def relearned(current: Draft, fresh: RuleSet, pool: Pool | None, versions: Sequence[tuple[Draft, bool]]) -> str:
    """The text of the fresh rules, with the comments and the pinned parts of the current ones.

    Each of the `versions`, oldest first, comes with whether learning wrote it.
    """
    old, free = current.parsed, _free_paths(current)
    kept = {  # without the counts of answers, which are now out of date
        path: replace(each, beside=tuple(remark for remark in each.beside if not is_support(remark)))
        for path, each in current.source.remarks.items()
        if not path.startswith(tuple(free))
    }
    if current.source.pins:
        first_learned: dict[Condition, bool] = {}
        for version, learned in (each for each in versions if _parses(each[0])):
            first_learned = dict.fromkeys(version.parsed.candidates or (), learned) | first_learned
        own_keys = [key for key in old.candidates or () if not first_learned.get(key)]
        fresh = _around_pins(old, free, fresh, pool, own_keys)
    return current.source.rewritten(old, fresh, kept)


def _around_pins(
    old: RuleSet, free: list[str], fresh: RuleSet, pool: Pool | None, own_keys: list[Condition]
) -> RuleSet:
    tree = old.tree
    for path in free:
        tree = with_node(tree, path, Leaf("distinct", 0))
    pinned = RuleSet(tree)
    if pool is None:
        return replace(fresh, tree=tree, candidates=old.candidates)
    if gone := [name for name in pinned.columns() if name not in pool.records.rows.columns]:
        raise AliasError(f'The pinned part of the tree compares "{gone[0]}", which is left out. Unpin it, or keep it.')
    fresh = _with_other_sum_names(fresh, pinned)
    batch = Batch(pool.records, pool.left, pool.right)
    pinned_matches = np.flatnonzero(np.array([leaf.probability for leaf in leaves(tree)])[batch.leaves(tree)] >= 0.5)
    nodes = dict(walk(tree))
    for path in free:
        pairs = np.arange(len(pool))
        for depth, turn in enumerate(path):
            above = nodes[path[:depth]]
            assert isinstance(above, Split)
            pairs = pairs[batch.holds(above.condition, pairs) == (turn == "y")]
        tree = with_node(tree, path, _as_used(fresh.tree, batch, pairs) if len(pairs) else Leaf("distinct", 0))
    if fresh.candidates is None or old.candidates is None:
        return replace(fresh, tree=tree, candidates=None if len(pinned_matches) else fresh.candidates)
    keys = list(fresh.candidates)
    for key in old.candidates:  # the user's own stay, and the pinned leaves keep the pairs that they had
        missed = pinned_matches[~batch.holds(Or(tuple(keys)), pinned_matches)]
        usable = set(RuleSet(tree, candidates=(key,)).columns()) <= set(pool.records.rows.columns)
        keys += [key] if usable and key not in keys and (key in own_keys or batch.holds(key, missed).any()) else []
    rules = replace(fresh, tree=tree, candidates=tuple(keys))
    return replace(rules, candidates=(*keys, *missing_keys(rules, Sampler(pool.records))))


def _as_used(node: Node, batch: Batch, pairs: Array) -> Node:
    """The tree without the questions that make no difference to these pairs."""
    if isinstance(node, Leaf):
        return replace(node, note="")
    passed = batch.holds(node.condition, pairs)
    if passed.all() or not passed.any():
        return _as_used(node.yes if passed.all() else node.no, batch, pairs)
    yes, no = _as_used(node.yes, batch, pairs[passed]), _as_used(node.no, batch, pairs[~passed])
    if isinstance(yes, Leaf) and isinstance(no, Leaf) and _kind(yes) == _kind(no):
        return yes if passed.mean() >= 0.5 else no
    return Split(node.condition, yes, no)


def _kind(leaf: Leaf) -> tuple[str, bool]:
    return leaf.verdict, leaf.probability >= DUPLICATE_FROM


def _with_other_sum_names(fresh: RuleSet, pinned: RuleSet) -> RuleSet:
    """The fresh rules with clashing sums renamed.

    A pinned question keeps its own sum, so a new one with that name takes another.
    """
    kept = {each.name: each for each in pinned.measures() if isinstance(each, Sum)}
    taken = [*kept, *(each.name for each in fresh.measures() if isinstance(each, Sum))]

    def renamed(measure: Measure) -> Measure:
        clashes = isinstance(measure, Sum) and kept.get(measure.name, measure) != measure
        return (
            replace(measure, name=free_name(measure.name, taken)) if isinstance(measure, Sum) and clashes else measure
        )

    def change(comparison: Comparison) -> Condition:
        return replace(comparison, measure=renamed(comparison.measure))

    def node(old: Node) -> Node:
        return (
            old
            if isinstance(old, Leaf)
            else Split(with_comparisons(old.condition, change), node(old.yes), node(old.no))
        )

    keys = fresh.candidates and tuple(with_comparisons(key, change) for key in fresh.candidates)
    return replace(fresh, tree=node(fresh.tree), rank_by=fresh.rank_by and renamed(fresh.rank_by), candidates=keys)


def _free_paths(draft: Draft) -> list[str]:
    """The tops of the branches that are not pinned, below a pin or on the way to one."""
    pins = tuple(draft.source.pins)
    loose = [
        path
        for path, _ in walk(draft.parsed.tree)
        if not path.startswith(pins) and not any(pin.startswith(path) for pin in pins)
    ]
    return [path for path in loose if not path or path[:-1] not in loose]


def _own_remarks(draft: Draft) -> dict[str, Remarks]:
    own = {
        path: replace(each, beside=tuple(remark for remark in each.beside if not is_support(remark) and remark != PIN))
        for path, each in draft.source.remarks.items()
    }
    return {path: each for path, each in own.items() if each != Remarks()}


def _parses(draft: Draft) -> bool:
    """Whether a version can still be read. An early version may name a function that is no longer given."""
    try:
        return bool(draft.parsed)
    except AliasError:
        return False

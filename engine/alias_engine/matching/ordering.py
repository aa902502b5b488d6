"""Puts the parts of each `and` and `or` in the order that settles a pair soonest for the least cost."""

from dataclasses import replace

from alias_engine.language.rules import And, Comparison, Condition, Leaf, Node, Not, RuleSet, Split, calls, comparisons
from alias_engine.matching.batch import Batch
from alias_similarity.functions import BUILT_INS


def in_best_order(rules: RuleSet, sample: Batch) -> RuleSet:
    """Rules with the same meaning. How often each part holds is counted on a sample of the pairs to be tested."""

    def any_of(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return _soonest_first(conditions, True, sample)

    return replace(
        rules,
        tree=_tree(rules.tree, sample),
        candidates=rules.candidates and any_of(rules.candidates),
        always=any_of(rules.always),
        never=any_of(rules.never),
    )


def _tree(node: Node, sample: Batch) -> Node:
    if isinstance(node, Leaf):
        return node
    return Split(_ordered(node.condition, sample), _tree(node.yes, sample), _tree(node.no, sample))


def _ordered(condition: Condition, sample: Batch) -> Condition:
    if isinstance(condition, Comparison):
        return condition
    if isinstance(condition, Not):
        return Not(_ordered(condition.condition, sample))
    return type(condition)(_soonest_first(condition.parts, not isinstance(condition, And), sample))


def _soonest_first(parts: tuple[Condition, ...], settled_by: bool, sample: Batch) -> tuple[Condition, ...]:
    def price(part: Condition) -> float:
        used = [call for each in comparisons(part) for call in calls(each.measure)]
        if any(call.similarity.name not in BUILT_INS for call in used):
            return float("inf")  # a user's function stays behind every guard that they wrote before it
        settles = (sample.holds(part) == settled_by).sum() / max(len(sample.left), 1)
        return float(sum(map(sample.records.cost, used)) / (settles + 0.01))

    return tuple(sorted((_ordered(part, sample) for part in parts), key=price))

"""Puts the parts of each `and` and `or` in the order that settles a pair soonest for the least cost."""

from dataclasses import replace

from alias_engine.batch import Batch
from alias_engine.rules import And, Comparison, Condition, Leaf, Node, Not, Rules, Split, calls, comparisons
from alias_similarity.functions import BUILT_INS


def in_best_order(rules: Rules, sample: Batch) -> Rules:
    """Rules with the same meaning. How often each part holds is counted on a sample of the pairs to be tested."""

    def price(part: Condition, settled_by: bool) -> float:
        used = [call for each in comparisons(part) for call in calls(each.measure)]
        if any(call.similarity.name not in BUILT_INS for call in used):
            return float("inf")  # a user's function stays behind every guard that they wrote before it
        settles = (sample.holds(part) == settled_by).sum() / max(len(sample.left), 1)
        return float(sum(map(sample.records.cost, used)) / (settles + 0.01))

    def ordered(condition: Condition) -> Condition:
        if isinstance(condition, Comparison):
            return condition
        if isinstance(condition, Not):
            return Not(ordered(condition.condition))
        parts = map(ordered, condition.parts)
        return type(condition)(tuple(sorted(parts, key=lambda part: price(part, not isinstance(condition, And)))))

    def tree(node: Node) -> Node:
        return node if isinstance(node, Leaf) else Split(ordered(node.condition), tree(node.yes), tree(node.no))

    def any_of(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(sorted(map(ordered, conditions), key=lambda part: price(part, True)))

    return replace(
        rules,
        tree=tree(rules.tree),
        candidates=rules.candidates and any_of(rules.candidates),
        always=any_of(rules.always),
        never=any_of(rules.never),
    )

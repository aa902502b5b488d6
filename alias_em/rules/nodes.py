"""A tree's nodes by their paths: "" is the root, and "yn" is reached by a yes and then a no."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from alias_engine.language.rules import Comparison, Condition, Leaf, Node, Not, Split


def walk(node: Node, path: str = "") -> Iterator[tuple[str, Node]]:
    """Every node with its path, in the order of the text."""
    yield path, node
    if isinstance(node, Split):
        yield from walk(node.yes, path + "y")
        yield from walk(node.no, path + "n")


def leaf_paths(tree: Node) -> list[str]:
    return [path for path, node in walk(tree) if isinstance(node, Leaf)]


def with_node(tree: Node, path: str, new: Node) -> Node:
    """The tree with `new` at `path`."""
    if not path:
        return new
    assert isinstance(tree, Split)
    if path[0] == "y":
        return replace(tree, yes=with_node(tree.yes, path[1:], new))
    return replace(tree, no=with_node(tree.no, path[1:], new))


def with_comparisons(condition: Condition, change: Callable[[Comparison], Condition]) -> Condition:
    """The condition with `change` applied to each of its comparisons."""
    if isinstance(condition, Comparison):
        return change(condition)
    if isinstance(condition, Not):
        return Not(with_comparisons(condition.condition, change))
    return type(condition)(tuple(with_comparisons(part, change) for part in condition.parts))

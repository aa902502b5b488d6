"""Edits to rules. Each gives a new draft, whose text keeps the user's comments."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

from alias_em.rules.nodes import walk, with_comparisons, with_node
from alias_em.rules.statements import PIN, Statements, is_support
from alias_em.rules.text import Rules
from alias_em.rules.wording import is_distance, is_ratio, is_yes_no, unless_blank
from alias_engine.language import rules as engine
from alias_engine.language.parser import parse_condition, parse_measure
from alias_engine.language.printer import Remarks, format_condition
from alias_engine.language.rules import Comparison, Condition, Leaf, Node, Not, Operator, Or, Split
from alias_similarity.errors import AliasError
from alias_similarity.fields import ALL
from alias_similarity.similarity import Call

Place = str | int
"""A node: its line in the text, or its path from the root, such as "yn" for a yes and then a no."""

_MIRRORED: dict[Operator, Operator] = {">=": "<=", ">": "<", "<=": ">=", "<": ">", "==": "==", "!=": "!="}


@dataclass(frozen=True, repr=False)
class Draft(Rules):
    """`part` counts from 0 through the comparisons of a condition that has several."""

    begun_from: str | None = field(default=None, compare=False)  # so that saving can tell if others saved meanwhile

    @cached_property
    def parsed(self) -> engine.RuleSet:
        return self.parse()

    @cached_property
    def source(self) -> Statements:
        _ = self.parsed  # which gives the error, if the text has one
        return Statements(self.text)

    def edit(self) -> Self:
        return self

    def set_threshold(self, node: Place, threshold: float, part: int = 0) -> Self:
        path, split, old = self.comparison(node, part)
        if is_yes_no(old.measure):
            raise AliasError(f"{format_condition(old)} is a yes or a no, and has no threshold.")
        new = replace(old, threshold=_number(threshold))
        return self._with_condition(path, with_comparisons(split.condition, lambda each: new if each is old else each))

    def set_function(self, node: Place, function: str, threshold: float | None = None, part: int = 0) -> Self:
        """Compare by another function, such as `edit("name")`. Between two from 0 to 1, the threshold may stay."""
        path, split, old = self.comparison(node, part)
        measure = parse_measure(function, self.parsed, self.functions)
        if threshold is None and not (is_yes_no(measure) or (is_ratio(measure) and is_ratio(old.measure))):
            raise AliasError(f"{function} is on another scale. Give a threshold too.")
        operator = _MIRRORED[old.operator] if is_distance(measure) != is_distance(old.measure) else old.operator
        new: Condition = Comparison(measure, operator, _number(old.threshold if threshold is None else threshold))
        if is_yes_no(measure):
            new = Not(Comparison(measure)) if operator in ("<", "<=") else Comparison(measure)
        condition = with_comparisons(split.condition, lambda each: new if each is old else each)
        match split.condition:
            case Or((first, Comparison(Call() as blank))) if first is old and len(parts_of(split.condition)) == 1:
                # "or missing(...)" follows the function to its new column, if it has one.
                fields = measure.fields if isinstance(measure, Call) and measure.is_straight else (ALL,)
                condition = new if ALL in fields else Or((new, Comparison(Call(blank.similarity, fields))))
        return self._with_condition(path, condition)

    def set_condition(self, node: Place, condition: str) -> Self:
        return self._with_condition(self._split(node)[0], self._condition(condition))

    def flip(self, leaf: Place) -> Self:
        """A leaf that joins its pairs becomes `distinct()`, and any other `duplicate()`."""
        path, old = self._leaf(leaf)
        return self._with_node(path, _certain(old.probability < engine.DUPLICATE_FROM))

    def prune(self, node: Place, duplicate: bool) -> Self:
        """Put one leaf in the place of a question and all that follows it."""
        return self._with_node(self._split(node)[0], _certain(duplicate))

    def split(self, leaf: Place, condition: str) -> Self:
        """The leaf's pairs become duplicates if they meet the condition, and distinct if not."""
        path, old = self._leaf(leaf)
        yes, no = (old if old.verdict == each.verdict else each for each in (_certain(True), _certain(False)))
        return self._with_node(path, Split(self._condition(condition), yes, no))

    def always(self, condition: str) -> Self:
        return self._with(replace(self.parsed, always=_added(self.parsed.always, [self._condition(condition)])))

    def never(self, condition: str) -> Self:
        return self._with(replace(self.parsed, never=_added(self.parsed.never, [self._condition(condition)])))

    def remove(self, setting: Literal["always", "never"], condition: str) -> Self:
        rules, unwanted = self.parsed, self._condition(condition)
        if unwanted not in (own := {"always": rules.always, "never": rules.never}.get(setting, ())):
            raise AliasError(f"{setting} does not hold {condition}.")
        kept = tuple(each for each in own if each != unwanted)
        return self._with(replace(rules, always=kept) if setting == "always" else replace(rules, never=kept))

    def with_candidates(self, keys: Iterable[Condition]) -> Self:
        return self._with(replace(self.parsed, candidates=_added(self.parsed.candidates or (), keys)))

    def pin(self, node: Place, pinned: bool = True) -> Self:
        """Learning again keeps a pinned node, all that follows it, and the questions on the way to it."""
        path, remarks = self.node(node)[0], dict(self.source.remarks)
        own = remarks.get(path, Remarks())
        others = tuple(each for each in own.beside if each != PIN)
        remarks[path] = replace(own, beside=(*others, PIN) if pinned else others)
        return self._with(self.parsed, remarks)

    def node(self, place: Place) -> tuple[str, Node]:
        nodes, at_line = dict(walk(self.parsed.tree)), {line: path for path, line in self.source.lines.items()}
        if (path := at_line.get(place) if isinstance(place, int) else place) is None or path not in nodes:
            where = f"on line {place}" if isinstance(place, int) else f'at "{place}"'
            raise AliasError(f'The tree has no node {where}. Give its line, or a path of yes and no such as "yn".')
        return path, nodes[path]

    def comparison(self, node: Place, part: int) -> tuple[str, Split, Comparison]:
        path, split = self._split(node)
        if not 0 <= part < len(parts := parts_of(split.condition)):
            raise AliasError(f"{format_condition(split.condition)} has no part {part}. Parts count from 0.")
        return path, split, parts[part]

    def _split(self, place: Place) -> tuple[str, Split]:
        path, node = self.node(place)
        if not isinstance(node, Split):
            raise AliasError(f"Line {self.source.lines[path]} is a leaf. Name a question: an if or an elif.")
        return path, node

    def _leaf(self, place: Place) -> tuple[str, Leaf]:
        path, node = self.node(place)
        if not isinstance(node, Leaf):
            raise AliasError(f"Line {self.source.lines[path]} is a question. Name a leaf, such as a duplicate().")
        return path, node

    def _condition(self, text: str) -> Condition:
        return parse_condition(text, self.parsed, self.functions)

    def _with_condition(self, path: str, condition: Condition) -> Self:
        return self._with_node(path, replace(self._split(path)[1], condition=condition))

    def _with_node(self, path: str, node: Node) -> Self:
        """Below it, the learner's counts go. The comments of a node that is gone move up to this one."""
        tree = with_node(self.parsed.tree, path, node)
        if tree == self.parsed.tree:
            return self
        remarks: dict[str, Remarks] = {}
        for where, own in self.source.remarks.items():
            if where.startswith(path):
                own = replace(own, beside=tuple(each for each in own.beside if not is_support(each)))
            if where.startswith(path) and where != path and isinstance(node, Leaf):
                heir, said = remarks.get(path, Remarks()), (each for each in own.beside if each != PIN)
                pin = (PIN,) if PIN in own.beside and PIN not in heir.beside else ()
                where, own = path, Remarks((*heir.above, *own.above, *said), (*heir.beside, *pin))
            remarks[where] = own
        return self._with(replace(self.parsed, tree=tree), remarks)

    def _with(self, rules: engine.RuleSet, remarks: Mapping[str, Remarks] | None = None) -> Self:
        text = self.source.rewritten(self.parsed, rules, self.source.remarks if remarks is None else remarks)
        return replace(self, text=text)


def parts_of(condition: Condition) -> list[Comparison]:
    """A condition's comparisons, less the `or missing(...)` that only says where one of them sends blanks."""
    return [first] if (first := unless_blank(condition)) else engine.comparisons(condition)


def _certain(duplicate: bool) -> Leaf:
    return Leaf("duplicate", 1.0) if duplicate else Leaf("distinct", 0.0)


def _added(conditions: tuple[Condition, ...], more: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(dict.fromkeys([*conditions, *more]))


def _number(threshold: float) -> float:
    if isinstance(threshold, str | bool) or not math.isfinite(threshold):
        raise AliasError(f"A threshold is a number, not {threshold!r}.")
    return float(threshold)

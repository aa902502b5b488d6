"""Rules as the user holds them: a text, and a draft of one that is being edited."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Literal, Self

from alias_em.data.arguments import Location
from alias_em.rules.dial import NOTCHES, Settings, notch_words, without_dial
from alias_em.rules.edits import certain_leaf, parts_of, remarks_after, with_measure, with_threshold
from alias_em.rules.nodes import walk, with_node
from alias_em.rules.plain import plain_text
from alias_em.rules.statements import PIN, Statements
from alias_em.rules.wording import is_ratio, is_yes_no
from alias_engine.io.atomic import write_text
from alias_engine.language import rules as engine
from alias_engine.language.parser import MOST_CHARACTERS, parse_condition, parse_measure, parse_rules
from alias_engine.language.printer import Remarks, format_condition
from alias_engine.language.rules import Comparison, Condition, Leaf, Node, Split
from alias_similarity.errors import AliasError
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.similarity import Similarity
lazy from alias_em.rules.drawing import svg

Place = str | int
"""A node: its line in the text, or its path from the root, such as "yn" for a yes and then a no."""


@checks_keywords
@dataclass(frozen=True, repr=False)
class Rules:
    """The whole model, as text. Change it with `edit()`, or as in `Rules(rules.text.replace("0.8", "0.9"))`.

    `text` is what a rules file holds, and `origin` names it in messages. `functions` are your own similarity
    functions, if the rules were learned with any.
    """

    text: str
    origin: str = field(default="the rules", compare=False)
    functions: tuple[Similarity, ...] = field(default=(), compare=False)

    @classmethod
    def load(cls, path: Location) -> Self:
        """Read the rules in the UTF-8 file at `path`."""
        if not Path(path).is_file():
            raise AliasError(f"There is no rules file {path}.")
        try:
            with Path(path).open(encoding="utf-8-sig") as file:
                return cls(file.read(MOST_CHARACTERS + 1), str(path))
        except UnicodeDecodeError as error:
            line = error.object[: error.start].count(b"\n") + 1
            raise AliasError(f"{path}, line {line}: This is not UTF-8 text. Save the rules as UTF-8.") from None

    def save(self, path: Location) -> None:
        """Write the text to `path`, replacing any file there."""
        write_text(Path(path), self.text)

    def parse(self, functions: Iterable[Similarity] = ()) -> engine.RuleSet:
        """The rules as data. `functions` are any more of your own similarity functions that the text names."""
        return parse_rules(self.text, [*self.functions, *functions], self.origin)

    def edit(self) -> Draft:
        """A copy with methods such as `flip` and `set_threshold`."""
        return Draft(self.text, self.origin, self.functions, begun_from=self.text)

    def plain(self) -> str:
        """The rules in everyday words."""
        return plain_text(self.parse())

    def svg(self) -> str:
        """The tree, drawn in plain words, with the comments that stand beside its lines."""
        rules, source = self.parse(), Statements(self.text)
        return svg(rules, source.notes(), source.pins)

    def __repr__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str | None:
        """The drawing for a notebook, or None if there is none, so that it shows the text."""
        with contextlib.suppress(AliasError):
            return self.svg()
        return None


@dataclass(frozen=True, repr=False)
class Draft(Rules):
    """Rules with methods that edit them. Each returns a new draft, whose text keeps the user's comments.

    A `node` or a `leaf` is a `Place`. `part` counts from 0 through the comparisons of a condition that has several.
    A `condition` is text, written as in the rules. `begun_from` is the text that the edit began with, by which saving
    tells whether someone else has saved meanwhile.
    """

    begun_from: str | None = field(default=None, compare=False)

    @cached_property
    def parsed(self) -> engine.RuleSet:
        return self.parse()

    @cached_property
    def source(self) -> Statements:
        _ = self.parsed  # which gives the error, if the text has one
        return Statements(self.text)

    @cached_property
    def dial_settings(self) -> Settings:
        return Settings.of(self.parsed, self.source.remarks)

    def edit(self) -> Self:
        return self

    def dial(self, notches: int) -> Self:
        """Move the thresholds by some `notches`: below 0 to be more careful, and above 0 to be more generous.

        A careful notch makes no pair a duplicate, and a generous one makes none distinct. Turning back undoes a turn.
        """
        if isinstance(notches, bool) or not isinstance(notches, Integral):
            raise AliasError(f"The dial turns by a whole number of notches, not {notches!r}.")
        if not (settings := self.dial_settings).can_turn:
            why = "that only joins pairs or only parts them" if settings.unmoved() else "on a score that slides"
            raise AliasError(
                f"The dial has nothing to turn: the tree has no threshold {why}. Edit its conditions or its leaves."
            )
        if abs(position := settings.position + int(notches)) > NOTCHES:
            now = f", and these rules are at {notch_words(settings.position)}" if settings.position else ""
            raise AliasError(f"The dial has {NOTCHES} notches each way{now}. To go further, set a threshold yourself.")
        return self._with(*settings.at(position, self.source.remarks)) if notches else self

    def set_threshold(self, node: Place, threshold: float, part: int = 0) -> Self:
        """Give one comparison a new `threshold`."""
        path, split, old = self.comparison(node, part)
        if is_yes_no(old.measure):
            raise AliasError(f"{format_condition(old)} is a yes or a no, and has no threshold.")
        return self._with_condition(path, with_threshold(split.condition, old, threshold))

    def set_function(self, node: Place, function: str, threshold: float | None = None, part: int = 0) -> Self:
        """Compare by another `function`, such as `edit("name")`. If both run from 0 to 1, `threshold` is optional."""
        path, split, old = self.comparison(node, part)
        measure = parse_measure(function, self.parsed, self.functions)
        if threshold is None and not (is_yes_no(measure) or (is_ratio(measure) and is_ratio(old.measure))):
            raise AliasError(f"{function} is on another scale. Give a threshold too.")
        threshold = old.threshold if threshold is None else threshold
        return self._with_condition(path, with_measure(split.condition, old, measure, threshold))

    def set_condition(self, node: Place, condition: str) -> Self:
        """Replace a question's condition with one written as in the rules."""
        return self._with_condition(self._split(node)[0], self._condition(condition))

    def flip(self, leaf: Place) -> Self:
        """Reverse a leaf: one that joins its pairs becomes `distinct()`, and any other `duplicate()`."""
        path, old = self._leaf(leaf)
        return self._with_node(path, certain_leaf(old.probability < engine.DUPLICATE_FROM))

    def prune(self, node: Place, duplicate: bool) -> Self:
        """Replace a question and all that follows it with one leaf, which joins its pairs if `duplicate`."""
        return self._with_node(self._split(node)[0], certain_leaf(duplicate))

    def split(self, leaf: Place, condition: str) -> Self:
        """Put a question in a leaf's place: its pairs are duplicates if they meet the condition, else distinct."""
        path, old = self._leaf(leaf)
        yes, no = (old if old.verdict == each.verdict else each for each in (certain_leaf(True), certain_leaf(False)))
        return self._with_node(path, Split(self._condition(condition), yes, no))

    def always(self, condition: str) -> Self:
        """Add a condition under which a pair is always a duplicate."""
        return self._with(replace(self.parsed, always=_added(self.parsed.always, [self._condition(condition)])))

    def never(self, condition: str) -> Self:
        """Add a condition under which a pair is never a duplicate."""
        return self._with(replace(self.parsed, never=_added(self.parsed.never, [self._condition(condition)])))

    def remove(self, setting: Literal["always", "never"], condition: str) -> Self:
        """Take a condition out of a `setting`: "always" or "never"."""
        rules, unwanted = self.parsed, self._condition(condition)
        if unwanted not in (own := {"always": rules.always, "never": rules.never}.get(setting, ())):
            raise AliasError(f"{setting} does not hold {condition}.")
        kept = tuple(each for each in own if each != unwanted)
        return self._with(replace(rules, always=kept) if setting == "always" else replace(rules, never=kept))

    def with_candidates(self, keys: Iterable[Condition]) -> Self:
        """Add these parsed conditions, the `keys`, to `candidates`."""
        return self._with(replace(self.parsed, candidates=_added(self.parsed.candidates or (), keys)))

    def pin(self, node: Place, pinned: bool = True) -> Self:
        """Pin a node, or unpin it if `pinned` is False.

        Learning again keeps a pinned node, all that follows it, and the questions on the way to it.
        """
        path, remarks = self.node(node)[0], dict(self.source.remarks)
        own = remarks.get(path, Remarks())
        others = tuple(each for each in own.beside if each != PIN)
        remarks[path] = replace(own, beside=(*others, PIN) if pinned else others)
        return self._with(self.parsed, remarks)

    def node(self, place: Place) -> tuple[str, Node]:
        """The path and the node at a `place`."""
        nodes, at_line = dict(walk(self.parsed.tree)), {line: path for path, line in self.source.lines.items()}
        if (path := at_line.get(place) if isinstance(place, int) else place) is None or path not in nodes:
            where = f"on line {place}" if isinstance(place, int) else f'at "{place}"'
            raise AliasError(f'The tree has no node {where}. Give its line, or a path of yes and no such as "yn".')
        return path, nodes[path]

    def comparison(self, node: Place, part: int) -> tuple[str, Split, Comparison]:
        """The path of a question, the question, and one of its comparisons."""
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
        tree = with_node(self.parsed.tree, path, node)
        if tree == self.parsed.tree:
            return self
        return self._with(replace(self.parsed, tree=tree), remarks_after(without_dial(self.source.remarks), path, node))

    def _with(self, rules: engine.RuleSet, remarks: Mapping[str, Remarks] | None = None) -> Self:
        text = self.source.rewritten(self.parsed, rules, self.source.remarks if remarks is None else remarks)
        return replace(self, text=text)


def as_rules(rules: Rules | Location) -> Rules:
    """`Rules` from an option's value. A string of several lines is their text, and any other is a path."""
    if isinstance(rules, str) and "\n" in rules:
        return Rules(rules)
    return rules if isinstance(rules, Rules) else Rules.load(rules)


def _added(conditions: tuple[Condition, ...], more: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(dict.fromkeys([*conditions, *more]))

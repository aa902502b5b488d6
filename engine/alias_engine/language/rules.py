"""Rules as immutable data."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from alias_similarity.fields import Field, columns_of, has_whole_record
from alias_similarity.functions import BUILT_INS
from alias_similarity.functions.capped_keys import CAPPED_KEY
from alias_similarity.kind import Kind, Schema
from alias_similarity.similarity import Call, ExclusiveWords

FORMAT = 2  # it adds settings, such as `learned_on`, kinds, such as "phone", and `points`
DUPLICATE_FROM = 0.5  # the probability at which a pair is a duplicate
MOST_TERMS = 8

Operator = Literal[">=", ">", "<=", "<", "==", "!="]
Verdict = Literal["duplicate", "unsure", "distinct"]
LinkMode = Literal["one-to-one", "many-to-one"]
LINK_MODES: tuple[LinkMode, ...] = ("one-to-one", "many-to-one")


@dataclass(frozen=True)
class Term:
    """One term of a weighted sum: `weight * (call - centre)`, or 0 where the call is missing."""

    weight: float
    call: Call
    centre: float = 0.0

    @property
    def most(self) -> float:
        """The most that this term can add to its sum."""
        if not (self.call.similarity.ratio or self.call.similarity.yes_no):
            return math.inf
        return max(0, self.weight * (1 - self.centre), self.weight * -self.centre)

    @property
    def span(self) -> float:
        """How much it adds for a score that is higher by 1."""
        return abs(self.weight)


@dataclass(frozen=True)
class Points:
    """One line of points in a sum. They slide from `different` to `same`, in tenths, and are 0 for a missing score.

    Equal values that fewer than 1 in `one_in` rows have earn `rare` instead.
    """

    call: Call
    same: float
    different: float
    same_at: float = 1.0  # the score from which a pair earns `same`; of a distance, the score up to which it does
    different_at: float = 0.0
    rare: float | None = None
    one_in: int | None = None

    @property
    def rarity(self) -> Comparison | None:
        """The condition on which a pair earns `rare`."""
        if self.one_in is None:
            return None
        return Comparison(Call(BUILT_INS["rarity"], self.call.fields), ">", math.log2(self.one_in))

    @property
    def most(self) -> float:
        """The most that this line can add to its sum."""
        return max(0, self.same, self.different, self.rare or 0)

    @property
    def span(self) -> float:
        """From the fewest points that it can add to the most."""
        return self.most - min(0, self.same, self.different, self.rare or 0)


@dataclass(frozen=True)
class Sum:
    """Lines of points or weighted similarities, added up, with the name that conditions call it by."""

    name: str
    terms: tuple[Term | Points, ...]

    @property
    def is_points(self) -> bool:
        return all(isinstance(term, Points) for term in self.terms)


Measure = Call | Sum


@dataclass(frozen=True)
class Comparison:
    """A condition that compares a measure with a threshold, and is false where the measure is missing.

    The defaults are those of a yes/no function standing alone.
    """

    measure: Measure
    operator: Operator = ">="
    threshold: float = 1.0


@dataclass(frozen=True)
class Not:
    condition: Condition


@dataclass(frozen=True)
class And:
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Or:
    parts: tuple[Condition, ...]


Condition = Comparison | Not | And | Or


@dataclass(frozen=True)
class Leaf:
    """An end of the tree: a verdict, and the probability that a pair that reaches it is a duplicate."""

    verdict: Verdict
    probability: float
    name: str = field(default="", compare=False)  # how reports refer to it, as in "line 12"
    note: str = field(default="", compare=False)


@dataclass(frozen=True)
class Split:
    """A branching of the tree: a pair goes to `yes` if it meets the condition, and otherwise to `no`."""

    condition: Condition
    yes: Node
    no: Node


Node = Leaf | Split


@dataclass(frozen=True)
class LearnedOn:
    """A summary of the list that rules were learned on, and of the pairs that they joined there."""

    rows: int
    filled: Mapping[str, float]  # for each column, the share of the rows that had a value
    pairs: int = 0
    weak_overlap: float = 0.0  # a share of their words that nearly all of the pairs had in common
    weak: float = 0.0  # the share of the pairs that had less
    parted: float = 0.0  # the share that clustering put in different clusters
    checksums: tuple[str, ...] = ()


@dataclass(frozen=True)
class RuleSet:
    """A whole rules file: the decision tree, and the settings around it."""

    tree: Node
    schema: Schema = field(default_factory=Schema)
    candidates: tuple[Condition, ...] | None = None
    within: Condition | None = None
    always: tuple[Condition, ...] = ()
    never: tuple[Condition, ...] = ()
    rank_by: Measure | None = None
    cluster_threshold: float = 0.5
    link: LinkMode | None = None
    right_columns: Mapping[str, str] = field(default_factory=dict)
    exclusive_words: ExclusiveWords = ()
    learned_on: LearnedOn | None = None
    has_support: bool = field(default=False, compare=False)  # in format 1, whether a comment shows that it was learned
    own_kinds: tuple[Kind, ...] = field(default=(), compare=False)  # the user's, for columns that have none yet
    # Where the rules came from, for messages.
    origin: str = field(default="the rules", compare=False)
    column_lines: Mapping[str, int] = field(default_factory=dict, compare=False)

    @property
    def format(self) -> int:
        """The lowest version of the file format that can hold these rules."""
        schema = self.schema
        terms = (term for each in self.measures() if isinstance(each, Sum) for term in each.terms)
        if any(isinstance(term, Points) for term in terms):
            return FORMAT
        if self.learned_on or self.exclusive_words or schema.treat_as_value or schema.mixed_alphabets:
            return FORMAT
        return max((kind.since_format for kind in schema.kinds.values()), default=1)

    @property
    def is_learned(self) -> bool:
        """Whether learning wrote these rules, even if they have been edited since."""
        return bool(self.learned_on) or self.has_support

    @property
    def uses_whole_record(self) -> bool:
        return any(has_whole_record(each) for call in self.calls() for each in call.fields)

    @cached_property
    def is_candidate(self) -> Condition | None:
        """What a pair must meet to go down the tree: one of `candidates`."""
        return None if self.candidates is None else as_key(Or(self.candidates))

    def comparisons(self) -> list[Comparison]:
        own = [*(self.candidates or ()), *self.always, *self.never, *([self.within] if self.within else [])]
        return [each for condition in [*conditions(self.tree), *own] for each in comparisons(condition)]

    def measures(self) -> list[Measure]:
        """Every measure, once for each place where it is used."""
        return [*(each.measure for each in self.comparisons()), *([self.rank_by] if self.rank_by else [])]

    def calls(self) -> list[Call]:
        keys = [each.measure for each in comparisons(self.is_candidate)] if self.is_candidate else []
        return list(dict.fromkeys(call for measure in [*self.measures(), *keys] for call in calls(measure)))

    def columns(self) -> list[str]:
        """The columns that the rules compare by name."""
        return list(dict.fromkeys(name for call in self.calls() for each in call.fields for name in columns_of(each)))


def with_caps(condition: Condition, change: Callable[[tuple[Field, ...], int], Condition]) -> Condition:
    """The condition with `change(fields, cap)` for each `shared_by(fields) <= cap` that is not under a `not`."""
    match condition:
        case And(parts) | Or(parts):
            return type(condition)(tuple(with_caps(part, change) for part in parts))
        case Comparison(Call(similarity, fields) as call, "<=" | "<" as operator, threshold):
            cap = math.floor(threshold) if operator == "<=" else math.ceil(threshold) - 1
            if similarity.name == "shared_by" and call.is_straight and cap >= 1:
                return change(fields, min(cap, 2**31 - 1))
    return condition


def without_caps(condition: Condition) -> Condition:
    """The condition with `same(fields)` in the place of each `shared_by(fields) <= cap`."""
    return with_caps(condition, lambda fields, cap: Comparison(Call(BUILT_INS["same"], fields)))


def as_key(condition: Condition) -> Condition:
    """What a condition means in `candidates`, where a cap divides a larger group and does not drop it."""
    return with_caps(condition, lambda fields, cap: Comparison(Call(CAPPED_KEY, fields, cap)))


def paths(node: Node, above: tuple[Condition, ...] = ()) -> Iterator[tuple[Leaf, tuple[Condition, ...]]]:
    """Each leaf in the order of the text, with the conditions that hold on the way to it."""
    if isinstance(node, Leaf):
        yield node, above
    else:
        yield from paths(node.yes, (*above, node.condition))
        yield from paths(node.no, (*above, Not(node.condition)))


def leaves(node: Node) -> list[Leaf]:
    return [node] if isinstance(node, Leaf) else leaves(node.yes) + leaves(node.no)


def conditions(node: Node) -> list[Condition]:
    return [] if isinstance(node, Leaf) else [node.condition, *conditions(node.yes), *conditions(node.no)]


def comparisons(condition: Condition) -> list[Comparison]:
    if isinstance(condition, Comparison):
        return [condition]
    parts = [condition.condition] if isinstance(condition, Not) else condition.parts
    return [each for part in parts for each in comparisons(part)]


def calls(measure: Measure) -> list[Call]:
    if isinstance(measure, Call):
        return [measure]
    rarities = [term.rarity.measure for term in measure.terms if isinstance(term, Points) and term.rarity]
    return [*(term.call for term in measure.terms), *(call for each in rarities for call in calls(each))]

"""What a condition demands of a pair, in terms that an index might serve. This is logic only: no data is indexed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from alias_engine.language.rules import And, Comparison, Condition, Leaf, Not, RuleSet, Sum, paths
from alias_similarity.functions import BUILT_INS
from alias_similarity.functions.capped_keys import CAPPED_KEY
from alias_similarity.similarity import Call

MOST_ALTERNATIVES = 32


@dataclass(frozen=True)
class Alike:
    """A demand that a call's score is at least as alike as a bound."""

    call: Call
    bound: float

    def implies(self, other: Alike) -> bool:
        tighter = self.bound <= other.bound if self.call.similarity.distance else self.bound >= other.bound
        return self.call == other.call and tighter

    def as_condition(self) -> Comparison:
        """The demand as rules would say it."""
        if self.call.similarity is CAPPED_KEY:
            return Comparison(Call(BUILT_INS["shared_by"], self.call.fields), "<=", self.call.option or 1)
        return Comparison(self.call, "<=" if self.call.similarity.distance else ">=", self.bound)


Demand = tuple[Alike, ...]  # all of these hold


def ways_to_match(rules: RuleSet, wanted: Callable[[Leaf], bool]) -> list[tuple[str, Condition]]:
    """Conditions, each with the rule behind it, of which any two different records in a wanted leaf meet one."""
    leaves: list[tuple[str, Condition]] = [(leaf.name, And(path)) for leaf, path in paths(rules.tree) if wanted(leaf)]
    ways = [("always", condition) for condition in rules.always]
    ways += [("candidates", rules.is_candidate)] if rules.is_candidate and leaves else leaves
    return [(rule, And((condition, *filter(None, [rules.within])))) for rule, condition in ways]


def covers(loose: Demand, tight: Demand) -> bool:
    """Whether every pair that meets `tight` meets `loose`."""
    return all(any(each.implies(needed) for each in tight) for needed in loose)


def alternatives(condition: Condition, complete: Callable[[Alike], bool], holds: bool = True) -> list[Demand]:
    """Demands of which a pair meets at least one whenever the condition has the given truth.

    `complete` says that a score is missing for no pair, in which case `not x < t` is `x >= t`.
    """
    if isinstance(condition, Not):
        return alternatives(condition.condition, complete, not holds)
    if isinstance(condition, Comparison):
        return [_demand(condition, complete, holds)]
    parts = [alternatives(part, complete, holds) for part in condition.parts]
    if isinstance(condition, And) != holds:
        return loosest(demand for part in parts for demand in part)
    demands: list[Demand] = [()]
    for part in sorted(parts, key=len):
        if len(part) == 1 or len(demands) * len(part) <= MOST_ALTERNATIVES:  # to skip a part only loosens
            demands = loosest(_both(first, second) for first in demands for second in part)
    return demands


def _demand(comparison: Comparison, complete: Callable[[Alike], bool], holds: bool) -> Demand:
    call = comparison.measure
    if isinstance(call, Sum):
        return ()
    towards, away = ("<", ">") if call.similarity.distance else (">", "<")
    if holds:
        alike = comparison.operator in (towards, f"{towards}=", "==")
    else:
        alike = comparison.operator in (away, f"{away}=", "!=") and complete(Alike(call, comparison.threshold))
    if not alike:
        return ()
    if call.similarity == BUILT_INS["same"] and comparison.threshold > 0:
        return tuple(Alike(Call(call.similarity, (field,)), 1.0) for field in call.fields)
    return (Alike(call, comparison.threshold),)


def _both(first: Demand, second: Demand) -> Demand:
    every = list(dict.fromkeys([*first, *second]))
    return tuple(each for each in every if not any(other != each and other.implies(each) for other in every))


def loosest(demands: Iterable[Demand]) -> list[Demand]:
    """The demands without those that another one covers."""
    kept: list[Demand] = []
    for demand in demands:
        if not any(covers(other, demand) for other in kept):
            kept = [*(other for other in kept if not covers(demand, other)), demand]
    return kept

"""Changes to one part of some rules, as pure functions. `Draft` applies them to a text."""

import math
from collections.abc import Mapping
from dataclasses import replace

from alias_em.rules.nodes import with_comparisons
from alias_em.rules.statements import PIN
from alias_em.rules.support import is_support
from alias_em.rules.wording import is_distance, is_yes_no, unless_blank
from alias_engine.language.printer import Remarks
from alias_engine.language.rules import Comparison, Condition, Leaf, Measure, Node, Not, Operator, Or, Sum, comparisons
from alias_similarity.errors import AliasError
from alias_similarity.fields import ALL
from alias_similarity.similarity import Call

_MIRRORED: dict[Operator, Operator] = {">=": "<=", ">": "<", "<=": ">=", "<": ">", "==": "==", "!=": "!="}


def parts_of(condition: Condition) -> list[Comparison]:
    """A condition's comparisons, less the `or missing(...)` that only says where one of them sends blanks."""
    return [first] if (first := unless_blank(condition)) else comparisons(condition)


def is_points(measure: Measure) -> bool:
    """Whether a measure is a sum of points, whose thresholds are best kept whole."""
    return isinstance(measure, Sum) and measure.is_points


def with_threshold(condition: Condition, old: Comparison, threshold: float) -> Condition:
    """The condition with another threshold in its comparison `old`."""
    new = replace(old, threshold=_number(threshold))
    return with_comparisons(condition, lambda each: new if each is old else each)


def with_measure(condition: Condition, old: Comparison, measure: Measure, threshold: float) -> Condition:
    """The condition with another measure in its comparison `old`. The side that meant "more alike" still does."""
    operator = _MIRRORED[old.operator] if is_distance(measure) != is_distance(old.measure) else old.operator
    new: Condition = Comparison(measure, operator, _number(threshold))
    if is_yes_no(measure):
        new = Not(Comparison(measure)) if operator in ("<", "<=") else Comparison(measure)
    match condition:
        case Or((first, Comparison(Call() as blank))) if first is old and len(parts_of(condition)) == 1:
            # "or missing(...)" follows the function to its new column, if it has one.
            fields = measure.fields if isinstance(measure, Call) and measure.is_straight else (ALL,)
            return new if ALL in fields else Or((new, Comparison(Call(blank.similarity, fields))))
    return with_comparisons(condition, lambda each: new if each is old else each)


def certain_leaf(duplicate: bool) -> Leaf:
    return Leaf("duplicate", 1.0) if duplicate else Leaf("distinct", 0.0)


def remarks_after(remarks: Mapping[str, Remarks], path: str, node: Node) -> dict[str, Remarks]:
    """A tree's comments once `node` is put at `path`.

    Below it, the learner's counts go. The comments of a node that is gone move up to this one.
    """
    kept: dict[str, Remarks] = {}
    for where, own in remarks.items():
        if where.startswith(path):
            own = replace(own, beside=tuple(each for each in own.beside if not is_support(each)))
        if where.startswith(path) and where != path and isinstance(node, Leaf):
            heir, said = kept.get(path, Remarks()), (each for each in own.beside if each != PIN)
            pin = (PIN,) if PIN in own.beside and PIN not in heir.beside else ()
            where, own = path, Remarks((*heir.above, *own.above, *said), (*heir.beside, *pin))
        kept[where] = own
    return kept


def _number(threshold: float) -> float:
    if isinstance(threshold, str | bool) or not math.isfinite(threshold):
        raise AliasError(f"A threshold is a number, not {threshold!r}.")
    return float(threshold)

"""The `never` condition by which learned rules keep identical rows apart."""

from alias_engine.language.rules import And, Comparison, Condition, Not, comparisons
from alias_similarity.fields import ALL
from alias_similarity.similarity import Call, call

SAME, RARITY = Comparison(call("same", ALL)), call("shared_rarity", ALL)


def parts_identical_rows(condition: Condition) -> bool:
    """Whether a condition is of that kind."""
    parts = condition.parts if isinstance(condition, And) else (condition,)
    return parts[0] == SAME and all(map(_narrows_same, parts[1:]))


def _narrows_same(condition: Condition) -> bool:
    match condition:
        case Not(Comparison(Call() as gap, ">", 0)):
            return gap.similarity.name == "seconds_apart"
        case Comparison(measure, "<"):
            return measure == RARITY
    return False


def which_rows(condition: Condition) -> str:
    """The words, if any, that follow "stay apart" to say which identical rows such a condition parts."""
    return " if their values are common" if any(each.measure == RARITY for each in comparisons(condition)) else ""

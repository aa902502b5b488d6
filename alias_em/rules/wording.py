"""Conditions and verdicts in plain words, for people who do not read the rules language."""

from alias_engine.language.printer import format_number
from alias_engine.language.rules import (
    DUPLICATE_FROM,
    And,
    Comparison,
    Condition,
    Leaf,
    Measure,
    Not,
    Operator,
    Or,
    Sum,
)
from alias_similarity.fields import TRANSFORMS, Across, Column, Derived, Field, Joined
from alias_similarity.similarity import Call

_OPERATORS: dict[Operator, str] = {
    ">=": "at least",
    ">": "over",
    "<=": "at most",
    "<": "under",
    "==": "exactly",
    "!=": "other than",
}


def field_words(field: Field) -> str:
    match field:
        case Column(name):
            return name
        case Joined(parts):
            return " + ".join(map(field_words, parts))
        case Across((first, second)):
            return f"{field_words(first)} swapped with {field_words(second)}"
        case Derived(transform, source, length) if length:
            end = "first" if transform == "prefix" else "last"
            return f"{end} {f'{length} characters' if length > 1 else 'character'} of {field_words(source)}"
        case Derived(transform, source):
            return TRANSFORMS[transform].wording.format(field_words(source))
    return "the whole row"


def measure_words(measure: Measure) -> str:
    if isinstance(measure, Sum):
        return f"combined {measure.name}"
    similarity, fields = measure.similarity, " and ".join(map(field_words, measure.fields))
    pattern = similarity.phrase or f"{similarity.name.replace('_', ' ')} of {{}}"
    return pattern.format(fields) + (f" (n = {measure.option})" if measure.option else "")


def is_ratio(measure: Measure) -> bool:
    """Whether a measure runs from 0 to 1."""
    return isinstance(measure, Call) and measure.similarity.ratio


def is_yes_no(measure: Measure) -> bool:
    return isinstance(measure, Call) and measure.similarity.yes_no


def is_distance(measure: Measure) -> bool:
    """Whether a lower score means more alike."""
    return isinstance(measure, Call) and measure.similarity.distance


def unless_blank(condition: Condition) -> Comparison | None:
    """The comparison in `comparison or missing(its fields)`."""
    match condition:
        case Or((Comparison(Call() as call) as first, Comparison(Call() as blank) as second)):
            says_blank = blank.similarity.name == "missing" and second == Comparison(blank)
            return first if says_blank and blank.fields == call.fields else None
    return None


def score_words(measure: Measure, score: float) -> str:
    return f"{format_number(round(score * 100, 7))}%" if is_ratio(measure) else format_number(score)


def condition_words(condition: Condition) -> str:
    match condition:
        case Comparison(measure) if is_yes_no(measure) and condition == Comparison(measure):
            return measure_words(measure)
        case Comparison(measure, operator, threshold):
            return f"{measure_words(measure)} is {_OPERATORS[operator]} {score_words(measure, threshold)}"
        case Not(Comparison(measure, "<" | ">" as operator, threshold)) if isinstance(measure, Call):
            return f"{condition_words(Comparison(measure, '>=' if operator == '<' else '<=', threshold))}, or blank"
        case Not(inner):
            return f"not {_operand(inner)}"
        case Or() if first := unless_blank(condition):
            return f"{condition_words(first)}, or blank"
    assert isinstance(condition, And | Or)
    return (" and " if isinstance(condition, And) else " or ").join(map(_operand, condition.parts))


def leaf_words(leaf: Leaf) -> str:
    if leaf.verdict == "unsure":
        return f"Unsure, {'joined' if leaf.probability >= DUPLICATE_FROM else 'kept apart'}"
    return leaf.verdict.capitalize()


def sentence(words: str) -> str:
    """The words with a capital first letter."""
    return words[:1].upper() + words[1:]


def _operand(condition: Condition) -> str:
    words = condition_words(condition)
    return f"({words})" if isinstance(condition, And | Or) or words.endswith(", or blank") else words


def counted(count: int, noun: str) -> str:
    """A number with its noun, in the singular or the plural.

    >>> counted(1, "answer"), counted(1200, "answer")
    ('1 answer', '1,200 answers')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"

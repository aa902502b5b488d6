"""Conditions and verdicts in plain words, for people who do not read the rules language."""

from collections.abc import Mapping

from alias_em.rules.amounts import amount, span_words
from alias_em.rules.score_sets import BLANK, ScoreSet, meeting, possible, steps_of
from alias_em.rules.ways import Way
from alias_engine.language.rules import DUPLICATE_FROM, And, Comparison, Condition, Leaf, Measure, Not, Or, Sum
from alias_similarity.fields import TRANSFORMS, Across, Column, Derived, Field, Joined
from alias_similarity.functions.variants import SPELLINGS
from alias_similarity.kind import Kind, Levels
from alias_similarity.similarity import Call, Plain

Kinds = Mapping[str, Kind]
"""The columns' kinds, which give the words for their levels. A column that has none gets the usual words."""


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
    """What a measure is called, as in "spelling match of name"."""
    if isinstance(measure, Sum):
        return f"the {measure.name}"
    similarity, fields = measure.similarity, " and ".join(map(field_words, measure.fields))
    pattern = similarity.phrase or f"{similarity.name} of {{}}"
    return pattern.format(fields) + (f" (n = {measure.option})" if measure.option else "")


def subject_words(measure: Measure) -> str:
    """What a measure's scores are said of: its columns or, if it has no plain words, itself."""
    if isinstance(measure, Call) and measure.similarity.plain:
        return " + ".join(map(field_words, measure.fields))
    return measure_words(measure)


def plain_of(measure: Measure) -> Plain:
    """A measure's everyday words. A sum and a user's function have none, and are said to be some number."""
    own = measure.similarity.plain if isinstance(measure, Call) else None
    return own or Plain("is {}", {1: "holds", 0: "fails"} if is_yes_no(measure) else {}, "%" * is_ratio(measure))


def filled_in(text: str, measure: Measure, kinds: Kinds, amount: str = "") -> str:
    """One of the texts of a measure's `Plain`, with an `amount` and the words of its column's kind."""
    if isinstance(measure, Sum):
        return text.format(amount)
    own = {kinds.get(each.name) if isinstance(each, Column) else None for each in measure.fields}
    kind = own.pop() if len(own) == 1 else None
    variants = " and ".join(word.partition(SPELLINGS)[0] for group in measure.words[:1] for word in group[:2])
    return text.format(
        amount,
        n=measure.option or measure.similarity.option,
        variants=variants or "black and blue",
        **vars(kind.levels if kind else Levels()),
    )


def scores_words(measure: Measure, scores: ScoreSet, kinds: Kinds) -> str:
    """What it says of a measure's subject that its score is among `scores`, as in "is spelt at least 80% alike"."""
    plain, every, filled = plain_of(measure), possible(measure) - BLANK, scores - BLANK
    if not filled:
        return f"is {plain.blank}" if scores.blank else "meets a test that nothing can"
    steps = [step for step in steps_of(measure)[::-1] if step in scores]
    if filled == every and isinstance(measure, Call) and measure.similarity.total:
        parts = [("is filled in both", "")]
    elif len(steps) > 1 and 1 not in steps:
        parts = [("is {different}", "")]
    elif steps:
        parts = [(plain.levels[step], "") for step in steps]
    else:
        parts = [span_words(plain, span, every) for span in filled.spans]
    first, *others = (filled_in(text, measure, kinds, amount) for text, amount in parts)
    words = " or ".join([first, *(each.removeprefix("is ") if first.startswith("is ") else each for each in others)])
    return f"{words} (or {plain.blank})" if scores.blank else words


def way_words(way: Way, kinds: Kinds) -> str:
    """All the tests of a way, as in "phone is the same number and name is spelt at least 80% alike"."""
    tests = [f"{subject_words(measure)} {scores_words(measure, scores, kinds)}" for measure, scores in way.items()]
    is_simple = len(tests) < 3 and not any(word in test for test in tests[:-1] for word in (" or ", " and ", ","))
    return (" and " if is_simple else ", and ").join(tests) or "they are any two rows"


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
    """One score in its measure's unit, as in "80%" or "3 days"."""
    return amount(plain_of(measure).unit, score)


def condition_words(condition: Condition, kinds: Kinds | None = None) -> str:
    """A `condition` part by part, as it is written. `kinds` are the columns', if they are known."""
    if test := _one_test(condition):
        return way_words(test, kinds or {})
    if isinstance(condition, Not):
        return f"not ({condition_words(condition.condition, kinds)})"
    assert isinstance(condition, And | Or)
    parts = ((condition_words(part, kinds), _one_test(part) or isinstance(part, Not)) for part in condition.parts)
    joiner = " and " if isinstance(condition, And) else " or "
    return joiner.join(words if is_single else f"({words})" for words, is_single in parts)


def _one_test(condition: Condition) -> Way | None:
    """A condition as the scores of one measure, if it is that simple."""
    match condition:
        case Comparison(measure):
            return {measure: meeting(condition)}
        case Not(Comparison(measure) as inner):
            return {measure: possible(measure) - meeting(inner)}
    first = unless_blank(condition)
    return {first.measure: meeting(first) | BLANK} if first else None


def leaf_words(leaf: Leaf) -> str:
    if leaf.verdict == "unsure":
        return f"Unsure, {'joined' if leaf.probability >= DUPLICATE_FROM else 'kept apart'}"
    return leaf.verdict.capitalize()


def sentence(words: str) -> str:
    """The words with a capital first letter."""
    return words[:1].upper() + words[1:]


def counted(count: int, noun: str) -> str:
    """A number with its noun, in the singular or the plural.

    >>> counted(1, "answer"), counted(1200, "answer")
    ('1 answer', '1,200 answers')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"

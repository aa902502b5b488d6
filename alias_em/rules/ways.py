"""A tree as a short list of ways to reach some of its leaves, which together say exactly what the tree says.

Each path is multiplied out into ways. Each way is then loosened as far as it can be without taking in a pair that ends
in another leaf, and ways that the rest cover are dropped.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from alias_em.rules.score_sets import BLANK, BOTTOM, TOP, ScoreSet, meeting, possible
from alias_engine.language.rules import And, Comparison, Condition, Leaf, Measure, Node, Not, Split, comparisons
from alias_similarity.fields import Field
from alias_similarity.functions import BUILT_INS
from alias_similarity.similarity import Call
from alias_similarity.text.forms import Form

Way = Mapping[Measure, ScoreSet]
"""Tests that a pair must all pass: for some measures, the scores that do."""

_MOST_CASES, _MOST_WAYS = 3000, 40


class TooTangledError(Exception):
    """Some conditions multiply out into more ways than anyone could read."""


def ways_to(tree: Node, wanted: Callable[[Leaf], bool]) -> list[Way]:
    """The ways in which a pair reaches a `wanted` leaf of the `tree`. Too many raise `TooTangledError`."""
    inside: list[Way] = []
    outside: list[Way] = []
    pending: list[tuple[Node, list[Way]]] = [(tree, [{}])]
    while pending:
        node, cases = pending.pop()
        if isinstance(node, Leaf):
            (inside if wanted(node) else outside).extend(cases)
            _check_count(len(inside) + len(outside), _MOST_CASES)
        else:
            calls = [each.measure for each in comparisons(node.condition)]
            for branch, truth in ((node.no, False), (node.yes, True)):
                pending.append((branch, _both(cases, _cases(node.condition, truth, calls))))
    ways: list[Way] = []
    for case in inside:
        if not any(_implies(case, way) for way in ways):
            ways.append(_loosened(case, outside))
            _check_count(len(ways), _MOST_WAYS)
    ways = _merged(tidy for way in _merged(ways) if (tidy := _tidied(way)) is not None)
    for way in ways[::-1]:
        if is_covered(way, others := [each for each in ways if each is not way]):
            ways = others
    return ways


def ways_to_meet(condition: Condition) -> list[Way]:
    """The ways in which a pair meets a `condition`."""
    return ways_to(Split(condition, Leaf("duplicate", 1), Leaf("distinct", 0)), lambda leaf: leaf.probability > 0)


def is_covered(way: Way, others: Sequence[Way]) -> bool:
    """Whether every pair that passes a `way` passes one of the `others`."""
    left = [way]
    for other in others:
        escapes = [{measure: possible(measure) - scores} for measure, scores in other.items()]
        left = [part for each in left for part in (_both([each], escapes) if _overlap(each, other) else [each])]
        if len(left) > _MOST_WAYS**2:
            return False  # keeping a way is never wrong
    return not left


def _cases(condition: Condition, truth: bool, beside: Sequence[Measure]) -> list[Way]:
    """The ways in which a condition is true, or false. `beside` are the measures of the whole that it is part of."""
    if isinstance(condition, Not):
        return _cases(condition.condition, not truth, beside)
    if isinstance(condition, Comparison):
        measure, scores = condition.measure, meeting(condition)
        return _tests(measure, scores if truth else possible(measure) - scores, beside)
    parts = [_cases(part, truth, beside) for part in condition.parts]
    if isinstance(condition, And) != truth:
        return _merged(case for part in parts for case in part)
    cases: list[Way] = [{}]
    for part in parts:
        cases = _both(cases, part)
    return cases


def _tests(measure: Measure, scores: ScoreSet, beside: Sequence[Measure]) -> list[Way]:
    """One test as ways. `present` and `missing` become tests of another measure's blank, so that the two can merge."""
    if not scores or scores == possible(measure):
        return [{}] if scores else []
    if not isinstance(measure, Call) or possible(measure).blank:
        return [{measure: scores}]
    stand_ins = [
        next((each for each in beside if _blank_with(each) == field), Call(BUILT_INS["same"], (field,)))
        for field in measure.fields
    ]
    if (1 in scores) == (measure.similarity.name == "present"):
        return [{each: possible(each) - BLANK for each in stand_ins}]
    return [{each: BLANK} for each in stand_ins]


def _blank_with(measure: Measure) -> Field | None:
    """The field whose being blank is the one reason for this measure to have no score, if there is such a field."""
    if isinstance(measure, Call) and measure.similarity.total and measure.similarity.form in (None, Form.IDENTITY):
        return measure.fields[0] if len(measure.fields) == 1 and measure.is_straight else None
    return None


def _both(these: Sequence[Way], those: Sequence[Way]) -> list[Way]:
    _check_count(len(these) * len(those), _MOST_CASES)
    return [
        {**a, **{measure: scores & a.get(measure, scores) for measure, scores in b.items()}}
        for a in these
        for b in those
        if _overlap(a, b)
    ]


def _overlap(a: Way, b: Way) -> bool:
    return all(scores & b.get(measure, scores) for measure, scores in a.items())


def _implies(a: Way, b: Way) -> bool:
    return all(measure in a and not a[measure] - scores for measure, scores in b.items())


def _with(way: Way, measure: Measure, scores: ScoreSet) -> Way:
    """The way with other scores for one measure, and without a test that every pair passes."""
    return {each: own for each, own in {**way, measure: scores}.items() if each != measure or own != possible(each)}


def _loosened(way: Way, outside: Sequence[Way]) -> Way:
    """The way without each test, or else each bound, that it does not need to stay clear of `outside`."""
    for measure, scores in way.items():
        rest = _with(way, measure, every := possible(measure))
        barred = ScoreSet()
        for other in outside:
            if _overlap(rest, other):
                barred |= other.get(measure, every)
                if not every - scores - barred:
                    break
        rays = [(scores.cuts[0], TOP), (BOTTOM, scores.cuts[-1])] if scores.cuts else []
        for wider in (every, *(ScoreSet(ray) & every for ray in rays)):
            if not wider & barred:
                scores |= wider
        way = _with(way, measure, scores)
    return way


def _merged(ways: Iterable[Way]) -> list[Way]:
    """Two ways that differ only in one measure's scores become one."""
    kept: list[Way] = []
    for way in ways:
        for place, other in enumerate(kept):
            if other.keys() == way.keys() and len(differing := [m for m in way if way[m] != other[m]]) == 1:
                kept[place] = _with(other, differing[0], way[differing[0]] | other[differing[0]])
                break
        else:
            kept.append(way)
            _check_count(len(kept), _MOST_WAYS**2)
    return kept


def _tidied(way: Way) -> Way | None:
    """The way without "or blank" where another of its tests needs that field filled. None if no pair can pass it."""
    for measure in list(way):
        field = _blank_with(measure)
        if field and any(m != measure and _blank_with(m) == field and not own.blank for m, own in way.items()):
            if not (scores := way[measure] - BLANK):
                return None
            way = _with(way, measure, possible(measure) if scores | BLANK == possible(measure) else scores)
    return way


def _check_count(count: int, most: int) -> None:
    if count > most:
        raise TooTangledError

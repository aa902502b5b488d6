"""One line of a sum in everyday words: "surname: +6 if the same, down to -3 if spelt under 50% alike"."""

import math
from collections.abc import Callable
from enum import IntEnum

import numpy as np

from alias_em.rules.amounts import RARITY_UNITS, amount, bound
from alias_em.rules.score_sets import possible, steps_of
from alias_em.rules.wording import Kinds, filled_in, plain_of, subject_words
from alias_engine.language.printer import format_number
from alias_engine.language.rules import Operator, Points, Term
from alias_engine.matching.batch import slid
from alias_similarity.similarity import Call


class Brevity(IntEnum):
    """How many of the words that only link others a line does without."""

    FULL = 0  # +6 if the same, down to -3 if different
    SHORT = 1  # +6 if same, -3 if different
    BARE = 2  # +6 same, -3 different


def few_rows(one_in: int) -> str:
    """What makes a value rare."""
    return f"fewer than 1 in {one_in:,} rows have it"


def signed(points: float) -> str:
    """Points with their sign.

    >>> signed(4.199999999), signed(-3), signed(0)
    ('+4.2', '-3', '0')
    """
    return ("+" if points > 0 else "") + format_number(round(points, 6))


def line_words(
    term: Term | Points, kinds: Kinds, rare: Callable[[int], str] = few_rows, brevity: Brevity = Brevity.FULL
) -> str:
    """What a `term` adds to its sum, with the words of the columns' `kinds`.

    `rare` words its `one_in`, and `brevity` says how few words to use.
    """
    call, line = term.call, _as_points(term)

    def level(points: float, words: str) -> str:
        points, state = _short(points) if isinstance(term, Term) else points, words.removeprefix("is ")
        if brevity == Brevity.BARE:
            return f"{signed(points)} {state.removeprefix('the ')}"
        state = f"it {state}" if state == words else state.removeprefix("the " if brevity else "")
        return f"{signed(points)} if {state}"

    if line is None:
        assert isinstance(term, Term)
        start = level(0, score_state(call, term.centre, kinds))
        return f"{subject_words(call)}: {start}, and {signed(term.weight)} for each {_step(call)}"
    if steps := steps_of(call)[::-1]:
        # A weighted term is not rounded to tenths, as points are.
        scores = np.array(steps, np.float64)
        added = term.weight * (scores - term.centre) if isinstance(term, Term) else slid(scores, line)
        states = [score_state(call, step, kinds) for step in steps]
        top, (first, *rest) = states[0], map(level, added.tolist(), states, strict=False)
        if len(steps) > 2:
            rest[-1] = level(added[-1], "is further apart")
    else:
        rises = line.same_at > line.different_at
        (top, top_amount), (end, end_amount) = _end(call, line.same_at, rises), _end(call, line.different_at, not rises)
        last = level(line.different, filled_in(end, call, kinds, end_amount))
        if top == end:  # the measure has just been named
            last = level(line.different, f"is {end_amount}")
        top = filled_in(top, call, kinds, top_amount)
        first = level(line.same, top)
        rest = [last if brevity else f"{'down' if line.different < line.same else 'up'} to {last}"]
    if line.rare is not None and line.one_in:
        equal = "" if top == filled_in("is {same}", call, kinds) else "the same and "
        first += f" ({level(line.rare, f'is {equal}{rare(line.one_in)}')})"
    return f"{subject_words(call)}: {', '.join([first, *rest])}"


def score_state(call: Call, score: float, kinds: Kinds) -> str:
    """What one `score` of a `call` says of its columns, as in "is spelt 83% alike"."""
    plain = plain_of(call)
    if math.isnan(score):
        return f"is {plain.blank}"
    return filled_in(plain.levels.get(score, plain.scale), call, kinds, amount(plain.unit, round(score, 3)))


def _as_points(term: Term | Points) -> Points | None:
    """A term by what it adds at its two ends, if it has two."""
    if isinstance(term, Points):
        return term
    return (
        Points(term.call, term.weight * (1 - term.centre), -term.weight * term.centre) if term.most < math.inf else None
    )


def _end(call: Call, score: float, upwards: bool) -> tuple[str, str]:
    """The text and the amount for the scores from this one up, or down, over which a line's points stay the same."""
    plain, cuts = plain_of(call), possible(call).cuts
    if score == cuts[-1 if upwards else 0][0]:
        return plain.levels.get(score, plain.scale), amount(plain.unit, score)
    # Points slide up to the bound, so a strict one is as true, and a word shorter. Counts often fall on it, though.
    strict: Operator = ">" if upwards else "<"
    inclusive: Operator = ">=" if upwards else "<="
    operator = strict if plain.unit in ("%", *RARITY_UNITS) else inclusive
    return (not upwards and plain.from_zero) or plain.scale, bound(plain.unit, operator, score)


def _short(points: float) -> float:
    """Three figures are as many as a reader can add up."""
    return float(f"{points:.3g}")


def _step(call: Call) -> str:
    """A rise of 1 in a call's score."""
    unit = plain_of(call).unit
    return "doubling of rarity" if unit in RARITY_UNITS else f"further {amount(unit, 1).removeprefix('1 ')}"
